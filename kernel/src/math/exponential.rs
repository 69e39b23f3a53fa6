//! `exp`, `exp2` and `exp_m1`.

use std::f64::consts;

use super::constants::{LN_2, LOG2_E};
use super::real::{Condition, Real, inlined};

/// The number `2^power * mantissa`, where `rounded` is `ROUNDER + power` and the mantissa is within
/// a factor `sqrt 2` of one.
#[derive(Clone, Copy)]
pub struct Exponential<R> {
    pub rounded: R,
    pub mantissa: R,
}

impl<R: Real> Exponential<R> {
    /// `2^power` is normal for a power within this.
    const USUAL_POWER: f64 = (R::BIAS - 3) as f64;
    /// Beyond this power, the value overflows or rounds to zero.
    const EXTREME_POWER: f64 = (R::BIAS + R::FRACTION_BITS as i32 + 4) as f64;
    /// The same two for the argument of `exp`.
    pub const USUAL: f64 = (Self::USUAL_POWER * consts::LN_2).floor();
    pub const EXTREME: f64 = (Self::EXTREME_POWER * consts::LN_2).ceil();

    inlined! {
        /// `e^x`, if `x` is not extreme.
        pub fn of(x: R) -> Self {
            let [rounded, head, tail] = reduced(x);
            let rest = tail.rough_mul_add(const { LN_2.split::<R>(11)[1] }, head);
            let mantissa = higher_terms(rest).rough_mul_add(rest, 1.0).rough_mul_add(rest, 1.0);
            Self { rounded, mantissa }
        }

        /// The value, if the power is usual.
        pub fn usual(self) -> R {
            self.mantissa.with_bits(self.mantissa.bits() + (self.rounded.bits() << R::FRACTION_BITS))
        }

        /// The value, where `x` is the argument, which is usual and extreme by these limits.
        fn value(self, x: R, usual: f64, extreme: f64) -> R {
            self.usual().or_rarely(x.is_within(usual), #[inline(always)] || self.general(0, x, extreme))
        }

        /// The value divided by `2^halvings`, where `x` is the argument, and is extreme from `limit`
        /// on. The power of two is applied in two halves, each a normal float, so that the product
        /// overflows and underflows as it should.
        pub fn general(self, halvings: u64, x: R, limit: f64) -> R {
            let biased = self.rounded.bits() + (2 * R::BIAS as u64 - halvings);
            let first = x.with_bits(biased >> 1 << R::FRACTION_BITS);
            let second = x.with_bits((biased - (biased >> 1)) << R::FRACTION_BITS);
            let partly = self.mantissa * first;
            let value = x.exactly(#[inline(always)] || partly * second);
            // NaN fails both tests, and has made the mantissa NaN.
            let value = x.lt(-limit).select(x.like(0.0), value);
            x.like(limit).lt(x).select(x.like(f64::INFINITY), value)
        }
    }
}

inlined! {
    /// Splits `x` into `power * ln 2` and a small rest. Returns `ROUNDER + power`, the rest but for
    /// the trailing digits of ln 2, which is exact, and `-power`.
    pub fn reduced<R: Real>(x: R) -> [R; 3] {
        let rounded = x.rough_mul_add(consts::LOG2_E, R::ROUNDER);
        let negated = x.like(R::ROUNDER) - rounded;
        [rounded, negated.rough_mul_add(const { LN_2.split::<R>(11)[0] }, x), negated]
    }

    /// `(e^r - 1 - r) / r^2`, for `|r|` up to half of ln 2.
    pub fn higher_terms<R: Real>(r: R) -> R {
        r.series(
            [0.49999997, 0.16666546, 0.041667435, 0.008366273, 0.00138707],
            [
                0.5000000000000006, 0.1666666666666664, 0.04166666666657571, 0.008333333333364652,
                0.0013888888931633636, 0.00019841269761996583, 2.480150528311852e-05,
                2.755737573380542e-06, 2.762602689552706e-07, 2.506236278083521e-08,
            ],
        )
    }

    pub fn exp<R: Real>(x: R) -> R {
        if let Some(value) = exp_by_instruction(x) {
            return value;
        }
        Exponential::of(x).value(x, Exponential::<R>::USUAL, Exponential::<R>::EXTREME)
    }

    /// The instruction's argument must be small to be exact enough, so a power of two is split off.
    /// That power is kept normal. The instruction then sees what overflows, underflows or is NaN.
    fn exp_by_instruction<R: Real>(x: R) -> Option<R> {
        x.accurate_exp2()?;
        let rounder = R::ROUNDER + f64::from(R::BIAS);
        // A GPU limits a result to the range from 0 to 1 for free.
        let share = x.rough_mul_add(consts::LOG2_E / 253.0, 126.0 / 253.0).at_least(0.0).at_most(1.0);
        let rounded = share.rough_mul_add(253.0, rounder - 126.0);
        let [leading, trailing] = const { LOG2_E.split::<R>(0) };
        let rest = x.rough_mul_add(trailing, x.rough_mul_add(leading, x.like(rounder) - rounded));
        Some(rest.accurate_exp2()? * x.with_bits(rounded.bits() << R::FRACTION_BITS))
    }

    pub fn exp2<R: Real>(x: R) -> R {
        if let Some(value) = x.accurate_exp2() {
            return value;
        }
        let rounded = x + R::ROUNDER;
        let rest = x - (rounded - R::ROUNDER);
        let terms = rest.series(
            [
                consts::LN_2, 0.24022648, 0.055503596, 0.009618499, 0.0013390972, 0.00015329316,
            ],
            [
                consts::LN_2, 0.24022650695910108, 0.05550410866482172,
                0.009618129107601597, 0.0013333558146546526, 0.0001540353044904877,
                1.5252733633688688e-05, 1.3215438828978345e-06, 1.0178160177829254e-07,
                7.073234284296758e-09, 4.4388424123966605e-10,
            ],
        );
        let it = Exponential { rounded, mantissa: terms.rough_mul_add(rest, 1.0) };
        it.value(x, Exponential::<R>::USUAL_POWER, Exponential::<R>::EXTREME_POWER)
    }

    /// Beyond this, the smaller of `e^x` and 1 is lost when their difference is rounded.
    pub const fn large<R: Real>() -> f64 {
        (R::FRACTION_BITS + 3) as f64 * consts::LN_2
    }

    /// `(e^x - 1) / 2`, from `-large` until `e^x` has just overflowed. The whole of the greatest
    /// power of two would overflow too early.
    pub fn half_exp_m1<R: Real>(x: R) -> R {
        let [rounded, head, negated] = reduced(x);
        let excess = negated * const { LN_2.split::<R>(11)[1] };
        let rest = head + excess;
        let tail = (rest * rest).rough_mul_add(higher_terms(rest), excess);
        let factor = x.with_bits((rounded.bits() + (R::BIAS as u64 - 1)) << R::FRACTION_BITS);
        factor.rough_mul_add(tail, factor.rough_mul_add(head, factor - 0.5))
    }

    pub fn exp_m1<R: Real>(x: R) -> R {
        let greatest = const { (R::BIAS as f64 + 1.25) * consts::LN_2 };
        x.unless_tiny(half_exp_m1(x.at_least(-large::<R>()).at_most(greatest)) * 2.0)
    }
}
