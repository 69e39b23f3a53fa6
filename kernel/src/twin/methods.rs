//! The methods that kernels can call on numbers. Those that all integers or all floats have are
//! listed in [`method_table`](crate::method_table).
//!
//! Each method gets the three functions that `#[device]` generates for a program's own:
//! `__device_sqrt` for the CPU, the twin `trace_sqrt`, and `__method_sqrt`, through which a method
//! call reaches the twin. A type has them only if Rust gives it the method, so that they never hide
//! a method of the program's that Rust would call.

use std::cmp::Ordering;

use half::f16;

use super::call::{extreme, overflow};
use super::option::compare;
use super::receiver::Receiver;
use super::val::{Val, constant};
use crate::arithmetic::integer::Overflow::Wraps;
use crate::arithmetic::{bits, checked, float, fused, integer, number};
use crate::ir::BinaryFunction::{Atan2, Hypot, Powf};
use crate::ir::UnaryFunction::*;
use crate::ir::{Binary, Type, Unary, Value};
use crate::method_table::{
    float_methods, integer_methods, yielding_float_methods, yielding_integer_methods,
};
use crate::{Data, Float, Integer, Number, Scalar};

/// Wraps a method's result, which is one value or two.
trait IntoVal {
    fn into_val<T: Data>(self) -> Val<T>;
}

impl IntoVal for Value {
    fn into_val<T: Data>(self) -> Val<T> {
        debug_assert_eq!(T::types(), [self.ty()]);
        Val::of(&[self])
    }
}

impl IntoVal for (Value, Value) {
    fn into_val<T: Data>(self) -> Val<T> {
        Val::of(&[self.0, self.1])
    }
}

/// Declares a trait and implements it:
/// `Trait: Bound for [generics] Type, ... where { items }; { rows }`. The rows are as in a method
/// table. The `where` part is optional, and holds items that the rows cannot express. With
/// `yielding` in front, the methods are [yielding](crate::method_table) ones.
macro_rules! methods {
    (yielding $Trait:ident: $Bound:ident for $([$($generics:tt)*] $Type:ty),*; $rows:tt) => {
        methods!(@yielding $Trait: $Bound $rows);
        $(methods!(@forward $Trait [$($generics)*] $Type, $rows);)*
    };
    (@yielding $Trait:ident: $Bound:ident {
        $($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $body:expr;)*
    }) => {pastey::paste! {
        pub trait $Trait: $Bound {$(
            fn [<__device_ $name>](&mut self $(, $argument: $Argument)*) -> $Output;

            fn [<__method_ $name>](
                &mut self,
                this: Receiver<Self>
                $(, $argument: Val<$Argument>)*
            ) -> Val<$Output> {
                let $x = this.by_value().value();
                $(let $argument = $argument.value();)*
                $body.into_val()
            }
        )*}
    }};
    (@forward $Trait:ident [$($generics:tt)*] $Type:ty, {
        $($name:ident($x:ident $(, $argument:ident: $Argument:ty)*) -> $Output:ty = $body:expr;)*
    }) => {pastey::paste! {
        impl<$($generics)*> $Trait for $Type {$(
            #[inline(always)]
            fn [<__device_ $name>](&mut self $(, $argument: $Argument)*) -> $Output {
                (*self).$name($($argument),*)
            }
        )*}
    }};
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
        min(x, y: Self) -> Self = extreme(number::min(x, y));
        max(x, y: Self) -> Self = extreme(number::max(x, y));
        clamp(x, min: Self, max: Self) -> Self = number::clamp(x, min, max);
    }
}

integer_methods!(methods!(IntegerMethods: Integer for [T: Integer] T;));

methods! {
    SignedMethods: Integer for [] i8, [] i16, [] i32, [] i64, [] isize; {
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
    UnsignedMethods: Integer for [] u8, [] u16, [] u32, [] u64, [] usize; {
        abs_diff(x, y: Self) -> Self::Unsigned = bits::unsigned(integer::wrapping(Binary::Sub, x.max(y), x.min(y)));
        div_ceil(x, y: Self) -> Self = integer::div_ceil(x, y);
        is_multiple_of(x, y: Self) -> bool = y.equals(0).select(x, x % y.max(1)).equals(0);
        is_power_of_two(x) -> bool = x.differs(0) & (x & (x - 1)).equals(0);
    }
}

float_methods!(methods!(FloatMethods: Float for [T: Float] T;));

yielding_float_methods!(methods!(yielding YieldingFloatMethods: Float for [T: Float] T;));

yielding_integer_methods!(methods!(yielding YieldingIntegerMethods: Integer for [T: Integer] T;));

methods! {
    yielding YieldingSignedMethods: Integer for [] i8, [] i16, [] i32, [] i64, [] isize; {
        checked_abs(x) -> Option<Self> = checked::abs(x);
    }
}

methods! {
    yielding YieldingUnsignedMethods: Unsigned for [] u8, [] u16, [] u32, [] u64, [] usize; {
        checked_add_signed(x, y: Self::Signed) -> Option<Self> = checked::add_signed(x, y);
    }
}

/// An unsigned integer, with the signed one of its size.
pub trait Unsigned: Integer {
    type Signed: Integer;
}

macro_rules! unsigned {
    ($($T:ident $Signed:ident,)*) => {$(
        impl Unsigned for $T {
            type Signed = $Signed;
        }
    )*};
}
unsigned!(u8 i8, u16 i16, u32 i32, u64 i64, usize isize,);

methods! {
    yielding YieldingOrdMethods: Number for [T: Number + Ord] T; {
        cmp(x, y: &Self) -> Ordering = compare(x, y);
    }
}

methods! {
    yielding PartialOrdMethods: Number for [T: Number] T; {
        partial_cmp(x, y: &Self) -> Option<Ordering> =
            ((!float::is_nan(x) & !float::is_nan(y)).convert(Type::U32), compare(x, y));
    }
}

methods! {
    yielding FloatOrderMethods: Float for [T: Float] T; {
        total_cmp(x, y: &Self) -> Ordering = compare(float::total_order(x), float::total_order(y));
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

methods! {
    HalfMethods: Scalar for [] f16 where {
        #[inline(always)]
        fn __device_from_f32(number: f32) -> f16 {
            f16::from_f32(number)
        }

        fn trace_from_f32(number: Val<f32>) -> Val<f16> {
            Val::cast(number)
        }

        #[inline(always)]
        fn __device_from_bits(bits: u16) -> f16 {
            f16::from_bits(bits)
        }

        fn trace_from_bits(bits: Val<u16>) -> Val<f16> {
            Val::scalar(bits.value().bitcast(Type::F16))
        }
    }; {
        to_f32(x) -> f32 = x.convert(Type::F32);
        to_f64(x) -> f64 = x.convert(Type::F64);
        to_bits(x) -> u16 = x.to_bits();
        min(x, y: Self) -> Self = extreme(number::min(x, y));
        max(x, y: Self) -> Self = extreme(number::max(x, y));
        copysign(x, sign: Self) -> Self = float::copysign(x, sign);
        is_nan(x) -> bool = float::is_nan(x);
        is_finite(x) -> bool = float::is_finite(x);
        is_infinite(x) -> bool = float::is_infinite(x);
        is_sign_negative(x) -> bool = float::is_sign_negative(x);
        is_sign_positive(x) -> bool = !float::is_sign_negative(x);
    }
}
