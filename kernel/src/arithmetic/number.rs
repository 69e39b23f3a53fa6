//! The operations that both integers and floats have.

use super::float::{self, is_nan};
use super::integer::{self, Overflow};
use crate::ir::{self, Binary, BinaryFunction, Operand, Precision, Type, UnaryFunction, Value};

pub(crate) fn binary(op: Binary, a: Value, b: Value, overflow: Overflow) -> Value {
    match op {
        _ if !a.ty().is_float() => integer::binary(op, a, b, overflow),
        _ if a.ty() == Type::F16 => {
            binary(op, a.convert(Type::F32), b.convert(Type::F32), overflow).convert(Type::F16)
        }
        Binary::Div => float::divide(a, b),
        Binary::Rem => float::remainder(a, b),
        _ => a.binary(op, b),
    }
}

/// Rust's `as`: from a float it saturates, and NaN gives zero.
pub(crate) fn cast(x: Value, to: Type) -> Value {
    if has_functions(x)
        && matches!(to, Type::F32 | Type::F64)
        && let Some(number) = float::known(x)
    {
        return number.typed(to);
    }
    if !x.ty().is_float() || to.is_float() {
        return x.convert(to);
    }
    let (least, greatest) = to.bounds();
    // Both bounds are zero or powers of two, so exact as floats.
    let converted = (x.gt(least) & x.lt(greatest + 1)).select(x, 0).convert(to);
    let floored =
        if least == 0 { converted } else { x.le(least).select(least.typed(to), converted) };
    x.ge(greatest + 1).select(greatest.typed(to), floored)
}

fn has_functions(x: Value) -> bool {
    matches!(x.ty(), Type::F32 | Type::F64)
}

/// Rust's `min`: if just one operand is NaN, the result is the other.
pub(crate) fn min(a: Value, b: Value) -> Value {
    if has_functions(a) { a.function_with(BinaryFunction::Min, b) } else { min_by_comparing(a, b) }
}

/// The same without a device's own instruction.
pub fn min_by_comparing(a: Value, b: Value) -> Value {
    (b.lt(a) | is_nan(a)).select(b, a)
}

/// Rust's `max`: if just one operand is NaN, the result is the other.
pub(crate) fn max(a: Value, b: Value) -> Value {
    if has_functions(a) { a.function_with(BinaryFunction::Max, b) } else { max_by_comparing(a, b) }
}

/// The same without a device's own instruction.
pub fn max_by_comparing(a: Value, b: Value) -> Value {
    (b.gt(a) | is_nan(a)).select(b, a)
}

pub(crate) fn clamp(x: Value, min: Value, max: Value) -> Value {
    let or_nan = if x.ty().is_float() { ", or either was NaN" } else { "" };
    ir::require(min.le(max), &format!("min > max{or_nan}"));
    if has_functions(x) && ir::precision() == Precision::Fast {
        return self::min(self::max(x, min), max);
    }
    x.lt(min).select(min, x.gt(max).select(max, x))
}

pub(crate) fn abs(x: Value, overflow: Overflow) -> Value {
    if x.ty().is_float() {
        x.function(UnaryFunction::Abs)
    } else {
        x.lt(0).select(integer::negate(x, overflow), x)
    }
}

pub(crate) fn signum(x: Value) -> Value {
    if x.ty().is_float() {
        is_nan(x).select(x, float::copysign(x.like(1), x))
    } else {
        x.gt(0).convert(x.ty()) - x.lt(0).convert(x.ty())
    }
}

pub(crate) fn div_euclid(a: Value, b: Value) -> Value {
    let quotient = binary(Binary::Div, a, b, Overflow::Faults);
    let (quotient, rest) = if a.ty().is_float() {
        (quotient.function(UnaryFunction::Trunc), float::remainder(a, b))
    } else {
        (quotient, a - quotient * b)
    };
    rest.lt(0).select(b.gt(0).select(quotient - 1, quotient + 1), quotient)
}

pub(crate) fn rem_euclid(a: Value, b: Value) -> Value {
    let rest = binary(Binary::Rem, a, b, Overflow::Faults);
    rest.lt(0).select(rest + abs(b, Overflow::Wraps), rest)
}

/// The smaller of the two, or NaN if either is.
pub(crate) fn minimum(a: Value, b: Value) -> Value {
    (b.lt(a) | is_nan(b)).select(b, a)
}

/// The greater of the two, or NaN if either is.
pub(crate) fn maximum(a: Value, b: Value) -> Value {
    (b.gt(a) | is_nan(b)).select(b, a)
}
