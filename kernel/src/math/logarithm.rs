//! Logarithms.

use std::f64::consts;

use super::constants::{LOG10_2, LOG10_E};
use super::real::{Condition, Real, inlined};

/// A positive number as `2^power * (1 + excess)`, where `1 + excess` is within a factor `sqrt 2` of
/// one.
#[derive(Clone, Copy)]
pub struct Parts<R> {
    pub power: R,
    pub excess: R,
}

impl<R: Real> Parts<R> {
    /// The bits of the least `1 + excess`. Only the upper 32 are set, which saves a GPU some work.
    const LEAST: u64 = if R::IS_SINGLE { 0x3f35_04f3 } else { 0x3fe6_a09e << 32 };
    /// The bits of the float whose last bit is worth one.
    const WHOLE_BITS: u64 = R::ONE_BITS + R::FRACTION_BITS as u64 * R::LEAST_NORMAL_BITS;
    /// That float, plus the exponent's bias.
    const OFFSET: f64 = R::LEAST_NORMAL_BITS as f64 + R::BIAS as f64;

    inlined! {
        /// Bits whose exponent is the power. The sum carries into it if the mantissa is above the
        /// root of two.
        fn carried(x: R) -> R::Bits {
            x.bits() + (R::ONE_BITS - Self::LEAST)
        }

        /// The parts of a normal number. `offset` is `OFFSET`, or more if `x` has been scaled up.
        fn of_normal(x: R, offset: R) -> Self {
            let bits = Self::carried(x);
            let biased = x.with_bits((bits >> R::FRACTION_BITS) + Self::WHOLE_BITS);
            let mantissa = x.with_bits((bits & (R::LEAST_NORMAL_BITS - 1)) + Self::LEAST);
            Self { power: biased - offset, excess: mantissa - 1.0 }
        }

        pub fn of(x: R) -> Self {
            let mut both = [x, x.like(Self::OFFSET)];
            if x.keeps_subnormals() {
                let offset = x.like(Self::OFFSET + (R::BIAS - 1) as f64);
                both = R::unless_rare(!x.is_below_normal(), both, #[inline(always)] || [x.lifted(), offset]);
            }
            Self::of_normal(both[0], both[1])
        }

        /// Two factors whose product is `ln(1 + excess) - excess`.
        fn correction(self) -> [R; 2] {
            let f = self.excess;
            if R::IS_SINGLE {
                return [f, f * f.polynomial([
                    -0.4999999, 0.33333948, -0.25001782, 0.1996215, -0.16570108, 0.1491695,
                    -0.14309391, 0.08739383,
                ])];
            }
            // The logarithm is `2 atanh s`, and `2 s` is `f - s f`.
            let s = f * (f + 2.0).rough_recip();
            let z = s * s;
            [s, z.rough_mul_add(z.polynomial([
                0.6666666666666735, 0.39999999999409824, 0.2857142874350728, 0.22222198453431477,
                0.1818357081701402, 0.1531387752671251, 0.14797750576294658,
            ]), -f)]
        }

        fn of_mantissa(self) -> R {
            let [a, b] = self.correction();
            a.rough_mul_add(b, self.excess)
        }

        fn ln(self) -> R {
            self.power.mul_add(consts::LN_2, self.of_mantissa())
        }

        fn log2(self) -> R {
            let [a, b] = self.correction();
            self.excess.mul_add(consts::LOG2_E, (a * b).rough_mul_add(consts::LOG2_E, self.power))
        }

        /// This takes more care than its tolerance needs, so that powers of ten give whole numbers.
        fn log10(self) -> R {
            let (of_two, of_e) = const { (LOG10_2.split::<R>(11), LOG10_E.split::<R>(0)) };
            let ([a, b], whole) = (self.correction(), self.power * of_two[0]);
            let sum = self.excess.rough_mul_add(of_e[0], whole);
            let small = self.excess.mul_add(of_e[0], whole - sum);
            let small = self.excess.rough_mul_add(of_e[1], self.power.rough_mul_add(of_two[1], small));
            sum + (a * b).rough_mul_add(consts::LOG10_E, small)
        }
    }
}

inlined! {
    /// `result` if `x` is positive and finite, and otherwise what any logarithm of `x` is.
    fn with_special_cases<R: Real>(x: R, result: R) -> R {
        result.or_rarely(x.is_positive_and_normal(), #[inline(always)] || {
            let other = x.is_sign_negative().select(x.like(f64::NAN), x);
            let result = R::bits_are_below(x.bits(), R::INFINITY_BITS).select(result, other);
            x.is_zero().select(x.like(f64::NEG_INFINITY), result)
        })
    }

    pub fn ln<R: Real>(x: R) -> R {
        with_special_cases(x, Parts::of(x).ln())
    }

    pub fn log2<R: Real>(x: R) -> R {
        with_special_cases(x, Parts::of(x).log2())
    }

    pub fn log10<R: Real>(x: R) -> R {
        with_special_cases(x, Parts::of(x).log10())
    }

    /// The rounded `1 + x` only chooses the power. The excess comes from `x`, and has all its digits.
    pub fn ln_1p<R: Real>(x: R) -> R {
        let sum = x + 1.0;
        // This is `4 / 2^power`, which unlike `1 / 2^power` is normal for the greatest power too.
        let four = x.like(4.0).bits() + R::ONE_BITS;
        let scale = x.with_bits(four - (Parts::carried(sum) & R::INFINITY_BITS));
        let excess = (x * 0.25).rough_mul_add(scale, scale.rough_mul_add(0.25, -1.0));
        let parts = Parts { excess, ..Parts::of_normal(sum, x.like(Parts::<R>::OFFSET)) };
        with_special_cases(sum, x.unless_tiny(parts.ln()))
    }
}
