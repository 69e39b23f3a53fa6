//! The methods that kernels can call on numbers.
//!
//! Each comes in the three forms that `#[device]` gives a program's own: `__device_sqrt` for the CPU,
//! the twin `trace_sqrt`, and `__method_sqrt`, by which a method call reaches the twin. A type has them
//! exactly where Rust gives it the method, so they hide no method of the program's that Rust would find.

use super::call::overflow;
use super::receiver::Receiver;
use super::val::{Val, constant};
use crate::arithmetic::integer::Overflow::Wraps;
use crate::arithmetic::{bits, exponential, float, fused, integer, number, trigonometry};
use crate::data::{Data, Scalar};
use crate::ir::{Binary, Value};
use crate::number::{Float, Integer, Number};

/// One value or two, as a method's result.
trait Scalars {
    fn into_val<T: Data>(self) -> Val<T>;
}

impl Scalars for Value {
    fn into_val<T: Data>(self) -> Val<T> {
        debug_assert_eq!(T::types(), [self.ty()]);
        Val::of(&[self])
    }
}

impl Scalars for (Value, Value) {
    fn into_val<T: Data>(self) -> Val<T> {
        Val::of(&[self.0, self.1])
    }
}

/// Declares a trait of methods, each with its twin's body in terms of [`Value`]s. A pair of brackets
/// holds the generics and the type of an `impl`, and the last braces hold further items.
macro_rules! methods {
    ($Trait:ident: $Bound:ident for $([$($generics:tt)*] $Type:ty),* $(where $more:tt)?; $rows:tt) => {
        methods!(@declare $Trait: $Bound $rows $($more)?);
        $(methods!(@define $Trait [$($generics)*] $Type, $rows);)*
    };
    (@declare $Trait:ident: $Bound:ident {
        $($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $body:expr;)*
    } $({ $($more:tt)* })?) => {pastey::paste! {
        pub trait $Trait: $Bound {
            $($($more)*)?
            $(
                fn [<__device_ $name>](self $(, $argument: $Argument)*) -> $Output;

                fn [<trace_ $name>]($x: Val<Self> $(, $argument: Val<$Argument>)*) -> Val<$Output> {
                    let $x = $x.value();
                    $(let $argument = $argument.value();)*
                    $body.into_val()
                }

                fn [<__method_ $name>](
                    self,
                    this: Receiver<Self>
                    $(, $argument: Val<$Argument>)*
                ) -> Val<$Output> {
                    <Self as $Trait>::[<trace_ $name>](this.by_value() $(, $argument)*)
                }
            )*
        }
    }};
    (@define $Trait:ident [$($generics:tt)*] $Type:ty, {
        $($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $body:expr;)*
    }) => {pastey::paste! {
        impl<$($generics)*> $Trait for $Type {$(
            #[inline(always)]
            fn [<__device_ $name>](self $(, $argument: $Argument)*) -> $Output {
                Self::$name(self $(, $argument)*)
            }
        )*}
    }};
}

pub trait ScalarMethods: Scalar {
    #[inline(always)]
    fn __device_from<U>(value: U) -> Self
    where
        Self: From<U>,
    {
        Self::from(value)
    }

    fn trace_from<U: Scalar>(value: Val<U>) -> Val<Self> {
        Val::cast(value)
    }

    #[inline(always)]
    fn __device_into<U>(self) -> U
    where
        Self: Into<U>,
    {
        self.into()
    }

    fn __method_into<U: Scalar>(self, this: Receiver<Self>) -> Val<U> {
        Val::<Self>::cast(this.by_value())
    }
}

impl<T: Scalar> ScalarMethods for T {}

methods! {
    NumberMethods: Number for [T: Number] T where {
        #[inline(always)]
        fn __device_cast<U: Number>(self) -> U {
            self.cast()
        }

        fn __method_cast<U: Number>(self, this: Receiver<Self>) -> Val<U> {
            Val::<Self>::cast(this.by_value())
        }
    }; {
        lesser(x, y: Self) -> Self = number::min(x, y);
        greater(x, y: Self) -> Self = number::max(x, y);
    }
}

methods! {
    OrdMethods: Number for [T: Number + Ord] T; {
        min(x, y: Self) -> Self = number::min(x, y);
        max(x, y: Self) -> Self = number::max(x, y);
        clamp(x, min: Self, max: Self) -> Self = number::clamp(x, min, max);
    }
}

methods! {
    IntegerMethods: Integer for [T: Integer] T; {
        div_euclid(x, y: Self) -> Self = number::div_euclid(x, y);
        rem_euclid(x, y: Self) -> Self = number::rem_euclid(x, y);
        wrapping_add(x, y: Self) -> Self = integer::wrapping(Binary::Add, x, y);
        wrapping_sub(x, y: Self) -> Self = integer::wrapping(Binary::Sub, x, y);
        wrapping_mul(x, y: Self) -> Self = x * y;
        wrapping_div(x, y: Self) -> Self = integer::divide(Binary::Div, x, y, Wraps);
        wrapping_rem(x, y: Self) -> Self = integer::divide(Binary::Rem, x, y, Wraps);
        wrapping_neg(x) -> Self = -x;
        wrapping_shl(x, count: u32) -> Self = integer::binary(Binary::Shl, x, count, Wraps);
        wrapping_shr(x, count: u32) -> Self = integer::binary(Binary::Shr, x, count, Wraps);
        wrapping_pow(x, exponent: u32) -> Self = integer::pow(x, exponent, Wraps);
        saturating_add(x, y: Self) -> Self = integer::saturating(Binary::Add, x, y);
        saturating_sub(x, y: Self) -> Self = integer::saturating(Binary::Sub, x, y);
        saturating_mul(x, y: Self) -> Self = integer::saturating(Binary::Mul, x, y);
        overflowing_add(x, y: Self) -> (Self, bool) = integer::overflowing(Binary::Add, x, y);
        overflowing_sub(x, y: Self) -> (Self, bool) = integer::overflowing(Binary::Sub, x, y);
        overflowing_mul(x, y: Self) -> (Self, bool) = integer::overflowing(Binary::Mul, x, y);
        pow(x, exponent: u32) -> Self = integer::pow(x, exponent, overflow());
        ilog2(x) -> u32 = integer::ilog2(x);
        count_ones(x) -> u32 = bits::count_ones(x);
        count_zeros(x) -> u32 = bits::count_ones(!x);
        leading_zeros(x) -> u32 = bits::leading_zeros(x);
        leading_ones(x) -> u32 = bits::leading_zeros(!x);
        trailing_zeros(x) -> u32 = bits::trailing_zeros(x);
        trailing_ones(x) -> u32 = bits::trailing_zeros(!x);
        rotate_left(x, count: u32) -> Self = bits::rotate_left(x, count);
        rotate_right(x, count: u32) -> Self = bits::rotate_left(x, -count);
        reverse_bits(x) -> Self = bits::reverse(x);
        swap_bytes(x) -> Self = bits::swap_bytes(x);
    }
}

methods! {
    SignedMethods: Integer for [] i32, [] i64, [] isize; {
        abs(x) -> Self = number::abs(x, overflow());
        signum(x) -> Self = number::signum(x);
        wrapping_abs(x) -> Self = number::abs(x, Wraps);
        unsigned_abs(x) -> Self::Unsigned = bits::unsigned(number::abs(x, Wraps));
        abs_diff(x, y: Self) -> Self::Unsigned = bits::unsigned(integer::wrapping(Binary::Sub, x.max(y), x.min(y)));
        is_positive(x) -> bool = x.gt(0);
        is_negative(x) -> bool = x.lt(0);
    }
}

methods! {
    UnsignedMethods: Integer for [] u32, [] u64, [] usize; {
        abs_diff(x, y: Self) -> Self::Unsigned = bits::unsigned(integer::wrapping(Binary::Sub, x.max(y), x.min(y)));
        div_ceil(x, y: Self) -> Self = integer::div_ceil(x, y);
        is_multiple_of(x, y: Self) -> bool = y.equals(0).select(x, x % y.max(1)).equals(0);
        is_power_of_two(x) -> bool = x.differs(0) & (x & (x - 1)).equals(0);
    }
}

methods! {
    FloatMethods: Float for [T: Float] T; {
        min(x, y: Self) -> Self = number::min(x, y);
        max(x, y: Self) -> Self = number::max(x, y);
        clamp(x, min: Self, max: Self) -> Self = number::clamp(x, min, max);
        abs(x) -> Self = number::abs(x, overflow());
        signum(x) -> Self = number::signum(x);
        div_euclid(x, y: Self) -> Self = number::div_euclid(x, y);
        rem_euclid(x, y: Self) -> Self = number::rem_euclid(x, y);
        is_nan(x) -> bool = float::is_nan(x);
        is_finite(x) -> bool = float::is_finite(x);
        is_infinite(x) -> bool = float::is_infinite(x);
        is_normal(x) -> bool = float::is_normal(x);
        is_sign_negative(x) -> bool = float::is_sign_negative(x);
        is_sign_positive(x) -> bool = !float::is_sign_negative(x);
        copysign(x, sign: Self) -> Self = float::copysign(x, sign);
        floor(x) -> Self = float::floor(x);
        ceil(x) -> Self = float::ceil(x);
        trunc(x) -> Self = float::trunc(x);
        fract(x) -> Self = x - float::trunc(x);
        round(x) -> Self = float::round(x);
        round_ties_even(x) -> Self = float::round_ties_even(x);
        recip(x) -> Self = float::divide(x.like(1), x);
        mul_add(x, factor: Self, term: Self) -> Self = fused::mul_add(x, factor, term);
        sqrt(x) -> Self = float::sqrt(x);
        hypot(x, y: Self) -> Self = float::hypot(x, y);
        powi(x, exponent: i32) -> Self = float::powi(x, exponent);
        cbrt(x) -> Self = exponential::cbrt(x);
        powf(x, exponent: Self) -> Self = exponential::powf(x, exponent);
        exp(x) -> Self = exponential::exp(x);
        exp2(x) -> Self = exponential::exp2(x);
        exp_m1(x) -> Self = exponential::exp_m1(x);
        ln(x) -> Self = exponential::ln(x);
        ln_1p(x) -> Self = exponential::ln_1p(x);
        log2(x) -> Self = exponential::log2(x);
        log10(x) -> Self = exponential::log10(x);
        log(x, base: Self) -> Self = float::divide(exponential::ln(x), exponential::ln(base));
        sinh(x) -> Self = exponential::sinh(x);
        cosh(x) -> Self = exponential::cosh(x);
        tanh(x) -> Self = exponential::tanh(x);
        sin(x) -> Self = trigonometry::sin_cos(x).0;
        cos(x) -> Self = trigonometry::sin_cos(x).1;
        sin_cos(x) -> (Self, Self) = trigonometry::sin_cos(x);
        tan(x) -> Self = trigonometry::tan(x);
        asin(x) -> Self = trigonometry::asin(x);
        acos(x) -> Self = trigonometry::acos(x);
        atan(x) -> Self = trigonometry::atan2(x, x.like(1));
        atan2(y, x: Self) -> Self = trigonometry::atan2(y, x);
        to_degrees(x) -> Self = x * constant(Self::ONE.to_degrees()).value();
        to_radians(x) -> Self = x * constant(Self::ONE.to_radians()).value();
    }
}

methods! {
    FloatBitsMethods: Float for [] f32, [] f64 where {
        #[inline(always)]
        fn __device_from_bits(bits: Self::Bits) -> Self {
            <Self as Data>::from_bits(&mut |_| bits.cast())
        }

        fn trace_from_bits(bits: Val<Self::Bits>) -> Val<Self> {
            Val::scalar(bits.value().bitcast(Self::TYPE))
        }
    }; {
        to_bits(x) -> Self::Bits = bits::unsigned(x);
    }
}
