//! The defaults, limits and thresholds that were chosen by measurement or by judgement.
//!
//! Those of the search strategies are in `search/hyperparameters.rs`. Several of these numbers are
//! quoted in `docs/tuning.md`, in the public API's docs and in `wakeline tune --help`.

// Reading expressions and source files. These limits turn absurd input into an error.

/// The deepest nesting of an expression or a statement. Parsers recurse, so this bounds the stack.
pub const MAX_DEPTH: usize = 64;
/// The most names and operators in a Python expression. A chain of operators makes a tree as deep
/// as the chain is long, and trees are walked by recursion.
pub const MAX_EXPRESSION_TOKENS: usize = 1000;
/// The most tokens of any kind in a Python expression. A list of plain numbers makes a flat tree,
/// so it may be far longer than a chain of operators.
pub const MAX_LIST_TOKENS: usize = 1 << 18;
/// The most lines of a file with its includes in place. Nested includes can grow exponentially.
pub const MAX_EXPANDED_LINES: usize = 1 << 20;
/// How much of a logical line an error quotes, so that generated code cannot flood the terminal.
pub const QUOTED_LINES: usize = 8;
pub const QUOTED_COLUMNS: usize = 300;

// Building.

/// The limit for one run of the compiler. Only a compiler that hangs should reach it.
pub const BUILD_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(600);
/// System headers are precompiled only if they expand to more than this. Less parses quickly.
pub const HEADER_BYTES_WORTH_PRECOMPILING: usize = 100_000;

// Inputs. Changing one of these changes what is measured: see `METHOD_VERSION`.

/// Random integers lie below this bound, so that sums and products of a few do not overflow.
pub const INTEGER_INPUT_BOUND: u64 = 1024;
