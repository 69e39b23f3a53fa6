//! Correctly rounded quotients and square roots, in integers.
//!
//! Each step gains `DIGIT` bits: the device's `f32` arithmetic estimates them, for which Vulkan's
//! promise of a few units is enough, and an exact integer remainder keeps the error from growing.

use wakeline_kernel::arithmetic::float::{
    self, is_finite, is_infinite, is_nan, is_ordinary, is_sign_negative, is_zero,
};
use wakeline_kernel::ir::{Operand, Type, Unary, Value};

const DIGIT: u32 = 14;

/// How many steps give a mantissa and three more bits to round by.
fn steps(ty: Type) -> u32 {
    (float::fraction_bits(ty) + 4).div_ceil(DIGIT)
}

fn as_f32(x: Value) -> Value {
    x.convert(Type::F32)
}

pub fn divide(a: Value, b: Value) -> Value {
    let ty = a.ty();
    let [(dividend, high), (divisor, low)] = [a, b].map(float::normalized_parts);
    // A little too small, so that the remainder stays from zero to under twice the divisor.
    let scale = f64::from(1 << DIGIT) * (1.0 - 0.5_f64.powi(18));
    let inverse = scale.typed(Type::F32) / as_f32(divisor);
    let (mut quotient, mut rest) = (Value::u64(0), dividend);
    for _ in 0..steps(ty) {
        let digit = (as_f32(rest) * inverse).convert(Type::U32).convert(Type::U64);
        (quotient, rest) = ((quotient << DIGIT) + digit, (rest << DIGIT) - digit * divisor);
    }
    let is_exact = rest.equals(0) | rest.equals(divisor);
    let quotient =
        (quotient + rest.ge(divisor).convert(Type::U64)) | (!is_exact).convert(Type::U64);
    let places = steps(ty) * DIGIT;
    let top = (quotient >> places).convert(Type::I32) + (places - 1);
    let size = float::rounded(ty, quotient, top, high - low - places);

    let extreme = (is_infinite(a) | is_zero(b)).select(a.like(f64::INFINITY), 0);
    let size = (is_ordinary(a) & is_ordinary(b)).select(size, extreme);
    let is_undefined =
        is_nan(a) | is_nan(b) | is_zero(a) & is_zero(b) | !is_finite(a) & !is_finite(b);
    is_undefined.select(a.like(f64::NAN), float::with_sign_of_product(size, a, b))
}

pub fn sqrt(x: Value) -> Value {
    /// The bits of the first estimate.
    const FIRST: u32 = DIGIT + 2;
    let (mantissa, exponent) = float::normalized_parts(x);
    // From 2^52 up to 2^54, with an even exponent.
    let square = mantissa << (exponent & 1);
    let estimate = as_f32(square).unary(Unary::Sqrt);
    // The remainder of a root of so many bits. It is small, so the wrapping of its terms cancels.
    let rest = |root: Value, bits: u32| {
        let scaled =
            if 2 * bits < 54 { square >> (54 - 2 * bits) } else { square << (2 * bits - 54) };
        (scaled - root * root).bitcast(Type::I64)
    };
    let nearest = |x: Value| (x + 0.5).unary(Unary::Floor).convert(Type::I32).convert(Type::U64);
    let power = |exponent: i32| 2_f64.powi(exponent);
    let inverse = estimate.like(1) / estimate;
    let (mut root, mut bits) = (nearest(estimate * power(FIRST as i32 - 27)), FIRST);
    for _ in 1..steps(x.ty()) {
        // One step of Newton's method, which leaves the root less than one from the true one.
        let digit = as_f32(rest(root, bits)) * inverse * power((DIGIT + 26) as i32 - bits as i32);
        (root, bits) = ((root << DIGIT) + nearest(digit), bits + DIGIT);
    }
    let rest = rest(root, bits);
    let root = (root - rest.lt(0).convert(Type::U64)) | rest.differs(0).convert(Type::U64);
    let size = float::rounded(x.ty(), root, exponent.like(bits - 1), (exponent >> 1) - (bits - 1));
    let is_undefined = is_sign_negative(x) & !is_zero(x);
    is_undefined.select(x.like(f64::NAN), is_ordinary(x).select(size, x))
}
