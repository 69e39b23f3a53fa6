//! Records the new block's operations. One that has been recorded where it is sure to have run is not
//! recorded again, which is known as value numbering.

use super::super::linear::{Linear, Range};
use super::super::scoped::{Mark, Scoped};
use super::{Simplifier, Symbol};
use crate::ir::{self, Binary, Operation, Statement, Type, Value};

#[derive(Default)]
pub(super) struct Emitted {
    results: Scoped<(Type, Operation, ir::Precision), Value>,
    /// The lanes of read-only loads, by their address, type and number.
    loads: Scoped<(Value, Type, usize), Vec<Value>>,
}

impl Emitted {
    pub fn mark(&self) -> [Mark; 2] {
        [self.results.mark(), self.loads.mark()]
    }

    pub fn restore(&mut self, [results, loads]: [Mark; 2]) {
        self.results.restore(results);
        self.loads.restore(loads);
    }
}

impl Simplifier {
    /// The result of `operation`, which `record` appends unless it has been computed.
    pub(super) fn once(
        &mut self,
        ty: Type,
        operation: Operation,
        record: impl FnOnce() -> Value,
    ) -> Value {
        self.numbered((ty, operation, ir::Precision::default()), record)
    }

    fn numbered(
        &mut self,
        key: (Type, Operation, ir::Precision),
        record: impl FnOnce() -> Value,
    ) -> Value {
        self.emitted.results.get(&key).copied().unwrap_or_else(|| {
            let value = record();
            self.emitted.results.insert(key, value);
            value
        })
    }

    /// Records an operation as it is, in place of the one that gave `old`.
    pub(super) fn unchanged(&mut self, old: Value, operation: Operation) -> Value {
        let record = |operation| {
            let value = ir::new_value_like(old);
            ir::push(Statement::Define(value, operation));
            value
        };
        match operation.is_pure() {
            true => self
                .numbered((old.ty, operation.clone(), ir::precision_of(old)), || record(operation)),
            false => record(operation),
        }
    }

    pub(super) fn load(&mut self, old: &[Value], address: Value, read_only: bool) -> Vec<Value> {
        let key = (address, old[0].ty, old.len());
        if let Some(lanes) = self.emitted.loads.get(&key).filter(|_| read_only) {
            return lanes.clone();
        }
        let lanes: Vec<_> = old.iter().map(|&lane| ir::new_value_like(lane)).collect();
        ir::push(Statement::Load { lanes: lanes.clone(), address, read_only });
        if read_only {
            self.emitted.loads.insert(key, lanes.clone());
        }
        lanes
    }

    pub(super) fn arithmetic(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.once(a.ty, Operation::Binary(op, a, b), || a.binary(op, b))
    }

    fn converted(&mut self, value: Value, ty: Type) -> Value {
        if value.ty == ty {
            value
        } else {
            self.once(ty, Operation::Convert(value), || value.convert(ty))
        }
    }

    pub(super) fn value_of(&mut self, symbol: &Symbol, ty: Type) -> Value {
        match symbol {
            Symbol::Sum(sum) => self.compute(sum, ty),
            Symbol::Other(value) if ty == Type::Bool => {
                self.facts.truth(*value).map_or(*value, Value::bool)
            }
            Symbol::Other(value) => *value,
        }
    }

    /// The value of type `ty` that has the low bits of a sum.
    pub(super) fn compute(&mut self, sum: &Linear, ty: Type) -> Value {
        let sum = &sum.clone().wrapped(ty);
        let rough = self.facts.rough_range(sum);
        if rough.least == rough.greatest {
            return Value::constant(ty, rough.least as u64);
        }
        if let Some(atom) = sum.as_atom() {
            return self.converted(atom, ty);
        }
        if ty.size() == 8 && self.facts.range(sum).is_within(Range::U32) {
            let narrow = self.compute(sum, Type::U32);
            return self.converted(narrow, ty);
        }
        let mut total = None;
        // Starting with a term that is added saves a negation.
        for subtracts in [false, true] {
            for &(atom, factor) in sum.terms().iter().filter(|it| (it.1 < 0) == subtracts) {
                let term = self.multiple(atom, factor.unsigned_abs(), ty);
                total = Some(match (total, subtracts) {
                    (None, false) => term,
                    (Some(total), false) => self.arithmetic(Binary::Add, total, term),
                    (_, true) => self.arithmetic(Binary::Sub, total.unwrap_or(term.like(0)), term),
                });
            }
        }
        let total = total.expect("a sum with no terms has one value");
        if sum.constant == 0 {
            total
        } else {
            self.arithmetic(Binary::Add, total, total.like(sum.constant))
        }
    }

    fn multiple(&mut self, atom: Value, factor: u64, ty: Type) -> Value {
        let atom = self.converted(atom, ty);
        match factor {
            1 => atom,
            // A driver finds a rotation only in shifts.
            _ if factor.is_power_of_two() && ty.size() == 4 => {
                self.arithmetic(Binary::Shl, atom, Value::u32(factor.ilog2()))
            }
            _ => self.arithmetic(Binary::Mul, atom, atom.like(factor)),
        }
    }

    /// An address in the form that a GPU computes in one instruction: a base, plus a 32-bit position
    /// times a size. Its constant is added last, so that neighbouring elements share the rest.
    pub(super) fn address(&mut self, old: Value) -> Value {
        let sum = self.sum(old);
        let is_narrow =
            |atom| self.facts.rough_range(&Linear::of(atom)).narrowest(Type::U64).size() == 4;
        let (size, position) = sum.part(is_narrow).factorised();
        let Range { least, greatest } = self.facts.range(&position);
        let (mut terms, mut constant) = (sum.terms().to_vec(), sum.constant);
        if size > 0 && Range::new(least.max(0), greatest - least.min(0)).is_within(Range::U32) {
            terms = sum.part(|atom| !is_narrow(atom)).terms().to_vec();
            terms.push((self.compute(&position.shifted(-least.min(0)), Type::U32), size));
            constant += least.min(0) * i128::from(size);
        }
        let mut address = Value::u64(0);
        let constant = (Value::u64(constant as u64), 1);
        for (atom, factor) in terms.into_iter().chain([constant]) {
            let term = self.multiple(atom, factor as u64, Type::U64);
            address = self.arithmetic(Binary::Add, address, term);
        }
        address
    }
}
