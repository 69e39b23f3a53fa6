//! Tells a trace's evidence which missing events could change the verdict on a pattern.
//!
//! A missing event may or may not belong to the test, so it counts only against the assertion: a
//! `!step` can match it, and a step that must be found cannot.

use wakeline_core::internal::{Bindings, Explanation, Probe};

use super::merged::{Extra, Merged};
use super::plan::Plan;
use super::scanner::Scanner;
use super::subject::Provenance;
use super::syntax::{Item, Parts, Step};
use crate::sort::sorted_by_key;
use crate::trace::evidence::{Claim, Doubt, Missed, Part, Steps};

/// Says whether the assertion passes on other events.
pub(super) type Rerun<'a> = &'a dyn Fn(&Merged<'_>) -> bool;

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
pub(super) fn doubt(scanner: &dyn Scanner, risk: Risk<'_>) -> Option<Doubt> {
    let provenance = scanner.provenance();
    if matches!(provenance, Provenance::Trace(evidence, _) if !evidence.has_gaps()) {
        return None;
    }
    let pattern = Exposure { scanner, parts: scanner.parts(), risk, provenance: &provenance };
    let is_empty = scanner.count() == 0;
    let claim = match risk {
        Risk::AnyEvent => Claim::Listing { is_empty },
        _ => Claim::Pattern { steps: &pattern, is_empty },
    };
    let traces = provenance.evidence();
    traces.iter().find_map(|evidence| evidence.doubt(claim)).or_else(|| pattern.impossible_step())
}

/// The index of a missing event, and the leaves that match it.
type Matched = (usize, Vec<usize>);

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
        let probe = |event, explanation: Option<&mut Explanation>| {
            let bindings = Some(&mut Bindings::default());
            self.scanner.probe_missed(leaf, event, &mut Probe { bindings, explanation })
        };
        let Some(unknown) = missed.unknown else { return probe(missed.event, None) };
        // Only a known field that differs rules a sample out. A closure may have read any other.
        let fits = |sample| {
            let mut explanation = Explanation::with_unknown(unknown);
            probe(sample, Some(&mut explanation));
            explanation.count == 0
        };
        missed.stored_path == path
            && fits(missed.event)
            && !missed.gap.decoy.as_deref().is_some_and(fits)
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
        matches!(self.provenance, Provenance::Trace(..))
            && !missed.slots.is_empty()
            && (missed.unknown.is_none() || !self.any_leaf(needs_more))
    }

    fn passes_with(&self, rerun: Rerun<'_>, missed: &[Missed<'_>], added: [&[Matched]; 2]) -> bool {
        let Provenance::Trace(_, trace) = self.provenance else { return false };
        // An event that is in both lists is still one event.
        let (mut placed, mut leaves) = (Vec::new(), vec![Vec::new(); missed.len()]);
        for (index, own) in added.into_iter().flatten() {
            leaves[*index].extend(own);
        }
        for (one, leaves) in missed.iter().zip(&leaves).filter(|(_, leaves)| !leaves.is_empty()) {
            let event = one.unknown.is_none().then_some(one.event);
            for slot in one.slots {
                placed.push((
                    slot,
                    Extra { before: trace.index_at(slot.before as usize), event, leaves },
                ));
            }
        }
        let placed = sorted_by_key(&placed, |(slot, _)| [slot.before.into(), slot.rank.into()]);
        let extras: Vec<_> = placed.into_iter().map(|(_, extra)| extra).collect();
        let passes = |is_shown: &dyn Fn(Role) -> bool| {
            let mut sees = vec![false; self.scanner.leaves()];
            self.any_leaf(|leaf, _, role| {
                sees[leaf] = is_shown(role);
                false
            });
            rerun(&Merged::new(self.scanner, &extras, &sees))
        };
        // A recorded trigger must be answered by recorded events. A missing one may use missing events.
        (self.parts.syntax.trigger.is_none() || passes(&|role| role == Role::Forbidden))
            && passes(&|_| true)
    }
}

impl Steps for Exposure<'_> {
    fn is_at_risk(&self, part: Part, covers: &dyn Fn(Option<&str>) -> bool) -> bool {
        let is_exposed = self.any_leaf(|leaf, _, role| {
            self.works_against(role)
                && (covers(self.scanner.path(leaf)) || self.may_be_mapped() && covers(None))
        });
        let has_fixed_edges = matches!(self.provenance, Provenance::Trace(..))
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
        let mut hostile = Vec::<Matched>::new();
        for (index, one) in missed.iter().enumerate() {
            let leaves = self.matching(one, |role| self.works_against(role));
            let is_repeat = |(last, same): &(usize, _)| {
                std::ptr::eq(missed[*last].slots, one.slots) && *same == leaves
            };
            if leaves.is_empty() || hostile.last().is_some_and(is_repeat) || !one.gap.counts() {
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
            .filter(|(index, leaves)| !leaves.is_empty() && missed[*index].gap.counts())
            .collect();
        let passes = |count| self.passes_with(rerun, missed, [&hostile[..count], &answers]);
        if passes(hostile.len()) {
            return None;
        }
        // The culprit is the one whose addition first makes it fail.
        let counts: Vec<_> = (1..hostile.len()).collect();
        Some(hostile[counts.partition_point(|&count| passes(count))].0)
    }
}
