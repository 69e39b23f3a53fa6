//! Finds what *varies* with an index: the values, variables and control flow that may differ between
//! two runs of a block that differ only in that index.

use super::Set;
use super::counted_loop::{Definitions, exit_condition};
use crate::ir::{self, Operation, Statement, Value, Variable};

#[derive(Default)]
pub(super) struct Dependence {
    values: Set<Value>,
    variables: Set<Variable>,
    /// The conditions that end a loop at a fault. A loop that several indices share ends once all have
    /// had one, so these do not make it vary.
    fault_tests: Set<Value>,
}

impl Dependence {
    pub fn on(index: Value, block: &[Statement]) -> Self {
        let mut found = Self::default();
        found.values.insert(index);
        ir::visit(block, &mut |statement| {
            if let Statement::Loop(body) = statement {
                let (definitions, exits) =
                    (Definitions::of(body), body.iter().filter_map(exit_condition));
                found.fault_tests.extend(exits.filter(|&it| definitions.tests_for_a_fault(it)));
            }
        });
        loop {
            let before = found.values.len() + found.variables.len();
            found.spread(block, false);
            if found.values.len() + found.variables.len() == before {
                return found;
            }
        }
    }

    fn spread(&mut self, block: &[Statement], is_under_varying_control: bool) {
        for statement in block {
            let varies = is_under_varying_control || self.varies(statement);
            statement.blocks().for_each(|inner| self.spread(inner, varies));
            match statement {
                Statement::Define(value, _) if varies => _ = self.values.insert(*value),
                Statement::Load { lanes, .. } if varies => self.values.extend(lanes),
                Statement::Set(variable, _) if varies => _ = self.variables.insert(*variable),
                _ => {}
            }
        }
    }

    pub fn has_value(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    pub fn has_variable(&self, variable: Variable) -> bool {
        self.variables.contains(&variable)
    }

    /// The condition of a statement that ends its loop at a fault.
    pub fn fault_test(&self, statement: &Statement) -> Option<Value> {
        exit_condition(statement).filter(|it| self.fault_tests.contains(it))
    }

    /// Whether each index must run a statement by itself, with all that it holds.
    pub fn varies(&self, statement: &Statement) -> bool {
        let mut varies = match statement {
            Statement::If { .. } if self.fault_test(statement).is_some() => return false,
            Statement::Define(_, Operation::Get(variable)) | Statement::Set(variable, _) => {
                self.has_variable(*variable)
            }
            Statement::Define(_, operation) => !operation.is_pure(),
            Statement::Load { read_only, .. } => !read_only,
            Statement::Store { .. } | Statement::SetElement { .. } => true,
            Statement::Loop(body) => self.has_varying_exit(body),
            _ => false,
        };
        statement.for_each_operand(|operand| varies |= self.has_value(operand));
        varies
    }

    fn has_varying_exit(&self, block: &[Statement]) -> bool {
        let mut exits = block.iter().filter(|it| it.may_break());
        exits.any(|it| self.varies(it) || it.blocks().any(|inner| self.has_varying_exit(inner)))
    }
}

/// Whether a statement lets a thread wait for others, or see what they do. Two indices that ran it in
/// step could wait for each other.
pub(super) fn involves_other_threads(statement: &Statement) -> bool {
    match statement {
        Statement::Define(_, how) => {
            !how.is_pure() && !matches!(how, Operation::Get(_) | Operation::Element(..))
        }
        _ => matches!(statement, Statement::Barrier { .. }),
    }
}

/// What a thread would share if it ran several indices in step that differ along one axis.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sharing {
    /// Whether they can run in step at all.
    pub is_possible: bool,
    /// Whether a loop that they share has a load that they share.
    pub shares_loads: bool,
    /// Whether each would still run some loop by itself.
    pub has_own_loops: bool,
}

impl Sharing {
    pub(crate) fn along(coordinate: Value, block: &[Statement]) -> Self {
        let mut sharing =
            Self { is_possible: !ir::any(block, &involves_other_threads), ..Self::default() };
        sharing.survey(&Dependence::on(coordinate, block), block, false);
        sharing
    }

    fn survey(&mut self, dependence: &Dependence, block: &[Statement], is_in_a_loop: bool) {
        let is_loop = |it: &Statement| matches!(it, Statement::Loop(_));
        for statement in block {
            if dependence.varies(statement) {
                self.has_own_loops |= ir::any(std::slice::from_ref(statement), &is_loop);
                continue;
            }
            self.shares_loads |= is_in_a_loop && matches!(statement, Statement::Load { .. });
            let is_in_a_loop = is_in_a_loop || is_loop(statement);
            statement.blocks().for_each(|inner| self.survey(dependence, inner, is_in_a_loop));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{input, passed};
    use super::*;
    use crate::ir::{AtomicOp, Type};

    fn sharing(body: impl FnOnce(Value)) -> [bool; 3] {
        let index = std::cell::Cell::new(Value::u64(0));
        let trace = || {
            index.set(input(Type::U64, 0));
            body(index.get());
        };
        let block = passed(trace, |it| it);
        let Sharing { is_possible, shares_loads, has_own_loops } =
            Sharing::along(index.get(), &block);
        [is_possible, shares_loads, has_own_loops]
    }

    #[test]
    fn a_load_is_shared_only_if_neither_its_address_nor_its_loop_varies() {
        let load = |address| _ = ir::load_lanes(Type::U32, 1, address, true);
        let zero = Value::u64(0);
        assert_eq!(sharing(|_| ir::for_range(zero, 9, 1, load)), [true, true, false]);
        assert_eq!(sharing(|i| ir::for_range(zero, 9, 1, |k| load(i + k))), [true, false, false]);
        assert_eq!(sharing(|i| ir::for_range(zero, i, 1, load)), [true, false, true]);
        let guarded = |i: Value| ir::if_then(i.lt(5), || ir::for_range(zero, 9, 1, load));
        assert_eq!(sharing(guarded), [true, false, true]);
        assert_eq!(sharing(|i| _ = ir::atomic(AtomicOp::Swap, i, i)), [false; 3]);
    }
}
