//! The values of a plan's variables during a search, and the look-ups that depend on them.

use std::ops::Range;

use super::candidates::{Candidates, Hit, Query, Threshold};
use super::marks::Mark;
use super::plan::Plan;
use super::table::{ANY, UNBOUND};
use super::work::OutOfBudget;
use crate::tuning::REJECTIONS_BEFORE_INDEXING;

/// Which events the steps of a search may take.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    /// They pass over the events with this mark.
    pub skipped: Option<Mark>,
    /// If set, only this node does.
    pub only_at: Option<usize>,
    /// A node that must take the event at this position.
    pub pinned: Option<(usize, usize)>,
}

impl Limits {
    pub fn skipping(mark: Mark) -> Self {
        Self { skipped: Some(mark), ..Self::default() }
    }
}

/// A `!step` that matches an event in its gap.
#[derive(Clone, Copy)]
pub(super) struct Violation {
    pub node: usize,
    pub position: usize,
}

/// Where a node is in its stage.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub stage: usize,
    pub is_first: bool,
    pub is_last: bool,
}

impl Spot {
    #[inline]
    pub fn only(stage: usize) -> Self {
        Self { stage, is_first: true, is_last: true }
    }

    #[inline]
    fn ending(self) -> Option<usize> {
        self.is_last.then_some(self.stage)
    }
}

pub(super) struct Binder<'a> {
    pub plan: &'a Plan,
    pub limits: Limits,
    /// For each variable, the id of its value. For an anchor, a position.
    pub values: Vec<u32>,
    /// The variables that have been bound, in order, so that backtracking can unbind them.
    pub trail: Vec<usize>,
    /// A buffer for the ids that a node's captures must have.
    wanted: Vec<u32>,
}

impl<'a> Binder<'a> {
    pub fn new(plan: &'a Plan, limits: Limits) -> Self {
        Self {
            plan,
            limits,
            values: vec![UNBOUND; plan.last_uses.len()],
            trail: Vec::new(),
            wanted: Vec::new(),
        }
    }

    /// Gives the trigger's variables their values, which stay until the next trigger.
    #[inline]
    pub fn bind_trigger(&mut self, hit: Hit, events: &Candidates<'_>) {
        for (&variable, &id) in self.plan.captures(0).iter().zip(events.ids(hit)) {
            self.values[variable] = id;
        }
        if let Some(anchor) = self.plan.stages[0].extras.as_ref().and_then(|it| it.previous_event) {
            self.values[anchor] = hit.position as u32;
        }
    }

    #[inline]
    pub fn set(&mut self, variable: usize, value: u32) {
        if self.values[variable] == UNBOUND && value != ANY {
            self.values[variable] = value;
            self.trail.push(variable);
        }
    }

    /// Gives `node` an event. If a guard rejects it, nothing is bound and the result is false.
    #[inline]
    pub fn bind(
        &mut self,
        node: usize,
        spot: Spot,
        hit: Hit,
        events: &mut Candidates<'_>,
    ) -> Result<bool, OutOfBudget> {
        let (plan, mark) = (self.plan, self.trail.len());
        events.work.tries[plan.nodes[node].step.number] += 1;
        plan.captures(node)
            .iter()
            .zip(events.ids(hit))
            .for_each(|(&variable, &id)| self.set(variable, id));
        if !plan.guards(node, spot.ending()).all(|guarded| self.guard_holds(guarded, events)) {
            self.unbind(mark);
            events.work.rejections += 1;
            if events.work.rejections == REJECTIONS_BEFORE_INDEXING {
                events.make_keys()?;
            }
            return Ok(false);
        }
        if let (true, Some(extras)) = (spot.is_first, &plan.stages[spot.stage].extras) {
            extras.first_event.into_iter().for_each(|anchor| self.set(anchor, hit.position as u32));
        }
        if let (true, Some(extras)) = (spot.is_last, &plan.stages[spot.stage + 1].extras) {
            extras
                .previous_event
                .into_iter()
                .for_each(|anchor| self.set(anchor, hit.position as u32));
        }
        Ok(true)
    }

    #[inline]
    pub fn unbind(&mut self, mark: usize) {
        while self.trail.len() > mark {
            self.values[self.trail.pop().expect("it is not empty")] = UNBOUND;
        }
    }

    #[inline]
    pub fn guard_holds(&self, node: usize, events: &Candidates<'_>) -> bool {
        let step = self.plan.nodes[node].step;
        events.definition.guard_holds(step, |read| self.values[self.plan.reads(node)[read]])
    }

    /// What one of a node's leaves must find, with no limits.
    #[inline]
    pub fn query(&mut self, node: usize, leaf: usize) -> Query<'_> {
        self.wanted.clear();
        self.plan
            .captures(node)
            .iter()
            .for_each(|&variable| self.wanted.push(self.values[variable]));
        Query::plain(self.plan.nodes[node].step, leaf, &self.wanted)
    }

    /// The first event in `range` that a leaf of `node` could take. Its guard may still reject it.
    #[inline]
    pub fn next(
        &mut self,
        (node, leaf): (usize, usize),
        spot: Spot,
        mut range: Range<usize>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<Hit>, OutOfBudget> {
        let Limits { mut skipped, only_at, pinned } = self.limits;
        if let Some((_, position)) = pinned.filter(|(pinned, _)| *pinned == node) {
            (range, skipped) = (range.start.max(position)..range.end.min(position + 1), None);
        }
        let skipped = skipped.filter(|_| only_at.is_none_or(|only| only == node));
        let deadline = self.deadline(node, events);
        if events.work.rejections < REJECTIONS_BEFORE_INDEXING {
            return in_time(&Query { skipped, ..self.query(node, leaf) }, range, deadline, events);
        }
        let Some(thresholds) = self.thresholds(node, spot, events) else { return Ok(None) };
        in_time(&Query { skipped, thresholds, ..self.query(node, leaf) }, range, deadline, events)
    }

    /// Up to two thresholds that comparisons in the node's guards set. `None` if no value can satisfy one.
    #[inline]
    fn thresholds(
        &self,
        node: usize,
        spot: Spot,
        events: &Candidates<'_>,
    ) -> Option<[Option<Threshold>; 2]> {
        let (plan, step, mut found) =
            (self.plan, self.plan.nodes[node].step, [None::<Threshold>; 2]);
        for guarded in plan.guards(node, spot.ending()) {
            for (index, comparison) in events.definition.comparisons.iter().enumerate() {
                if Some(comparison.guard) != plan.nodes[guarded].step.guard
                    || !events.has_keys(index)
                {
                    continue;
                }
                let variables = comparison.reads.map(|read| plan.reads(guarded)[read]);
                let side = usize::from(self.values[variables[0]] != UNBOUND);
                let column = plan.captures(node).iter().position(|&own| own == variables[side]);
                let column =
                    column.filter(|&column| !step.optional.contains(&step.captures[column]));
                let other = self.values[variables[1 - side]];
                if let Some(column) = column.filter(|_| other != UNBOUND) {
                    let least = events.least_key(index, side, other)?;
                    found[usize::from(found[0].is_some())] =
                        Some(Threshold { source: [index, side, column], least });
                }
            }
        }
        Some(found)
    }

    /// Where to look next once the guard of a stage's only node has rejected `hit`. The hits that follow with the
    /// same values would fail as well, so this makes a guard such as `a != b` a query too.
    #[inline]
    pub fn after_rejection(
        &mut self,
        node: usize,
        stage: usize,
        hit: Hit,
        events: &mut Candidates<'_>,
    ) -> Result<usize, OutOfBudget> {
        if events.work.rejections < REJECTIONS_BEFORE_INDEXING
            || self.plan.captures(node).len() > u64::BITS as usize
        {
            return Ok(hit.position + 1);
        }
        let (plan, len) = (self.plan, events.len);
        let is_read = |variable| {
            plan.guards(node, Some(stage)).any(|guarded| plan.reads(guarded).contains(variable))
        };
        let columns = plan
            .captures(node)
            .iter()
            .zip(0..)
            .map(|(variable, bit)| u64::from(is_read(variable)) << bit)
            .sum();
        let query = self.query(node, hit.leaf as usize);
        let (index, table) = events.indexed(&query)?;
        let places = index.places(table, query.wanted, hit.position);
        let end = index.end_of_run(table, columns, places.start);
        Ok(if end < places.end { index.positions[end] as usize } else { len })
    }

    /// The last time at which an event is in all of the node's windows.
    #[inline]
    fn deadline(&self, node: usize, events: &Candidates<'_>) -> Option<i64> {
        self.plan.nodes[node].window?;
        let deadlines = self.plan.windows_of(node).filter(|_| events.len > 0).map(|window| {
            // Only a `repeat` of 0 can leave a window with no event before it.
            let anchor =
                Some(self.values[window.anchor]).filter(|&anchor| anchor != UNBOUND).unwrap_or(0);
            events.times.deadline(anchor as usize, events.definition.durations[window.duration])
        });
        deadlines.min()
    }

    /// The first event in `between` that one of the `!step`s before `stage` matches.
    #[inline]
    pub fn forbidden(
        &mut self,
        stage: usize,
        mut between: Range<usize>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<Violation>, OutOfBudget> {
        let mut first = None;
        for node in self.plan.stages[stage].forbidden.clone() {
            if !self.plan.nodes[node].is_deferred
                && let Some(violation) = self.violation(node, between.clone(), events)?
            {
                (between.end, first) = (violation.position, Some(violation));
            }
        }
        Ok(first)
    }

    /// An event that breaks one of the deferred `!step`s that are tested before `stage`.
    #[inline]
    pub fn deferred(
        &mut self,
        stage: usize,
        events: &mut Candidates<'_>,
    ) -> Result<Option<Violation>, OutOfBudget> {
        for &(node, [previous, next]) in
            self.plan.stages[stage].extras.iter().flat_map(|it| &it.gaps)
        {
            // With no event before it, the anchor is unbound, and the gap starts at 0.
            let gap = self.values[previous].wrapping_add(1) as usize..self.values[next] as usize;
            if let Some(violation) = self.violation(node, gap, events)? {
                return Ok(Some(violation));
            }
        }
        Ok(None)
    }

    #[inline]
    fn violation(
        &mut self,
        node: usize,
        mut gap: Range<usize>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<Violation>, OutOfBudget> {
        let (mut first, deadline) = (None, self.deadline(node, events));
        for &leaf in self.plan.nodes[node].step.leaves {
            if !gap.is_empty()
                && let Some(Hit { position, .. }) =
                    in_time(&self.query(node, leaf), gap.clone(), deadline, events)?
            {
                (gap.end, first) = (position, Some(Violation { node, position }));
            }
        }
        // A `!step` binds nothing, so its guard gives the same answer for every event.
        Ok(first.filter(|_| self.guard_holds(node, events)))
    }
}

/// The first event in `range` that fits the query, and is not past the deadline.
#[inline(always)]
fn in_time(
    query: &Query<'_>,
    mut range: Range<usize>,
    deadline: Option<i64>,
    events: &mut Candidates<'_>,
) -> Result<Option<Hit>, OutOfBudget> {
    loop {
        let found = events.next(query, range.clone())?;
        let Some((hit, deadline)) =
            found.zip(deadline).filter(|(hit, deadline)| events.times.at(hit.position) > *deadline)
        else {
            return Ok(found);
        };
        if events.times.is_over(hit.position, deadline) {
            return Ok(None);
        }
        events.work.spend(1)?;
        range.start = hit.position + 1;
    }
}
