//! Walks a traced shader, and replaces the operations that the device gets wrong.

use wakeline_kernel::ir::{
    self, Binary, Block, Operation, Precision, Statement, Type, Unary, Value,
};

use super::arrays::{self, LoopThreshold};
use super::{division, functions, subnormal, subword};
use crate::gpu::limits::Features;

/// Calls `trace`, and appends the rewritten form of its statements to the shader being built.
pub(crate) fn traced<T>(
    features: &Features,
    truncates_loops: bool,
    trace: impl FnOnce() -> T,
) -> T {
    ir::open_block();
    let result = trace();
    append(
        ir::close_block(),
        features,
        LoopThreshold::new(truncates_loops && ir::has_user_loops()),
    );
    result
}

fn append(block: Block, features: &Features, least: LoopThreshold) {
    let inner = |block, least| {
        ir::open_block();
        append(block, features, least);
        ir::close_block()
    };
    for statement in arrays::with_loops(block, least) {
        let statement = match statement {
            Statement::If { condition, then, otherwise } => Statement::If {
                condition,
                then: inner(then, least),
                otherwise: inner(otherwise, least),
            },
            Statement::IfSupported { feature, then, otherwise } => {
                append(if features.has(feature) { then } else { otherwise }, features, least);
                continue;
            }
            Statement::Loop(body) => Statement::Loop(inner(body, least.within_a_loop())),
            Statement::Define(value, Operation::Unary(Unary::Function(function), x)) => {
                ir::open_block();
                let result = functions::unary(function, x);
                append(ir::close_block(), features, least);
                Statement::Define(value, Operation::copy(result))
            }
            Statement::Define(value, Operation::Binary(Binary::Function(function), a, b)) => {
                ir::open_block();
                let result = functions::binary(function, a, b);
                append(ir::close_block(), features, least);
                Statement::Define(value, Operation::copy(result))
            }
            Statement::Define(value, operation) if ir::precision_of(value) == Precision::Exact => {
                Statement::Define(
                    value,
                    substitute(value.ty(), &operation, features).map_or(operation, Operation::copy),
                )
            }
            Statement::Load { lanes, address, read_only }
                if !features.can_access(lanes[0].ty()) =>
            {
                Statement::Define(
                    lanes[0],
                    Operation::copy(subword::load(lanes[0].ty(), address, read_only)),
                )
            }
            Statement::Store { lanes, address } if !features.can_access(lanes[0].ty()) => {
                subword::store(address, lanes[0]);
                continue;
            }
            other => other,
        };
        ir::append(vec![statement]);
    }
}

/// Appends code that gives IEEE 754's result, unless the device's own instruction does.
fn substitute(ty: Type, operation: &Operation, features: &Features) -> Option<Value> {
    let flushes = |x: Value| features.emulates_subnormals(x.ty());
    let widened = |x: Value| x.convert(Type::F64);
    let exact = |x: Value| if x.ty() == Type::F32 { features.exact_32 } else { features.exact_64 };
    // An `f64` quotient or root of `f32`s is never subnormal, and rounds to the right `f32`.
    let can_widen = |x: Value| x.ty() == Type::F32 && features.float64 && !flushes(x);
    Some(match *operation {
        Operation::Binary(Binary::Div, a, b) if a.ty().is_float() => match () {
            () if exact(a).division && !flushes(a) => return None,
            // A divisor that many quotients share is then inverted once. Only a subnormal quotient
            // can lie so near a tie that the second rounding matters.
            () if can_widen(a) && features.exact_64.division && !exact(a).subnormals => {
                (widened(a) * (widened(b).like(1) / widened(b))).convert(Type::F32)
            }
            () if can_widen(a) && features.exact_64.division => {
                (widened(a) / widened(b)).convert(Type::F32)
            }
            () => division::divide(a, b),
        },
        Operation::Unary(Unary::Sqrt, x) => match () {
            () if exact(x).roots && !flushes(x) => return None,
            () if can_widen(x) && features.exact_64.roots => {
                widened(x).unary(Unary::Sqrt).convert(Type::F32)
            }
            () => division::sqrt(x),
        },
        Operation::Binary(Binary::Add, a, b) if flushes(a) => subnormal::add(a, b),
        Operation::Binary(Binary::Sub, a, b) if flushes(a) => subnormal::subtract(a, b),
        Operation::Binary(Binary::Mul, a, b) if flushes(a) => subnormal::multiply(a, b),
        Operation::Unary(Unary::Negate, x) if flushes(x) => subnormal::negate(x),
        Operation::Unary(Unary::Floor, x) if flushes(x) => subnormal::floor(x),
        Operation::Convert(x)
            if x.ty().is_float() && ty.is_float() && features.emulates_subnormals(Type::F32) =>
        {
            if ty == Type::F64 {
                subnormal::widen(x)
            } else {
                subnormal::narrow(x)
            }
        }
        Operation::Compare(how, a, b) if flushes(a) => subnormal::compare(how, a, b),
        _ => return None,
    })
}
