//! Overflow checks for reductions and scans of integers.
//!
//! A partial sum may overflow although the total fits, and which partial sums occur depends on the
//! execution space. So only the result is checked. Each partial result wraps, and is paired with an
//! *excess*: a number of the same type that is zero exactly if the wrapped value is the true one.

use std::marker::PhantomData;

use crate::data::{Data, zeroed};
use crate::reducer::Reducer;
use crate::twin::Val;

/// The message of the fault for a result whose excess is not zero.
pub const OVERFLOW: &str = "its sum or product does not fit the type, and would overflow";

/// Whether `R` must run as [`Checked`]. This follows `debug_assertions`, as overflow checks do in
/// both of Cargo's default profiles.
pub const fn is_checked<R: Reducer<T>, T>() -> bool {
    R::CAN_OVERFLOW && cfg!(debug_assertions)
}

/// The reducer `R`, applied to pairs of a value and its excess.
pub struct Checked<R>(PhantomData<R>);

/// Pairs `value` with an excess of zero.
#[inline(always)]
pub fn exact<T: Data>(value: T) -> (T, T) {
    (value, zeroed())
}

/// The value of a pair, whose excess must be zero.
#[inline(always)]
pub(crate) fn unless_overflowed<T: Data>((value, excess): (T, T)) -> T {
    excess.to_bits(&mut |_, bits| assert!(bits == 0, "{OVERFLOW}"));
    value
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
