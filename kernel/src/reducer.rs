//! The operators of reductions and scans.

use std::array;
use std::num::Wrapping;

use super::arithmetic::{extreme, float, number};
use super::excess::Excess;
use super::ir::Value;
use super::number::{maximum, minimum};
use super::twin::Val;
use super::twin::operators::Tuple;
use super::{Data, Index, Number};

/// An associative operator with an identity. A tuple of reducers reduces a tuple of values.
///
/// ```
/// use wakeline::kernel::{Reducer, device};
///
/// /// Composes maps `x -> a * x + b`.
/// struct Compose;
///
/// #[device]
/// impl Reducer<(f64, f64)> for Compose {
///     fn identity() -> (f64, f64) {
///         (1.0, 0.0)
///     }
///
///     fn join(first: (f64, f64), then: (f64, f64)) -> (f64, f64) {
///         (then.0 * first.0, then.0 * first.1 + then.1)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` cannot reduce values of type `{T}`")]
pub trait Reducer<T>: 'static {
    /// Whether operands may change places, which allows a faster order.
    const COMMUTATIVE: bool = false;

    /// The result for an empty range. Joining it to a value changes nothing.
    fn identity() -> T;

    /// Combines `a` with `b`, which comes from higher indices.
    fn join(a: T, b: T) -> T;

    /// Whether `join` wraps integers, and `excess` tells when.
    #[doc(hidden)]
    const CAN_OVERFLOW: bool = false;

    /// Takes two pairs of a value and its excess, and gives the excess of the values' join.
    #[doc(hidden)]
    #[inline(always)]
    fn excess(a: (T, T), _: (T, T)) -> T {
        a.1
    }

    #[doc(hidden)]
    fn trace_excess(a: Val<(T, T)>, _: Val<(T, T)>) -> Val<T>
    where
        T: Data,
    {
        a.field(|a| a.1)
    }

    /// `#[device]` on the `impl` block writes this.
    #[doc(hidden)]
    fn trace_join(a: Val<T>, b: Val<T>) -> Val<T>;

    #[doc(hidden)]
    #[inline(always)]
    fn __device_join(a: T, b: T) -> T {
        Self::join(a, b)
    }

    /// `#[device]` writes this into the `impl` block of every trait.
    #[doc(hidden)]
    fn device_attribute_on_the_impl() {}
}

/// Adds numbers, or arrays element by element. An integer result that fits is right, whatever the
/// partial sums. One that does not is a fault in a debug build, and wraps in a release build;
/// [`Wrapping`]`(Sum)` wraps in both.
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
#[derive(Debug, Clone, Copy, Default)]
pub struct Sum;

/// Multiplies numbers, or arrays element by element. Integers overflow as for [`Sum`].
///
/// ```
/// # use wakeline::prelude::*;
/// assert_eq!(Cpu::new().parallel_reduce("", 2..5, Product, |i: usize| i)?, 24);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Product;

/// The least number, or the least in each place of an array. It is NaN if any value is.
///
/// ```
/// # use wakeline::prelude::*;
/// assert_eq!(Cpu::new().parallel_reduce("", 2..5, Min, |i: usize| i)?, 2);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Min;

/// The greatest number, or the greatest in each place of an array. It is NaN if any value is.
///
/// ```
/// # use wakeline::prelude::*;
/// assert_eq!(Cpu::new().parallel_reduce("", 2..5, Max, |i: usize| i)?, 4);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Max;

/// Makes [`Min`], [`Max`], [`MinLoc`] or [`MaxLoc`] pass over NaN. With no number at all, the result is
/// that of an empty range.
///
/// ```
/// # use wakeline::prelude::*;
/// let (exec, x) = (Cpu::new(), [3.0, f64::NAN, 4.0]);
/// assert!(exec.parallel_reduce("", 0..3, Max, |i: usize| x[i])?.is_nan());
/// assert_eq!(exec.parallel_reduce("", 0..3, IgnoreNan(Max), |i: usize| x[i])?, 4.0);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct IgnoreNan<R>(pub R);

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
                // No iterator, whose calls would take most of the time in a debug build.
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
    Min: GREATEST, minimum, extreme::minimum;
    Max: LEAST, maximum, extreme::maximum;
    IgnoreNan<Min>: GREATEST, T::lesser, number::min;
    IgnoreNan<Max>: LEAST, T::greater, number::max;
}

/// The same reducer, with integers that wrap in every build.
impl<T, R: Reducer<T>> Reducer<T> for Wrapping<R> {
    const COMMUTATIVE: bool = R::COMMUTATIVE;

    #[inline(always)]
    fn identity() -> T {
        R::identity()
    }

    #[inline(always)]
    fn join(a: T, b: T) -> T {
        R::join(a, b)
    }

    fn trace_join(a: Val<T>, b: Val<T>) -> Val<T> {
        R::trace_join(a, b)
    }
}

fn pairwise<T: Data>(a: &Val<T>, b: &Val<T>, join: fn(Value, Value) -> Value) -> Val<T> {
    let joined: Vec<_> = a.values().into_iter().zip(b.values()).map(|(a, b)| join(a, b)).collect();
    Val::of(&joined)
}

/// The `(value, index)` pair with the least value, or the first with NaN.
///
/// The lowest index wins a tie. For an empty range, every coordinate of the index is `usize::MAX`.
///
/// ```
/// # use wakeline::prelude::*;
/// let x = [3.0_f64, 1.0, 4.0];
/// assert_eq!(Cpu::new().parallel_reduce("", 0..3, MinLoc, |i: usize| (x[i], i))?, (1.0, 1));
/// # Ok::<(), wakeline::Error>(())
/// ```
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
#[derive(Debug, Clone, Copy, Default)]
pub struct MaxLoc;

macro_rules! located {
    ($($Reducer:ty: $identity:ident, $beats:ident, nan_wins = $nan_wins:literal;)*) => {$(
        impl<T: Number, I: Index> Reducer<(T, I)> for $Reducer {
            const COMMUTATIVE: bool = true;

            #[inline(always)]
            fn identity() -> (T, I) {
                (T::$identity, I::from_coordinates([usize::MAX; 3]))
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
                Val::of(&better(&a.values(), &b.values(), Value::$beats, $nan_wins))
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

/// Each of `a` and `b` is a value followed by its coordinates.
fn better(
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

type Pair<T> = (T, T);

macro_rules! tuples {
    ($(($($R:ident $T:ident $k:tt),*))*) => {$(
        impl<$($T: Data, $R: Reducer<$T>),*> Reducer<($($T,)*)> for ($($R,)*) {
            const COMMUTATIVE: bool = $($R::COMMUTATIVE)&*;

            #[inline(always)]
            fn identity() -> ($($T,)*) {
                ($($R::identity(),)*)
            }

            #[inline(always)]
            fn join(a: ($($T,)*), b: ($($T,)*)) -> ($($T,)*) {
                ($($R::join(a.$k, b.$k),)*)
            }

            fn trace_join(a: Val<($($T,)*)>, b: Val<($($T,)*)>) -> Val<($($T,)*)> {
                Val::of(&[$($R::trace_join(a.field(|a| a.$k), b.field(|b| b.$k)).values()),*].concat())
            }

            const CAN_OVERFLOW: bool = $($R::CAN_OVERFLOW)|*;

            #[inline(always)]
            fn excess(a: Pair<($($T,)*)>, b: Pair<($($T,)*)>) -> ($($T,)*) {
                ($($R::excess((a.0.$k, a.1.$k), (b.0.$k, b.1.$k)),)*)
            }

            fn trace_excess(a: Val<Pair<($($T,)*)>>, b: Val<Pair<($($T,)*)>>) -> Val<($($T,)*)> {
                Val::of(&[$({
                    let [a, b] = [&a, &b].map(|it| (it.field(|it| it.0.$k), it.field(|it| it.1.$k)).tuple());
                    $R::trace_excess(a, b).values()
                }),*].concat())
            }
        }
    )*};
}
tuples! {
    (R0 T0 0, R1 T1 1)
    (R0 T0 0, R1 T1 1, R2 T2 2)
    (R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3)
    (R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4)
    (R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4, R5 T5 5)
}
