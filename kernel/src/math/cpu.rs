//! The functions on the CPU's numbers.

use std::convert::identity;
use std::hint::cold_path;
use std::marker::PhantomData;
use std::ops::*;

use super::real::{Condition, Operand, Real, inlined};
use super::{arc, circular, exponential, hyperbolic, logarithm, power, roots};
use crate::ir::Instruction;

/// What a function does about unusual arguments.
pub trait Mode: Copy {
    /// It gives NaN for them.
    const GIVES_UP: bool = false;
    /// It takes a huge angle for a usual one, and does without the extra digits in `powf`.
    const IS_FAST: bool = false;
}

/// Every result is right.
#[derive(Clone, Copy)]
pub struct General;

/// For `fast_math`.
#[derive(Clone, Copy)]
pub struct Fast;

/// For a first try at many numbers. An unusual argument gives NaN, and every other result has the
/// same bits as in [`General`].
#[derive(Clone, Copy)]
pub struct Hopeful;

impl Mode for General {}

impl Mode for Fast {
    const IS_FAST: bool = true;
}

impl Mode for Hopeful {
    const GIVES_UP: bool = true;
}

/// A float as the receiver of a kernel's method. Its own methods are the functions of this module,
/// and all others are the primitive type's, through `Deref`.
#[derive(Clone, Copy)]
pub struct CpuFloat<T, M>(T, PhantomData<M>);

impl<T, M> CpuFloat<T, M> {
    /// Wraps an `f32` or an `f64`.
    #[inline(always)]
    pub fn new(number: T) -> Self {
        Self(number, PhantomData)
    }
}

impl<T, M> Deref for CpuFloat<T, M> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<R: Real> Condition<R> for bool {
    #[inline(always)]
    fn select(self, then: R, otherwise: impl Operand<R>) -> R {
        let otherwise = otherwise.beside(then);
        if self { then } else { otherwise }
    }
}

/// The bits of a float.
#[derive(Clone, Copy)]
pub struct Word<U>(U);

/// Implements operators from rows of `Trait<Right> method = result`.
macro_rules! operators {
    ([$($generics:tt)*] $Type:ty, |$a:ident, $b:ident|) => {};
    ([$($generics:tt)*] $Type:ty, |$a:ident, $b:ident| $Trait:ident<$Right:ty> $method:ident = $result:expr; $($rest:tt)*) => {
        impl<$($generics)*> $Trait<$Right> for $Type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: $Right) -> Self {
                let $a = self.0;
                $result
            }
        }
        operators!([$($generics)*] $Type, |$a, $b| $($rest)*);
    };
}

macro_rules! methods {
    ($T:ident: $($module:ident { $($name:ident($($argument:ident)?))* })*) => {
        inlined! {$($(
            pub fn $name(self $(, $argument: $T)?) -> $T {
                $module::$name(self $(, Self::new($argument))?).0
            }
        )*)*}
    };
}

macro_rules! floats {
    ($($T:ident $U:ident,)*) => {$(
        operators! { [] Word<$U>, |a, b|
            Add<Self> add = Self(a.wrapping_add(b.0));
            Sub<Self> sub = Self(a.wrapping_sub(b.0));
            BitXor<Self> bitxor = Self(a ^ b.0);
            Add<u64> add = Self(a.wrapping_add(b as $U));
            Sub<u64> sub = Self(a.wrapping_sub(b as $U));
            BitAnd<u64> bitand = Self(a & b as $U);
            BitOr<u64> bitor = Self(a | b as $U);
            Shl<u32> shl = Self(a << b);
            Shr<u32> shr = Self(a >> b);
        }

        operators! { [M] CpuFloat<$T, M>, |a, b|
            Add<Self> add = Self::new(a + b.0);
            Sub<Self> sub = Self::new(a - b.0);
            Mul<Self> mul = Self::new(a * b.0);
            Div<Self> div = Self::new(a / b.0);
            Add<f64> add = Self::new(a + b as $T);
            Sub<f64> sub = Self::new(a - b as $T);
            Mul<f64> mul = Self::new(a * b as $T);
        }

        impl<M> Neg for CpuFloat<$T, M> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self::new(-self.0)
            }
        }

        impl<M: Mode> Real for CpuFloat<$T, M> {
            type Bits = Word<$U>;
            type Bool = bool;

            const IS_SINGLE: bool = $U::BITS == 32;
            const PREFERS_SHORT_CHAINS: bool = true;
            const TRUSTS_ANGLES: bool = M::IS_FAST;

            inlined! {
                fn like(self, number: f64) -> Self { Self::new(number as $T) }
                fn bits(self) -> Word<$U> { Word(self.0.to_bits()) }
                fn with_bits(self, bits: Word<$U>) -> Self { Self::new($T::from_bits(bits.0)) }

                fn abs(self) -> Self { Self::new(self.0.abs()) }
                fn floor(self) -> Self { Self::new(self.0.floor()) }
                fn sqrt(self) -> Self { Self::new(self.0.sqrt()) }
                fn at_most(self, limit: f64) -> Self { (self.0 < limit as $T).select(self, limit) }
                fn at_least(self, limit: f64) -> Self { (self.0 > limit as $T).select(self, limit) }
                fn over(self, divisor: Self) -> Self { self / divisor }
                fn rough_recip(self) -> Self { Self::new(1.0 / self.0) }

                fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
                    Self::new(self.0.mul_add(factor.beside(self).0, term.beside(self).0))
                }

                fn rough_mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
                    Real::mul_add(self, factor, term)
                }

                fn lt(self, other: impl Operand<Self>) -> bool { self.0 < other.beside(self).0 }
                fn equals(self, other: impl Operand<Self>) -> bool { self.0 == other.beside(self).0 }
                fn is_within(self, limit: f64) -> bool { self.0.abs() < limit as $T }
                fn bits_are_below(bits: Word<$U>, limit: u64) -> bool { bits.0 < limit as $U }
                fn is_odd(bits: Word<$U>) -> bool { bits.0 & 1 != 0 }

                fn look_up<const N: usize>(self, table: &'static [[f64; N]], index: Word<$U>) -> [Self; N] {
                    let index = index.0 & (table.len() - 1) as $U;
                    let (mut found, mut column) = ([self; N], 0);
                    while column < N {
                        let number = identity(#[inline(always)] |row: usize| self.like(table[row][column]));
                        let pair = identity(#[inline(always)] |row| (index & 1 == 0).select(number(row), number(row + 1)));
                        let four = identity(#[inline(always)] |row| (index & 2 == 0).select(pair(row), pair(row + 2)));
                        // A few choices between constants are faster than a vector of loads.
                        found[column] = match table.len() {
                            8 => (index & 4 == 0).select(four(0), four(4)),
                            _ => number(index as usize),
                        };
                        column += 1;
                    }
                    found
                }

                fn exactly<T>(self, compute: impl FnOnce() -> T) -> T { compute() }
                fn keeps_subnormals(self) -> bool { !M::GIVES_UP }
                fn emulates_subnormals(self) -> bool { false }
                fn instruction(self, _: Instruction) -> Option<Self> { None }
                fn accurate_exp2(self) -> Option<Self> { None }

                fn unless_rare<const N: usize>(
                    is_usual: bool,
                    mut usual: [Self; N],
                    rare: impl FnOnce() -> [Self; N],
                ) -> [Self; N] {
                    if M::GIVES_UP {
                        usual[0] = is_usual.select(usual[0], f64::NAN);
                    } else if !is_usual {
                        cold_path();
                        return rare();
                    }
                    usual
                }
            }
        }

        #[expect(missing_docs, reason = "each is the primitive type's method")]
        impl<M: Mode> CpuFloat<$T, M> {
            methods! { $T:
                arc { asin() acos() atan() atan2(x) }
                circular { tan() }
                exponential { exp() exp2() exp_m1() }
                hyperbolic { sinh() cosh() tanh() asinh() acosh() atanh() }
                logarithm { ln() ln_1p() log2() log10() }
                roots { cbrt() hypot(other) }
            }

            inlined! {
                pub fn sin(self) -> $T { self.sin_cos().0 }
                pub fn cos(self) -> $T { self.sin_cos().1 }
                pub fn log(self, base: $T) -> $T { self.ln() / Self::new(base).ln() }

                pub fn sin_cos(self) -> ($T, $T) {
                    let (sin, cos) = circular::sin_cos(self);
                    (sin.0, cos.0)
                }

                /// With a constant exponent of 2, the compiler keeps only the product.
                pub fn powf(self, exponent: $T) -> $T {
                    let y = Self::new(exponent);
                    let power = if M::IS_FAST { exponential::exp(y * logarithm::ln(self)) } else { power::powf(self, y) };
                    (exponent == 2.0).select(self * self, power).0
                }
            }
        }
    )*};
}
floats!(f32 u32, f64 u64,);
