//! Writes out the float functions, which a trace keeps as single operations.

use wakeline_kernel::arithmetic::float::{abs, copysign, fraction_bits};
use wakeline_kernel::arithmetic::number;
use wakeline_kernel::ir::{self, BinaryFunction, Instruction, Precision, Type, Unary};
use wakeline_kernel::ir::{UnaryFunction, Value};
use wakeline_kernel::math;

use crate::gpu::limits::Features;

/// The device as the functions of `x` see it, at the precision that is being recorded.
fn device(x: Value, features: &Features) -> math::Device {
    let is_fast = ir::precision() == Precision::Fast;
    math::Device {
        fuses: features.fused_multiply_add,
        keeps_subnormals: !is_fast && !features.flushes_subnormals(x.ty()),
        emulates_subnormals: !is_fast && features.emulates_subnormals(x.ty()),
        has_accurate_exp2: features.shortcuts.exp2,
        is_fast,
    }
}

/// Whether the device's instructions for `abs`, `min`, `max` and rounding serve for `x`.
fn has_simple_instructions(x: Value, features: &Features) -> bool {
    let shortcuts = &features.shortcuts;
    let are_right = if x.ty() == Type::F32 { shortcuts.simple_32 } else { shortcuts.simple_64 };
    are_right && (ir::precision() != Precision::Exact || !features.emulates_subnormals(x.ty()))
}

pub fn unary(function: UnaryFunction, x: Value, features: &Features) -> Value {
    math::unary(function, x, device(x, features)).unwrap_or_else(|| {
        match has_simple_instructions(x, features) {
            true => by_instruction(function, x),
            false => from_floor(function, x),
        }
    })
}

pub fn sin_cos(x: Value, features: &Features) -> [Value; 2] {
    math::sin_cos(x, device(x, features))
}

/// `None` if the device's own instruction serves.
pub fn binary(function: BinaryFunction, a: Value, b: Value, features: &Features) -> Option<Value> {
    match function {
        BinaryFunction::Min | BinaryFunction::Max if has_simple_instructions(a, features) => None,
        BinaryFunction::Min => Some(number::min_by_comparing(a, b)),
        BinaryFunction::Max => Some(number::max_by_comparing(a, b)),
        _ => math::binary(function, a, b, device(a, features)),
    }
}

fn by_instruction(function: UnaryFunction, x: Value) -> Value {
    let apply = |instruction, x: Value| x.unary(Unary::Instruction(instruction));
    match function {
        UnaryFunction::Abs => apply(Instruction::Abs, x),
        UnaryFunction::Floor => x.unary(Unary::Floor),
        UnaryFunction::Ceil => apply(Instruction::Ceil, x),
        UnaryFunction::Trunc => apply(Instruction::Trunc, x),
        UnaryFunction::RoundTiesEven => apply(Instruction::RoundEven, x),
        UnaryFunction::Round => {
            // A whole half would also carry the float just below a half up to one.
            let almost_half = 0.5 - 0.25_f64 / (1_u64 << fraction_bits(x.ty())) as f64;
            apply(Instruction::Trunc, x + copysign(x.like(almost_half), x))
        }
        _ => unreachable!("{function:?} is not exact"),
    }
}

/// Builds all rounding from `Floor` and a copied sign. Without AVX-512, lavapipe's other rounding
/// instructions give wrong `f64`s, and without SSE4.1 its `Floor` loses the sign of zero.
fn from_floor(function: UnaryFunction, x: Value) -> Value {
    let floor = |x: Value| x.unary(Unary::Floor);
    let size = match function {
        UnaryFunction::Abs => return abs(x),
        UnaryFunction::Floor => floor(x),
        UnaryFunction::Ceil => floor(-x),
        UnaryFunction::Trunc => floor(abs(x)),
        UnaryFunction::Round | UnaryFunction::RoundTiesEven => {
            let whole = floor(abs(x));
            let (fraction, half) = (abs(x) - whole, whole * 0.5);
            let goes_up = match function {
                UnaryFunction::Round => fraction.ge(0.5),
                _ => fraction.gt(0.5) | fraction.equals(0.5) & floor(half).differs(half),
            };
            goes_up.select(whole + 1, whole)
        }
        _ => unreachable!("{function:?} is not exact"),
    };
    copysign(size, x)
}
