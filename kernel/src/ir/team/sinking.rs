//! Moves each barrier, and the stores that follow it, down past the code that cannot tell. A lane then
//! waits for read-only memory and for the other lanes at the same time.

use std::collections::HashSet;
use std::slice;

use crate::ir::{Block, Operation, Statement, Value, any};

pub(super) fn with_late_barriers(block: Block) -> Block {
    let (mut moved, mut held, mut stored) = (Block::new(), Block::new(), HashSet::new());
    for statement in block {
        match statement {
            Statement::SetElement { index, value, .. } if !held.is_empty() => {
                stored.extend([index, value]);
                held.push(statement);
            }
            _ if !held.is_empty()
                && !any(slice::from_ref(&statement), &|it| must_follow(it, &stored)) =>
            {
                moved.push(statement);
            }
            _ => {
                moved.append(&mut held);
                stored.clear();
                match statement {
                    Statement::Barrier { .. } => held.push(statement),
                    Statement::If { condition, then, otherwise } => {
                        let [then, otherwise] = [then, otherwise].map(with_late_barriers);
                        moved.push(Statement::If { condition, then, otherwise });
                    }
                    Statement::Loop(body) => moved.push(Statement::Loop(with_late_barriers(body))),
                    other => moved.push(other),
                }
            }
        }
    }
    moved.append(&mut held);
    moved
}

/// Whether the statement must stay after a barrier, and after stores that use these values. An unrolled
/// loop defines its values again.
fn must_follow(statement: &Statement, stored: &HashSet<Value>) -> bool {
    match statement {
        Statement::Define(value, operation) => {
            let is_private = operation.is_pure() || matches!(operation, Operation::Get(_));
            !is_private || stored.contains(value)
        }
        Statement::Load { lanes, read_only, .. } => {
            !read_only || lanes.iter().any(|it| stored.contains(it))
        }
        Statement::Set(..) | Statement::If { .. } | Statement::IfSupported { .. } => false,
        _ => true,
    }
}
