//! Reducers that find an extreme value together with its index.

use super::elementwise::IgnoreNan;
use super::traits::Reducer;
use crate::arithmetic::float;
use crate::ir::Value;
use crate::twin::Val;
use crate::{Index, Number, device};

/// Finds the `(value, index)` pair with the least value. If any value is NaN, it finds the first
/// such pair.
///
/// The lowest index wins a tie. For an empty range, every coordinate of the index is `usize::MAX`.
///
/// ```
/// # use wakeline::prelude::*;
/// let x = [3.0_f64, 1.0, 4.0];
/// assert_eq!(Cpu::new().parallel_reduce("", 0..3, MinLoc, |i: usize| (x[i], i))?, (1.0, 1));
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy, Default)]
pub struct MinLoc;

/// Like [`MinLoc`], for the greatest value.
///
/// ```
/// # use wakeline::prelude::*;
/// let x = [3.0_f64, 1.0, 4.0];
/// assert_eq!(Cpu::new().parallel_reduce("", 0..3, MaxLoc, |i: usize| (x[i], i))?, (4.0, 2));
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy, Default)]
pub struct MaxLoc;

/// A row gives the reducer, the constant of [`Number`] in its identity, the comparison that the
/// better value wins, and whether NaN beats a number.
macro_rules! located {
    ($($Reducer:ty: $identity:ident, $beats:ident, nan_wins = $nan_wins:literal;)*) => {$(
        impl<T: Number, I: Index> Reducer<(T, I)> for $Reducer {
            const COMMUTATIVE: bool = true;

            #[inline(always)]
            fn identity() -> (T, I) {
                (T::$identity, I::from_coordinates(&[usize::MAX; _]))
            }

            #[inline(always)]
            #[allow(clippy::eq_op)]
            fn join(a: (T, I), b: (T, I)) -> (T, I) {
                let (a_is_nan, b_is_nan) = (a.0 != a.0, b.0 != b.0);
                let by_nan = (a_is_nan != b_is_nan) & (b_is_nan == $nan_wins);
                let ties = (a.0 == b.0) | a_is_nan & b_is_nan;
                if b.0.$beats(&a.0) | by_nan | ties & b.1.precedes(a.1) { b } else { a }
            }

            fn trace_join(a: Val<(T, I)>, b: Val<(T, I)>) -> Val<(T, I)> {
                Val::of(&trace_best(&a.values(), &b.values(), Value::$beats, $nan_wins))
            }
        }
    )*};
}

located! {
    MinLoc: GREATEST, lt, nan_wins = true;
    MaxLoc: LEAST, gt, nan_wins = true;
    IgnoreNan<MinLoc>: GREATEST, lt, nan_wins = false;
    IgnoreNan<MaxLoc>: LEAST, gt, nan_wins = false;
}

/// The GPU's join: the better of `a` and `b`, each of which is a value followed by its coordinates.
fn trace_best(
    a: &[Value],
    b: &[Value],
    beats: fn(Value, Value) -> Value,
    nan_wins: bool,
) -> Vec<Value> {
    let coordinates = a[1..].iter().zip(&b[1..]).rev();
    let precedes =
        coordinates.fold(Value::bool(false), |later, (&a, &b)| b.lt(a) | b.equals(a) & later);
    let (a_is_nan, b_is_nan) = (float::is_nan(a[0]), float::is_nan(b[0]));
    let by_nan = if nan_wins { b_is_nan & !a_is_nan } else { a_is_nan & !b_is_nan };
    let ties = b[0].equals(a[0]) | a_is_nan & b_is_nan;
    let b_wins = beats(b[0], a[0]) | by_nan | ties & precedes;
    a.iter().zip(b).map(|(&a, &b)| b_wins.select(b, a)).collect()
}
