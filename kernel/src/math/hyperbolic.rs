//! The hyperbolic functions and their inverses.

use std::f64::consts;

use super::exponential::{Exponential, half_exp_m1, large};
use super::logarithm::{ln, ln_1p};
use super::real::{Condition, Real, inlined};
use super::roots::hypot;

inlined! {
    pub fn sinh<R: Real>(x: R) -> R {
        let size = x.abs();
        let half = half_exp_m1(size);
        let moderate = half.at_most(1e18);
        let result = size.unless_tiny(half + moderate.over(moderate.rough_mul_add(2.0, 1.0)));
        or_huge(result, size).negated_by(x.bits())
    }

    /// `result`, or `e^size / 2` if that is near overflow.
    fn or_huge<R: Real>(result: R, size: R) -> R {
        result.or_rarely(size.is_within(Exponential::<R>::USUAL), #[inline(always)] || {
            Exponential::of(size).general(1, size, Exponential::<R>::EXTREME)
        })
    }

    pub fn cosh<R: Real>(x: R) -> R {
        let size = x.abs();
        let half = or_huge(Exponential::of(size).usual() * 0.5, size);
        half.at_most(1e18).rough_recip().rough_mul_add(0.25, half)
    }

    pub fn tanh<R: Real>(x: R) -> R {
        let size = x.abs();
        let result = match (size * (2.0 * consts::LOG2_E)).accurate_exp2() {
            Some(growth) => {
                let z = x * x;
                let near_zero = (z * z.polynomial([-0.33333284, 0.13331486, -0.053743172, 0.020649707, -0.0057161977])).rough_mul_add(size, size);
                size.lt(0.625).select(near_zero, tanh_from(growth))
            }
            None => {
                let half = half_exp_m1((size + size).at_most(2.0 * large::<R>()));
                size.unless_tiny(half.over(half + 1.0))
            }
        };
        result.negated_by(x.bits())
    }

    /// `tanh x` from `e^(2 x)`. It loses digits near zero.
    pub fn tanh_from<R: Real>(growth: R) -> R {
        (growth.like(1.0) / (growth + 1.0)).rough_mul_add(-2.0, 1.0)
    }

    // The standard library computes the inverse functions itself, and not with the C library. Its
    // formulas lose digits near one, so these must round at the same steps to agree with it.

    pub fn asinh<R: Real>(x: R) -> R {
        let (size, one) = (x.abs(), x.like(1.0));
        let inverse = x.exactly(#[inline(always)] || one / size);
        let root = hypot(one, inverse);
        let excess = x.exactly(#[inline(always)] || size + size / (root + inverse));
        x.unless_tiny(ln_1p(excess).negated_by(x.bits()))
    }

    pub fn acosh<R: Real>(x: R) -> R {
        let sum = x.exactly(#[inline(always)] || x + (x - 1.0).sqrt() * (x + 1.0).sqrt());
        x.lt(1.0).select(x.like(f64::NAN), ln(sum))
    }

    pub fn atanh<R: Real>(x: R) -> R {
        let excess = x.exactly(#[inline(always)] || (x + x) / (x.like(1.0) - x));
        x.unless_tiny(ln_1p(excess) * 0.5)
    }
}
