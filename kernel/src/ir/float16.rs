//! Conversions between `F16` and `F32`. As in the `half` crate, an operation on `F16`s is done in
//! `F32` and then rounded. The conversions work on the bits, because Vulkan's own may round either
//! way and may flush subnormal numbers.

use super::{Type, Unary, Value};

const SIGN: u32 = 0x8000;
const INFINITY: u32 = 0x7c00;
const QUIET: u32 = 0x200;
const LEAST_NORMAL: u32 = 0x400;
/// How many more fraction bits an `F32` has.
const EXTRA_BITS: u32 = 13;
/// The difference between the two exponent biases, in the place of an `F32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;
const WIDE_INFINITY: u32 = f32::INFINITY.to_bits();

pub(super) fn unary(op: Unary, x: Value) -> Value {
    match op {
        Unary::Negate => (x.to_bits() ^ SIGN).bitcast(Type::F16),
        _ => narrow(widen(x).unary(op)),
    }
}

pub(super) fn widen(x: Value) -> Value {
    let bits = x.to_bits().convert(Type::U32);
    let size = bits & (SIGN - 1);
    let subnormal = (size.convert(Type::F32) * 2_f64.powi(-24)).to_bits();
    let special = size.gt(INFINITY).select(size | QUIET, size) << EXTRA_BITS | WIDE_INFINITY;
    let finite = size.lt(LEAST_NORMAL).select(subnormal, (size << EXTRA_BITS) + REBIAS);
    (size.ge(INFINITY).select(special, finite) | (bits & SIGN) << 16).bitcast(Type::F32)
}

/// Rounds to the nearest `F16`, and a tie to the even one.
pub(super) fn narrow(x: Value) -> Value {
    let size = x.to_bits() & i32::MAX;
    let (kept, half_unit) = (size >> EXTRA_BITS, 1_u32 << (EXTRA_BITS - 1));
    let normal = ((size - REBIAS + (half_unit - 1) + (kept & 1)) >> EXTRA_BITS).min(INFINITY);
    // The last place of 0.5 is worth the least subnormal, so the addition does the rounding.
    let subnormal = (size.bitcast(Type::F32) + 0.5).to_bits() - 0.5_f32.to_bits();
    let number = size.lt((LEAST_NORMAL << EXTRA_BITS) + REBIAS).select(subnormal, normal);
    let nan = kept & (LEAST_NORMAL - 1) | INFINITY | QUIET;
    (size.gt(WIDE_INFINITY).select(nan, number) | x.to_bits() >> 16 & SIGN).low_bits_as(Type::F16)
}
