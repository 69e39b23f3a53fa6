//! `hypot` and `cbrt`.

use super::real::{Condition, Real, inlined, power_of_two};
use crate::ir::Instruction;

inlined! {
    pub fn hypot<R: Real>(x: R, y: R) -> R {
        // A sum of squares below `least` may have lost digits to underflow.
        let (least, scale) = const {
            let (least, scale) = if R::IS_SINGLE { (-100, 100) } else { (-900, 600) };
            (power_of_two(least), power_of_two(scale))
        };
        let square = x.rough_mul_add(x, y * y);
        let (is_large_enough, is_finite) = (x.like(least).lt(square), square.is_finite());
        let usual = [square, x.like(1.0)];
        let [square, back] = R::unless_rare(is_large_enough & is_finite, usual, #[inline(always)] || {
            let there = is_finite.select(x.like(scale), 1.0 / scale);
            let (a, b) = x.exactly(#[inline(always)] || (x * there, y * there));
            let is_infinite = x.abs().equals(f64::INFINITY) | y.abs().equals(f64::INFINITY);
            let square = is_infinite.select(x.like(f64::INFINITY), a.rough_mul_add(a, b * b));
            [square, is_finite.select(x.like(1.0 / scale), scale)]
        });
        x.exactly(#[inline(always)] || square.sqrt() * back)
    }

    pub fn cbrt<R: Real>(x: R) -> R {
        let (size, one) = (x.with_bits(x.size_bits()), x.like(1.0));
        let [factor, normal] = R::unless_rare(size.is_positive_and_normal(), [one, size], #[inline(always)] || {
            // A subnormal number is scaled up by a cube, and the others are their own roots.
            let (extra, back) = const {
                let third = (R::BIAS + 1) / 3;
                (power_of_two(3 * third - (R::BIAS - 1)), power_of_two(-third))
            };
            let is_subnormal = size.is_below_normal() & !size.is_zero();
            [is_subnormal.select(x.like(back), size), is_subnormal.select(size.lifted() * extra, one)]
        });
        (cbrt_of_normal(normal) * factor).negated_by(x.bits())
    }

    fn cbrt_of_normal<R: Real>(x: R) -> R {
        // `x` is `cube * 8^third`, with a cube from 0.5 to 4.
        let offset = const { R::ROUNDER + R::BIAS as f64 };
        let exponent = x.with_bits(x.like(R::ROUNDER).bits() + (x.bits() >> R::FRACTION_BITS)) - offset;
        let third = exponent.rough_mul_add(1.0 / 3.0, R::ROUNDER).bits() << R::FRACTION_BITS;
        let cube = x.with_bits(x.bits() - third - third - third);

        let inverse = inverse_cbrt(cube);
        let square = inverse * inverse;
        let (mut root, slope) = (cube * square, square * (1.0 / 3.0));
        // Newton's method on a residual that is exact for a small whole root.
        root = (-(root * root)).mul_add(root, cube).rough_mul_add(slope, root);
        if !R::IS_SINGLE {
            root = (-(root * root)).mul_add(root, cube).rough_mul_add(slope, root);
        }
        x.with_bits(root.bits() + third)
    }

    /// `x^(-1/3)` to 20 bits, for an `x` from 0.5 to 4.
    fn inverse_cbrt<R: Real>(x: R) -> R {
        let logarithm = x.instruction(Instruction::Log2);
        if let Some(root) = logarithm.and_then(|it| (it * (-1.0 / 3.0)).instruction(Instruction::Exp2)) {
            return root;
        }
        let guess = x.polynomial([
            1.7952819, -1.5035784, 1.0272721, -0.38919497, 0.074510574, -0.0056205858,
        ]);
        let error = (-(x * guess)).rough_mul_add(guess * guess, 1.0);
        (guess * error).rough_mul_add(error.rough_mul_add(2.0 / 9.0, 1.0 / 3.0), guess)
    }
}
