//! Joins two neighbouring nodes of a chain.

use wakeline_core::internal::growth;

use super::rows::{Column, Links, NONE, Rows};
use crate::pattern::candidates::Candidates;
use crate::pattern::plan::Plan;
use crate::tuning::REJECTIONS_IN_A_SWEEP;

/// The outcome of a row after which the rest of the chain may or may not match. Any other outcome is `NONE`, or
/// else the row of the next node in the earliest match.
pub(super) const UNSURE: u32 = NONE - 1;

pub(super) struct Join<'a, 'e> {
    pub plan: &'a Plan,
    pub events: &'a Candidates<'e>,
    /// The stage after the node that `earlier` belongs to.
    pub stage: usize,
    pub earlier: &'a Rows<'a>,
}

impl Join<'_, '_> {
    /// For each row, the position of the next event that the stage forbids. It is empty if there is no `!step`.
    fn limits(&self) -> Vec<u32> {
        let of_node = |node| {
            let forbidden = Rows::of(self.plan, node, self.events);
            let mut limits = Links::new(self.earlier, &forbidden, false, |_| true).first;
            limits
                .iter_mut()
                .for_each(|it| *it = *forbidden.positions.get(*it as usize).unwrap_or(&NONE));
            limits
        };
        let least = |one: Vec<u32>, other: Vec<u32>| {
            one.into_iter().zip(other).map(|(a, b)| a.min(b)).collect()
        };
        self.plan.stages[self.stage]
            .forbidden
            .clone()
            .map(of_node)
            .reduce(least)
            .unwrap_or_default()
    }

    /// The outcomes of the last node. They are empty if each is a match.
    pub fn with_the_end(&self) -> Vec<u32> {
        self.limits().into_iter().map(|limit| if limit == NONE { 0 } else { NONE }).collect()
    }

    /// The outcomes of `earlier`, given those of the stage's own rows.
    pub fn with(&self, later: &Rows<'_>, outcomes: &[u32]) -> Vec<u32> {
        let guarded =
            self.plan.guards(self.plan.stages[self.stage].forbidden.end, Some(self.stage)).next();
        let Links { first: mut found, next } =
            Links::new(self.earlier, later, guarded.is_some(), |row| {
                outcomes.get(row) != Some(&NONE)
            });
        let (limits, guard) =
            (self.limits(), guarded.map(|node| Guard::new(self, node, later, next)));
        let positions = &*later.positions;
        for (row, found) in found.iter_mut().enumerate() {
            let limit = *limits.get(row).unwrap_or(&NONE);
            let is_in_gap = |other: u32| {
                positions.get(other as usize).is_some_and(|&position| position <= limit)
            };
            *found = match &guard {
                Some(guard) => guard.first(row, *found, is_in_gap),
                None if is_in_gap(*found) => *found,
                None => NONE,
            };
            if outcomes.get(*found as usize) == Some(&UNSURE) {
                *found = UNSURE;
            }
        }
        found
    }
}

/// A guard on the pairs of a join.
struct Guard<'a, 'e> {
    join: &'a Join<'a, 'e>,
    node: usize,
    /// For each capture that it reads: whether the later row has it, and its ids.
    reads: Vec<(bool, Column<'a>)>,
    /// For each later row, the next in its group that the guard could judge differently.
    next: Vec<u32>,
    comparisons: Vec<Comparison<'a>>,
}

/// One of a guard's comparisons, between an earlier and a later row.
struct Comparison<'a> {
    index: usize,
    /// The side of the later row.
    side: usize,
    /// The ids of the earlier and of the later rows.
    ids: [Column<'a>; 2],
    /// For each later row, the greatest key from there on in its group.
    greatest: Vec<u64>,
}

impl<'a, 'e> Guard<'a, 'e> {
    fn new(join: &'a Join<'a, 'e>, node: usize, later: &'a Rows<'a>, mut next: Vec<u32>) -> Self {
        let Join { plan, events, earlier, .. } = *join;
        let reads =
            Vec::from_iter(plan.reads(node).iter().map(
                |&variable| match earlier.column_of(variable) {
                    Some(column) => (false, column),
                    None => (true, later.column_of(variable).expect("this is a chain")),
                },
            ));
        let mut comparisons = Vec::new();
        for (index, comparison) in events.definition.comparisons.iter().enumerate() {
            if Some(comparison.guard) == plan.nodes[node].step.guard
                && events.has_keys(index)
                && let [one, other] = comparison.reads.map(|read| reads[read])
                && one.0 != other.0
            {
                let (side, ids) =
                    if other.0 { (1, [one.1, other.1]) } else { (0, [other.1, one.1]) };
                let mut greatest = growth::filled(0, next.len());
                for row in (0..next.len()).rev() {
                    let after = *greatest.get(next[row] as usize).unwrap_or(&0);
                    greatest[row] = events.key(index, side, ids[1].at(row)).max(after);
                }
                comparisons.push(Comparison { index, side, ids, greatest });
            }
        }
        let own =
            Vec::from_iter(reads.iter().filter(|(is_later, _)| *is_later).map(|(_, ids)| *ids));
        for row in (0..next.len()).rev() {
            let after = next[row] as usize;
            if after < next.len() && own.iter().all(|ids| ids.at(row) == ids.at(after)) {
                next[row] = next[after];
            }
        }
        Self { join, node, reads, next, comparisons }
    }

    /// The first row from `later` on that the guard accepts after the row `earlier`.
    #[inline]
    fn first(&self, earlier: usize, mut later: u32, is_in_gap: impl Fn(u32) -> bool) -> u32 {
        let Join { plan, events, .. } = self.join;
        for _ in 0..REJECTIONS_IN_A_SWEEP {
            if !is_in_gap(later) {
                return NONE;
            }
            let (row, mut may_hold) = (later as usize, true);
            for &Comparison { index, side, ids, ref greatest } in &self.comparisons {
                match events.least_key(index, side, ids[0].at(earlier)) {
                    Some(least) if least <= greatest[row] => {
                        may_hold &= least <= events.key(index, side, ids[1].at(row))
                    }
                    _ => return NONE,
                }
            }
            let id_of = |read: usize| {
                let (is_later, ids) = self.reads[read];
                ids.at(if is_later { row } else { earlier })
            };
            if may_hold && events.definition.guard_holds(plan.nodes[self.node].step, id_of) {
                return later;
            }
            later = self.next[row];
        }
        UNSURE
    }
}
