//! Float operations that are exact or correctly rounded.
//!
//! Signs and classes such as NaN are read from the bits, because a driver may optimise float
//! comparisons in ways that ignore them.

use super::bits::unsigned;
use super::integer;
use crate::ir::{self, Feature, Instruction, Operand, Type, Unary, UnaryFunction, Value, Variable};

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

/// Whether `x` is subnormal.
pub fn is_subnormal(x: Value) -> Value {
    (magnitude(x) - 1).lt((1_u64 << fraction_bits(x.ty())) - 1)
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
fn float_parts(x: Value) -> (Value, Value) {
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

/// `2^exponent`, for an `I32` exponent that gives a normal float.
fn power_of_two(ty: Type, exponent: Value) -> Value {
    ((exponent + bias(ty)).convert(ty.unsigned()) << fraction_bits(ty)).bitcast(ty)
}

/// `x * 2^exponent`, for an exponent up to twice as large as [`power_of_two`] takes.
fn scale(x: Value, exponent: Value) -> Value {
    let half = exponent >> 1;
    x * power_of_two(x.ty(), half) * power_of_two(x.ty(), exponent - half)
}

/// Rust's `%`, which is exact.
pub(crate) fn remainder(x: Value, y: Value) -> Value {
    if ir::is_for_host() {
        return x % y;
    }
    let quick = || ir::approximately(|| remainder_in_one_step(x, y));
    let quick = ir::if_supported(Feature::FusedMultiplyAdd, quick, || x.like(f64::NAN));
    ir::unless_rare(!is_nan(quick), [quick], || [remainder_by_long_division(x, y)])[0]
}

/// NaN unless the quotient is small and the divisor is not tiny. What a small whole multiple leaves
/// is exact if it is less than the divisor, so the quotient need only be estimated.
fn remainder_in_one_step(x: Value, y: Value) -> Value {
    let [size, divisor] = [x, y].map(|it| it.function(UnaryFunction::Abs));
    let count = (size / divisor * (1.0 + 0.5_f64.powi(20))).unary(Unary::Floor);
    let rest = (-count).native_mul_add(divisor, size);
    let rest = rest.lt(0).select(rest + divisor, rest);
    let is_right = count.lt(1 << 19) & rest.ge(0) & rest.lt(divisor) & divisor.gt(1e-20);
    is_right.select(copysign(rest, x), f64::NAN)
}

/// Divides the mantissas, several bits in each iteration.
fn remainder_by_long_division(x: Value, y: Value) -> Value {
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

/// The number that a constant `F32` or `F64` stands for.
pub fn known(x: Value) -> Option<f64> {
    let bits = x.known_bits()?;
    Some(if x.ty() == Type::F32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    })
}

/// The upper 32 bits of an `F32` or an `F64`.
pub fn upper_word(x: Value) -> Value {
    (unsigned(x) >> (x.ty().bits() - 32)).convert(Type::U32)
}

/// An `F64` with other upper bits. A driver would add a carry if this were arithmetic on 64 bits.
pub fn with_upper_word(x: Value, word: Value) -> Value {
    let lower = unsigned(x).convert(Type::U32);
    (word.convert(Type::U64) << 32 | lower.convert(Type::U64)).bitcast(Type::F64)
}

/// How much the upper word of an `f64` exceeds that of the same `f32` with a wider exponent.
const WIDER_BIAS: u32 = ((f64::MAX_EXP - f32::MAX_EXP) as u32) << 20;

/// A positive `F64` as a normal `F32`, cut to 20 bits. A GPU does this in one quick instruction, and
/// converts at a quarter of that rate or less.
pub fn narrow_roughly(x: Value) -> Value {
    ((upper_word(x) - WIDER_BIAS) << 3).bitcast(Type::F32)
}

/// The reverse of [`narrow_roughly`].
pub fn widen_roughly(x: Value) -> Value {
    with_upper_word(0.typed(Type::F64), (unsigned(x) >> 3) + WIDER_BIAS)
}

/// An `F32` that has the order of `|x|`, judged by its upper 32 bits. Most GPUs compare that faster
/// than an `f64`. It is NaN if `x` is, and for an `f64` from 2^1017 on.
pub fn coarse_size(x: Value) -> Value {
    let upper = upper_word(x).bitcast(Type::F32);
    match upper.known_bits() {
        Some(_) => abs(upper),
        None => upper.unary(Unary::Instruction(Instruction::Abs)),
    }
}
