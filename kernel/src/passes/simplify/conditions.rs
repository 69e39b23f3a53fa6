//! The rules for comparisons, logic and selections.

use super::super::facts::{Choice, Condition};
use super::super::linear::Linear;
use super::{Simplifier, Symbol};
use crate::ir::{Binary, Comparison, Operation, Type, Unary, Value};

impl Simplifier {
    /// Notes how `value` was computed, and gives a constant in its place if its truth is known.
    fn condition(&mut self, value: Value, how: Condition) -> Value {
        if value.known().is_none() {
            // The first note holds wherever the value is used. A later one may rest on facts that do not.
            self.facts.conditions.entry(value).or_insert(how.into());
        }
        self.facts.truth(value).map_or(value, Value::bool)
    }

    pub(super) fn compare(&mut self, how: Comparison, ty: Type, a: Linear, b: Linear) -> Value {
        if let Some(truth) = self.facts.decide(how, ty, &a, &b) {
            return Value::bool(truth);
        }
        let [x, y] = self.comparable(ty, &a, &b);
        let value = self.once(Type::Bool, Operation::Compare(how, x, y), || x.compare(how, y));
        if self.variables.is_fault_code(x) {
            self.fault_comparisons.insert(value);
        }
        self.condition(value, Condition::Compare(how, x.ty, a, b))
    }

    pub(super) fn tests_for_a_fault(&self, condition: Value) -> bool {
        let how = self.facts.conditions.get(&condition).map(|it| &**it);
        matches!(how, Some(Condition::Not(is_clean)) if self.fault_comparisons.contains(is_clean))
    }

    pub(super) fn not(&mut self, x: Value) -> Value {
        if let Some(&Condition::Not(opposite)) = self.facts.conditions.get(&x).map(|it| &**it) {
            return opposite;
        }
        let value = self.once(Type::Bool, Operation::Unary(Unary::Not, x), || !x);
        self.condition(value, Condition::Not(x))
    }

    pub(super) fn logic(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if a == b && op != Binary::Xor {
            return a;
        }
        let value = self.once(Type::Bool, Operation::Binary(op, a, b), || a.binary(op, b));
        match op {
            _ if value == a || value == b => value,
            Binary::And => self.condition(value, Condition::And(a, b)),
            Binary::Or => self.condition(value, Condition::Or(a, b)),
            _ => value,
        }
    }

    /// The first of `sides` where `condition` holds, and otherwise the second.
    pub(super) fn select(&mut self, ty: Type, condition: Value, sides: [Symbol; 2]) -> Symbol {
        let (then, otherwise) = match sides {
            [Symbol::Sum(a), Symbol::Sum(b)] => {
                return Symbol::Sum(self.select_sum(ty, condition, [a, b]).wrapped(ty));
            }
            [Symbol::Other(a), Symbol::Other(b)] => (a, b),
            _ => unreachable!("the sides have one type"),
        };
        let truth = |side: Value| side.known().filter(|_| ty == Type::Bool).map(|it| it != 0);
        Symbol::Other(match (truth(then), truth(otherwise)) {
            _ if then == otherwise => then,
            (Some(true), _) => self.logic(Binary::Or, condition, otherwise),
            (_, Some(false)) => self.logic(Binary::And, condition, then),
            (Some(false), _) => {
                let opposite = self.not(condition);
                self.logic(Binary::And, opposite, otherwise)
            }
            (_, Some(true)) => {
                let opposite = self.not(condition);
                self.logic(Binary::Or, opposite, then)
            }
            (None, None) => self.selected(condition, then, otherwise),
        })
    }

    fn selected(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let operation = Operation::Select { condition, then, otherwise };
        self.once(then.ty, operation, || condition.select(then, otherwise))
    }

    pub(super) fn select_sum(&mut self, ty: Type, condition: Value, sides: [Linear; 2]) -> Linear {
        if let Some(truth) = self.facts.truth(condition).or((sides[0] == sides[1]).then_some(true))
        {
            return sides[usize::from(!truth)].clone();
        }
        let [a, b] = &sides;
        let first = self.facts.supposing(condition, true, |facts| facts.range_as(a, ty));
        let range = first.union(self.facts.supposing(condition, false, |it| it.range_as(b, ty)));
        let narrow = range.narrowest(ty);
        let (then, otherwise) = (self.compute(a, narrow), self.compute(b, narrow));
        let value = self.selected(condition, then, otherwise);
        let result = self.atom(value, range);
        if value != then && value != otherwise {
            self.bound_an_extreme(&result, condition, narrow, &sides);
            self.facts
                .choices
                .entry(value)
                .or_insert(Choice { condition, ty: narrow, sides }.into());
        }
        result
    }

    /// Learns that a minimum is at most each of its operands, and a maximum at least each.
    fn bound_an_extreme(
        &mut self,
        result: &Linear,
        condition: Value,
        ty: Type,
        sides: &[Linear; 2],
    ) {
        let Some(how) = self.facts.conditions.get(&condition).cloned() else { return };
        let Condition::Compare(Comparison::Less | Comparison::LessOrEqual, compared, low, high) =
            &*how
        else {
            return;
        };
        let exact = |sum, ty| self.facts.exact(sum, ty).map(|it| it.0);
        let operands = [low, high].map(|it| exact(it, *compared));
        let [Some(a), Some(b)] = sides.each_ref().map(|it| exact(it, ty)) else { return };
        let excesses = match operands {
            [Some(low), Some(high)] if low == a && high == b => {
                [result.minus(&a), result.minus(&b)]
            }
            [Some(low), Some(high)] if low == b && high == a => [a.minus(result), b.minus(result)],
            _ => return,
        };
        excesses.into_iter().flatten().for_each(|it| self.facts.assume_at_most_zero(it));
    }
}
