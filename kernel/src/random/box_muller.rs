//! The Box-Muller transform: for uniform `u` and `v`, the point at the radius `sqrt(-2 ln u)` and
//! the angle `2 pi v` has two independent normal coordinates.
//!
//! The last bits of `ln` and `sin_cos` differ between the spaces. So both are Taylor series here,
//! which need only operations that round alike everywhere. No value is ever subnormal.

use crate::device;

/// The coefficient of `x^power` in the sine, or in the cosine if `power` is even.
const fn circular_coefficient(power: u32) -> f64 {
    match power {
        0 | 1 => 1.0,
        _ => -circular_coefficient(power - 2) / (power * (power - 1)) as f64,
    }
}

/// For an `x` from 1.7 to 2.42: a straight line, and two steps of Newton's method. A GPU's own `f32`
/// quotients and roots are inexact, and exact ones would take a third of the transform's time.
#[device]
fn reciprocal_near_two(x: f32) -> f32 {
    let guess = 0.985 - 0.239 * x;
    let better = guess * (2.0 - x * guess);
    better + better * (1.0 - x * better)
}

/// Halving the bits halves the exponent, which gives the root's reciprocal to within 4%.
#[device]
fn root_by_newton(x: f32) -> f32 {
    let (half, guess) = (0.5 * x, f32::from_bits(0x5f37_0000_u32.wrapping_sub(x.to_bits() >> 1)));
    let better = guess * (1.5 - half * guess * guess);
    let best = better * (1.5 - half * better * better);
    let root = x * best;
    root + root * (0.5 - half * best * best)
}

#[device]
fn reciprocal(x: f64) -> f64 {
    1.0 / x
}

#[device]
fn root(x: f64) -> f64 {
    x.sqrt()
}

/// Each list has the powers of a series, from the highest down.
macro_rules! transform {
    (
        $name:ident($Word:ident as $Signed:ident) -> $T:ident,
        $reciprocal:ident, $root:ident,
        atanh: $atanh_top:literal $($atanh:literal)*,
        sin: $sin_top:literal $($sin:literal)*,
        cos: $cos_top:literal $($cos:literal)*
    ) => {
        /// Both words are fractions of one: `u` with its last bit set, so that it is not zero.
        #[device]
        pub(super) fn $name(u: $Word, v: $Word) -> ($T, $T) {
            use std::$T::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};
            const UNIT: $T = 1.0 / (1_u128 << $Word::BITS) as $T;
            const LEAST: $Word = FRAC_1_SQRT_2.to_bits();
            const FRACTION_BITS: u32 = $T::MANTISSA_DIGITS - 1;

            // `u` is `m / 2^halvings` for an `m` near one, and `ln m` is `2 atanh s`.
            // Counting its bits from those of the least `m` leaves the exponent in the upper ones.
            let bits = ((u | 1) as $T).to_bits().wrapping_sub(LEAST);
            let m = $T::from_bits((bits & const { (1 << FRACTION_BITS) - 1 }) + LEAST);
            let halvings = $Word::BITS - (bits >> FRACTION_BITS) as u32;
            let s = (m - 1.0) * $reciprocal(m + 1.0);
            let (square, mut series) = (s * s, const { 4.0 / $atanh_top as $T });
            $(series = series * square + const { 4.0 / $atanh as $T };)*
            let radius = $root(halvings as $T * const { 2.0 * LN_2 } - s * series);

            // The angle is `quarters` right angles, and `x` more or less.
            let quarters = v.wrapping_add(const { 1 << ($Word::BITS - 3) }) >> const { $Word::BITS - 2 };
            let x = (v << 2) as $Signed as $T * const { FRAC_PI_2 * UNIT };
            let square = x * x;
            let mut sin = const { circular_coefficient($sin_top) as $T };
            $(sin = sin * square + const { circular_coefficient($sin) as $T };)*
            let mut cos = const { circular_coefficient($cos_top) as $T };
            $(cos = cos * square + const { circular_coefficient($cos) as $T };)*
            let sin = sin * x;

            let (cos, sin) = if quarters & 1 == 0 { (cos, sin) } else { (-sin, cos) };
            let radius = if quarters & 2 == 0 { radius } else { -radius };
            (radius * cos, radius * sin)
        }
    };
}

transform!(normal_f32s(u32 as i32) -> f32, reciprocal_near_two, root_by_newton, atanh: 7 5 3 1, sin: 9 7 5 3 1, cos: 8 6 4 2 0);
transform!(
    normal_f64s(u64 as i64) -> f64, reciprocal, root,
    atanh: 19 17 15 13 11 9 7 5 3 1,
    sin: 15 13 11 9 7 5 3 1,
    cos: 16 14 12 10 8 6 4 2 0
);

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: (f64, f64), u: f64, v: f64, epsilon: f64) {
        let (radius, (sin, cos)) = ((-2.0 * u.ln()).sqrt(), (std::f64::consts::TAU * v).sin_cos());
        let error = (found.0 - radius * cos).hypot(found.1 - radius * sin);
        assert!(error <= 6.0 * epsilon * radius, "{found:?} for {u} and {v}");
    }

    #[test]
    fn the_series_agree_with_the_standard_library() {
        let spread = (0..500_u64).map(|k| k.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (k % 64));
        let eighths = (0..8_u64).flat_map(|k| [k << 61, (k << 61).wrapping_sub(1)]);
        let words: Vec<_> = spread.chain(eighths).collect();
        for (&u, &v) in words.iter().flat_map(|u| words.iter().map(move |v| (u, v))) {
            let unit = 0.5_f64.powi(64);
            assert_near(normal_f64s(u, v), (u | 1) as f64 * unit, v as f64 * unit, f64::EPSILON);

            let (u, v, unit) = ((u >> 32) as u32, (v >> 32) as u32, 0.5_f64.powi(32));
            let ((x, y), u) = (normal_f32s(u, v), f64::from((u | 1) as f32) * unit);
            assert_near((x.into(), y.into()), u, f64::from(v) * unit, f32::EPSILON.into());
        }
    }
}
