//! What the float functions need of a number.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use crate::ir::Instruction;

/// Defines functions that an optimised build always inlines. A debug build calls them, since a copy
/// at each use would only make the program larger.
macro_rules! inlined {
    ($($function:item)*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[cfg_attr(debug_assertions, inline)]
        $function
    )*};
}

pub(super) use inlined;

/// An `f32` or an `f64` on one of the spaces.
///
/// On a GPU, an operation outside [`exactly`](Self::exactly) may take subnormal numbers as zero.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// The unsigned integer of the same size. It wraps, and cuts a `u64` operand to its size.
    type Bits: Copy
        + Add<Output = Self::Bits>
        + Sub<Output = Self::Bits>
        + BitXor<Output = Self::Bits>
        + Add<u64, Output = Self::Bits>
        + Sub<u64, Output = Self::Bits>
        + BitAnd<u64, Output = Self::Bits>
        + BitOr<u64, Output = Self::Bits>
        + Shl<u32, Output = Self::Bits>
        + Shr<u32, Output = Self::Bits>;
    type Bool: Condition<Self>;

    const IS_SINGLE: bool;
    /// Whether a chain of operations that wait for each other costs more than one more operation.
    const PREFERS_SHORT_CHAINS: bool;
    /// Whether a huge angle may be reduced as if it were a usual one.
    const TRUSTS_ANGLES: bool;

    const FRACTION_BITS: u32 = if Self::IS_SINGLE { 23 } else { 52 };
    /// The exponent's bias, which is also the greatest exponent.
    const BIAS: i32 = if Self::IS_SINGLE { 127 } else { 1023 };
    const SIGN_BIT: u64 = if Self::IS_SINGLE { 1 << 31 } else { 1 << 63 };
    const LEAST_NORMAL_BITS: u64 = 1 << Self::FRACTION_BITS;
    const ONE_BITS: u64 = (Self::BIAS as u64) << Self::FRACTION_BITS;
    const INFINITY_BITS: u64 = Self::SIGN_BIT - Self::LEAST_NORMAL_BITS;
    /// Adding this to a small number rounds it to a whole one, which is then in the sum's low bits.
    const ROUNDER: f64 = (3_u64 << (Self::FRACTION_BITS - 1)) as f64;

    /// A constant of the same type.
    fn like(self, number: f64) -> Self;
    fn bits(self) -> Self::Bits;
    /// The number of the same type that has these bits.
    fn with_bits(self, bits: Self::Bits) -> Self;

    fn abs(self) -> Self;
    fn floor(self) -> Self;
    fn sqrt(self) -> Self;
    /// The smaller of the two, or either if one is NaN.
    fn at_most(self, limit: f64) -> Self;
    /// The greater of the two, or either if one is NaN.
    fn at_least(self, limit: f64) -> Self;
    /// `self * factor + term`, with the product in full. Everything must be finite.
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self;
    /// The same where it does little harm to round the product.
    fn rough_mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self;
    /// The quotient to about half a unit in the last place, for a divisor from 2^-100 to 2^100.
    fn over(self, divisor: Self) -> Self;
    /// The reciprocal to about one unit, for a number in that range.
    fn rough_recip(self) -> Self;

    fn lt(self, other: impl Operand<Self>) -> Self::Bool;
    fn equals(self, other: impl Operand<Self>) -> Self::Bool;
    /// Whether `|self|` is below a limit that has at most 20 binary digits. NaN is not.
    fn is_within(self, limit: f64) -> Self::Bool;
    fn bits_are_below(bits: Self::Bits, limit: u64) -> Self::Bool;
    fn is_odd(bits: Self::Bits) -> Self::Bool;
    /// A row of the table. The index is taken modulo the number of rows, which is a power of two.
    fn look_up<const N: usize>(self, table: &'static [[f64; N]], index: Self::Bits) -> [Self; N];

    /// Computes with IEEE 754's quotients and roots, and with subnormal numbers if they are
    /// [kept](Self::keeps_subnormals).
    fn exactly<T>(self, compute: impl FnOnce() -> T) -> T;
    /// Whether subnormal arguments and results must be right.
    fn keeps_subnormals(self) -> bool;
    /// Whether they must be right, although operations outside `exactly` take them as zero.
    fn emulates_subnormals(self) -> bool;
    /// A GPU's own instruction. There is one only for an `f32`.
    fn instruction(self, instruction: Instruction) -> Option<Self>;
    /// `2^self` to about two units in the last place, if the device has such an instruction.
    fn accurate_exp2(self) -> Option<Self>;

    /// `usual` if `is_usual` holds, and otherwise the result of `rare`. A GPU and a scalar loop
    /// branch. A vectorised loop computes both, so `rare` should only mend what the usual code has
    /// found. If the first number is NaN, the function's result must be too.
    fn unless_rare<const N: usize>(
        is_usual: Self::Bool,
        usual: [Self; N],
        rare: impl FnOnce() -> [Self; N],
    ) -> [Self; N];

    inlined! {
        /// [`unless_rare`](Self::unless_rare) for one number.
        fn or_rarely(self, is_usual: Self::Bool, rare: impl FnOnce() -> Self) -> Self {
            Self::unless_rare(is_usual, [self], #[inline(always)] || [rare()])[0]
        }

        /// The polynomial with these coefficients, from the constant one up.
        fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
            let (mut sum, mut left) = (self.like(coefficients[N - 1]), N - 1);
            if Self::PREFERS_SHORT_CHAINS && N > 6 {
                let square = self * self;
                (sum, left) = (sum.rough_mul_add(self, coefficients[left - 1]), left - 1);
                while left > 3 {
                    left -= 2;
                    let pair = self.rough_mul_add(coefficients[left + 1], coefficients[left]);
                    sum = sum.rough_mul_add(square, pair);
                }
            }
            while left > 0 {
                left -= 1;
                sum = sum.rough_mul_add(self, coefficients[left]);
            }
            sum
        }

        /// The polynomial for this type.
        fn series<const S: usize, const D: usize>(self, single: [f64; S], double: [f64; D]) -> Self {
            if Self::IS_SINGLE { self.polynomial(single) } else { self.polynomial(double) }
        }

        /// The rounded sum and its error.
        fn two_sum(self, other: Self) -> [Self; 2] {
            let sum = self + other;
            let from_other = sum - self;
            [sum, (self - (sum - from_other)) + (other - from_other)]
        }

        /// The same if `self` is zero or the larger in size.
        fn ordered_two_sum(self, other: Self) -> [Self; 2] {
            let sum = self + other;
            [sum, other - (sum - self)]
        }

        /// The rounded product and its error.
        fn two_product(self, other: Self) -> [Self; 2] {
            let product = self * other;
            [product, self.mul_add(other, -product)]
        }

        /// This, negated if the sign bit is set in `bits`.
        fn negated_by(self, bits: Self::Bits) -> Self {
            self.with_bits(self.bits() ^ (bits & Self::SIGN_BIT))
        }

        /// The bits of `|self|`. As integers, they have the same order as the floats.
        fn size_bits(self) -> Self::Bits {
            self.bits() & (Self::SIGN_BIT - 1)
        }

        fn is_sign_negative(self) -> Self::Bool {
            !Self::bits_are_below(self.bits(), Self::SIGN_BIT)
        }

        fn is_positive_and_normal(self) -> Self::Bool {
            let above_least = self.bits() - Self::LEAST_NORMAL_BITS;
            Self::bits_are_below(above_least, Self::INFINITY_BITS - Self::LEAST_NORMAL_BITS)
        }

        /// Whether it is zero, or a subnormal number that counts as zero.
        fn is_zero(self) -> Self::Bool {
            let least = if self.keeps_subnormals() { 1 } else { Self::LEAST_NORMAL_BITS };
            Self::bits_are_below(self.size_bits(), least)
        }

        fn is_finite(self) -> Self::Bool {
            Self::bits_are_below(self.size_bits(), Self::INFINITY_BITS)
        }

        /// Whether the sign bit is clear and the exponent is zero.
        fn is_below_normal(self) -> Self::Bool {
            Self::bits_are_below(self.bits(), Self::LEAST_NORMAL_BITS)
        }

        /// `self * 2^(BIAS - 1)`, if it is below normal. No operation sees a subnormal number, which
        /// a GPU might flush and a processor might be slow at.
        fn lifted(self) -> Self {
            self.with_bits(self.bits() | Self::ONE_BITS) - 1.0
        }

        /// For a function with `f(x) = x + O(x^2)`: `result`, or `self` if that is NaN or so small
        /// that `f` rounds to it. This keeps subnormal numbers and the sign of zero.
        fn unless_tiny(self, result: Self) -> Self {
            self.like(1e-18).lt(self.abs()).select(result, self)
        }

        /// The same where `result` is wrong only if a subnormal number was flushed.
        fn unless_flushed(self, result: Self) -> Self {
            if self.emulates_subnormals() { self.unless_tiny(result) } else { result }
        }
    }
}

/// A [`Real`], or an `f64` that becomes a constant.
pub trait Operand<R>: Copy {
    fn beside(self, other: R) -> R;
}

impl<R: Real> Operand<R> for R {
    #[inline(always)]
    fn beside(self, _: R) -> R {
        self
    }
}

impl<R: Real> Operand<R> for f64 {
    #[inline(always)]
    fn beside(self, other: R) -> R {
        other.like(self)
    }
}

/// The result of a comparison.
pub trait Condition<R>:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    /// `then` where this holds, else `otherwise`.
    fn select(self, then: R, otherwise: impl Operand<R>) -> R;
}

/// `2^exponent`, for a normal `f64`.
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
