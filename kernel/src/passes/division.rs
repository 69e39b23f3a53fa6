//! Gives each division of 64-bit integers by a variable a fast path. A GPU divides in software, several
//! times as fast in 32 bits, and most such numbers are indices that would fit.

use crate::ir::{self, Binary, Block, Operation, Statement, Type};

pub(super) fn with_fast_paths(block: Block) -> Block {
    let mut result = Block::new();
    for mut statement in block {
        if let Statement::Define(value, Operation::Binary(op @ (Binary::Div | Binary::Rem), a, b)) =
            statement
            && matches!(value.ty, Type::U64 | Type::I64)
            && b.known().is_none()
        {
            result.extend(ir::block(|| {
                let narrow =
                    || a.convert(Type::U32).binary(op, b.convert(Type::U32)).convert(value.ty);
                let fits = ((a | b).convert(Type::U64) >> 32).convert(Type::U32).equals(0);
                let either = ir::if_else(fits, narrow, || a.binary(op, b));
                ir::push(Statement::Define(value, Operation::copy(either)));
            }));
            continue;
        }
        statement.blocks_mut().for_each(|inner| *inner = with_fast_paths(std::mem::take(inner)));
        result.push(statement);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::super::testing::{count, input, optimised, outcome, traced};
    use super::*;
    use crate::ir::Value;

    #[test]
    fn both_paths_give_the_quotient_and_the_remainder() {
        let numbers = [1, 7, u32::MAX.into(), 1 << 32, (1 << 32) + 7, -7_i64 as u64];
        for (ty, op) in
            [Type::U64, Type::I64].into_iter().flat_map(|ty| [(ty, Binary::Div), (ty, Binary::Rem)])
        {
            let trace = || ir::store(Value::u64(0), input(ty, 0).binary(op, input(ty, 1)));
            let (plain, fast) = (traced(trace), optimised(trace));
            assert_eq!(count(&fast, |it| matches!(it, Statement::If { .. })), 1);
            for inputs in numbers.into_iter().flat_map(|a| numbers.map(|b| [a, b])) {
                assert_eq!(outcome(&fast, &inputs), outcome(&plain, &inputs));
            }
        }
    }
}
