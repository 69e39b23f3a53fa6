//! Bounds for kernels that are generic over their numbers.

use std::ops::*;

use super::{Element, Scalar};

/// Declares methods that forward to the inherent ones of the same name.
macro_rules! forward {
    (declare $($name:ident($($argument:ident: $Argument:ty),*) -> $Output:ty;)*) => {$(
        #[doc = concat!("The primitive type's `", stringify!($name), "`.")]
        fn $name(self $(, $argument: $Argument)*) -> $Output;
    )*};
    (define $($name:ident($($argument:ident: $Argument:ty),*) -> $Output:ty;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: $Argument)*) -> $Output {
            Self::$name(self $(, $argument)*)
        }
    )*};
}

/// A 32- or 64-bit integer or float.
///
/// ```
/// use wakeline::kernel::{Number, kernel};
///
/// #[kernel]
/// fn double<T: Number>(i: usize, y: &mut T, x: &[T]) {
///     *y = x[i] * 2.cast::<T>();
/// }
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a 32- or 64-bit number")]
pub trait Number:
    Scalar
    + Element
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
    + sealed::Arithmetic
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The least value: `MIN`, or minus infinity.
    const LEAST: Self;
    /// The greatest value: `MAX`, or infinity.
    const GREATEST: Self;

    /// `self as U`, for types that are generic.
    fn cast<U: Number>(self) -> U;

    /// The smaller of the two. NaN loses to a number.
    fn lesser(self, other: Self) -> Self;

    /// The greater of the two. NaN loses to a number.
    fn greater(self, other: Self) -> Self;
}

/// The smaller of the two, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)]
pub(super) fn minimum<T: Number>(a: T, b: T) -> T {
    if b < a || const { T::TYPE.is_float() } && b != b { b } else { a }
}

/// The greater of the two, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)]
pub(super) fn maximum<T: Number>(a: T, b: T) -> T {
    if b > a || const { T::TYPE.is_float() } && b != b { b } else { a }
}

pub(super) mod sealed {
    pub trait Arithmetic {
        fn of_signed(number: i64) -> Self;
        fn of_unsigned(number: u64) -> Self;
        fn of_float(number: f64) -> Self;
        /// The sum, wrapping.
        fn plus(self, other: Self) -> Self;
        /// The product, wrapping.
        fn times(self, other: Self) -> Self;
    }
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
            fn lesser(self, $b: Self) -> Self {
                let $a = self;
                $lesser
            }

            #[inline(always)]
            fn greater(self, $b: Self) -> Self {
                let $a = self;
                $greater
            }
        }

        impl sealed::Arithmetic for $T {
            #[inline(always)]
            fn of_signed(number: i64) -> Self {
                number as $T
            }

            #[inline(always)]
            fn of_unsigned(number: u64) -> Self {
                number as $T
            }

            #[inline(always)]
            fn of_float(number: f64) -> Self {
                number as $T
            }

            #[inline(always)]
            fn plus(self, $b: Self) -> Self {
                let $a = self;
                $plus
            }

            #[inline(always)]
            fn times(self, $b: Self) -> Self {
                let $a = self;
                $times
            }
        }
    )*};
}
// Operators where they will do, since `Ord::min` and `Add::add` are calls in a debug build.
numbers!(i32 i64 isize: of_signed, MIN, MAX,
    |a, b| a.wrapping_add(b), a.wrapping_mul(b), if b < a { b } else { a }, if b > a { b } else { a });
numbers!(u32 u64 usize: of_unsigned, MIN, MAX,
    |a, b| a.wrapping_add(b), a.wrapping_mul(b), if b < a { b } else { a }, if b > a { b } else { a });
numbers!(f32 f64: of_float, NEG_INFINITY, INFINITY, |a, b| a + b, a * b, Self::min(a, b), Self::max(a, b));

macro_rules! integer_methods {
    ($mode:ident) => {
        forward! { $mode
            wrapping_add(other: Self) -> Self; wrapping_sub(other: Self) -> Self;
            wrapping_mul(other: Self) -> Self; wrapping_div(other: Self) -> Self;
            wrapping_rem(other: Self) -> Self; wrapping_neg() -> Self;
            wrapping_shl(count: u32) -> Self; wrapping_shr(count: u32) -> Self;
            saturating_add(other: Self) -> Self; saturating_sub(other: Self) -> Self;
            saturating_mul(other: Self) -> Self;
            overflowing_add(other: Self) -> (Self, bool); overflowing_sub(other: Self) -> (Self, bool);
            overflowing_mul(other: Self) -> (Self, bool);
            div_euclid(other: Self) -> Self; rem_euclid(other: Self) -> Self;
            pow(exponent: u32) -> Self; wrapping_pow(exponent: u32) -> Self; ilog2() -> u32;
            count_ones() -> u32; count_zeros() -> u32; leading_zeros() -> u32; trailing_zeros() -> u32;
            leading_ones() -> u32; trailing_ones() -> u32;
            rotate_left(count: u32) -> Self; rotate_right(count: u32) -> Self;
            reverse_bits() -> Self; swap_bytes() -> Self;
        }
    };
}

/// A 32- or 64-bit integer.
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

    integer_methods!(declare);
}

macro_rules! integers {
    ($($T:ident $Unsigned:ident,)*) => {$(
        impl Integer for $T {
            type Unsigned = $Unsigned;
            integer_methods!(define);
        }
    )*};
}
integers!(i32 u32, u32 u32, i64 u64, u64 u64, isize usize, usize usize,);

macro_rules! float_methods {
    ($mode:ident) => {
        forward! { $mode
            abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self; recip() -> Self;
            min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
            floor() -> Self; ceil() -> Self; trunc() -> Self; fract() -> Self; round() -> Self;
            round_ties_even() -> Self; div_euclid(other: Self) -> Self; rem_euclid(other: Self) -> Self;
            mul_add(factor: Self, term: Self) -> Self; sqrt() -> Self; cbrt() -> Self;
            hypot(other: Self) -> Self; powi(exponent: i32) -> Self; powf(exponent: Self) -> Self;
            exp() -> Self; exp2() -> Self; exp_m1() -> Self;
            ln() -> Self; log2() -> Self; log10() -> Self; log(base: Self) -> Self; ln_1p() -> Self;
            sin() -> Self; cos() -> Self; tan() -> Self; sin_cos() -> (Self, Self);
            asin() -> Self; acos() -> Self; atan() -> Self; atan2(x: Self) -> Self;
            sinh() -> Self; cosh() -> Self; tanh() -> Self; to_degrees() -> Self; to_radians() -> Self;
            is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool; is_normal() -> bool;
            is_sign_negative() -> bool; is_sign_positive() -> bool;
        }
    };
}

/// `f32` or `f64`.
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

    float_methods!(declare);
}

macro_rules! floats {
    ($($T:ident $Bits:ident,)*) => {$(
        impl Float for $T {
            const EPSILON: Self = $T::EPSILON;
            const NAN: Self = $T::NAN;
            type Bits = $Bits;
            float_methods!(define);
        }
    )*};
}
floats!(f32 u32, f64 u64,);
