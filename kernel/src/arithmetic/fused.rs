//! A fused multiply-add, which rounds only once. On a device whose own instruction rounds twice, it
//! is computed in integers.

use super::bits::{leading_zeros, mul_high};
use super::float::{self, is_finite, is_ordinary, is_sign_negative};
use crate::ir::{self, Feature, Precision, Type, Value};

pub fn mul_add(a: Value, b: Value, c: Value) -> Value {
    if ir::precision() == Precision::Fast {
        return a.native_mul_add(b, c);
    }
    let in_software = || {
        let product_is_ordinary = is_ordinary(a) & is_ordinary(b);
        // With a zero, infinite or NaN operand nothing is rounded twice, but the product must not
        // overflow or lose its sign.
        let special = || product_is_ordinary.select(is_finite(c).select(a * b, c), a * b + c);
        ir::if_else(product_is_ordinary & is_ordinary(c), || in_integers(a, b, c), special)
    };
    ir::if_supported(Feature::FusedMultiplyAdd, || a.native_mul_add(b, c), in_software)
}

/// A 128-bit integer.
#[derive(Clone, Copy)]
struct Int128 {
    high: Value,
    low: Value,
}

impl Int128 {
    fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + low.lt(self.low).convert(Type::U64), low }
    }

    fn negated_if(self, condition: Value) -> Self {
        let high = !self.high + self.low.equals(0).convert(Type::U64);
        Self { high: condition.select(high, self.high), low: condition.select(-self.low, self.low) }
    }

    /// Shifts right by a count that is not negative, and sets the lowest bit if a set bit is
    /// shifted out.
    fn shifted_sticky(self, count: Value) -> Self {
        let count = count.min(127);
        let (is_far, count) = (count.ge(64), count & 63);
        let (high, low) =
            (is_far.select(Value::u64(0), self.high), is_far.select(self.high, self.low));
        let spilled = |word: Value| word << 1 << (count.like(63) - count);
        let lost = is_far.select(self.low, 0) | spilled(low);
        Self {
            high: high >> count,
            low: low >> count | spilled(high) | lost.differs(0).convert(Type::U64),
        }
    }
}

/// `|x|` as a mantissa of 63 bits and its exponent.
fn normalized(x: Value) -> (Value, Value) {
    let (mantissa, exponent) = float::integer_parts(x);
    let shift = leading_zeros(mantissa).convert(Type::I32) - 1;
    (mantissa << shift, exponent - shift)
}

fn in_integers(a: Value, b: Value, c: Value) -> Value {
    let ty = a.ty();
    let [(ma, ea), (mb, eb), (mc, ec)] = [a, b, c].map(normalized);
    // The product and the term are below 2^126 and end in twenty zero bits. So aligning them loses
    // bits only if they differ too much in size for their difference to cancel.
    let (product, product_unit) = (Int128 { high: mul_high(ma, mb), low: ma * mb }, ea + eb);
    let (term, term_unit) = (Int128 { high: mc >> 1, low: Value::u64(0) }, ec - 63);
    let unit = product_unit.max(term_unit);
    let product = product.shifted_sticky(unit - product_unit);
    let term = term.shifted_sticky(unit - term_unit).negated_if(is_sign_negative(c));
    let sum = product.negated_if(is_sign_negative(a) ^ is_sign_negative(b)).plus(term);
    let is_negative = (sum.high >> 63).differs(0);
    let sum = sum.negated_if(is_negative);

    let (fraction, bias) = (float::fraction_bits(ty), float::bias(ty));
    let zeros = sum.high.equals(0).select(leading_zeros(sum.low) + 64, leading_zeros(sum.high));
    let exponent = (unit + 127 - zeros.convert(Type::I32)).max(1 - bias);
    // Two bits more than the mantissa's, to round by.
    let shift = exponent - (fraction + 2) - unit;
    let kept = shift.lt(0).select(sum.low << (-shift & 63), sum.shifted_sticky(shift.max(0)).low);
    let size = float::assemble_rounded(ty, kept, exponent);
    (sum.high | sum.low).equals(0).select(a.like(0), is_negative.select(-size, size))
}
