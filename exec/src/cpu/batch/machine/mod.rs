//! Machine code for x86-64 with AVX-512: from instructions on virtual registers to bytes.
//!
//! | File | Job |
//! |---|---|
//! | `instruction`, `opcodes` | the instructions, and the numbers of the vector ones |
//! | `builder` | collects them, with each computed once and outside as many loops as possible |
//! | `tidy` | removes unused instructions and needless moves |
//! | `reorder` | groups them by part, so that fewer registers are in use at once |
//! | `allocate` | gives each virtual register a real one, or a place in the frame |
//! | `emit`, `encode` | writes the bytes |

mod allocate;
mod builder;
mod emit;
mod encode;
mod instruction;
pub(super) mod opcodes;
mod reorder;
mod tidy;

pub(super) use allocate::Allocation;
pub(super) use builder::Builder;
pub(super) use emit::{MachineCode, emit};
pub(super) use instruction::*;
pub(super) use reorder::by_parts;
pub(super) use tidy::{merge_moves, remove_unused};
