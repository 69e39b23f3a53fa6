//! Assumes that the indices of a batch behave alike, as they do away from the edges of a grid: that
//! all take the same branch, or that none wraps around in `(i + 1) % n`. An affine integer then stays
//! affine, and a load through it stays contiguous.
//!
//! A few scalar guards check each assumption for all lanes, active or not. The place in the kernel that
//! makes it is called a *site*. If a guard fails, the batch runs again in code that assumes nothing.

use wakeline_kernel::ir::{Binary, Comparison, Type};

use super::lanes::Lanes;
use super::linear::Linear;
use super::truth::{Test, relation};
use super::walk::Walk;
use crate::cpu::batch::frame::{Exit, Site};
use crate::cpu::batch::machine::{Arithmetic, Relation};
use crate::cpu::batch::tuning::MIN_ASSUMED_PERIOD;

/// With a stride up to this, the lanes of a batch span far less than 64 bits.
const MAX_STRIDE: i64 = 1 << 31;

fn is_small(stride: i64) -> bool {
    (-MAX_STRIDE..MAX_STRIDE).contains(&stride)
}

impl Walk<'_> {
    fn has_ends(lanes: &Lanes) -> bool {
        lanes.line().is_some_and(|(_, stride)| stride.known().is_none_or(is_small))
    }

    /// The least and the greatest lane of an integer, which is checked not to wrap between them.
    fn ends(&mut self, lanes: &Lanes, ty: Type, exit: Exit) -> [Linear; 2] {
        let (first, stride) = self.unwrapped(lanes, ty, exit);
        let last = first.plus(&stride.times(self.geometry.lanes() as i64 - 1));
        if stride.known().is_some_and(|it| it < 0) { [last, first] } else { [first, last] }
    }

    /// The base and the stride of an integer, which is checked to be on that line without wrapping.
    /// A stride that is not a constant is checked not to be negative.
    fn unwrapped(&mut self, lanes: &Lanes, ty: Type, exit: Exit) -> (Linear, Linear) {
        let (base, stride) = lanes.line().expect("it has ends");
        let first = self.exact(base, ty);
        let stride = self.exact(stride, if ty.size() == 8 { Type::I64 } else { Type::I32 });
        let last = first.plus(&stride.times(self.geometry.lanes() as i64 - 1));
        if stride.known().is_none() {
            self.guard(Relation::BELOW, [&stride, &MAX_STRIDE.into()], exit);
        }
        let at_most = relation(Comparison::LessOrEqual, ty);
        match stride.known() {
            Some(0) => {}
            _ if ty.size() < 8 => {
                let wrapped = self.exact(&last, ty);
                self.guard(Relation::EQUAL, [&wrapped, &last], exit);
            }
            Some(..0) => self.guard(at_most, [&last, &first], exit),
            _ => self.guard(at_most, [&first, &last], exit),
        }
        (first, stride)
    }

    /// Whether to assume that a comparison gives the same in all lanes.
    pub fn may_agree(&self, how: Comparison, sides: &[Lanes; 2], site: Site) -> bool {
        let has_known_stride = |it: &Lanes| it.line().is_some_and(|it| it.1.known().is_some());
        (self.may_speculate)(site)
            && sides.iter().all(Self::has_ends)
            && (how != Comparison::Equal || sides.iter().all(has_known_stride))
    }

    /// The tests of the first and the last lane. The others lie between them.
    fn tests_of_ends(
        &mut self,
        how: Comparison,
        ty: Type,
        sides: &[Lanes; 2],
        exit: Exit,
    ) -> [Test; 2] {
        let lines = sides.each_ref().map(|it| self.unwrapped(it, ty, exit));
        let at = |lane| lines.each_ref().map(|(base, stride)| base.plus(&stride.times(lane)));
        [0, self.geometry.lanes() as i64 - 1].map(|lane| (relation(how, ty), at(lane)))
    }

    /// The test of a comparison, on which the lanes are checked to agree.
    pub fn agreed_test(
        &mut self,
        how: Comparison,
        ty: Type,
        sides: &[Lanes; 2],
        site: Site,
    ) -> Test {
        let exit = Exit::Refuted(site);
        if how == Comparison::Equal {
            // The sides differ everywhere if their difference does not pass zero within the batch.
            let [a, b] = sides.each_ref().map(|it| it.line().expect("it has ends"));
            let (gap, stride) = (a.0.minus(b.0), a.1.minus(b.1).constant);
            let gap = self.exact(&gap.times(if stride < 0 { 1 } else { -1 }), ty.unsigned());
            let span = stride.abs() * (self.geometry.lanes() as i64 - 1);
            self.guard(Relation::BELOW, [&span.into(), &gap], exit);
            return (Relation::NOT_EQUAL, [0.into(), 0.into()]);
        }
        let [first, last] = self.tests_of_ends(how, ty, sides, exit);
        let [a, b] = [&first, &last].map(|test| self.choose(test, &1.into(), &0.into()));
        self.guard(Relation::EQUAL, [&a, &b], exit);
        first
    }

    /// Abandons the batch unless `<` or `<=` holds in all lanes.
    pub fn require_of_ends(&mut self, how: Comparison, ty: Type, sides: &[Lanes; 2], exit: Exit) {
        if sides.iter().any(Lanes::is_uniform) {
            let ([_, greatest], [least, _]) =
                (self.ends(&sides[0], ty, exit), self.ends(&sides[1], ty, exit));
            return self.guard(relation(how, ty), [&greatest, &least], exit);
        }
        for (relation, [a, b]) in self.tests_of_ends(how, ty, sides, exit) {
            self.guard(relation, [&a, &b], exit);
        }
    }

    /// An affine integer of 32 bits as one of 64.
    pub fn assumed_wider(&mut self, x: &Lanes, ty: Type, site: Site) -> Option<Lanes> {
        ((self.may_speculate)(site) && Self::has_ends(x)).then(|| {
            let (base, stride) = self.unwrapped(x, ty, Exit::Refuted(site));
            Lanes::Integer { base, stride }
        })
    }

    /// `x op y` for an affine `x` and a uniform `y`, where the operation divides `x` into periods and
    /// all lanes are in one of those.
    pub fn assumed_in_period(
        &mut self,
        op: Binary,
        ty: Type,
        [x, y]: [&Lanes; 2],
        site: Site,
    ) -> Option<Lanes> {
        let stride = x.line()?.1.known().filter(|&it| it > 0 && is_small(it))?;
        let (operand, exit) = (y.as_uniform()?, Exit::Refuted(site));
        let operand = self.exact(operand, if op == Binary::Shr { Type::U32 } else { ty });
        // This is the greatest remainder.
        let top = match (op, operand.known()) {
            (Binary::Div | Binary::Rem, _) => operand.minus(&1.into()),
            (Binary::Shr, Some(count @ 0..63)) => ((1 << count) - 1).into(),
            (Binary::And, mask) if mask.is_none_or(|it| it & it.wrapping_add(1) == 0) => {
                operand.clone()
            }
            _ => return None,
        };
        if top.known().is_some_and(|it| it / stride < MIN_ASSUMED_PERIOD - 1)
            || !(self.may_speculate)(site)
        {
            return None;
        }
        let [first, last] = self.ends(x, ty, exit);
        if ty.is_signed() {
            self.guard(Relation::LESS_OR_EQUAL, [&0.into(), &first], exit);
            self.guard(Relation::LESS_OR_EQUAL, [&0.into(), &top], exit);
        }
        if op == Binary::And && top.known().is_none() {
            let carried = self.arithmetic(Arithmetic::And, &top, &top.plus(&1.into()));
            self.guard(Relation::EQUAL, [&carried, &0.into()], exit);
        }
        let gives_quotient = matches!(op, Binary::Div | Binary::Shr);
        let (to_quotient, to_rest) = match op {
            Binary::Div | Binary::Rem => (Binary::Div, Binary::Rem),
            _ => (Binary::Shr, Binary::And),
        };
        let divisor = if to_rest == Binary::And { &top } else { &operand };
        let rest = self.on_scalars(to_rest, Type::U64, &first, divisor);
        self.guard(Relation::BELOW_OR_EQUAL, [&rest.plus(&last.minus(&first)), &top], exit);
        Some(match gives_quotient {
            true => Lanes::uniform(self.on_scalars(to_quotient, Type::U64, &first, &operand)),
            false => Lanes::Integer { base: rest, stride: stride.into() },
        })
    }
}
