//! The CPU's exponentials, logarithms and circular functions.
//!
//! A loop that calls the C library cannot be vectorised. These functions are inlined, and have no
//! call, loop or table, so the compiler vectorises them with the loop around them. They use only
//! `+`, `-`, `*`, `/` and operations on bits, and no fused multiply-add, so they give the same bits
//! at every vector width and on every processor.
//!
//! They do not share their source with the GPU's in [`arithmetic`](crate::arithmetic). Those are
//! written on the IR's values, whose every operation would be a call in a debug build, and their
//! double-word arithmetic would be slow in a loop that does not vectorise. For the sake of debug
//! builds, the code here uses operators and macros where it can, and is inlined only when optimised.
//!
//! Each polynomial is the one of its degree with the least relative error in the function's result,
//! as found by Remez's algorithm.

mod circular;
mod exponential;
mod logarithm;

use std::ops::Deref;

/// A float as the receiver of a kernel's method. Its own methods are the functions of this module,
/// and all others are the primitive type's, through `Deref`.
#[derive(Clone, Copy)]
pub(crate) struct CpuFloat<T>(pub T);

impl<T> Deref for CpuFloat<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// Defines functions that an optimised build always inlines. A debug build calls them, since a copy
/// at each use would only make the program larger.
macro_rules! inlined {
    ($($function:item)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[cfg_attr(debug_assertions, inline)]
        $function
    )*};
}

/// The polynomial in `x` with these coefficients, from the constant one up. Horner's rule takes
/// them in pairs, which halves the chain of operations that wait for each other.
macro_rules! polynomial {
    ($x:ident, [$last:literal]) => { $last };
    ($x:ident, [$even:literal, $odd:literal]) => { $even + $odd * $x };
    ($x:ident, [$even:literal, $odd:literal, $($rest:literal),+]) => {
        ($even + $odd * $x) + ($x * $x) * polynomial!($x, [$($rest),+])
    };
}

use {inlined, polynomial};
