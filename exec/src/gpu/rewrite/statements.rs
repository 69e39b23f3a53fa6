//! Walks a traced shader, and replaces the operations that the device gets wrong.

use wakeline_kernel::ir::{self, Block, Operation, Statement, Value};

use super::arrays::{self, LoopThreshold};
use super::floats::{Floats, Replacement, defines_floats};
use super::subword;
use crate::gpu::limits::Features;

/// Calls `trace`, and appends the rewritten form of its statements to the shader being built.
pub(crate) fn traced<T>(
    features: &Features,
    truncates_loops: bool,
    trace: impl FnOnce() -> T,
) -> T {
    ir::open_block();
    let result = trace();
    let block = ir::close_block();
    let mut floats = Floats::of(&block);
    append(
        block,
        features,
        LoopThreshold::new(truncates_loops && ir::has_user_loops()),
        &mut floats,
    );
    result
}

fn append(block: Block, features: &Features, least: LoopThreshold, floats: &mut Floats) {
    let inner = |block, least, floats: &mut Floats| {
        ir::open_block();
        floats.in_block(|floats| append(block, features, least, floats));
        ir::close_block()
    };
    for statement in arrays::with_loops(block, least) {
        let definition = defines_floats(&statement).then(|| statement.clone());
        let statement = match statement {
            Statement::If { condition, then, otherwise } => Statement::If {
                condition,
                then: inner(then, least, floats),
                otherwise: inner(otherwise, least, floats),
            },
            Statement::IfSupported { feature, then, otherwise } => {
                append(
                    if features.has(feature) { then } else { otherwise },
                    features,
                    least,
                    floats,
                );
                continue;
            }
            Statement::Loop(body) => Statement::Loop(inner(body, least.within_a_loop(), floats)),
            Statement::Define(value, operation) if involves_floats(value, &operation) => {
                ir::open_block();
                let replacement = floats.replace(value, &operation, features);
                let code = ir::close_block();
                Statement::Define(
                    value,
                    match replacement {
                        None => operation,
                        Some(Replacement::Final(result)) => {
                            ir::append(code);
                            Operation::copy(result)
                        }
                        Some(Replacement::Draft(result)) => {
                            append(code, features, least, &mut Floats::default());
                            Operation::copy(result)
                        }
                    },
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
        definition.inspect(|it| floats.follow(it, features));
    }
}

fn involves_floats(result: Value, operation: &Operation) -> bool {
    result.ty().is_float() || matches!(operation, Operation::Compare(_, x, _) if x.ty().is_float())
}
