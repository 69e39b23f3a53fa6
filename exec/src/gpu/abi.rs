//! What the host and every shader agree on.
//!
//! A shader's arguments are a list of 64-bit *words*, passed as push constants. If there are too
//! many, they are *spilled*: they go to memory, and only their address is pushed. A shader reports
//! a fault by storing a nonzero code in its *fault word*, which the host reads afterwards.

/// The words that are pushed before a shader's own: the address of its fault word, and the number
/// of the dispatch's first workgroup.
pub const HEADER_WORDS: usize = 2;

/// A fault word holds the fault's code below this bit. Above it is the position of the faulting
/// kernel among the fused ones.
pub const STAGE_SHIFT: u32 = 20;
