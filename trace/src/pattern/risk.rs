//! Tells a trace's evidence which missing events could change the verdict on a pattern.
//!
//! A missing event may or may not belong to the test, so it counts only against the assertion: a
//! `!step` can match it, and a step that must be found cannot.

use std::collections::BTreeMap;

use wakeline_core::internal::{Bindings, Explanation, Probe};

use super::merged::{Extra, Merged};
use super::plan::Plan;
use super::scanner::Scanner;
use super::subject::Provenance;
use super::syntax::{Item, Parts, Step};
use crate::trace::evidence::{Claim, Doubt, Missed, Part, Steps};

/// Says whether the assertion passes on other events.
pub(super) type Rerun<'a> = &'a dyn Fn(&dyn Scanner) -> bool;

/// What one more event can do to an assertion.
#[derive(Clone, Copy)]
pub(super) enum Risk<'a> {
    /// It can match a `!step` or a trigger.
    Forbidden(Rerun<'a>),
    /// It can complete a match, or add to a count.
    Found(Rerun<'a>),
    /// It changes the answer if any step matches it.
    AnyMatch,
    /// It changes the answer, whatever it is.
    AnyEvent,
}

/// Why the events cannot prove the assertion, if they cannot.
pub(super) fn doubt(scanner: &dyn Scanner, parts: &Parts<'_>, risk: Risk<'_>) -> Option<Doubt> {
    let provenance = scanner.provenance();
    if matches!(provenance, Provenance::Trace(evidence) if !evidence.has_gaps()) {
        return None;
    }
    let pattern = Exposure { scanner, parts, risk, provenance: &provenance };
    let is_empty = scanner.count() == 0;
    let claim = match risk {
        Risk::AnyEvent => Claim::Listing { is_empty },
        _ => Claim::Pattern { steps: &pattern, is_empty },
    };
    let traces = provenance.evidence();
    traces.iter().find_map(|evidence| evidence.doubt(claim)).or_else(|| pattern.impossible_step())
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Trigger,
    Required,
    Forbidden,
}

struct Exposure<'a> {
    scanner: &'a dyn Scanner,
    parts: &'a Parts<'a>,
    risk: Risk<'a>,
    provenance: &'a Provenance<'a>,
}

/// Whether `test` holds for any step of `items`.
fn any_step(items: &'static [Item], test: &mut dyn FnMut(&'static Step, Role) -> bool) -> bool {
    items.iter().any(|item| match item {
        Item::Step(step) => test(step, Role::Required),
        Item::Not(step) => test(step, Role::Forbidden),
        Item::Repeat { body, .. } => any_step(body, test),
        Item::AnyOrder(lanes) => lanes.iter().any(|lane| any_step(lane, test)),
    })
}

impl Exposure<'_> {
    /// Whether `test` holds for any leaf, given with its step and that step's role.
    fn any_leaf(&self, mut test: impl FnMut(usize, &'static Step, Role) -> bool) -> bool {
        let mut of_step =
            |step: &'static Step, role| step.leaves.iter().any(|&it| test(it, step, role));
        let syntax = self.parts.syntax;
        syntax.trigger.as_ref().is_some_and(|step| of_step(step, Role::Trigger))
            || any_step(syntax.items, &mut of_step)
    }

    fn works_against(&self, role: Role) -> bool {
        match self.risk {
            Risk::Forbidden(_) => role != Role::Required,
            Risk::Found(_) => role == Role::Required,
            Risk::AnyMatch | Risk::AnyEvent => true,
        }
    }

    /// A step for a type that none of the traces behind some `&dyn AnyEvent` items can hold. For other
    /// items, the compiler sees to that.
    fn impossible_step(&self) -> Option<Doubt> {
        let Provenance::Items { traces, are_untyped: true } = self.provenance else { return None };
        let mut doubt = None;
        self.any_leaf(|leaf, _, role| {
            let path = self.scanner.path(leaf).filter(|_| self.works_against(role));
            let doubts = traces.iter().map(|it| it.doubt(Claim::Holds(path?)));
            doubt = doubts.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop());
            doubt.is_some()
        });
        doubt
    }

    /// Whether an adaptor may have made the items out of events of any type.
    fn may_be_mapped(&self) -> bool {
        matches!(self.provenance, Provenance::Items { are_untyped: false, .. })
    }

    fn may_match(&self, leaf: usize, missed: &Missed<'_>) -> bool {
        let Some(path) = self.scanner.path(leaf) else { return missed.is_listed };
        if let Provenance::Items { .. } = self.provenance {
            return missed.stored_path == path || missed.is_listed && self.may_be_mapped();
        }
        let Some(unknown) = missed.unknown else {
            let probe = &mut Probe { bindings: Some(&mut Bindings::default()), explanation: None };
            return self.scanner.probe_missed(leaf, missed.event, probe);
        };
        // Only a known field that differs rules a sample out. A closure may have read any other.
        let fits = |sample| {
            let (mut bindings, mut explanation) =
                (Bindings::default(), Explanation::with_unknown(unknown));
            let probe =
                &mut Probe { bindings: Some(&mut bindings), explanation: Some(&mut explanation) };
            self.scanner.probe_missed(leaf, sample, probe);
            explanation.count == 0
        };
        missed.stored_path == path && fits(missed.event) && !missed.decoy().is_some_and(fits)
    }

    /// The leaves that may match `missed` and that pass `is_wanted`.
    fn matching(&self, missed: &Missed<'_>, is_wanted: impl Fn(Role) -> bool) -> Vec<usize> {
        let mut leaves = Vec::new();
        self.any_leaf(|leaf, _, role| {
            leaves.extend((is_wanted(role) && self.may_match(leaf, missed)).then_some(leaf));
            false
        });
        leaves
    }

    /// Whether a search can take `missed` for these leaves. A sample has no values for captures, and
    /// stands for an unknown number of events, which only a `!step` does not mind.
    fn can_be_merged(&self, missed: &Missed<'_>, leaves: &[usize]) -> bool {
        let needs_more = |leaf, step: &Step, role| {
            leaves.contains(&leaf) && (role != Role::Forbidden || !step.captures.is_empty())
        };
        matches!(self.provenance, Provenance::Trace(_))
            && !missed.slots.is_empty()
            && (missed.unknown.is_none() || !self.any_leaf(needs_more))
    }

    /// `hostile` and `answers` are indices into `missed`, each with the leaves that match it.
    fn passes_with(
        &self,
        rerun: Rerun<'_>,
        missed: &[Missed<'_>],
        hostile: &[(usize, Vec<usize>)],
        answers: &[(usize, Vec<usize>)],
    ) -> bool {
        // An event that is in both lists is still one event.
        let (mut placed, mut all) = (Vec::new(), BTreeMap::<usize, Vec<usize>>::new());
        for (index, leaves) in hostile.iter().chain(answers) {
            all.entry(*index).or_default().extend(leaves);
        }
        for (index, leaves) in &all {
            let Missed { event, unknown, slots, .. } = missed[*index];
            placed.extend(slots.iter().map(|&slot| {
                let before = self.scanner.index_at(slot.before as usize);
                (slot, Extra { before, event: unknown.is_none().then_some(event), leaves })
            }));
        }
        placed.sort_by_key(|(slot, _)| *slot);
        let extras: Vec<_> = placed.into_iter().map(|(_, extra)| extra).collect();
        let passes =
            |sees: &dyn Fn(usize) -> bool| rerun(&Merged::new(self.scanner, &extras, sees));
        let has_role = |leaf, wanted| self.any_leaf(|own, _, role| own == leaf && role == wanted);
        if self.parts.syntax.trigger.is_none() {
            return passes(&|_| true);
        }
        // The trace's own triggers need its own events. A missing trigger may have missing answers.
        let forbidden: Vec<_> =
            (0..self.scanner.leaves()).map(|it| has_role(it, Role::Forbidden)).collect();
        passes(&|leaf| forbidden[leaf]) && passes(&|_| true)
    }
}

impl Steps for Exposure<'_> {
    fn is_at_risk(&self, part: Part, covers: &dyn Fn(Option<&str>) -> bool) -> bool {
        let is_exposed = self.any_leaf(|leaf, _, role| {
            self.works_against(role)
                && (covers(self.scanner.path(leaf)) || self.may_be_mapped() && covers(None))
        });
        let has_fixed_edges = matches!(self.provenance, Provenance::Trace(_))
            && matches!(self.risk, Risk::Forbidden(_))
            && self.parts.syntax.trigger.is_none();
        if !is_exposed || !has_fixed_edges || part == Part::Anywhere {
            return is_exposed;
        }
        let stages = Plan::new(self.parts, self.scanner.count()).stages;
        let edge = if part == Part::Start { stages.first() } else { stages.last() };
        edge.is_some_and(|stage| !stage.forbidden.is_empty())
    }

    fn fails_with(&self, missed: &[Missed<'_>]) -> Option<usize> {
        let rerun = match self.risk {
            Risk::Forbidden(rerun) | Risk::Found(rerun) => Some(rerun),
            Risk::AnyMatch | Risk::AnyEvent => None,
        };
        let mut hostile = Vec::<(usize, Vec<usize>)>::new();
        for (index, one) in missed.iter().enumerate() {
            let leaves = self.matching(one, |role| self.works_against(role));
            let is_repeat = |(last, same): &(usize, _)| {
                std::ptr::eq(missed[*last].slots, one.slots) && *same == leaves
            };
            if leaves.is_empty() || hostile.last().is_some_and(is_repeat) || !one.counts() {
                continue;
            } else if rerun.is_none() || !self.can_be_merged(one, &leaves) {
                return Some(index);
            }
            hostile.push((index, leaves));
        }
        let rerun = rerun.filter(|_| !hostile.is_empty())?;
        let has_trigger = self.parts.syntax.trigger.is_some();
        let known = missed.iter().enumerate().filter(|(_, it)| has_trigger && it.unknown.is_none());
        let answers: Vec<_> = known
            .map(|(index, one)| (index, self.matching(one, |role| role == Role::Required)))
            .filter(|(index, leaves)| !leaves.is_empty() && missed[*index].counts())
            .collect();
        let passes = |count| self.passes_with(rerun, missed, &hostile[..count], &answers);
        if passes(hostile.len()) {
            return None;
        }
        // The culprit is the one whose addition first makes it fail.
        let counts: Vec<_> = (1..hostile.len()).collect();
        Some(hostile[counts.partition_point(|&count| passes(count))].0)
    }
}
