//! Rate limits, such as `[Call(?k), within(second, [repeat(1000, [Call(?k)])])]`.
//!
//! The search would take a thousand moves from each `Call`. One look at the thousandth `Call` after it is enough to
//! rule it out.

use super::binder::{Binder, Limits};
use super::candidates::Candidates;
use super::plan::Plan;
use super::work::OutOfBudget;

/// The position before which no match starts, or `None` if there is no match.
pub(super) fn first_burst(
    plan: &Plan,
    events: &mut Candidates<'_>,
) -> Result<Option<usize>, OutOfBudget> {
    let (Some(window), Some((0, _))) = (plan.windows.first(), plan.only_leaf(0)) else {
        return Ok(Some(0));
    };
    let is_after_first =
        plan.stages[1].extras.as_ref().and_then(|it| it.previous_event) == Some(window.anchor);
    let Some((node, leaf)) = plan.only_leaf(1).filter(|_| is_after_first) else {
        return Ok(Some(0));
    };
    let is_alike = |&other: &usize| {
        plan.nodes[other].step.number == plan.nodes[node].step.number
            && plan.captures(other) == plan.captures(node)
            && plan.windows_of(other).any(|it| std::ptr::eq(it, window))
    };
    let count = (node..plan.nodes.len()).filter(is_alike).count();
    if count < 2 {
        return Ok(Some(0));
    }
    let mut binder = Binder::new(plan, Limits::default());
    for hit in events.hits(plan.nodes[0].step, |_, _| true)? {
        binder.bind_trigger(hit, events);
        let query = binder.query(node, leaf);
        let (index, table) = events.indexed(&query)?;
        let last = index.places(table, query.wanted, hit.position + 1).nth(count - 1);
        let Some(last) = last.map(|place| index.positions[place] as usize) else { continue };
        let deadline =
            events.times.deadline(hit.position, events.definition.durations[window.duration]);
        if !events.times.is_over(last, deadline) {
            return Ok(Some(hit.position));
        }
    }
    Ok(None)
}
