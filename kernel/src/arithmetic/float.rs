//! Float operations that are exact or correctly rounded, and the parts from which the other float
//! functions are built.
//!
//! Signs and classes such as NaN are read from the bits, because a driver may optimise float
//! comparisons in ways that ignore them.

use super::bits::unsigned;
use super::integer;
use crate::ir::{self, Operand, Type, Unary, Value, Variable};

/// How many bits of the mantissa a float stores: all but the leading one.
pub fn fraction_bits(ty: Type) -> u32 {
    if ty == Type::F32 { f32::MANTISSA_DIGITS - 1 } else { f64::MANTISSA_DIGITS - 1 }
}

/// The exponent bias, which is also the greatest exponent.
pub fn bias(ty: Type) -> i32 {
    if ty == Type::F32 { f32::MAX_EXP - 1 } else { f64::MAX_EXP - 1 }
}

fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

fn infinity_bits(ty: Type) -> Value {
    unsigned(f64::INFINITY.typed(ty))
}

/// The bits of `|x|`. As integers, they have the same order as the floats.
pub fn magnitude(x: Value) -> Value {
    unsigned(x) & !sign_bit(x.ty())
}

/// `|x|`.
pub fn abs(x: Value) -> Value {
    magnitude(x).bitcast(x.ty())
}

/// `|x|` with the sign of `sign`.
pub fn copysign(x: Value, sign: Value) -> Value {
    (magnitude(x) | unsigned(sign) & sign_bit(x.ty())).bitcast(x.ty())
}

/// `size`, which is not negative, with the sign of `a * b`.
pub fn with_sign_of_product(size: Value, a: Value, b: Value) -> Value {
    (unsigned(size) | (unsigned(a) ^ unsigned(b)) & sign_bit(a.ty())).bitcast(a.ty())
}

/// Whether the sign bit is set, as it also is for `-0.0`.
pub fn is_sign_negative(x: Value) -> Value {
    unsigned(x).ge(sign_bit(x.ty()))
}

/// Whether `x` is NaN. It may be an integer, which never is.
pub fn is_nan(x: Value) -> Value {
    if x.ty().is_float() { magnitude(x).gt(infinity_bits(x.ty())) } else { Value::bool(false) }
}

/// Whether `x` is infinite.
pub fn is_infinite(x: Value) -> Value {
    magnitude(x).equals(infinity_bits(x.ty()))
}

/// Whether `x` is neither infinite nor NaN.
pub fn is_finite(x: Value) -> Value {
    magnitude(x).lt(infinity_bits(x.ty()))
}

/// Whether `x` is `0.0` or `-0.0`.
pub fn is_zero(x: Value) -> Value {
    magnitude(x).equals(0)
}

pub(crate) fn is_normal(x: Value) -> Value {
    is_finite(x) & (magnitude(x) >> fraction_bits(x.ty())).differs(0)
}

/// Whether `x` is finite and not zero.
pub fn is_ordinary(x: Value) -> Value {
    is_finite(x) & !is_zero(x)
}

/// An unsigned integer that orders floats as `total_cmp` does.
pub(crate) fn total_order(x: Value) -> Value {
    is_sign_negative(x).select(!unsigned(x), unsigned(x) | sign_bit(x.ty()))
}

/// `-x`, also for a subnormal number on a device that flushes them.
fn with_other_sign(x: Value) -> Value {
    (unsigned(x) ^ sign_bit(x.ty())).bitcast(x.ty())
}

pub(crate) fn next_up(x: Value) -> Value {
    let bits = unsigned(x);
    let next = is_zero(x).select(bits.like(1), is_sign_negative(x).select(bits - 1, bits + 1));
    (is_nan(x) | bits.equals(infinity_bits(x.ty()))).select(bits, next).bitcast(x.ty())
}

pub(crate) fn next_down(x: Value) -> Value {
    with_other_sign(next_up(with_other_sign(x)))
}

/// Halving first keeps a large sum from overflowing, and would lose the last bit of a tiny one.
pub(crate) fn midpoint(x: Value, y: Value) -> Value {
    let is_large = magnitude(x)
        .max(magnitude(y))
        .ge(unsigned(power_of_two(x.ty(), bias(x.ty()).typed(Type::I32))));
    is_large.select(x * 0.5 + y * 0.5, (x + y) * 0.5)
}

/// `|Floor(x)|` with the sign of `sign`. All rounding is built from `Floor` and a copied sign
/// because of lavapipe: without AVX-512 its other rounding instructions give wrong `f64`s, and
/// without SSE4.1 its `Floor` loses the sign of zero.
fn floor_with_sign(x: Value, sign: Value) -> Value {
    copysign(x.unary(Unary::Floor), sign)
}

/// Rust's `floor`.
pub fn floor(x: Value) -> Value {
    floor_with_sign(x, x)
}

/// Rust's `ceil`.
pub fn ceil(x: Value) -> Value {
    floor_with_sign(-x, x)
}

/// Rust's `trunc`.
pub fn trunc(x: Value) -> Value {
    floor_with_sign(abs(x), x)
}

/// Rounds `x` to a whole number. `goes_up` takes the whole part and the fraction of `|x|`, and
/// tells whether to round away from zero.
fn round_by(x: Value, goes_up: impl FnOnce(Value, Value) -> Value) -> Value {
    let whole = abs(x).unary(Unary::Floor);
    copysign(goes_up(whole, abs(x) - whole).select(whole + 1, whole), x)
}

/// Rust's `round`.
pub fn round(x: Value) -> Value {
    round_by(x, |_, fraction| fraction.ge(0.5))
}

/// Rust's `round_ties_even`.
pub fn round_ties_even(x: Value) -> Value {
    round_by(x, |whole, fraction| fraction.gt(0.5) | fraction.equals(0.5) & !is_whole(whole * 0.5))
}

/// Rounds to a whole number cheaply. It is meant for range reduction, where `x` is small and a near
/// tie may go either way.
pub(super) fn round_roughly(x: Value) -> Value {
    (x + 0.5).unary(Unary::Floor)
}

/// Whether `x` has no fraction, which is also true of the infinities.
pub(super) fn is_whole(x: Value) -> Value {
    x.unary(Unary::Floor).equals(x)
}

pub(crate) fn divide(a: Value, b: Value) -> Value {
    if let Some(bits) = b.known_bits() {
        let (ty, fraction) = (b.ty(), fraction_bits(b.ty()));
        let exponent = (bits >> fraction) as i32 - bias(ty);
        // A power of two has an exact inverse.
        if bits.trailing_zeros() >= fraction && exponent.abs() < bias(ty) {
            return a * power_of_two(ty, (-exponent).typed(Type::I32));
        }
    }
    a / b
}

pub(crate) fn sqrt(x: Value) -> Value {
    x.unary(Unary::Sqrt)
}

/// Splits a finite `x` so that `|x| = mantissa * 2^exponent`, with a `U64` mantissa and an `I32`
/// exponent.
pub(super) fn integer_parts(x: Value) -> (Value, Value) {
    let (fraction, bits) = (fraction_bits(x.ty()), magnitude(x).convert(Type::U64));
    let stored = (bits >> fraction).max(1);
    let exponent = stored.convert(Type::I32) - (bias(x.ty()) + fraction as i32);
    (bits - ((stored - 1) << fraction), exponent)
}

/// Splits an ordinary `x` so that `|x| = mantissa * 2^exponent`, with a float mantissa in
/// `1.0..2.0` and an `I32` exponent.
pub(super) fn float_parts(x: Value) -> (Value, Value) {
    let (ty, fraction, bits) = (x.ty(), fraction_bits(x.ty()), magnitude(x));
    // The bits of a subnormal are an integer, and converting that brings its leading one into place.
    let is_subnormal = (bits >> fraction).equals(0);
    let bits = is_subnormal.select(unsigned(bits.convert(ty)), bits);
    let offset =
        is_subnormal.select((2 * bias(ty) - 1 + fraction as i32).typed(Type::I32), bias(ty));
    let mantissa = bits & ((1_u64 << fraction) - 1) | unsigned(x.like(1));
    (mantissa.bitcast(ty), (bits >> fraction).convert(Type::I32) - offset)
}

/// Splits an ordinary `x` so that `|x| = mantissa * 2^(exponent - 52)`, with a `U64` mantissa in
/// `2^52..2^53` and an `I32` exponent.
pub fn normalized_parts(x: Value) -> (Value, Value) {
    let ((mantissa, exponent), fraction) = (float_parts(x), fraction_bits(x.ty()));
    let bits =
        unsigned(mantissa).convert(Type::U64) & ((1_u64 << fraction) - 1) | 1_u64 << fraction;
    (bits << (52 - fraction), exponent)
}

/// The float nearest to `digits * 2^unit`.
///
/// `digits` is a `U64` below 2^63, and `unit` and `top` are `I32`s. `top` is the position of the
/// highest set bit of `digits`, and must be at least two more than [`fraction_bits`]. The lowest
/// bit of `digits` is a sticky bit: it must be set if the true value has nonzero bits below it.
pub fn rounded(ty: Type, digits: Value, top: Value, unit: Value) -> Value {
    let exponent = (unit + top).max(1 - bias(ty));
    let shift = (exponent - (fraction_bits(ty) + 2) - unit).min(63);
    let kept = digits >> shift;
    assemble_rounded(ty, kept | (kept << shift).differs(digits).convert(Type::U64), exponent)
}

/// The float with this `I32` exponent. `kept` is a `U64` that holds the mantissa followed by two
/// more bits, by which it is rounded to nearest, ties to even.
pub(super) fn assemble_rounded(ty: Type, kept: Value, exponent: Value) -> Value {
    let mantissa = (kept + 1 + (kept >> 2 & 1)) >> 2;
    let stored = (exponent.min(bias(ty) + 1) + (bias(ty) - 1)).convert(Type::U64);
    let bits = (stored << fraction_bits(ty)) + mantissa;
    bits.min(infinity_bits(ty).convert(Type::U64)).convert(ty.unsigned()).bitcast(ty)
}

/// For a function with `f(x) = x + O(x^2)`: `result`, or `x` itself if `x` is NaN or so small that
/// `f(x)` rounds to it. This keeps the sign of zero.
pub(super) fn unless_tiny(x: Value, result: Value) -> Value {
    abs(x).ge(1e-18).select(result, x)
}

/// `2^exponent`, for an `I32` exponent that gives a normal float.
pub(super) fn power_of_two(ty: Type, exponent: Value) -> Value {
    ((exponent + bias(ty)).convert(ty.unsigned()) << fraction_bits(ty)).bitcast(ty)
}

/// `x * 2^exponent`, for an exponent up to twice as large as [`power_of_two`] takes.
pub(super) fn scale(x: Value, exponent: Value) -> Value {
    let half = exponent >> 1;
    x * power_of_two(x.ty(), half) * power_of_two(x.ty(), exponent - half)
}

/// Rust's `%`, which is exact. It is a long division of the mantissas, several bits in each
/// iteration.
pub(crate) fn remainder(x: Value, y: Value) -> Value {
    if let Some(results) = ir::host_method("rem", &[x, y]) {
        return results[0];
    }
    let is_undefined = !is_finite(x) | is_nan(y) | is_zero(y);
    let reduced = || {
        let ((dividend, high), (divisor, low)) = (integer_parts(x), integer_parts(y));
        let (rest, places) = (Variable::new(dividend), Variable::new(high - low));
        ir::note_user_loop();
        ir::repeat(|| {
            let step = places.get().min(63 - fraction_bits(x.ty()));
            rest.set((rest.get() << step) % divisor);
            places.set(places.get() - step);
            ir::break_if(places.get().equals(0));
        });
        copysign(scale(rest.get().convert(x.ty()), low), x)
    };
    let unreduced = || is_undefined.select(x.like(f64::NAN), x);
    ir::if_else(is_undefined | magnitude(x).lt(magnitude(y)), unreduced, reduced)
}

pub(crate) fn powi(x: Value, exponent: Value) -> Value {
    let count = unsigned(exponent.max(-exponent));
    let power = integer::by_squaring(x, count, |a, b| a * b);
    ir::if_else(exponent.lt(0), || divide(x.like(1), power), || power)
}

/// Rust's `hypot`.
pub fn hypot(x: Value, y: Value) -> Value {
    let larger = magnitude(x).max(magnitude(y)).bitcast(x.ty());
    let exponent = float_parts(larger).1;
    let (a, b) = (scale(x, -exponent), scale(y, -exponent));
    let length = is_ordinary(larger).select(scale(sqrt(a * a + b * b), exponent), larger);
    (is_infinite(x) | is_infinite(y)).select(x.like(f64::INFINITY), length)
}

/// The sum of `coefficient(n) * x^n`, with as many terms as `x`'s type needs.
pub(super) fn series(x: Value, terms: TermCount, coefficient: impl Fn(u32) -> f64) -> Value {
    let last = if x.ty() == Type::F32 { terms.f32 } else { terms.f64 } - 1;
    ir::approximately(|| {
        (0..last).rev().fold(x.like(coefficient(last)), |sum, n| sum * x + coefficient(n))
    })
}

pub(super) fn inverse_factorial(n: u32) -> f64 {
    1.0 / (1..=n).map(f64::from).product::<f64>()
}

/// How many terms of a series each type needs.
pub(super) struct TermCount {
    pub f32: u32,
    pub f64: u32,
}
