//! Estimates the size of compiled code, which limits how many copies of it a pass may make.

use crate::ir::Binary::{Add, Mul, Shl, Sub};
use crate::ir::{self, Operation, Statement};

/// About how many instructions a block takes. Integer sums mostly vanish into addresses.
pub(super) fn cost(block: &[Statement]) -> usize {
    let mut cost = 0;
    ir::visit(block, &mut |statement| {
        cost += match statement {
            Statement::Define(value, operation) if value.ty.is_float() => {
                1 + operation.extra_values(value.ty)
            }
            Statement::Define(_, Operation::Get(_)) | Statement::Set(..) => 0,
            Statement::Define(
                _,
                Operation::Binary(Add | Sub | Mul | Shl, ..) | Operation::Convert(_),
            ) => 0,
            _ => 1,
        }
    });
    cost.max(1)
}
