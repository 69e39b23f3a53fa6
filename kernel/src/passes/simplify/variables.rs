//! Replaces a read of a variable by the value that was last written, where that is known.
//!
//! It also finds the range of all the values that are written to each integer variable. The next round
//! gives that range to a read whose value is not known, and keeps a 64-bit variable in 32 bits if those
//! hold it.

use super::super::Map;
use super::super::linear::{Linear, Range};
use super::super::scoped::Scoped;
use super::{Simplifier, Symbol, is_sum};
use crate::ir::{self, Type, Value, Variable};
use crate::tuning::MAX_PROOF_STEPS;

#[derive(Default)]
pub(in crate::passes) struct VariableRanges(Map<Variable, Range>);

/// What is known of a variable that is sure to have been written.
#[derive(Clone, PartialEq)]
pub(super) enum Content {
    Known(Symbol),
    /// An integer in this range.
    Within(Range),
    Unknown,
}

#[derive(Default)]
pub(super) struct Variables {
    /// By the old block's variables.
    pub contents: Scoped<Variable, Content>,
    /// Whether writes only change `contents`, because the branch that they are in becomes selections.
    pub defers_writes: bool,
    old_ranges: Map<Variable, Range>,
    /// The new variables that stand for wider ones of the old block.
    narrowed: Map<Variable, Variable>,
    new_ranges: Map<Variable, Range>,
    /// The new variable from which each atom was read, if it was.
    origins: Map<Value, Variable>,
}

impl Variables {
    pub fn new(ranges: VariableRanges, kept: &[Variable]) -> Self {
        let mut variables = Self { old_ranges: ranges.0, ..Self::default() };
        for &variable in kept {
            // The code before the block may have written anything to it.
            variables.old_ranges.remove(&variable);
        }
        variables.contents.insert(ir::FAULT, Content::Known(Symbol::of(Value::u32(0))));
        variables
    }

    pub fn into_ranges(self) -> VariableRanges {
        VariableRanges(self.new_ranges)
    }

    pub fn is_fault_code(&self, value: Value) -> bool {
        self.origins.get(&value) == Some(&ir::FAULT)
    }

    fn old_range(&self, old: Variable) -> Range {
        self.old_ranges.get(&old).copied().unwrap_or(Range::of(old.ty))
    }

    fn renamed(&mut self, old: Variable) -> Variable {
        let ty = if is_sum(old.ty) { self.old_range(old).narrowest(old.ty) } else { old.ty };
        if ty == old.ty {
            old
        } else {
            *self.narrowed.entry(old).or_insert_with(|| Variable::unset(ty))
        }
    }

    fn include(&mut self, new: Variable, range: Range) {
        self.new_ranges.entry(new).and_modify(|it| *it = it.union(range)).or_insert(range);
    }
}

impl Simplifier {
    pub(super) fn get(&mut self, old: Variable) -> Symbol {
        let content = self.variables.contents.get(&old).cloned();
        if let Some(Content::Known(symbol)) = content {
            return symbol;
        }
        let new = self.variables.renamed(old);
        let value = new.get();
        if is_sum(old.ty) {
            self.variables.origins.insert(value, new);
            match content {
                // It may still hold the 0 that it starts with.
                None => self.variables.include(new, Range::new(0, 0)),
                Some(Content::Within(range)) => self.facts.restrict(value, range),
                Some(_) => {}
            }
            self.facts.restrict(value, self.variables.old_range(old));
        }
        self.variables.contents.insert(old, Content::Known(Symbol::of(value)));
        Symbol::of(value)
    }

    pub(super) fn set(&mut self, old: Variable, symbol: Symbol) {
        let content = Content::Known(symbol.clone());
        if self.variables.contents.get(&old) == Some(&content) {
            return;
        }
        self.variables.contents.insert(old, content);
        if self.variables.defers_writes {
            return;
        }
        let new = self.variables.renamed(old);
        new.set(self.value_of(&symbol, new.ty));
        if let Symbol::Sum(sum) = symbol
            && let Some(range) = self.added_by(new, &sum, new.ty, MAX_PROOF_STEPS)
        {
            self.variables.include(new, range);
        }
    }

    /// Reads a variable that has been written, so that what is known of it outlasts the next block.
    pub(super) fn read_ahead(&mut self, old: Variable) {
        if self.variables.contents.get(&old).is_some() {
            self.get(old);
        }
    }

    /// What writing a value of type `ty` adds to a variable's range. Its own earlier value adds nothing.
    /// A step upwards from that adds no new least value, and a step downwards no new greatest one.
    fn added_by(&mut self, new: Variable, sum: &Linear, ty: Type, steps: u32) -> Option<Range> {
        let Some((sum, range)) = self.facts.exact(sum, ty) else { return Some(Range::of(ty)) };
        let choice = sum.as_atom().and_then(|atom| self.facts.choices.get(&atom).cloned());
        if let Some(choice) = choice.filter(|_| steps > 0) {
            let sides = choice.sides.iter().zip([true, false]).filter_map(|(side, truth)| {
                let mark = self.facts.mark();
                self.facts.assume(choice.condition, truth);
                let added = self.added_by(new, side, choice.ty, steps - 1);
                self.facts.restore(mark);
                added
            });
            return sides.reduce(Range::union);
        }
        let is_earlier = |(atom, _): &&(Value, i64)| self.variables.origins.get(atom) == Some(&new);
        let step = sum.terms().iter().find(is_earlier).and_then(|it| sum.minus(&Linear::of(it.0)));
        match step.map(|step| self.facts.range(&step)) {
            Some(Range { least: 0, greatest: 0 }) => None,
            Some(Range { least: 0.., .. }) => Some(Range::new(range.greatest, range.greatest)),
            Some(Range { greatest: ..=0, .. }) => Some(Range::new(range.least, range.least)),
            _ => Some(range),
        }
    }

    /// What a variable holds, in terms that outlast the present block.
    pub(super) fn lasting_content(&self, old: Variable) -> Option<Content> {
        Some(match self.variables.contents.get(&old)? {
            Content::Known(Symbol::Sum(sum)) => Content::Within(self.facts.range_as(sum, old.ty)),
            Content::Known(Symbol::Other(value)) if value.known_bits().is_none() => {
                Content::Unknown
            }
            other => other.clone(),
        })
    }
}
