//! Finds the best event for a step whose captures matter only to the next few steps.
//!
//! In `[Req(?a), Req(?b), Resp(?b), Resp(?a)]`, the middle two steps are such a *segment*. Whatever `a` is, the
//! best `Req(?b)` is the one whose `Resp(?b)` comes first. That is worked out once for all events, where the
//! search would try each pair of `a` and `b`.

use wakeline_core::internal::growth;

use super::binder::{Binder, Limits};
use super::candidates::{Candidates, Hit};
use super::greedy::Greedy;
use super::plan::Plan;
use super::table::UNBOUND;
use super::work::OutOfBudget;

/// For each place in the index of the segment's first leaf: the row, from there to the end of the group, with
/// which the segment ends first.
pub(super) struct Segment(Vec<Option<u32>>);

impl Segment {
    /// `None` unless a segment starts at `stage`. The binder has the values of the stages before.
    pub fn at(
        stage: usize,
        binder: &mut Binder<'_>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<Self>, OutOfBudget> {
        let plan = binder.plan;
        let Some(((node, leaf), end)) =
            plan.only_leaf(stage).zip(end_of_segment(plan, stage, &binder.values))
        else {
            return Ok(None);
        };
        let (index, _) = events.indexed(&binder.query(node, leaf))?;
        let (rows, groups) = (index.rows.clone(), Vec::from_iter(index.groups()));
        let (mut alone, mut best) =
            (Binder::new(plan, Limits::default()), growth::filled(None, rows.len()));
        for group in groups {
            let mut first = (usize::MAX, None);
            for place in group.rev() {
                let hit = events.hit(leaf, rows[place]);
                plan.captures(node)
                    .iter()
                    .zip(events.ids(hit))
                    .for_each(|(&variable, &id)| alone.set(variable, id));
                match alone.greedily(stage + 1..end, hit.position + 1, events, |_, _| ())? {
                    Greedy::Matched(end) if end <= first.0 => first = (end, Some(rows[place])),
                    Greedy::Matched(_) | Greedy::Failed(_) => {}
                    Greedy::Unsure => return Ok(None),
                }
                alone.unbind(0);
                best[place] = first.1;
            }
        }
        Ok(Some(Self(best)))
    }

    /// The best event from the position `from` on.
    pub fn best(
        &self,
        (node, leaf): (usize, usize),
        from: usize,
        binder: &mut Binder<'_>,
        events: &mut Candidates<'_>,
    ) -> Result<Option<Hit>, OutOfBudget> {
        let query = binder.query(node, leaf);
        let (index, table) = events.indexed(&query)?;
        let row = index.places(table, query.wanted, from).next().and_then(|place| self.0[place]);
        Ok(row.map(|row| events.hit(leaf, row)))
    }
}

/// The stage after the segment. Its steps are plain, and use no variable that the first one lacks.
fn end_of_segment(plan: &Plan, first: usize, values: &[u32]) -> Option<usize> {
    let own = plan.captures(plan.only_leaf(first)?.0);
    let bound = own.iter().filter(|&&variable| values[variable] == UNBOUND);
    let end = bound.map(|&variable| plan.last_uses[variable].stage + 1).max()?;
    let is_plain = |stage: usize| {
        plan.stages[stage].extras.is_none()
            && plan.stages[stage].forbidden.is_empty()
            && plan.only_leaf(stage).is_some_and(|(node, _)| {
                let step = plan.nodes[node].step;
                step.guard.is_none()
                    && step.optional.is_empty()
                    && plan.nodes[node].window.is_none()
                    && plan.captures(node).iter().all(|variable| own.contains(variable))
            })
    };
    // An optional capture of an earlier step may or may not be bound, so the index could differ between attempts.
    let is_steady =
        !plan.is_mirrored || plan.nodes.iter().all(|node| node.step.optional.is_empty());
    (is_steady
        && own.len() <= u64::BITS as usize
        && (first..end).all(is_plain)
        && !plan.may_gain_by_delay(end - 1))
    .then_some(end)
}
