//! The trait bounds for kernels that are generic over their number type.

use std::cmp::Ordering;
use std::iter;
use std::ops::*;

use crate::casts::{ClampedFrom, IS_FASTER};
use crate::data::Scalar;
use crate::element::Element;
use crate::math::{CpuFloat, General};
use crate::method_table::{
    float_methods, integer_methods, yielding_float_methods, yielding_integer_methods,
};

/// Turns the rows of a [method table](crate::method_table) into trait methods. `declare` writes
/// their signatures, and `define` implements them with the primitive type's methods of the same
/// names. `define_float` prefers those of [`CpuFloat`].
macro_rules! forward {
    (declare { $($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $gpu:expr;)* }) => {$(
        #[doc = concat!("The primitive type's `", stringify!($name), "`.")]
        fn $name(self $(, $argument: $Argument)*) -> $Output;
    )*};
    (define { $($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $gpu:expr;)* }) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: $Argument)*) -> $Output {
            Self::$name(self $(, $argument)*)
        }
    )*};
    (define_float { $($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $gpu:expr;)* }) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: $Argument)*) -> $Output {
            CpuFloat::<Self, General>::new(self).$name($($argument),*)
        }
    )*};
}

/// An integer of up to 64 bits, `f32` or `f64`.
///
/// ```
/// use wakeline::kernel::{Number, kernel};
///
/// #[kernel]
/// fn double<T: Number>(i: usize, y: &mut T, x: &[T]) {
///     *y = x[i] * 2.cast::<T>();
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer of up to 64 bits, `f32` or `f64`"
)]
pub trait Number:
    Scalar
    + Element
    + bytemuck::Pod
    + std::fmt::Display
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + iter::Sum
    + for<'a> iter::Sum<&'a Self>
    + iter::Product
    + for<'a> iter::Product<&'a Self>
    + Primitive
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least value: `MIN`, or minus infinity.
    const LEAST: Self;
    /// The greatest value: `MAX`, or infinity.
    const GREATEST: Self;

    /// `self as U`, which Rust does not allow on generic types.
    fn cast<U: Number>(self) -> U;

    /// The smaller of the two. If just one is NaN, the result is the other.
    fn lesser(self, other: Self) -> Self;

    /// The greater of the two. If just one is NaN, the result is the other.
    fn greater(self, other: Self) -> Self;
}

/// The smaller of the two, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)]
pub(crate) fn minimum<T: Number>(a: T, b: T) -> T {
    if b < a || const { T::TYPE.is_float() } && b != b { b } else { a }
}

/// The greater of the two, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)]
pub(crate) fn maximum<T: Number>(a: T, b: T) -> T {
    if b > a || const { T::TYPE.is_float() } && b != b { b } else { a }
}

/// The part of [`Number`] that only this crate uses. A cast first widens to 64 bits, and then calls
/// one of the `cast_from_*` functions.
pub trait Primitive {
    fn cast_from_i64(number: i64) -> Self;
    fn cast_from_u64(number: u64) -> Self;
    fn cast_from_f64(number: f64) -> Self;
    /// The sum, wrapping.
    fn plus(self, other: Self) -> Self;
    /// The product, wrapping.
    fn times(self, other: Self) -> Self;
}

macro_rules! numbers {
    (
        $($T:ident)*: $widen:ident, $least:ident, $greatest:ident,
        |$a:ident, $b:ident| $plus:expr, $times:expr, $lesser:expr, $greater:expr
    ) => {$(
        impl Number for $T {
            const ZERO: Self = 0 as $T;
            const ONE: Self = 1 as $T;
            const LEAST: Self = $T::$least;
            const GREATEST: Self = $T::$greatest;

            #[inline(always)]
            fn cast<U: Number>(self) -> U {
                U::$widen(self as _)
            }

            #[inline(always)]
            fn lesser($a, $b: Self) -> Self {
                $lesser
            }

            #[inline(always)]
            fn greater($a, $b: Self) -> Self {
                $greater
            }
        }

        impl Primitive for $T {
            #[inline(always)]
            fn cast_from_i64(number: i64) -> Self {
                number as $T
            }

            #[inline(always)]
            fn cast_from_u64(number: u64) -> Self {
                number as $T
            }

            #[inline(always)]
            fn cast_from_f64(number: f64) -> Self {
                if const { IS_FASTER } { Self::clamped_from(number) } else { number as $T }
            }

            #[inline(always)]
            fn plus($a, $b: Self) -> Self {
                $plus
            }

            #[inline(always)]
            fn times($a, $b: Self) -> Self {
                $times
            }
        }
    )*};
}
// These use operators where they can, since `Ord::min` and `Add::add` are function calls in a debug
// build.
numbers!(i8 i16 i32 i64 isize: cast_from_i64, MIN, MAX, |self, b| self.wrapping_add(b), self.wrapping_mul(b),
    if b < self { b } else { self }, if b > self { b } else { self });
numbers!(u8 u16 u32 u64 usize: cast_from_u64, MIN, MAX, |self, b| self.wrapping_add(b), self.wrapping_mul(b),
    if b < self { b } else { self }, if b > self { b } else { self });
numbers!(f32 f64: cast_from_f64, NEG_INFINITY, INFINITY, |self, b| self + b, self * b,
    if self < b || b.is_nan() { self } else { b }, if self > b || b.is_nan() { self } else { b });

/// Gives a [`CpuFloat`] its `min` and `max`. The standard ones may give either of two zeros, as the
/// compiler likes, and a kernel's results must not depend on whether it runs in batches.
trait Extremes<T: Float>: Deref<Target = T> + Sized {
    #[inline(always)]
    fn min(self, other: T) -> T {
        (*self).lesser(other)
    }

    #[inline(always)]
    fn max(self, other: T) -> T {
        (*self).greater(other)
    }
}

impl<T: Float, Wrapper: Deref<Target = T>> Extremes<T> for Wrapper {}

/// An integer of up to 64 bits.
///
/// ```
/// use wakeline::kernel::{Integer, kernel};
///
/// #[kernel]
/// fn bits_set<T: Integer>(_i: usize, x: &T) -> u32 {
///     x.count_ones()
/// }
///
/// assert_eq!(bits_set::call(0, &0b1011_u64), 3);
/// ```
pub trait Integer:
    Number
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// The size in bits.
    const BITS: u32 = Self::TYPE.bits();

    /// The unsigned integer of the same size.
    type Unsigned: Integer;

    integer_methods!(forward!(declare));
    yielding_integer_methods!(forward!(declare));
}

macro_rules! integers {
    ($($T:ident $Unsigned:ident,)*) => {$(
        impl Integer for $T {
            type Unsigned = $Unsigned;
            integer_methods!(forward!(define));
            yielding_integer_methods!(forward!(define));
        }
    )*};
}
integers!(i8 u8, u8 u8, i16 u16, u16 u16, i32 u32, u32 u32, i64 u64, u64 u64, isize usize, usize usize,);

/// `f32` or `f64`.
///
/// Functions such as `exp` are Wakeline's own, so that loops vectorise. Their last bits may differ
/// from the primitive type's, within the tolerances in the manual's page on the kernel language.
///
/// ```
/// use wakeline::kernel::{Float, kernel};
///
/// #[kernel]
/// fn logistic<T: Float>(_i: usize, x: &T) -> T {
///     (T::ONE + (-*x).exp()).recip()
/// }
///
/// assert_eq!(logistic::call(0, &0.0_f32), 0.5);
/// ```
pub trait Float: Number + Neg<Output = Self> {
    /// The gap between one and the next float.
    const EPSILON: Self;
    /// Not a number.
    const NAN: Self;

    /// The unsigned integer of the same size.
    type Bits: Integer;

    float_methods!(forward!(declare));
    yielding_float_methods!(forward!(declare));

    /// The primitive type's `total_cmp`.
    fn total_cmp(&self, other: &Self) -> Ordering;
}

macro_rules! floats {
    ($($T:ident $Bits:ident,)*) => {$(
        impl Float for $T {
            const EPSILON: Self = $T::EPSILON;
            const NAN: Self = $T::NAN;
            type Bits = $Bits;
            float_methods!(forward!(define_float));
            yielding_float_methods!(forward!(define_float));

            #[inline(always)]
            fn total_cmp(&self, other: &Self) -> Ordering {
                Self::total_cmp(self, other)
            }
        }
    )*};
}
floats!(f32 u32, f64 u64,);
