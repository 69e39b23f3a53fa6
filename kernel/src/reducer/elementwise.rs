//! Reducers of numbers. Each also reduces arrays, element by element.

use std::array;

use super::excess::Excess;
use super::traits::Reducer;
use crate::arithmetic::number;
use crate::data::Data;
use crate::device;
use crate::ir::Value;
use crate::number::{Number, maximum, minimum};
use crate::twin::Val;

/// Adds numbers, or arrays element by element.
///
/// An integer total that fits its type is correct even if a partial sum overflows. A total that
/// does not fit is a fault in a debug build, and wraps in a release build.
/// [`Wrapping`](std::num::Wrapping)`(Sum)` wraps in both.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn thrice(i: usize, x: &[f64]) -> (f64, f64, (f64, usize)) {
///     (x[i], x[i], (x[i], i))
/// }
///
/// let exec = Cpu::new();
/// let x = exec.view_from("x", &[4.0, 1.0, 2.0])?;
/// let all = exec.parallel_reduce("", 0..3, (Sum, Max, MinLoc), thrice(&x))?;
/// assert_eq!(all, (7.0, 4.0, (1.0, 1)));
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy, Default)]
pub struct Sum;

/// Multiplies numbers, or arrays element by element. Integers overflow as for [`Sum`].
///
/// ```
/// # use wakeline::prelude::*;
/// assert_eq!(Cpu::new().parallel_reduce("", 2..5, Product, |i: usize| i)?, 24);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy, Default)]
pub struct Product;

/// Finds the least number, or for arrays the least at each position. The result is NaN if any value
/// is.
///
/// ```
/// # use wakeline::prelude::*;
/// assert_eq!(Cpu::new().parallel_reduce("", 2..5, Min, |i: usize| i)?, 2);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy, Default)]
pub struct Min;

/// Finds the greatest number, or for arrays the greatest at each position. The result is NaN if any
/// value is.
///
/// ```
/// # use wakeline::prelude::*;
/// assert_eq!(Cpu::new().parallel_reduce("", 2..5, Max, |i: usize| i)?, 4);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy, Default)]
pub struct Max;

/// Makes [`Min`], [`Max`], [`MinLoc`](crate::MinLoc) or [`MaxLoc`](crate::MaxLoc) skip NaN. If
/// every value is NaN, the result is the same as for an empty range.
///
/// ```
/// # use wakeline::prelude::*;
/// let (exec, x) = (Cpu::new(), [3.0, f64::NAN, 4.0]);
/// assert!(exec.parallel_reduce("", 0..3, Max, |i: usize| x[i])?.is_nan());
/// assert_eq!(exec.parallel_reduce("", 0..3, IgnoreNan(Max), |i: usize| x[i])?, 4.0);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[device]
#[derive(Debug, Clone, Copy, Default)]
pub struct IgnoreNan<R>(pub R);

/// Implements [`Reducer`] for numbers and for arrays. A row gives the reducer, the constant of
/// [`Number`] that is its identity, its join on the CPU and its join on the GPU. A reducer that can
/// overflow also names its function of [`Excess`], and that function's twin.
macro_rules! elementwise {
    ($($Reducer:ty: $identity:ident, $join:path, $trace:expr $(, $excess:ident $trace_excess:ident)?;)*) => {$(
        impl<T: Number> Reducer<T> for $Reducer {
            const COMMUTATIVE: bool = true;

            #[inline(always)]
            fn identity() -> T {
                T::$identity
            }

            #[inline(always)]
            fn join(a: T, b: T) -> T {
                $join(a, b)
            }

            fn trace_join(a: Val<T>, b: Val<T>) -> Val<T> {
                pairwise(&a, &b, $trace)
            }

            $(
                const CAN_OVERFLOW: bool = !T::TYPE.is_float();

                #[inline(always)]
                fn excess(a: (T, T), b: (T, T)) -> T {
                    if const { T::TYPE.is_float() } { a.1 } else { Excess::$excess(a, b) }
                }

                fn trace_excess(a: Val<(T, T)>, b: Val<(T, T)>) -> Val<T> {
                    if T::TYPE.is_float() { a.field(|a| a.1) } else { Excess::$trace_excess(a, b) }
                }
            )?
        }

        impl<T: Number, const N: usize> Reducer<[T; N]> for $Reducer {
            const COMMUTATIVE: bool = true;

            #[inline(always)]
            fn identity() -> [T; N] {
                [T::$identity; N]
            }

            #[inline(always)]
            fn join(mut a: [T; N], b: [T; N]) -> [T; N] {
                // An iterator's calls would take most of the time in a debug build.
                let mut k = 0;
                while k < N {
                    a[k] = $join(a[k], b[k]);
                    k += 1;
                }
                a
            }

            fn trace_join(a: Val<[T; N]>, b: Val<[T; N]>) -> Val<[T; N]> {
                pairwise(&a, &b, $trace)
            }

            const CAN_OVERFLOW: bool = <Self as Reducer<T>>::CAN_OVERFLOW;

            #[inline(always)]
            fn excess(a: ([T; N], [T; N]), b: ([T; N], [T; N])) -> [T; N] {
                array::from_fn(|k| <Self as Reducer<T>>::excess((a.0[k], a.1[k]), (b.0[k], b.1[k])))
            }

            fn trace_excess(a: Val<([T; N], [T; N])>, b: Val<([T; N], [T; N])>) -> Val<[T; N]> {
                let (a, b) = (a.values(), b.values());
                let pair = |all: &[Value], k| Val::of(&[all[k], all[N + k]]);
                Val::array(array::from_fn(|k| <Self as Reducer<T>>::trace_excess(pair(&a, k), pair(&b, k))))
            }
        }
    )*};
}
elementwise! {
    Sum: ZERO, T::plus, |a, b| a + b, of_sum trace_of_sum;
    Product: ONE, T::times, |a, b| a * b, of_product trace_of_product;
    Min: GREATEST, minimum, number::minimum;
    Max: LEAST, maximum, number::maximum;
    IgnoreNan<Min>: GREATEST, T::lesser, number::min;
    IgnoreNan<Max>: LEAST, T::greater, number::max;
}

fn pairwise<T: Data>(a: &Val<T>, b: &Val<T>, join: fn(Value, Value) -> Value) -> Val<T> {
    let joined: Vec<_> = a.values().into_iter().zip(b.values()).map(|(a, b)| join(a, b)).collect();
    Val::of(&joined)
}
