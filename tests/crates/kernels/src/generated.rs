//! Random programs, which `build.rs` writes.

// They are nonsense on purpose.
#![allow(warnings, clippy::all, arithmetic_overflow, unconditional_panic, overflowing_literals)]

use wakeline::prelude::*;

use crate::{Function, Word};

/// What is done with each program.
pub trait Visitor {
    /// The input is an `i32`, a `u32`, an `i64`, a `u64`, a `usize`, an `f32` and an `f64`, and the
    /// output a digest of all variables.
    fn visit<F: Function<Input = [u64; 7], Output = u64>>(&mut self, source: &str);
}

#[device]
fn mix<T: Word>(digest: &mut u64, value: T) {
    *digest = (*digest ^ value.encode()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
