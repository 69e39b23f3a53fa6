//! Float operations with gradual underflow, for a device that takes subnormal numbers as zero.

use wakeline_kernel::arithmetic::bits::{mul_high, unsigned};
use wakeline_kernel::arithmetic::float::{
    self, copysign, is_nan, is_ordinary, is_subnormal, magnitude,
};
use wakeline_kernel::ir::{Comparison, Type, Unary, Value};

/// The bits of the least normal number.
fn least_normal(ty: Type) -> u64 {
    1 << float::fraction_bits(ty)
}

/// The bits of the least *large* number. A subnormal added to a large number is lost in rounding,
/// and no difference with a large number is subnormal.
fn least_large(ty: Type) -> u64 {
    64 * least_normal(ty)
}

/// The `n` for which the least subnormal number is `2^-n`.
fn places(ty: Type) -> i32 {
    float::bias(ty) + float::fraction_bits(ty) as i32 - 1
}

fn is_known_large(x: Value) -> bool {
    magnitude(x).known_bits().is_some_and(|bits| bits >= least_large(x.ty()))
}

/// Rounds `x` to an integer. It must lie from 0 to `2^fraction_bits`: added to that power, it
/// leaves the integer in the fraction's bits.
fn nearest_whole(x: Value) -> Value {
    let base = x.like(least_normal(x.ty()));
    unsigned(x + base) - unsigned(base)
}

/// Small terms are added as multiples of the least subnormal, which are whole numbers.
pub fn add(a: Value, b: Value) -> Value {
    if is_known_large(a) || is_known_large(b) {
        return a + b;
    }
    let ty = a.ty();
    let (base, lift) = (a.like(least_normal(ty)), places(ty) as u64 * least_normal(ty));
    let are_small = (magnitude(a) | magnitude(b)).lt(least_large(ty));
    let [a, b] = [a, b].map(|x| {
        let whole = copysign((magnitude(x) | unsigned(base)).bitcast(ty) - base, x);
        let is_normal = magnitude(x).ge(least_normal(ty));
        are_small.select(is_normal.select((unsigned(x) + lift).bitcast(ty), whole), x)
    });
    let sum = a + b;
    let subnormal = copysign(nearest_whole(float::abs(sum)).bitcast(ty), sum);
    let is_normal = magnitude(sum).ge(unsigned(base));
    are_small.select(is_normal.select((unsigned(sum) - lift).bitcast(ty), subnormal), sum)
}

pub fn negate(x: Value) -> Value {
    (unsigned(x) ^ unsigned(x.like(-0.0))).bitcast(x.ty())
}

pub fn subtract(a: Value, b: Value) -> Value {
    add(a, negate(b))
}

pub fn multiply(a: Value, b: Value) -> Value {
    let [(first, high), (second, low)] = [a, b].map(float::normalized_parts);
    // The product of the mantissas, scaled to lie from 2^60 up to 2^62.
    let product = if a.ty() == Type::F32 {
        (first >> 22) * (second >> 22)
    } else {
        let (first, second) = (first << 10, second << 10);
        mul_high(first, second) | (first * second).differs(0).convert(Type::U64)
    };
    let top = (product >> 61).convert(Type::I32) + 60;
    let size = float::rounded(a.ty(), product, top, high + low - 60);
    // Beside a zero, an infinity or a NaN, only the sign of an ordinary factor matters.
    let [first, second] = [a, b].map(|x| is_ordinary(x).select(copysign(x.like(1), x), x));
    (is_ordinary(a) & is_ordinary(b))
        .select(float::with_sign_of_product(size, a, b), first * second)
}

pub fn floor(x: Value) -> Value {
    is_subnormal(x).select(copysign(x.like(0.5), x), x).unary(Unary::Floor)
}

/// From `f32` to `f64`.
pub fn widen(x: Value) -> Value {
    let size = magnitude(x).convert(Type::F64) * 2_f64.powi(-places(Type::F32));
    is_subnormal(x).select(float::is_sign_negative(x).select(-size, size), x.convert(Type::F64))
}

/// From `f64` to `f32`.
pub fn narrow(x: Value) -> Value {
    let (size, narrowed) = (float::abs(x), x.convert(Type::F32));
    let units = nearest_whole(size * 2_f64.powi(places(Type::F32))).convert(Type::U32);
    let is_tiny = size.lt(f64::from(f32::MIN_POSITIVE));
    is_tiny.select(copysign(units.bitcast(Type::F32), narrowed), narrowed)
}

/// Compares as integers. Even a comparison with a large constant needs this, since a driver may
/// turn a comparison and a selection into its own minimum, which flushes.
pub fn compare(how: Comparison, a: Value, b: Value) -> Value {
    // Unsigned integers in the order of the numbers, in which both zeros are the same.
    let [first, second] = [a, b].map(|x| {
        let (zero, size) = (unsigned(x.like(-0.0)), magnitude(x));
        float::is_sign_negative(x).select(zero - size, zero + size)
    });
    let holds = match how {
        Comparison::Equal => first.equals(second),
        Comparison::Less => first.lt(second),
        Comparison::LessOrEqual => first.le(second),
    };
    holds & !is_nan(a) & !is_nan(b)
}
