//! Goes through new events, and stops only at those that some step of interest accepts.

use std::ops::Range;

use wakeline_core::internal::{Bindings, Probe};

use super::attempts::{Attempts, Signal};
use crate::ambiguity;
use crate::pattern::plan::Plan;
use crate::pattern::scanner::Scanner;
use crate::pattern::syntax::{Definition, Step};
use crate::tuning::{BASE_BUDGET, MAX_LIVE_PLAN, MAX_MONITOR_STATES, MOVES_PER_TEST};

/// The next event that a leaf accepts, and the ids that it gives the step's captures.
#[derive(Default)]
struct Ahead {
    position: Option<usize>,
    ids: Vec<u32>,
}

pub(crate) struct Monitor {
    attempts: Attempts,
    /// The pattern's `!step`s. They are always of interest, so that a caller which keeps only the
    /// [used](Self::has_used) events cannot open a gap.
    forbidden: Vec<&'static Step>,
    /// The leaves of the steps of interest.
    leaves: Vec<(usize, &'static Step)>,
    ahead: Vec<Ahead>,
    bindings: Bindings,
    /// How many moves it may make, if that is limited.
    budget: Option<u64>,
    has_given_up: bool,
    /// Whether any event of the last range may matter to a match.
    pub has_used: bool,
}

impl Monitor {
    /// With `has_budget`, it gives up once it has made more moves than a search may. That suits a caller
    /// that can search many events at once.
    pub(in crate::pattern) fn new(
        definition: &Definition<'_>,
        is_exact: bool,
        has_budget: bool,
    ) -> Self {
        definition.captures.iter().for_each(|capture| capture.forget_values());
        let plan = Plan::new(definition, MAX_LIVE_PLAN);
        let mut forbidden: Vec<_> =
            plan.nodes.iter().filter(|node| node.negated).map(|node| node.step).collect();
        forbidden.sort_unstable_by_key(|step| step.number);
        forbidden.dedup_by_key(|step| step.number);
        let attempts = Attempts::new(plan, definition.syntax.trigger.as_ref(), is_exact);
        let ((leaves, ahead, bindings), budget) =
            (Default::default(), has_budget.then_some(BASE_BUDGET));
        let mut monitor = Self {
            attempts,
            forbidden,
            leaves,
            ahead,
            bindings,
            budget,
            has_given_up: false,
            has_used: false,
        };
        // States hold no times, so only the search can follow a `within`.
        if monitor.plan().required() > MAX_LIVE_PLAN || !definition.durations.is_empty() {
            monitor.give_up();
        }
        monitor
    }

    pub(in crate::pattern) fn plan(&self) -> &Plan {
        &self.attempts.plan
    }

    /// The index of the first trigger that can no longer be answered.
    pub(in crate::pattern) fn refuted_trigger(&self) -> Option<usize> {
        let Attempts { trigger, owners, .. } = &self.attempts;
        trigger
            .filter(|_| !self.has_given_up)
            .and(owners.iter().position(|states| *states == Some(0)))
    }

    /// Whether the pattern has a `!step`.
    pub fn forbids(&self) -> bool {
        !self.forbidden.is_empty()
    }

    /// Forgets all partial matches.
    pub(in crate::pattern) fn restart(&mut self) {
        self.attempts.restart();
    }

    /// Stops following partial matches. From now on it signals each event that the last steps accept.
    pub fn give_up(&mut self) {
        self.attempts.clear();
        self.has_given_up = true;
        let plan = &self.attempts.plan;
        let last = plan.stages.iter().rfind(|stage| stage.size > 0);
        let lanes = last.map_or(&[][..], |stage| &plan.lanes[stage.lanes.clone()]);
        self.leaves =
            leaves_of(lanes.iter().filter_map(|lane| Some(plan.nodes[lane.clone().last()?].step)))
                .collect();
    }

    /// Takes the events in `range`, up to the first at which it notices something.
    pub fn feed(&mut self, scanner: &dyn Scanner, range: Range<usize>) -> Option<(usize, Signal)> {
        let (known, noticed) = (ambiguity::count(), self.scan(scanner, range));
        // An ambiguous comparison gives no hit here, but the search must see it.
        self.has_used |= ambiguity::count() != known;
        noticed
    }

    #[inline]
    fn scan(&mut self, scanner: &dyn Scanner, range: Range<usize>) -> Option<(usize, Signal)> {
        self.has_used = self.has_given_up;
        if self.has_given_up {
            return self
                .has_last_step(scanner, range.clone())
                .then(|| (range.end - 1, Signal::Unsure));
        }
        if self.ahead.is_empty() {
            self.ahead.resize_with(scanner.leaves(), Ahead::default);
        }
        self.ahead.iter_mut().for_each(|ahead| ahead.position = None);
        self.budget
            .iter_mut()
            .for_each(|moves| *moves += MOVES_PER_TEST * (range.len() * self.ahead.len()) as u64);
        let mut from = range.start;
        while from < range.end {
            let position = self.next_hit(scanner, from..range.end);
            if self.attempts.is_exact && position > from {
                return Some((from, Signal::Refuted));
            } else if position == range.end {
                break;
            }
            self.has_used = true;
            let hit = |leaf: usize| {
                Some(&self.ahead[leaf])
                    .filter(|it| it.position == Some(position))
                    .map(|it| &it.ids[..])
            };
            if let Some(signal) = self.attempts.take(scanner.definition(), hit) {
                return Some((position, signal));
            } else if self.budget.is_some_and(|moves| self.attempts.moves > moves)
                || self.attempts.count() > MAX_MONITOR_STATES
            {
                self.give_up();
                return Some((range.end - 1, Signal::Unsure));
            }
            from = position + 1;
        }
        None
    }

    fn has_last_step(&mut self, scanner: &dyn Scanner, range: Range<usize>) -> bool {
        scanner.definition().captures.iter().for_each(|capture| capture.forget_values());
        let probe = &mut Probe { bindings: Some(&mut self.bindings), explanation: None };
        self.leaves.iter().any(|&(leaf, _)| scanner.find(leaf, range.clone(), probe).is_some())
    }

    /// The first event in `range` that a step of interest accepts, or else the end of the range.
    #[inline]
    fn next_hit(&mut self, scanner: &dyn Scanner, range: Range<usize>) -> usize {
        if std::mem::take(&mut self.attempts.has_changed) {
            let Attempts { trigger, expected, .. } = &self.attempts;
            self.leaves.clear();
            self.leaves.extend(leaves_of(
                expected
                    .iter()
                    .map(|it| it.step)
                    .chain(self.forbidden.iter().copied())
                    .chain(*trigger),
            ));
        }
        let mut earliest = range.end;
        for &(leaf, step) in &self.leaves {
            let ahead = &mut self.ahead[leaf];
            if ahead.position.is_none_or(|position| position < range.start) {
                let bindings = (!step.captures.is_empty()).then_some(&mut self.bindings);
                let found =
                    scanner.find(leaf, range.clone(), &mut Probe { bindings, explanation: None });
                ahead.position = Some(found.unwrap_or(range.end));
                ahead.ids.clear();
                for &slot in step.captures.iter().filter(|_| found.is_some()) {
                    ahead.ids.push(step.interned_id(
                        &self.bindings,
                        slot,
                        &*scanner.definition().captures[slot],
                    ));
                }
            }
            earliest = earliest.min(ahead.position.unwrap_or(earliest));
        }
        earliest
    }
}

fn leaves_of(
    steps: impl Iterator<Item = &'static Step>,
) -> impl Iterator<Item = (usize, &'static Step)> {
    steps.flat_map(|step| step.leaves.iter().map(move |&leaf| (leaf, step)))
}
