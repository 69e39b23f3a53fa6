//! Tells a trace's evidence which missing events could change the verdict on a pattern.
//!
//! A missing event may belong to another test, so it counts only against the assertion. A `!step`,
//! a trigger or a count sees it in its place, and a step that must be found does not. Such an event
//! is *harmful*. Where its values and its place are known, the search runs again with the event put
//! back. Otherwise the event raises a doubt as soon as a step may match it.

use wakeline_core::internal::{Bindings, Explanation, Probe};

use super::merged::{Inserted, Merged};
use super::plan::Plan;
use super::scanner::Scanner;
use super::subject::Provenance;
use super::syntax::{Role, Step};
use crate::sort::sorted_by_key;
use crate::trace::evidence::{Claim, Doubt, Missing, MissingAt, PatternClaim};

/// Says whether the assertion still passes with some missing events put back.
pub(super) type Rerun<'a> = &'a dyn Fn(&Merged<'_>) -> bool;

/// How one more event could change the result of an assertion.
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

/// The reason why missing events leave the assertion unproven, or `None` if they do not.
pub(super) fn doubt(scanner: &dyn Scanner, risk: Risk<'_>) -> Option<Doubt> {
    let provenance = scanner.provenance();
    if matches!(provenance, Provenance::Trace(evidence, _) if !evidence.has_gaps()) {
        return None;
    }
    if matches!(&provenance, Provenance::Items { traces, .. } if traces.is_empty()) {
        return None;
    }
    let pattern = RiskAnalysis {
        scanner,
        steps: scanner.definition().syntax.written_steps(),
        risk,
        provenance: &provenance,
    };
    let is_empty = scanner.count() == 0;
    let claim = match risk {
        Risk::AnyEvent => Claim::Listing { is_empty },
        _ => Claim::Pattern { steps: &pattern, is_empty },
    };
    let traces = provenance.evidence();
    traces.iter().find_map(|evidence| evidence.doubt(claim)).or_else(|| pattern.impossible_step())
}

/// The same for the events at the ends of a slice. They may also not belong in it, so they cast doubt on a step
/// that must be found too.
pub(super) fn doubt_cuts(scanner: &dyn Scanner) -> Option<Doubt> {
    let provenance = scanner.provenance();
    provenance.evidence().iter().filter(|evidence| evidence.has_gaps()).find_map(|evidence| {
        let steps = scanner.definition().syntax.written_steps();
        let pattern =
            RiskAnalysis { scanner, steps, risk: Risk::AnyMatch, provenance: &provenance };
        evidence.doubt(Claim::ClearOfCuts(&|event| !pattern.matching(event, |_| true).is_empty()))
    })
}

/// The index of a missing event, and the leaves that match it.
type Matched = (usize, Vec<usize>);

struct RiskAnalysis<'a> {
    scanner: &'a dyn Scanner,
    steps: Vec<(&'static Step, Role)>,
    risk: Risk<'a>,
    provenance: &'a Provenance<'a>,
}

impl RiskAnalysis<'_> {
    /// Whether `test` holds for any leaf, given with its step and that step's role.
    fn any_leaf(&self, mut test: impl FnMut(usize, &'static Step, Role) -> bool) -> bool {
        self.steps
            .iter()
            .any(|&(step, role)| step.leaves.iter().any(|&leaf| test(leaf, step, role)))
    }

    /// Whether one more match of a step with this role can make the assertion fail.
    fn can_break(&self, role: Role) -> bool {
        match self.risk {
            Risk::Forbidden(_) => role != Role::Required,
            Risk::Found(_) => role == Role::Required,
            Risk::AnyMatch | Risk::AnyEvent => true,
        }
    }

    /// For items that are `&dyn AnyEvent`: the doubt about a step whose type none of their traces
    /// can hold. For other items, such a step does not compile.
    fn impossible_step(&self) -> Option<Doubt> {
        let Provenance::Items { traces, are_untyped: true } = self.provenance else { return None };
        let mut doubt = None;
        self.any_leaf(|leaf, _, role| {
            let path = self.scanner.path(leaf).filter(|_| self.can_break(role));
            let doubts = traces.iter().map(|it| it.doubt(Claim::Holds(path?)));
            doubt = doubts.collect::<Option<Vec<_>>>().and_then(|mut all| all.pop());
            doubt.is_some()
        });
        doubt
    }

    /// Whether an adaptor such as `map` may have made the items out of events of any type.
    fn may_be_mapped(&self) -> bool {
        matches!(self.provenance, Provenance::Items { are_untyped: false, .. })
    }

    fn may_match(&self, leaf: usize, missing: &Missing<'_>) -> bool {
        let Some(path) = self.scanner.path(leaf) else { return missing.is_listed };
        if let Provenance::Items { .. } = self.provenance {
            return missing.type_path == path || missing.is_listed && self.may_be_mapped();
        }
        let probe = |event, explanation: Option<&mut Explanation>| {
            let bindings = Some(&mut Bindings::default());
            self.scanner.probe_missing(leaf, event, &mut Probe { bindings, explanation })
        };
        let Some(unknown) = missing.unknown.filter(|it| !it.is_empty()) else {
            return probe(missing.event, None);
        };
        // Only a known field that differs rules a sample out. A closure that rejects it may have
        // read an unknown field, so its answer is ignored.
        let fits = |sample| {
            let mut explanation = Explanation::with_unknown(unknown);
            probe(sample, Some(&mut explanation));
            explanation.count == 0
        };
        missing.type_path == path
            && fits(missing.event)
            && !missing.gap.decoy.as_deref().is_some_and(fits)
    }

    /// The leaves that may match `missing`, among those whose step's role passes `is_wanted`.
    fn matching(&self, missing: &Missing<'_>, is_wanted: impl Fn(Role) -> bool) -> Vec<usize> {
        let mut leaves = Vec::new();
        self.any_leaf(|leaf, _, role| {
            leaves.extend((is_wanted(role) && self.may_match(leaf, missing)).then_some(leaf));
            false
        });
        leaves
    }

    /// Whether the search can run again with `missing` put back for these leaves. A sample has no
    /// values for captures, and stands for an unknown number of events. So it can be put back only
    /// for a `!step` with no captures. No missing event has a time, which `within` would need.
    fn can_be_merged(&self, missing: &Missing<'_>, leaves: &[usize]) -> bool {
        let needs_more = |leaf, step: &Step, role| {
            leaves.contains(&leaf) && (role != Role::Forbidden || !step.captures.is_empty())
        };
        matches!(self.provenance, Provenance::Trace(..))
            && self.scanner.definition().durations.is_empty()
            && !missing.slots.is_empty()
            && (missing.unknown.is_none() || !self.any_leaf(needs_more))
    }

    /// Whether the assertion passes with two lists of missing events put back: harmful ones, and
    /// those that could answer a missing trigger.
    fn passes_with(
        &self,
        rerun: Rerun<'_>,
        missing: &[Missing<'_>],
        added: [&[Matched]; 2],
    ) -> bool {
        let Provenance::Trace(_, trace) = self.provenance else { return false };
        // An event that is in both lists is still one event.
        let (mut placed, mut leaves) = (Vec::new(), vec![Vec::new(); missing.len()]);
        for (index, own) in added.into_iter().flatten() {
            leaves[*index].extend(own);
        }
        for (one, leaves) in missing.iter().zip(&leaves).filter(|(_, leaves)| !leaves.is_empty()) {
            let event = one.unknown.is_none().then_some(one.event);
            for slot in one.slots {
                let before = trace.index_at(slot.before as usize);
                placed.push((slot, Inserted { before, event, leaves }));
            }
        }
        let placed = sorted_by_key(&placed, |(slot, _)| [slot.before.into(), slot.rank.into()]);
        let inserted: Vec<_> = placed.into_iter().map(|(_, event)| event).collect();
        let passes = |is_shown: &dyn Fn(Role) -> bool| {
            let mut sees = vec![false; self.scanner.leaves()];
            self.any_leaf(|leaf, _, role| {
                sees[leaf] = is_shown(role);
                false
            });
            rerun(&Merged::new(self.scanner, &inserted, &sees))
        };
        // A recorded trigger must be answered by recorded events, so in the first run only the
        // `!step`s see the missing ones. A missing trigger may be answered by missing events.
        let has_trigger = self.scanner.definition().syntax.trigger.is_some();
        (!has_trigger || passes(&|role| role == Role::Forbidden)) && passes(&|_| true)
    }
}

impl PatternClaim for RiskAnalysis<'_> {
    fn is_at_risk(&self, part: MissingAt, covers: &dyn Fn(Option<&str>) -> bool) -> bool {
        let is_exposed = self.any_leaf(|leaf, _, role| {
            self.can_break(role)
                && (covers(self.scanner.path(leaf)) || self.may_be_mapped() && covers(None))
        });
        let has_fixed_edges = matches!(self.provenance, Provenance::Trace(..))
            && matches!(self.risk, Risk::Forbidden(_))
            && self.scanner.definition().syntax.trigger.is_none();
        if !is_exposed || !has_fixed_edges || part == MissingAt::Anywhere {
            return is_exposed;
        }
        // Events before the start or after the end matter only to a `!step` at that end of the
        // pattern.
        let stages = Plan::new(self.scanner.definition(), self.scanner.count()).stages;
        let edge = if part == MissingAt::Start { stages.first() } else { stages.last() };
        edge.is_some_and(|stage| !stage.forbidden.is_empty())
    }

    fn fails_with(&self, missing: &[Missing<'_>]) -> Option<usize> {
        let rerun = match self.risk {
            Risk::Forbidden(rerun) | Risk::Found(rerun) => Some(rerun),
            Risk::AnyMatch | Risk::AnyEvent => None,
        };
        let mut harmful = Vec::<Matched>::new();
        for (index, one) in missing.iter().enumerate() {
            let leaves = self.matching(one, |role| self.can_break(role));
            let is_repeat = |(last, same): &(usize, _)| {
                std::ptr::eq(missing[*last].slots, one.slots) && *same == leaves
            };
            if leaves.is_empty() || harmful.last().is_some_and(is_repeat) || !one.gap.is_relevant()
            {
                continue;
            } else if rerun.is_none() || !self.can_be_merged(one, &leaves) {
                return Some(index);
            }
            harmful.push((index, leaves));
        }
        let rerun = rerun.filter(|_| !harmful.is_empty())?;
        let has_trigger = self.scanner.definition().syntax.trigger.is_some();
        let known =
            missing.iter().enumerate().filter(|(_, it)| has_trigger && it.unknown.is_none());
        let answers: Vec<_> = known
            .map(|(index, one)| (index, self.matching(one, |role| role == Role::Required)))
            .filter(|(index, leaves)| !leaves.is_empty() && missing[*index].gap.is_relevant())
            .collect();
        let passes = |count| self.passes_with(rerun, missing, [&harmful[..count], &answers]);
        if passes(harmful.len()) {
            return None;
        }
        // Bisect for the first harmful event whose addition makes the assertion fail.
        let counts: Vec<_> = (1..harmful.len()).collect();
        Some(harmful[counts.partition_point(|&count| passes(count))].0)
    }
}
