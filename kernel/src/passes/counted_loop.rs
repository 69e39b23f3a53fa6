//! Recognises a simplified loop that adds 1 to a counter until that reaches a fixed end. A `for` loop
//! is one, and so is a `while` loop that is written in that way.

use super::{Map, Set};
use crate::ir::{self, Binary, Block, Comparison, Operation, Statement, Unary, Value, Variable};

pub(super) struct CountedLoop {
    pub counter: Variable,
    /// The counter's value in an iteration, and the value at which the loop ends. `header` computes both.
    pub index: Value,
    pub end: Value,
    /// What comes before the test of the counter. It has no effect.
    pub header: Block,
    /// The rest of an iteration, with no `Break` of this loop.
    pub body: Block,
    /// Whether the loop also ends at a fault.
    pub stops_at_a_fault: bool,
}

/// The operation that defines each value at the top level of a block.
pub(super) struct Definitions<'a>(Map<Value, &'a Operation>);

impl<'a> Definitions<'a> {
    pub fn of(block: &'a [Statement]) -> Self {
        let definition = |statement: &'a Statement| match statement {
            Statement::Define(value, operation) => Some((*value, operation)),
            _ => None,
        };
        Self(block.iter().filter_map(definition).collect())
    }

    fn get(&self, value: Value) -> Option<&'a Operation> {
        self.0.get(&value).copied()
    }

    fn revealed(&self, value: Value) -> Value {
        if let Some(&Operation::Opaque(hidden)) = self.get(value) { hidden } else { value }
    }

    /// Whether `condition` says that the thread has had a fault. A pass may drop such a test, since the
    /// simplifier draws no conclusion from a condition of this form.
    pub fn tests_for_a_fault(&self, condition: Value) -> bool {
        if let Some(&Operation::Unary(Unary::Not, is_clean)) = self.get(condition)
            && let Some(&Operation::Compare(Comparison::Equal, code, zero)) = self.get(is_clean)
        {
            return zero == Value::u32(0) && self.get(code) == Some(&Operation::Get(ir::FAULT));
        }
        false
    }

    /// The two values of which `condition` says that the first has reached the second.
    fn reaches(&self, condition: Value) -> Option<(Value, Value)> {
        match *self.get(condition)? {
            Operation::Compare(Comparison::LessOrEqual, end, index) => Some((index, end)),
            Operation::Unary(Unary::Not, is_below) => match *self.get(is_below)? {
                Operation::Compare(Comparison::Less, index, end) => Some((index, end)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// The condition of a statement that only leaves its loop if that holds.
pub(super) fn exit_condition(statement: &Statement) -> Option<Value> {
    let Statement::If { condition, then, otherwise } = statement else { return None };
    matches!((&then[..], &otherwise[..]), ([Statement::Break], [])).then_some(*condition)
}

impl CountedLoop {
    /// Whether it is an innermost loop, which each thread may run in its own way.
    pub fn can_be_copied(&self) -> bool {
        !ir::any(&self.body, &|it| matches!(it, Statement::Loop(_)) || it.involves_other_lanes())
    }

    pub fn of(iteration: &Block) -> Option<Self> {
        let definitions = Definitions::of(iteration);
        let stops =
            |it: &Statement| exit_condition(it).is_some_and(|it| definitions.tests_for_a_fault(it));
        let mut rest = iteration.iter().filter(|it| !stops(it)).cloned().peekable();
        let has_no_effect = |it: &Statement| matches!(it, Statement::Define(_, how) if how.is_pure() || matches!(how, Operation::Get(_)));
        let header: Block = std::iter::from_fn(|| rest.next_if(has_no_effect)).collect();
        let (index, end) = definitions.reaches(exit_condition(&rest.next()?)?)?;
        let index = definitions.revealed(index);
        let &Operation::Get(counter) = definitions.get(index)? else { return None };
        let body: Block = rest.collect();

        let (mut written, mut counter_writes) = (Set::default(), 0);
        ir::visit(&body, &mut |statement| {
            if let Statement::Set(variable, _) = *statement {
                written.insert(variable);
                counter_writes += usize::from(variable == counter);
            }
        });
        let steps = |statement: &Statement| {
            let Statement::Set(variable, next) = *statement else { return false };
            let sum = definitions.get(next);
            variable == counter
                && matches!(sum, Some(&Operation::Binary(Binary::Add, a, b))
                    if a == index && b.known() == Some(1))
        };
        let mut changing = Set::default();
        for statement in &header {
            let Statement::Define(value, operation) = statement else { continue };
            let mut changes = matches!(operation, Operation::Get(it) if written.contains(it));
            statement.for_each_operand(|operand| changes |= changing.contains(&operand));
            changing.extend(changes.then_some(*value));
        }
        let is_counted = counter_writes == 1
            && body.iter().any(steps)
            && !changing.contains(&end)
            && !body.iter().any(Statement::may_break);
        let stops_at_a_fault = iteration.iter().any(stops);
        is_counted.then_some(Self { counter, index, end, header, body, stops_at_a_fault })
    }
}
