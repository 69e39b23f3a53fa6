//! Removes the statements whose results nothing uses. A loop stays, since it might not end.

use super::Set;
use crate::ir::{Block, Operation, Statement, Value, Variable};

/// Removes dead code, and keeps the assumptions for a later pass. Later code reads the `kept` variables.
pub(super) fn with_assumptions(block: Block, kept: &[Variable]) -> Block {
    Liveness::of(&block, kept, true).swept(block)
}

/// Removes the assumptions too, and what only they use.
pub(super) fn without_assumptions(block: Block, kept: &[Variable]) -> Block {
    Liveness::of(&block, kept, false).swept(block)
}

struct Liveness {
    values: Set<Value>,
    variables: Set<Variable>,
    keeps_assumptions: bool,
}

impl Liveness {
    fn of(block: &Block, kept: &[Variable], keeps_assumptions: bool) -> Self {
        let variables = kept.iter().copied().collect();
        let mut live = Self { values: Set::default(), variables, keeps_assumptions };
        // Walking backwards meets each use before its definition, but for a variable in a loop.
        loop {
            let before = live.variables.len();
            live.mark(block);
            if live.variables.len() == before {
                return live;
            }
        }
    }

    /// Whether a statement is needed, whatever its blocks hold.
    fn needs(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Define(value, operation) => {
                let only_reads = matches!(operation, Operation::Get(_) | Operation::Element(..));
                self.values.contains(value) || !(operation.is_pure() || only_reads)
            }
            Statement::Load { lanes, .. } => lanes.iter().any(|it| self.values.contains(it)),
            Statement::Set(variable, _) => self.variables.contains(variable),
            Statement::Assume(_) => self.keeps_assumptions,
            Statement::If { .. } | Statement::IfSupported { .. } => false,
            _ => true,
        }
    }

    /// Marks what the needed statements use, and returns whether there are any.
    fn mark(&mut self, block: &[Statement]) -> bool {
        let mut any_is_needed = false;
        for statement in block.iter().rev() {
            let holds_needed = statement.blocks().fold(false, |any, inner| self.mark(inner) | any);
            if holds_needed || self.needs(statement) {
                any_is_needed = true;
                statement.for_each_operand(|operand| _ = self.values.insert(operand));
                if let Statement::Define(_, Operation::Get(variable)) = *statement {
                    self.variables.insert(variable);
                }
            }
        }
        any_is_needed
    }

    fn swept(&self, mut block: Block) -> Block {
        block.retain_mut(|statement| {
            statement.blocks_mut().for_each(|inner| *inner = self.swept(std::mem::take(inner)));
            self.needs(statement) || statement.blocks().any(|inner| !inner.is_empty())
        });
        block
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{count, input, passed};
    use super::*;
    use crate::ir::{self, AtomicOp, Binary, Type};

    #[test]
    fn only_effects_and_what_they_use_stay() {
        let block = passed(
            || {
                let (address, used) = (input(Type::U64, 0), Variable::new(Value::u32(1)));
                let unused = Variable::new(ir::load(Type::U32, address));
                ir::repeat(|| {
                    ir::break_if(ir::atomic(AtomicOp::Add, address, used.get()).equals(0));
                    ir::if_then(unused.get().lt(7), || unused.set(unused.get() * 3));
                    used.set(used.get() ^ 5);
                });
            },
            |block| without_assumptions(block, &[]),
        );
        let uses = |op| {
            count(
                &block,
                |it| matches!(it, Statement::Define(_, Operation::Binary(used, ..)) if *used == op),
            )
        };
        assert_eq!((uses(Binary::Xor), uses(Binary::Mul)), (1, 0));
        assert_eq!(count(&block, |it| matches!(it, Statement::Load { .. })), 0);
        assert_eq!(count(&block, |it| matches!(it, Statement::If { .. })), 1);
    }
}
