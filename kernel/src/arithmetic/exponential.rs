//! Exponentials, logarithms, powers and hyperbolic functions.

use std::f64::consts;

use super::float::{
    self, TermCount, abs, copysign, divide, is_nan, is_whole, is_zero, scale, series, unless_tiny,
};
use super::two_float::{LN_2, LOG2_E, LOG10_E, PreciseConstant, TWO_THIRDS, TwoFloat};
use crate::ir::{self, Type, Value};

/// `e^x` as `2^power * (1 + m1)`.
struct Exponential {
    power: Value,
    m1: TwoFloat,
}

/// An exponent so large that `2^limit` overflows and `2^-limit` rounds to zero.
fn doubling_limit(ty: Type) -> f64 {
    f64::from(float::bias(ty) + float::fraction_bits(ty) as i32 + 4)
}

/// Clamps `x` to `-limit..=limit`. NaN also becomes a number, so that conversions to integers are
/// defined, and the caller must restore it.
fn clamp_magnitude(x: Value, limit: f64) -> Value {
    abs(x).lt(limit).select(x, copysign(x.like(limit), x))
}

fn propagate_nan(x: Value, result: Value) -> Value {
    is_nan(x).select(x, result)
}

impl Exponential {
    /// A subnormal `x` may count as zero, since the result rounds to one either way.
    fn of(x: TwoFloat) -> Self {
        ir::approximately(|| {
            let ty = x.high.ty();
            let high = clamp_magnitude(x.high, doubling_limit(ty) * consts::LN_2);
            let low = high.equals(x.high).select(x.low, 0);
            let power = float::round_roughly(high * consts::LOG2_E);
            let [ln_2, ln_2_rest] = LN_2.parts(ty, if ty == Type::F32 { 8 } else { 11 });
            Self::reduced(power, TwoFloat::sum(high - power * ln_2, low - power * ln_2_rest))
        })
    }

    /// `2^power * e^rest`, where `|rest|` is at most half of ln 2.
    fn reduced(power: Value, rest: TwoFloat) -> Self {
        let r = rest.high;
        let tail =
            r * r * series(r, TermCount { f32: 6, f64: 12 }, |n| float::inverse_factorial(n + 2));
        let m1 = TwoFloat { high: r, low: tail + (rest.low + rest.low * r) };
        Self { power: power.convert(Type::I32), m1 }
    }

    /// The value, divided by `2^halvings`.
    fn halved(&self, halvings: i32) -> Value {
        let mantissa = TwoFloat::sum(self.m1.high.like(1), self.m1.high).plus_small(self.m1.low);
        scale(mantissa.high, self.power - halvings)
    }

    fn minus_one(&self) -> Value {
        // Beyond this exponent, either the 1 or the exponential is lost in rounding.
        let limit = 60;
        let factor = float::power_of_two(self.m1.high.ty(), self.power.max(-limit).min(limit));
        let sum = TwoFloat::sum(factor, factor.like(-1)) + TwoFloat::of(factor * self.m1.high);
        self.power.gt(limit).select(self.halved(0), sum.plus_small(factor * self.m1.low).high)
    }
}

/// This is the function that kernels call most, and it needs less precision inside than those that
/// subtract from it. So it has its own code, which is a third as long.
pub fn exp(x: Value) -> Value {
    let (ty, fraction) = (x.ty(), float::fraction_bits(x.ty()));
    let (mantissa, rounded) = ir::approximately(|| {
        // NaN passes through, and makes the mantissa NaN.
        let limit = doubling_limit(ty) * consts::LN_2;
        let x = x.lt(-limit).select(x.like(-limit), x.gt(limit).select(x.like(limit), x));
        // The sum has the whole power of two in its low bits, with twice the exponent's bias.
        let rounder = x.like((3_u64 << (fraction - 1)) as f64 + 2.0 * f64::from(float::bias(ty)));
        let rounded = x.native_mul_add(x.like(consts::LOG2_E), rounder);
        let parts: [_; 2] = LN_2.parts(ty, if ty == Type::F32 { 8 } else { 11 });
        let power = rounder - rounded;
        let rest = parts.into_iter().fold(x, |rest, part| power.native_mul_add(part, rest));
        let terms = (0..if ty == Type::F32 { 8 } else { 14 }).rev();
        let terms = terms.map(|n| x.like(float::inverse_factorial(n)));
        (
            terms.reduce(|sum, term| sum.native_mul_add(rest, term)).expect("there are terms"),
            rounded,
        )
    });
    // Each half of the power is a normal float, so the product overflows and underflows as it should.
    let (power, half) = (rounded.to_bits(), rounded.to_bits() >> 1);
    let [first, second] = [half, power - half].map(|it| (it << fraction).bitcast(ty));
    ir::approximately(|| mantissa * first) * second
}

pub fn exp2(x: Value) -> Value {
    let exponent = clamp_magnitude(x, doubling_limit(x.ty()));
    let power = float::round_roughly(exponent);
    let rest = TwoFloat::of(exponent - power) * LN_2.two_float(x.ty());
    propagate_nan(x, Exponential::reduced(power, rest).halved(0))
}

pub fn exp_m1(x: Value) -> Value {
    unless_tiny(x, Exponential::of(TwoFloat::of(x)).minus_one())
}

pub fn sinh(x: Value) -> Value {
    let growth = Exponential::of(TwoFloat::of(abs(x)));
    let m1 = growth.minus_one();
    let near_zero = (m1 + divide(m1, m1 + 1)) * 0.5;
    unless_tiny(x, copysign(abs(x).lt(24).select(near_zero, growth.halved(1)), x))
}

pub fn cosh(x: Value) -> Value {
    let half = Exponential::of(TwoFloat::of(abs(x))).halved(1);
    propagate_nan(x, half + divide(x.like(0.25), half))
}

pub fn tanh(x: Value) -> Value {
    let m1 = Exponential::of(TwoFloat::of(abs(clamp_magnitude(x, 20.0)) * 2)).minus_one();
    unless_tiny(x, copysign(divide(m1, m1 + 2), x))
}

/// Splits an ordinary `x` so that `|x| = m * 2^power`, with `m` within a factor `sqrt 2` of one.
fn near_one(x: Value) -> (Value, Value) {
    let (mantissa, exponent) = float::float_parts(x);
    let is_large = mantissa.gt(consts::SQRT_2);
    let power = (exponent + is_large.convert(Type::I32)).convert(x.ty());
    (is_large.select(mantissa * 0.5, mantissa), power)
}

/// `ln |x|` for an ordinary `x`, as `power * ln 2 + rest`.
struct Logarithm {
    power: Value,
    rest: TwoFloat,
}

#[derive(PartialEq)]
enum Precision {
    /// Enough for a result that is rounded to one float.
    Result,
    /// Eleven bits more, for `powf`, where multiplying by the exponent magnifies the error.
    Exponent,
}

impl Logarithm {
    /// Sums `ln m = 2 atanh s`, where `s = (m - 1) / (m + 1)` and `m` is near one.
    fn of(x: Value, precision: Precision) -> Self {
        ir::approximately(|| {
            let (ty, (m, power)) = (x.ty(), near_one(x));
            let (above, below) = (m - 1, TwoFloat::sum(m, m.like(1)));
            // An inexact division is good enough here, because `low` corrects its error.
            let inverse = m.like(1) / below.high;
            let high = above * inverse;
            let back = TwoFloat::product(high, below.high);
            let s =
                TwoFloat { high, low: (above - back.high - back.low - high * below.low) * inverse };

            let (twice, z) = (TwoFloat { high: s.high * 2, low: s.low * 2 }, s.high * s.high);
            let terms_from = |first: u32| {
                series(z, TermCount { f32: 5, f64: 11 }, |n| 2.0 / f64::from(2 * n + first))
            };
            let rest = if precision == Precision::Exponent {
                let cube = s * s * s;
                (twice + cube * TWO_THIRDS.two_float(ty)).plus_small(cube.high * z * terms_from(5))
            } else {
                twice.plus_small(s.high * z * terms_from(3))
            };
            Self { power, rest }
        })
    }

    fn natural(&self) -> TwoFloat {
        TwoFloat::of(self.power) * LN_2.two_float(self.power.ty()) + self.rest
    }
}

/// `result` if `x` is positive and finite, and otherwise what any logarithm of `x` is.
fn with_log_special_cases(x: Value, result: Value) -> Value {
    let positive = float::is_finite(x).select(result, x);
    let nonzero = float::is_sign_negative(x).select(x.like(f64::NAN), positive);
    is_zero(x).select(x.like(f64::NEG_INFINITY), nonzero)
}

/// With `f = m - 1`, which is exact, `ln m` is `f` and a small correction. The errors of that
/// correction hardly count, so this needs none of [`Logarithm`]'s double-word arithmetic.
pub fn ln(x: Value) -> Value {
    let result = ir::approximately(|| {
        let (m, power) = near_one(x);
        let f = m - 1;
        let (s, half_square) = (f / (f + 2), f * f * 0.5);
        let z = s * s;
        let tail = z * series(z, TermCount { f32: 4, f64: 10 }, |n| 2.0 / f64::from(2 * n + 3));
        let [ln_2, ln_2_rest] = LN_2.parts(x.ty(), if x.ty() == Type::F32 { 8 } else { 11 });
        power * ln_2 + (f - (half_square - (s * (half_square + tail) + power * ln_2_rest)))
    });
    with_log_special_cases(x, result)
}

fn log_with(x: Value, factor: PreciseConstant) -> Value {
    with_log_special_cases(
        x,
        (Logarithm::of(x, Precision::Result).natural() * factor.two_float(x.ty())).high,
    )
}

pub fn log2(x: Value) -> Value {
    log_with(x, LOG2_E)
}

pub fn log10(x: Value) -> Value {
    log_with(x, LOG10_E)
}

pub fn ln_1p(x: Value) -> Value {
    let sum = TwoFloat::sum(x.like(1), x);
    let logarithm = Logarithm::of(sum.high, Precision::Result).natural();
    unless_tiny(
        x,
        with_log_special_cases(sum.high, logarithm.plus_small(divide(sum.low, sum.high)).high),
    )
}

// The standard library computes the inverse hyperbolic functions itself, and not with the C library.
// Its formulas lose digits near one, so the GPU must round at the same steps to agree with the CPU.

pub fn asinh(x: Value) -> Value {
    let size = abs(x);
    let inverse = divide(x.like(1), size);
    let excess = size + divide(size, float::hypot(x.like(1), inverse) + inverse);
    unless_tiny(x, copysign(ln_1p(excess), x))
}

pub fn acosh(x: Value) -> Value {
    x.ge(1).select(ln(x + float::sqrt(x - 1) * float::sqrt(x + 1)), f64::NAN)
}

pub fn atanh(x: Value) -> Value {
    unless_tiny(x, ln_1p(divide(x * 2, x.like(1) - x)) * 0.5)
}

pub fn powf(x: Value, y: Value) -> Value {
    // Past this limit every base but one gives zero or infinity, and the product stays finite.
    let exponent =
        TwoFloat::of(clamp_magnitude(y, 1e20)) * Logarithm::of(x, Precision::Exponent).natural();
    let extreme = (is_zero(x) ^ float::is_sign_negative(y)).select(x.like(0), f64::INFINITY);
    let size = float::is_ordinary(x).select(Exponential::of(exponent).halved(0), extreme);

    let is_negative = float::is_sign_negative(x);
    let signed = (is_negative & is_whole(y) & !is_whole(y * 0.5)).select(-size, size);
    let is_undefined = is_nan(x) | is_nan(y) | is_negative & float::is_ordinary(x) & !is_whole(y);
    (is_zero(y) | x.equals(1)).select(x.like(1), is_undefined.select(x.like(f64::NAN), signed))
}

pub fn cbrt(x: Value) -> Value {
    let (mantissa, exponent) = float::float_parts(x);
    let third = exponent / 3;
    let cube = mantissa * float::power_of_two(x.ty(), exponent - third * 3);
    let guess = exp(ln(cube) * (1.0 / 3.0));
    // One step of Newton's method on an exact residual makes the roots of cubes exact.
    let back = TwoFloat::product(guess, guess) * TwoFloat::of(guess);
    let root = ir::approximately(|| guess - (back.high - cube + back.low) / (guess * guess * 3));
    float::is_ordinary(x).select(copysign(root * float::power_of_two(x.ty(), third), x), x)
}
