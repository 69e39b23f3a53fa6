//! Takes whole right angles off an angle.

use std::f64::consts;

use super::constants::{TWO_OVER_PI, half_pi};
use super::real::{Condition, Real, inlined, power_of_two};

/// An angle as `count * pi/2 + rest`, where `|rest|` is at most a little above pi/4.
#[derive(Clone, Copy)]
pub struct Angle<R> {
    pub rest: R,
    /// `ROUNDER + count`. Only the last two bits of the count are right.
    pub rounded: R,
}

impl<R: Real> Angle<R> {
    /// An angle is huge from `2^HUGE` on.
    const HUGE: i32 = if R::IS_SINGLE { 17 } else { 32 };
    /// Each row of the table serves `2^ROW_BITS` exponents.
    const ROW_BITS: u32 = if R::IS_SINGLE { 4 } else { 5 };
    const TABLE: &[[f64; 4]] =
        if R::IS_SINGLE { &Self::table::<8>() } else { &Self::table::<32>() };

    /// For each range of huge angles, the digits of 2/pi that do not only add whole turns, as four
    /// floats. They are scaled up as much as the range must be scaled down to start at `2^HUGE`.
    const fn table<const ROWS: usize>() -> [[f64; 4]; ROWS] {
        let (mut rows, mut at) = ([[0.0; 4]; ROWS], 0);
        let digits = R::FRACTION_BITS as i32 + 1;
        while at < ROWS * 4 * digits as usize {
            let (row, place) = (at / (4 * digits as usize), at as i32 % (4 * digits));
            // The first digit of a row is worth `2^(digits - least)`.
            let least = Self::HUGE + (row << Self::ROW_BITS) as i32;
            let position = (least - digits + place + 63) as usize;
            if TWO_OVER_PI[position / 64] >> (63 - position % 64) & 1 == 1 {
                rows[row][(place / digits) as usize] += power_of_two(digits - Self::HUGE - place);
            }
            at += 1;
        }
        rows
    }

    inlined! {
        /// Reduces an angle that is not negative, by Cody and Waite's method unless it is huge.
        pub fn of(angle: R) -> Self {
            let rounded = angle.rough_mul_add(consts::FRAC_2_PI, R::ROUNDER);
            let negated = angle.like(R::ROUNDER) - rounded;
            let [first, second, third] = const { half_pi::<R>() };
            let rest = negated.mul_add(second, negated.mul_add(first, angle));
            let rest = negated.rough_mul_add(third, rest);
            if R::TRUSTS_ANGLES {
                return Self { rest, rounded };
            }
            let [rest, rounded] = R::unless_rare(
                angle.is_within(const { power_of_two(Self::HUGE) }),
                [rest, rounded],
                #[inline(always)] || Self::of_huge(angle),
            );
            Self { rest, rounded }
        }

        /// Payne and Hanek's reduction, in floats so that it vectorises. The products count right
        /// angles, and each is smaller than the one before by a whole mantissa.
        fn of_huge(angle: R) -> [R; 2] {
            let shift = R::FRACTION_BITS + Self::ROW_BITS;
            let row = (angle.bits() - angle.like(const { power_of_two(Self::HUGE) }).bits()) >> shift;
            let scaled = angle.with_bits(angle.bits() - (row << shift));
            let digits = angle.look_up(Self::TABLE, row);
            let [first, first_low] = scaled.two_product(digits[0]);
            let [second, second_low] = scaled.two_product(digits[1]);
            let [third, third_low] = scaled.two_product(digits[2]);

            // Without its whole turns, the first product fits one float.
            let first = (first * 0.25).floor().rough_mul_add(-4.0, first) + first_low;
            let [count, count_low] = first.two_sum(second);
            let [small, lost] = second_low.two_sum(third);
            let [small, lost_too] = count_low.two_sum(small);
            let rounded = count + R::ROUNDER;
            let [high, low] = (count - (rounded - R::ROUNDER)).ordered_two_sum(small);
            let low = low + ((lost + lost_too) + scaled.rough_mul_add(digits[3], third_low));

            let [factor, factor_low, _] = const { half_pi::<R>() };
            let rest = high.mul_add(factor, high.rough_mul_add(factor_low, low * factor));
            [angle.is_finite().select(rest, f64::NAN), rounded]
        }
    }
}
