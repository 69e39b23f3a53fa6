//! Chooses the code that gives IEEE 754's result for a float operation on one device.

use wakeline_kernel::arithmetic::float;
use wakeline_kernel::ir::{self, Binary, Feature, Operation, Type, Unary, Value};

use super::refined::{self, Divisor};
use super::{division, subnormal};
use crate::gpu::limits::Features;

/// Appends that code, unless the device's own instruction serves.
pub fn substitute(ty: Type, operation: &Operation, features: &Features) -> Option<Value> {
    let emulates = |x: Value| features.emulates_subnormals(x.ty());
    Some(match *operation {
        Operation::Unary(Unary::Sqrt, x) => sqrt(x, features)?,
        Operation::Binary(Binary::Add, a, b) if emulates(a) => subnormal::add(a, b),
        Operation::Binary(Binary::Sub, a, b) if emulates(a) => subnormal::subtract(a, b),
        Operation::Binary(Binary::Mul, a, b) if emulates(a) => subnormal::multiply(a, b),
        Operation::Unary(Unary::Negate, x) if emulates(x) => subnormal::negate(x),
        Operation::Unary(Unary::Floor, x) if emulates(x) => subnormal::floor(x),
        Operation::Convert(x)
            if x.ty().is_float() && ty.is_float() && features.emulates_subnormals(Type::F32) =>
        {
            if ty == Type::F64 {
                subnormal::widen(x)
            } else {
                subnormal::narrow(x)
            }
        }
        Operation::Compare(how, a, b) if emulates(a) => subnormal::compare(how, a, b),
        _ => return None,
    })
}

fn moderate_constant(x: Value) -> Option<f64> {
    float::known(x).filter(|number| (1e-30..1e30).contains(&number.abs()))
}

/// Records the part of a division that depends on `b` alone, if the device can use one.
pub fn divisor(b: Value, features: &Features) -> Option<Divisor> {
    let reciprocal = match moderate_constant(b) {
        _ if !features.has(Feature::FusedMultiplyAdd) => return None,
        Some(number) => return Some(Divisor::constant(b, number)),
        None if features.exact(b.ty()).division => b.like(1) / b,
        None if b.ty() == Type::F32 && features.shortcuts.quotients => refined::reciprocal(b)[1],
        None => return None,
    };
    Some(Divisor::new(b, reciprocal, features.flushes_subnormals(b.ty())))
}

/// `a / b`. `shared` is the [`divisor`] of `b`, if that has been recorded for several quotients.
pub fn divide(a: Value, b: Value, shared: Option<Divisor>, features: &Features) -> Value {
    let (known, is_native) = (moderate_constant(b), features.exact(a.ty()).division);
    let is_simple = features.flushes_subnormals(a.ty())
        && features.has(Feature::FusedMultiplyAdd)
        && features.shortcuts.quotients;
    if is_simple && let Some(b) = known {
        return refined::quotient_by_constant(a, b as f32);
    }
    if is_simple && a == a.like(1) {
        let [estimate, reciprocal] = refined::reciprocal(b);
        return reciprocal.equals(reciprocal).select(reciprocal, estimate);
    }
    let general = || match is_simple {
        true => refined::flushed_quotient(a, b),
        false => general_quotient(a, b, features),
    };
    let own = || (known.is_some() || !is_native).then(|| divisor(b, features))?;
    let Some(divisor) = shared.or_else(own) else { return general() };
    let (quotient, is_right) = divisor.quotient(a);
    ir::unless_rare(is_right, [quotient], || [general()])[0]
}

/// Whether an operation on `x` can be done in `f64`. There a quotient or root of `f32`s is never
/// subnormal, and rounds to the right `f32`.
fn can_widen(x: Value, features: &Features) -> bool {
    x.ty() == Type::F32 && features.float64 && !features.emulates_subnormals(Type::F32)
}

fn general_quotient(a: Value, b: Value, features: &Features) -> Value {
    let exact = features.exact(a.ty());
    if exact.division && !features.emulates_subnormals(a.ty()) {
        return a / b;
    }
    if !can_widen(a, features) || !features.exact_64.division {
        return division::divide(a, b);
    }
    let [a, b] = [a, b].map(|x| x.convert(Type::F64));
    // A reciprocal is cheaper. Only a subnormal quotient can lie so near a tie that the second
    // rounding matters.
    if exact.subnormals { a / b } else { a * (b.like(1) / b) }.convert(Type::F32)
}

/// NVIDIA's own root of an `f64` is exact, but takes twice as long as the refined one.
fn sqrt(x: Value, features: &Features) -> Option<Value> {
    let (ty, fuses) = (x.ty(), features.has(Feature::FusedMultiplyAdd));
    if ty == Type::F64 && fuses && features.shortcuts.roots_64 {
        let (root, is_right) = refined::root_64(x);
        let rare = || {
            let is_special = !float::is_ordinary(x) | float::is_sign_negative(x);
            let special = x.lt(0).select(x.like(f64::NAN), x);
            ir::unless_rare(is_special, [special], || [division::sqrt(x)])
        };
        return Some(ir::unless_rare(is_right, [root], rare)[0]);
    }
    if features.exact(ty).roots && !features.emulates_subnormals(ty) {
        return None;
    }
    let general = || match can_widen(x, features) && features.exact_64.roots {
        true => x.convert(Type::F64).unary(Unary::Sqrt).convert(Type::F32),
        false => division::sqrt(x),
    };
    Some(match ty == Type::F32 && fuses && features.shortcuts.roots_32 {
        true if features.flushes_subnormals(ty) => refined::root_32(x),
        true => ir::unless_rare(!float::is_subnormal(x), [refined::root_32(x)], || [general()])[0],
        false => general(),
    })
}
