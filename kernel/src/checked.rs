//! Reducers that notice when their result does not fit.

use std::marker::PhantomData;

use crate::data::{Data, zeroed};
use crate::reducer::Reducer;
use crate::twin::Val;

pub const OVERFLOW: &str = "its sum or product does not fit the type, and would overflow";

/// Whether `R` must run as [`Checked`]. Both default profiles check overflow where they have debug
/// assertions.
pub const fn is_checked<R: Reducer<T>, T>() -> bool {
    R::CAN_OVERFLOW && cfg!(debug_assertions)
}

/// `R` on pairs of a value and its [excess](super::excess).
pub struct Checked<R>(PhantomData<R>);

/// A value that has not overflowed.
#[inline(always)]
pub fn exact<T: Data>(value: T) -> (T, T) {
    (value, zeroed())
}

impl<R: Reducer<T>, T: Data> Reducer<(T, T)> for Checked<R> {
    const COMMUTATIVE: bool = R::COMMUTATIVE;

    #[inline(always)]
    fn identity() -> (T, T) {
        exact(R::identity())
    }

    #[inline(always)]
    fn join(a: (T, T), b: (T, T)) -> (T, T) {
        (R::join(a.0, b.0), R::excess(a, b))
    }

    fn trace_join(a: Val<(T, T)>, b: Val<(T, T)>) -> Val<(T, T)> {
        let joined = R::trace_join(a.field(|a| a.0), b.field(|b| b.0));
        Val::of(&[joined.values(), R::trace_excess(a, b).values()].concat())
    }
}
