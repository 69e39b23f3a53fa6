//! Correctly rounded quotients and square roots, from the device's estimates and its fused
//! multiply-add. Each ends with one correction by an exact remainder. The rest of the code keeps that
//! remainder from underflowing.

use wakeline_kernel::arithmetic::bits::unsigned;
use wakeline_kernel::arithmetic::float::{self, coarse_size, upper_word, with_upper_word};
use wakeline_kernel::ir::{Instruction, Type, Unary, Value};

/// The bits of an `f32`'s exponent, and the bits of one.
const EXPONENT: u32 = f32::INFINITY.to_bits();
const ONE: u32 = 1_f32.to_bits();

fn apply(instruction: Instruction, x: Value) -> Value {
    x.unary(Unary::Instruction(instruction))
}

/// An `f32`'s reciprocal as the device estimates it, and after one step of Newton's method. The
/// second is correctly rounded if the probe says so, or NaN if the first is zero or infinite.
pub fn reciprocal(b: Value) -> [Value; 2] {
    let estimate = b.like(1) / b;
    [estimate, (-b).native_mul_add(estimate, b.like(1)).native_mul_add(estimate, estimate)]
}

/// `a / b`, given the correctly rounded `1 / b`. One correction is then always enough, as
/// Brisebarre, Muller and Raina have shown. An infinity on the way makes the quotient NaN.
fn corrected(a: Value, b: Value, reciprocal: Value) -> Value {
    let first = a * reciprocal;
    (-b).native_mul_add(first, a).native_mul_add(reciprocal, first)
}

/// From this size on, the remainder of a dividend has all its digits.
fn least_dividend(ty: Type) -> f64 {
    2_f64.powi(2 * float::fraction_bits(ty) as i32 + 5 - float::bias(ty))
}

/// The part of a division that depends on the divisor alone.
#[derive(Clone, Copy)]
pub struct Divisor {
    value: Value,
    reciprocal: Value,
    /// The [`coarse_size`] that a quotient must exceed for it and its remainder to be normal.
    least_quotient: Value,
}

impl Divisor {
    /// `reciprocal` must be correctly rounded if it and the divisor are normal.
    pub fn new(value: Value, mut reciprocal: Value, flushes: bool) -> Self {
        let ty = value.ty();
        let (tiny, least_dividend) = (2_f64.powi(17 - float::bias(ty)), least_dividend(ty));
        // Where subnormal numbers are flushed, they spoil the quotient without this help.
        if !flushes {
            let [first, second] =
                [value, reciprocal].map(|it| coarse_size(it).gt(coarse_size(value.like(tiny))));
            reciprocal = (first & second).select(reciprocal, f64::NAN);
        }
        let least = match flushes {
            true => reciprocal * least_dividend,
            false => apply(Instruction::Abs, reciprocal)
                .native_mul_add(value.like(least_dividend), value.like(tiny)),
        };
        Self { value, reciprocal, least_quotient: coarse_size(least) }
    }

    /// The same for a constant from 2^-100 to 2^100 in size. A driver does not fold exact operations.
    pub fn constant(value: Value, number: f64) -> Self {
        let reciprocal =
            if value.ty() == Type::F32 { f64::from(1.0 / number as f32) } else { 1.0 / number };
        let least = least_dividend(value.ty()) * reciprocal.abs().max(1.0);
        Self {
            value,
            reciprocal: value.like(reciprocal),
            least_quotient: coarse_size(value.like(least)),
        }
    }

    /// `a` over this, and whether the operands were ordinary enough for that to be right.
    pub fn quotient(self, a: Value) -> (Value, Value) {
        let quotient = corrected(a, self.value, self.reciprocal);
        (quotient, coarse_size(quotient).gt(self.least_quotient))
    }
}

/// An `f32`'s signed mantissa, from 1 to 2 in size, and the bits of its exponent.
fn parts(x: Value) -> [Value; 2] {
    let exponent = unsigned(x) & EXPONENT;
    [(unsigned(x) - exponent + ONE).bitcast(Type::F32), exponent]
}

/// Any `f32` over a constant from 2^-100 to 2^100 in size, on a device that flushes subnormal numbers.
pub fn quotient_by_constant(a: Value, b: f32) -> Value {
    let ([mantissa, exponent], constant) = (parts(a), |x: f32| a.like(f64::from(x)));
    // The power of two is zero or infinite if `a` is. This term is lost in rounding unless it is NaN.
    let trace = a * constant(2_f32.powi(-26) / b);
    corrected(mantissa, constant(b), constant(1.0 / b))
        .native_mul_add(exponent.bitcast(Type::F32), trace)
}

/// The quotient of any two `f32`s, on such a device.
pub fn flushed_quotient(a: Value, b: Value) -> Value {
    let [(a, high, a_is_normal), (b, low, b_is_normal)] = [a, b].map(|x| {
        let [mantissa, exponent] = parts(x);
        let is_normal = (exponent - (1 << 23)).lt(EXPONENT - (1 << 23));
        (is_normal.select(mantissa, x), exponent, is_normal)
    });
    let [estimate, reciprocal] = reciprocal(b);
    // The power of two is applied in two halves, since it need not be a normal float.
    let half = ((high >> 1) - (low >> 1)) & (u32::MAX << 23);
    let [first, second] = [half, high - low - half].map(|it| (it + ONE).bitcast(Type::F32));
    (a_is_normal & b_is_normal).select(corrected(a, b, reciprocal) * first * second, a * estimate)
}

/// The root of an `f32` that is not subnormal, or of any on a device that flushes those.
pub fn root_32(x: Value) -> Value {
    let inverse = apply(Instruction::InverseSqrt, x);
    // The remainder is scaled by the inverse's power of two, which only its mantissa has to make up.
    let exponent = unsigned(inverse) & EXPONENT;
    let half = (unsigned(inverse) - exponent + 0.5_f32.to_bits()).bitcast(Type::F32);
    let (first, scale) = (x * inverse, exponent.bitcast(Type::F32));
    let scaled = x * scale;
    let root = (-first).native_mul_add(first * scale, scaled).native_mul_add(half, first);
    // That product is NaN for the numbers that are their own roots: the zeros, infinity and NaN.
    scaled.equals(scaled).select(root, x)
}

/// The root of an `f64`, and whether that is positive and far from the ends of its range, as it must be.
pub fn root_64(x: Value) -> (Value, Value) {
    // An even power of two is taken out, which leaves a number from 0.5 to 2.
    let (upper, of_half) = (upper_word(x), upper_word(x.like(0.5)));
    let power = upper & (u32::MAX << 21);
    let square = with_upper_word(x, upper - power + of_half);
    let estimate =
        float::widen_roughly(apply(Instruction::InverseSqrt, float::narrow_roughly(square)));

    // One step of third order takes 20 bits to all of them.
    let error = (-square).native_mul_add(estimate * estimate, x.like(1));
    let series = error.native_mul_add(x.like(0.375), x.like(0.5));
    let inverse = series.native_mul_add(estimate * error, estimate);
    let (first, half) =
        (square * inverse, with_upper_word(inverse, upper_word(inverse) - (1 << 20)));
    let root = (-first).native_mul_add(first, square).native_mul_add(half, first);

    let scaled = with_upper_word(root, upper_word(root) + (power >> 1) - (of_half >> 1));
    (scaled, upper.bitcast(Type::F32).gt(f64::from(f32::MIN_POSITIVE)))
}
