//! The parser's limits.

/// Brackets in a pattern may nest this deep. The parser recurses once for each level, so without a
/// limit a deep pattern would overflow the compiler's stack.
pub const MAX_PATTERN_DEPTH: usize = 64;
