//! Circular functions and their inverses, accurate over the whole range of floats.

use std::f64::consts;

use super::bits::{leading_zeros, mul_high};
use super::float::{self, TermCount, abs, copysign, divide, inverse_factorial, is_nan, series};
use super::two_float::{HALF_PI, TwoFloat};
use crate::ir::{self, Array, Operand, Type, Value, Variable};

/// The binary digits of 2/pi: a word for the whole part, then enough for the largest `f64`.
pub const TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// An angle as `quadrant * pi/2 + rest`, where `quadrant` is a `U32` and `|rest|` is at most pi/4.
struct ReducedAngle {
    quadrant: Value,
    rest: TwoFloat,
}

/// Subtracts a multiple of pi/2, which is split into three floats for precision. That is too
/// inexact for a large angle or one very near a multiple, and those go to [`reduce_by_digits`].
fn reduce(angle: Value) -> ReducedAngle {
    let ty = angle.ty();
    let (spare, least_rest) = if ty == Type::F32 { (8, 1e-4) } else { (20, 1e-7) };
    let is_small = angle.lt(1_u32 << spare);
    let count = float::round_roughly(is_small.select(angle, 0) * consts::FRAC_2_PI);
    let [first, second, third] = HALF_PI.parts(ty, spare);
    let rest = TwoFloat::sum(angle - count * first, -(count * second)).plus_small(-(count * third));

    let [quadrant, high, low] = [count.convert(Type::U32), rest.high, rest.low].map(Variable::new);
    let is_accurate = is_small & (count.equals(0) | abs(rest.high).gt(least_rest));
    ir::if_then(!is_accurate, || {
        let exact = reduce_by_digits(angle);
        quadrant.set(exact.quadrant);
        high.set(exact.rest.high);
        low.set(exact.rest.low);
    });
    ReducedAngle { quadrant: quadrant.get(), rest: TwoFloat { high: high.get(), low: low.get() } }
}

/// Payne and Hanek's reduction: multiplies by the digits of 2/pi, and skips the digits that would
/// only add whole turns.
fn reduce_by_digits(angle: Value) -> ReducedAngle {
    let ty = angle.ty();
    let (mantissa, exponent) = float::integer_parts(angle);
    let table = Array::constant(Type::U64, TWO_OVER_PI.to_vec());
    let first_digit = (exponent + 62).convert(Type::U32);
    let (word, shift) = (first_digit >> 6, first_digit & 63);
    let words = [0, 1, 2, 3].map(|k| table.get(word + k));
    let shifted = |high: Value, low: Value, by: Value| high << by | low >> 1 >> (by.like(63) - by);
    let digits = [0, 1, 2].map(|k| shifted(words[k], words[k + 1], shift));

    // The angle in right angles, modulo four: two whole bits and 126 of fraction.
    let middle = mantissa * digits[1];
    let low = middle + mul_high(mantissa, digits[2]);
    let high =
        mantissa * digits[0] + mul_high(mantissa, digits[1]) + low.lt(middle).convert(Type::U64);
    let quadrant = ((high + (1_u64 << 61)) >> 62).convert(Type::U32);

    let (high, low) = (high << 2 | low >> 62, low << 2);
    let is_negative = (high >> 63).differs(0);
    let (high, low) = (is_negative.select(!high, high), is_negative.select(!low, low));
    let zeros = leading_zeros(high | 1);
    let leading = shifted(high, low, zeros);
    let upper = leading & u64::MAX << (63 - float::fraction_bits(ty));
    let unit = float::power_of_two(ty, -zeros.convert(Type::I32) - 64);
    let unit = is_negative.select(-unit, unit);
    let fraction =
        TwoFloat { high: upper.convert(ty) * unit, low: (leading - upper).convert(ty) * unit };
    ReducedAngle { quadrant, rest: fraction * HALF_PI.two_float(ty) }
}

fn alternating(n: u32) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

pub fn sin_cos(x: Value) -> (Value, Value) {
    let (sin, cos) = ir::approximately(|| sin_cos_by_series(x));
    (float::unless_tiny(x, sin), cos)
}

fn sin_cos_by_series(x: Value) -> (Value, Value) {
    let ReducedAngle { quadrant, rest: TwoFloat { high, low } } = reduce(abs(x));
    let z = high * high;
    let terms_from = |first| {
        series(z, TermCount { f32: 4, f64: 8 }, |n| {
            alternating(n) * inverse_factorial(2 * n + first)
        })
    };
    let sin = high + (low - z * (high * terms_from(3) + low * 0.5));
    let cos =
        TwoFloat::sum(x.like(1), z * -0.5).plus_small(z * z * terms_from(4) - high * low).high;

    let is_set = |quadrant: Value, bit: u32| (quadrant & bit).differs(0);
    let finish = |result: Value, negated: Value| {
        float::is_finite(x).select(negated.select(-result, result), f64::NAN)
    };
    let is_odd = is_set(quadrant, 1);
    (
        finish(is_odd.select(cos, sin), is_set(quadrant, 2) ^ float::is_sign_negative(x)),
        finish(is_odd.select(sin, cos), is_set(quadrant + 1, 2)),
    )
}

pub fn tan(x: Value) -> Value {
    let (sin, cos) = sin_cos(x);
    divide(sin, cos)
}

/// The arctangent of an `x` from 0 to 1. It looks up that of the multiple of 0.25 below `x`, and
/// adds a series for the rest.
fn atan_to_one(x: Value) -> Value {
    let quarter = float::trunc(x * 4) * 0.25;
    let t = divide(x - quarter, x * quarter + 1);
    let z = ir::approximately(|| t * t);
    let terms = series(z, TermCount { f32: 5, f64: 13 }, |n| alternating(n) / f64::from(2 * n + 3));
    let tail = ir::approximately(|| t * z * terms);
    let known = [(0.25, 0.244_978_663_126_864_14), (0.5, 0.463_647_609_000_806_1)]
        .into_iter()
        .chain([(0.75, 0.643_501_108_793_284_4), (1.0, consts::FRAC_PI_4)]);
    known.fold(x.like(0), |other, (at, angle)| quarter.equals(at).select(x.like(angle), other))
        + (t - tail)
}

pub fn atan2(y: Value, x: Value) -> Value {
    let (ty, rise, run) = (x.ty(), float::magnitude(y), float::magnitude(x));
    // The bits of two subnormal numbers are integers in the same ratio, which no device flushes.
    let are_tiny = ((rise | run) >> float::fraction_bits(ty)).equals(0);
    let [smaller, larger] =
        [rise.min(run), rise.max(run)].map(|it| are_tiny.select(it.convert(ty), it.bitcast(ty)));
    let diagonal = float::is_zero(x).select(0.typed(ty), 1);
    let angle = atan_to_one(rise.equals(run).select(diagonal, divide(smaller, larger)));

    let (is_steep, is_left) = (rise.gt(run), float::is_sign_negative(x));
    let right_angles = is_steep.select(1.typed(ty), is_left.select(2.typed(ty), 0));
    let signed = (is_steep ^ is_left).select(-angle, angle);
    let half_pi = HALF_PI.two_float(ty);
    let whole =
        TwoFloat { high: right_angles * half_pi.high, low: right_angles * half_pi.low + signed };
    (is_nan(x) | is_nan(y)).select(x.like(f64::NAN), copysign(whole.rounded(), y))
}

/// `sqrt(1 - x^2)`, or NaN if `|x|` is above 1.
fn other_leg(x: Value) -> Value {
    abs(x).le(1).select(float::sqrt((x.like(1) - x) * (x + 1)), f64::NAN)
}

pub fn asin(x: Value) -> Value {
    atan2(x, other_leg(x))
}

pub fn acos(x: Value) -> Value {
    atan2(other_leg(x), x)
}
