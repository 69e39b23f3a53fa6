//! What is known of integers and conditions at one point of a shader: range analysis.
//!
//! Each atom has a range. A condition that is known to hold narrows those ranges, and also leaves an
//! *inequality*, a sum that is at most 0. So `k < n - i` later proves `i + k < n`, whatever `n` is.

use std::rc::Rc;

use super::Map;
use super::linear::{Linear, Range};
use super::scoped::{Mark, Scoped};
use crate::ir::{Comparison, Type, Value};
use crate::tuning::{MAX_INEQUALITIES_PER_ATOM, MAX_PROOF_STEPS};

/// How a `Bool` was computed.
#[expect(clippy::large_enum_variant, reason = "each is behind an `Rc` of its own")]
pub(super) enum Condition {
    /// A comparison of two integers of this type.
    Compare(Comparison, Type, Linear, Linear),
    Not(Value),
    /// The second may be meaningless unless the first holds.
    And(Value, Value),
    /// The second may be meaningless if the first holds.
    Or(Value, Value),
}

/// How an atom was selected: by a condition, from two integers of a type.
pub(super) struct Choice {
    pub condition: Value,
    pub ty: Type,
    pub sides: [Linear; 2],
}

#[derive(Default)]
pub(super) struct Facts {
    ranges: Scoped<Value, Range>,
    /// The inequalities whose last atom is this one.
    inequalities: Scoped<Value, Vec<Rc<Linear>>>,
    truths: Scoped<Value, bool>,
    pub conditions: Map<Value, Rc<Condition>>,
    pub choices: Map<Value, Rc<Choice>>,
}

impl Facts {
    pub fn mark(&self) -> [Mark; 3] {
        [self.ranges.mark(), self.inequalities.mark(), self.truths.mark()]
    }

    pub fn restore(&mut self, [ranges, inequalities, truths]: [Mark; 3]) {
        self.ranges.restore(ranges);
        self.inequalities.restore(inequalities);
        self.truths.restore(truths);
    }

    /// What `ask` finds where `condition` has this truth.
    pub fn supposing<T>(&mut self, condition: Value, truth: bool, ask: impl Fn(&Self) -> T) -> T {
        let mark = self.mark();
        self.assume(condition, truth);
        let answer = ask(self);
        self.restore(mark);
        answer
    }

    fn range_of_atom(&self, atom: Value) -> Range {
        self.ranges.get(&atom).copied().unwrap_or(Range::of(atom.ty))
    }

    pub fn restrict(&mut self, atom: Value, range: Range) {
        let old = self.range_of_atom(atom);
        if old.intersection(range) != old {
            self.ranges.insert(atom, old.intersection(range));
        }
    }

    /// The range of a sum by its atoms' ranges alone.
    pub fn rough_range(&self, sum: &Linear) -> Range {
        let start = Range::new(sum.constant, sum.constant);
        sum.terms().iter().fold(start, |total, &(atom, factor)| {
            let (Range { least, greatest }, factor) =
                (self.range_of_atom(atom), i128::from(factor));
            let (low, high) = if factor > 0 { (least, greatest) } else { (greatest, least) };
            Range::new(total.least + factor * low, total.greatest + factor * high)
        })
    }

    pub fn range(&self, sum: &Linear) -> Range {
        if sum.terms().iter().all(|(atom, _)| self.inequalities.get(atom).is_none()) {
            return self.rough_range(sum);
        }
        let greatest = |sum| self.greatest(sum, MAX_PROOF_STEPS);
        Range::new(-greatest(&sum.negated()), greatest(sum))
    }

    /// Subtracting an inequality can only raise a sum. Each step cancels one atom in that way.
    fn greatest(&self, sum: &Linear, steps: u32) -> i128 {
        let mut best = self.rough_range(sum).greatest;
        for &(atom, factor) in sum.terms().iter().filter(|_| steps > 0) {
            for known in self.inequalities.get(&atom).into_iter().flatten() {
                let (_, own) = known.terms()[known.terms().len() - 1];
                if factor % own == 0
                    && factor / own > 0
                    && let Some(bound) = sum.plus((-factor / own).into(), known)
                {
                    best = best.min(self.greatest(&bound, steps - 1));
                }
            }
        }
        best
    }

    /// The sum that has the bits of `sum` in type `ty` and lies within `target`, with its range, if one
    /// sum is known to do so for all values of the atoms.
    pub fn fitted(&self, sum: &Linear, ty: Type, target: Range) -> Option<(Linear, Range)> {
        let range = self.range(sum);
        let shift = -((range.least - target.least) >> ty.bits() << ty.bits());
        let range = range.shifted(shift);
        range.is_within(target).then(|| (sum.clone().shifted(shift), range))
    }

    /// The sum that equals the value of type `ty` for which `sum` stands, with its range.
    pub fn exact(&self, sum: &Linear, ty: Type) -> Option<(Linear, Range)> {
        self.fitted(sum, ty, Range::of(ty))
    }

    /// The range of the value of type `ty` for which `sum` stands.
    pub fn range_as(&self, sum: &Linear, ty: Type) -> Range {
        self.exact(sum, ty).map_or(Range::of(ty), |(_, range)| range)
    }

    /// The result of a comparison of two values of type `ty`, if it is known.
    pub fn decide(&self, how: Comparison, ty: Type, a: &Linear, b: &Linear) -> Option<bool> {
        let [a, b] = [a, b].map(|it| self.exact(it, ty));
        let [x, y] = [&a, &b].map(|it| it.as_ref().map_or(Range::of(ty), |it| it.1));
        let mut gap = Range::new(x.least - y.greatest, x.greatest - y.least);
        if let Some(difference) = a.zip(b).and_then(|(a, b)| a.0.minus(&b.0)) {
            gap = gap.intersection(self.range(&difference));
        }
        let (holds, fails) = match how {
            Comparison::Equal => (gap == Range::new(0, 0), gap.least > 0 || gap.greatest < 0),
            Comparison::Less => (gap.greatest < 0, gap.least >= 0),
            Comparison::LessOrEqual => (gap.greatest <= 0, gap.least > 0),
        };
        (holds || fails).then_some(holds)
    }

    /// The value of a `Bool`, if it is known.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        let known = condition.known().map(|it| it != 0);
        known.or_else(|| self.truths.get(&condition).copied()).or_else(|| {
            match &**self.conditions.get(&condition)? {
                Condition::Compare(how, ty, a, b) => self.decide(*how, *ty, a, b),
                Condition::Not(opposite) => self.truths.get(opposite).map(|it| !it),
                Condition::And(..) | Condition::Or(..) => None,
            }
        })
    }

    /// Learns the value of a `Bool`.
    pub fn assume(&mut self, condition: Value, truth: bool) {
        // A long chain of conditions would be too deep for recursion.
        let mut pending = vec![(condition, truth)];
        while let Some((condition, truth)) = pending.pop() {
            if condition.known().is_some() || self.truths.get(&condition).is_some() {
                continue;
            }
            self.truths.insert(condition, truth);
            match (self.conditions.get(&condition).cloned().as_deref(), truth) {
                (Some(&Condition::Not(opposite)), _) => pending.push((opposite, !truth)),
                (Some(&Condition::And(a, b)), true) | (Some(&Condition::Or(a, b)), false) => {
                    pending.extend([(b, truth), (a, truth)]);
                }
                (Some(Condition::Compare(how, ty, a, b)), _) => match (how, truth) {
                    (Comparison::Less, true) => self.assume_order(*ty, a, 1, b),
                    (Comparison::Less, false) => self.assume_order(*ty, b, 0, a),
                    (Comparison::LessOrEqual, true) => self.assume_order(*ty, a, 0, b),
                    (Comparison::LessOrEqual, false) => self.assume_order(*ty, b, 1, a),
                    (Comparison::Equal, _) => {
                        for (a, b) in [(a, b), (b, a)] {
                            if truth
                                || self.decide(Comparison::LessOrEqual, *ty, a, b) == Some(true)
                            {
                                self.assume_order(*ty, a, (!truth).into(), b);
                            }
                        }
                    }
                },
                _ => {}
            }
        }
    }

    /// Learns that one value of type `ty` is at least `gap` below another.
    fn assume_order(&mut self, ty: Type, low: &Linear, gap: i128, high: &Linear) {
        let Some((high, limit)) = self.exact(high, ty) else { return };
        let low = self.exact(low, ty).or_else(|| {
            // A number that has wrapped below zero is huge, so one that is small has not.
            let half = 1 << (ty.bits() - 1);
            let signed = self.fitted(low, ty, Range::new(-half, half - 1));
            let low = signed.filter(|_| !ty.is_signed() && limit.greatest < half)?;
            self.assume_at_most_zero(low.0.negated());
            Some(low)
        });
        if let Some(difference) = low.and_then(|(low, _)| low.minus(&high)) {
            self.assume_inequality(difference.shifted(gap), MAX_PROOF_STEPS);
        }
    }

    /// Also learns which side a selection took, if the other would break the inequality. The length of
    /// a loop is such a selection, between 0 and the difference of its ends.
    fn assume_inequality(&mut self, sum: Linear, steps: u32) {
        self.assume_at_most_zero(sum.clone());
        for &(atom, factor) in sum.terms().iter().filter(|_| steps > 0) {
            let Some(choice) = self.choices.get(&atom).cloned() else { continue };
            let with = |facts: &Self, truth: bool| {
                let (side, _) = facts.exact(&choice.sides[usize::from(!truth)], choice.ty)?;
                sum.plus((-factor).into(), &Linear::of(atom))?.plus(factor.into(), &side)
            };
            let is_impossible = |truth: bool| {
                choice.sides[usize::from(!truth)].known().is_some()
                    && with(self, truth).is_some_and(|it| self.rough_range(&it).least > 0)
            };
            let taken = self.truth(choice.condition);
            let Some(taken) =
                taken.or_else(|| [true, false].into_iter().find(|it| is_impossible(!it)))
            else {
                continue;
            };
            self.assume(choice.condition, taken);
            if let Some(sum) = with(self, taken) {
                self.assume_inequality(sum, steps - 1);
            }
        }
    }

    /// Narrows the ranges of the atoms of a sum that is at most 0.
    fn narrow(&mut self, sum: &Linear) {
        let least = self.rough_range(sum).least;
        for &(atom, factor) in sum.terms() {
            // The term can rise above its least value by no more than the whole sum can.
            let (old, room) = (self.range_of_atom(atom), (-least).div_euclid(factor.abs().into()));
            let new = match factor > 0 {
                true => Range::new(old.least, old.least + room.max(0)),
                false => Range::new(old.greatest - room.max(0), old.greatest),
            };
            self.restrict(atom, new);
        }
    }

    pub fn assume_at_most_zero(&mut self, sum: Linear) {
        self.narrow(&sum);
        // After `start <= end`, learning `end <= 100` bounds `start` too.
        for (atom, _) in sum.terms() {
            let earlier = self.inequalities.get(atom).cloned().unwrap_or_default();
            earlier.iter().for_each(|it| self.narrow(it));
        }
        if let [_, .., (last, _)] = *sum.terms() {
            let known = self.inequalities.get(&last).map_or(&[][..], |it| it);
            let latest = &known[known.len().saturating_sub(MAX_INEQUALITIES_PER_ATOM - 1)..];
            self.inequalities.insert(last, [latest, &[Rc::new(sum)]].concat());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Source;

    fn value(ty: Type, number: u32) -> Value {
        Value { ty, source: Source::Computed(number) }
    }

    fn assume_less(facts: &mut Facts, ty: Type, a: &Linear, b: &Linear) {
        let condition = value(Type::Bool, 100 + facts.conditions.len() as u32);
        let how = Condition::Compare(Comparison::Less, ty, a.clone(), b.clone());
        facts.conditions.insert(condition, how.into());
        facts.assume(condition, true);
    }

    #[test]
    fn inequalities_prove_exactly_the_bound_that_follows_from_them() {
        let [n, i, k] = [0, 1, 2].map(|number| Linear::of(value(Type::U32, number)));
        let mut facts = Facts::default();
        assume_less(&mut facts, Type::U32, &i, &n);
        let outside = facts.mark();
        assume_less(&mut facts, Type::U32, &k, &n.minus(&i).unwrap());
        let sum = i.plus(1, &k).unwrap();
        assert_eq!(facts.decide(Comparison::Less, Type::U32, &sum, &n), Some(true));
        assert_eq!(facts.decide(Comparison::Less, Type::U32, &sum.clone().shifted(1), &n), None);
        facts.restore(outside);
        assert_eq!(facts.decide(Comparison::Less, Type::U32, &sum, &n), None);
    }

    #[test]
    fn a_sum_that_may_wrap_proves_nothing() {
        let [a, b] = [0, 1].map(|number| Linear::of(value(Type::U32, number)));
        let (mut facts, ten) = (Facts::default(), Linear::constant(10));
        assume_less(&mut facts, Type::U32, &a.plus(1, &b).unwrap(), &ten);
        assert_eq!(facts.decide(Comparison::Less, Type::U32, &a, &ten), None);
        assume_less(&mut facts, Type::U64, &a.plus(1, &b).unwrap(), &ten);
        assert_eq!(facts.decide(Comparison::Less, Type::U32, &a, &ten), Some(true));
    }

    #[test]
    fn an_index_below_its_extent_has_not_wrapped_below_zero() {
        let (i, mut facts) = (Linear::of(value(Type::U32, 0)), Facts::default());
        assume_less(&mut facts, Type::U64, &i.clone().shifted(-2), &Linear::constant(10));
        assert_eq!(facts.range(&i), Range::new(2, 11));
    }
}
