//! What the CPU's code calls in a `fast_math` function.
//!
//! The macro knows no types, so it offers every `a * b + c` and `a / b` to a function here. That
//! declines unless the operands are floats, and the code then uses the operators as written. The
//! choice is made at compile time.

use crate::casts::{ClampedFrom, IS_FASTER};
use crate::ir::Type;
use crate::math::{CpuFloat, Fast};
use crate::{Float, Number};

/// `value`, if its type is `T` or `&T`.
#[inline(always)]
fn operand<T: Float, A>(value: &A) -> Option<T> {
    let pointer = std::ptr::from_ref(value);
    // SAFETY: each branch has found the type that the pointer points to, but for its lifetime, and
    // uses that reference only while `value` is borrowed.
    unsafe {
        if typeid::of::<A>() == typeid::of::<T>() {
            Some(*pointer.cast::<T>())
        } else if typeid::of::<A>() == typeid::of::<&T>() {
            Some(**pointer.cast::<&T>())
        } else {
            None
        }
    }
}

/// `value`, if `R` is its type.
#[inline(always)]
fn result<T: Float, R>(value: T) -> Option<R> {
    // SAFETY: the types are the same, and `T` is `Copy`.
    (typeid::of::<R>() == typeid::of::<T>()).then(|| unsafe { std::mem::transmute_copy(&value) })
}

/// `value as I`, which is what `written` gives. Casts to integers come here from every function,
/// with `fast_math` or not.
#[inline(always)]
pub fn cast_to_integer<X, I>(value: X, written: impl FnOnce(X) -> I) -> I
where
    I: ClampedFrom<f32> + ClampedFrom<f64>,
{
    if const { IS_FASTER && size_of::<X>() == 4 }
        && let Some(float) = operand::<f32, X>(&value)
    {
        return I::clamped_from(float);
    }
    if const { IS_FASTER && size_of::<X>() == 8 }
        && let Some(float) = operand::<f64, X>(&value)
    {
        return I::clamped_from(float);
    }
    written(value)
}

macro_rules! offered {
    ($($(#[$doc:meta])* $name:ident($($x:ident: $X:ident),*) = $value:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<$($X,)* R>($($x: &$X),*) -> Option<R> {
            #[inline(always)]
            fn of<T: Float, $($X,)* R>($($x: &$X),*) -> Option<R> {
                $(let $x = operand::<T, $X>($x)?;)*
                result($value)
            }
            match size_of::<R>() {
                4 => of::<f32, $($X,)* R>($($x),*),
                8 => of::<f64, $($X,)* R>($($x),*),
                _ => None,
            }
        }
    )*};
}
offered! {
    /// `a * b + c`.
    product_plus(a: A, b: B, c: C) = a.mul_add(b, c);
    /// `a * b - c`.
    product_minus(a: A, b: B, c: C) = a.mul_add(b, -c);
    /// `c - a * b`.
    minus_product(a: A, b: B, c: C) = (-a).mul_add(b, c);
    /// `a / b`. The compiler moves the reciprocal out of a loop that does not change `b`.
    quotient(a: A, b: B) = a * (T::ONE / b);
}

macro_rules! cheaper {
    ($($name:ident($($argument:ident)?),)*) => {pastey::paste! {
        /// The methods that have a cheaper variant. The macro lists their names too.
        pub trait FastMethods: Float {
            $(
                #[inline(always)]
                fn [<__fast_ $name>](self $(, $argument: Self)?) -> Self {
                    match Self::TYPE {
                        Type::F32 => CpuFloat::<f32, Fast>::new(self.cast()).$name($($argument.cast())?).cast(),
                        _ => CpuFloat::<f64, Fast>::new(self.cast()).$name($($argument.cast())?).cast(),
                    }
                }
            )*

            #[inline(always)]
            fn __fast_sin_cos(self) -> (Self, Self) {
                (self.__fast_sin(), self.__fast_cos())
            }
        }
    }};
}
cheaper!(sin(), cos(), tan(), powf(exponent),);

impl<T: Float> FastMethods for T {}
