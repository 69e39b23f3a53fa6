//! Random programs, which `build.rs` writes.

// They are nonsense on purpose.
#![allow(warnings, clippy::all, arithmetic_overflow, unconditional_panic, overflowing_literals)]

use wakeline::prelude::*;

use crate::{Function, Word};

/// An `i32`, a `u32`, an `i64`, a `u64`, a `usize`, an `f32` and an `f64`. The first four also
/// give the narrow integers.
pub type Input = [u64; 7];
/// A digest of all variables, and then two `f32`s and two `f64`s from inexact functions.
pub type Output = [u64; 5];

/// The length of the views that a program's kernel takes.
pub const LEN: usize = 1500;

/// A program's text, and its two functions compiled with no attribute.
pub struct Plain {
    /// The seed, and the text.
    pub source: &'static str,
    /// The function of one input.
    pub apply: fn(Input) -> Output,
    /// The kernel, which sets its element from some of a slice's.
    pub gather: fn(usize, &mut u64, &[u64]),
}

/// What is done with each program.
pub trait Visitor {
    /// Where it runs.
    type Space: ExecutionSpace;

    /// `F` and `gather` are the device code.
    fn visit<F: Function<Input = Input, Output = Output>, K: Kernel<Self::Space>>(
        &mut self,
        plain: Plain,
        gather: impl Fn(&View<u64, Self::Space>, &View<u64, Self::Space>) -> K,
    );
}

macro_rules! visit {
    ($visitor:ident, $device:ident, $plain:ident, $source:literal) => {{
        struct Program;

        #[device]
        impl Function for Program {
            type Input = Input;
            type Output = Output;

            fn apply(input: Input) -> Output {
                $device::apply(input)
            }
        }

        let source = concat!(stringify!($device), ":\n", $source);
        let plain = Plain { source, apply: $plain::apply, gather: $plain::gather };
        $visitor.visit::<Program, _>(plain, $device::gather);
    }};
}

#[device]
fn outcome(digest: u64, ([a, b], [c, d]): ([f32; 2], [f64; 2])) -> Output {
    [digest, a.encode(), b.encode(), c.encode(), d.encode()]
}

#[device]
fn no_nan<T: Float>(x: T) -> T {
    if x.is_nan() { T::ONE } else { x }
}

#[device]
fn mix<T: Word>(digest: &mut u64, value: T) {
    *digest = (*digest ^ value.encode()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
}

#[device]
fn twice<T: Number>(x: T, mut step: impl FnMut(T) -> T) -> T {
    let once = step(x);
    step(once)
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));
