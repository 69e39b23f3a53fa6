//! Writes a shader as SPIR-V 1.5, the version that Vulkan 1.2 takes.
//!
//! It uses rspirv and not naga, because Rust's semantics need control of single instructions:
//! `NoContraction`, saturating casts, float atomics and device addresses. The IR is small, and
//! tests check the output with `spirv-val`.
//!
//! | File | Job |
//! |---|---|
//! | `lower` | the entry point |
//! | `module` | types, constants and the finished module |
//! | `control`, `arithmetic`, `memory` | the instructions for each kind of statement |
//! | `tables` | long tables of constants |

mod arithmetic;
mod control;
mod lower;
mod memory;
mod module;
mod tables;
#[cfg(test)]
pub(super) mod tests;

pub(super) use lower::lower;
pub(super) use tables::tables;
