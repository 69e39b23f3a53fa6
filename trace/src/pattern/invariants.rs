//! `at_most_open!` and `in_same_order!`: two questions about pairs of events.

use super::binder::{Binder, Limits, Spot};
use super::candidates::{Candidates, Hit};
use super::every::Assignment;
use super::marks::Mark;
use super::plan::Plan;
use super::search::{Mode, Search};
use super::work::OutOfBudget;

/// The first moment at which too many are open: each open event, and the position of the one that closes it.
pub(super) type Open = Vec<(Hit, Option<usize>)>;

/// A closing event closes the oldest open one that it fits.
pub(super) fn too_many_open(
    mut assignment: Assignment<'_, '_>,
    limit: usize,
) -> Result<Option<Open>, OutOfBudget> {
    let Assignment { plan, triggers, .. } = assignment;
    let mut search = Search::new(plan, Mode::First, Limits::skipping(Mark::Owned));
    let (mut closings, mut closed, mut swept) = (Vec::with_capacity(triggers.len()), 0, 0);
    assignment.free_all();
    for (index, &hit) in triggers.iter().enumerate() {
        let mut closing = assignment.answer_by_sweep(index, true).and_then(|mut rest| rest.next());
        if closing.is_none() && search.answer(hit, assignment.events)? {
            assignment.own(&search, index);
            closing = Some(search.path[0].hit.position);
        }
        closings.push(closing.map(|position| position as u32));
        // Only earlier triggers can own the events up to this one, so those are final.
        closed += (swept..=hit.position)
            .filter(|&position| assignment.events.owners().owner(position).is_some())
            .count();
        swept = hit.position + 1;
        if index + 1 - closed > limit {
            let all = triggers
                .iter()
                .copied()
                .zip(closings.into_iter().map(|it| it.map(|position| position as usize)));
            return Ok(Some(
                all.filter(|(_, closing)| closing.is_none_or(|closing| closing > hit.position))
                    .collect(),
            ));
        }
    }
    Ok(None)
}

/// How the events of two steps fail to come in the same order.
pub(super) enum Disorder {
    /// The step of this node matches no event.
    Unmatched(usize),
    /// The second step's match with this index does not fit the first step's, or comes before there is one.
    At { index: usize, first: Option<Hit>, second: Hit },
}

pub(super) fn first_disorder(
    plan: &Plan,
    events: &mut Candidates<'_>,
) -> Result<Option<Disorder>, OutOfBudget> {
    let (step, firsts) = (plan.nodes[1].step, events.occurrences(plan.nodes[0].step)?);
    // A guard that reads only its own step's captures chooses events. Any other is a test of each pair.
    let is_choice =
        step.reads.iter().all(|read| step.captures.contains(read) && !step.optional.contains(read));
    let mut seconds =
        if is_choice { events.triggers(step)? } else { events.hits(step, |_, _| true)? };
    seconds.dedup_by_key(|hit| hit.position);
    if firsts.is_empty() || seconds.is_empty() {
        return Ok(Some(Disorder::Unmatched(usize::from(!firsts.is_empty()))));
    }
    let is_plain = is_choice && plan.captures(0) == plan.captures(1);
    let mut binder = Binder::new(plan, Limits::default());
    for (index, &second) in seconds.iter().enumerate() {
        let first = firsts.get(index).copied().filter(|first| first.position < second.position);
        let mut fits =
            is_plain && first.is_some_and(|first| events.ids(first) == events.ids(second));
        for &leaf in if fits { &[] } else { step.leaves } {
            binder.unbind(0);
            let Some(first) = first.filter(|_| !fits) else { break };
            binder.bind(0, Spot::only(0), first, events)?;
            let own = binder.next(
                (1, leaf),
                Spot::only(1),
                second.position..second.position + 1,
                events,
            )?;
            fits = own.map_or(Ok(false), |hit| binder.bind(1, Spot::only(1), hit, events))?;
        }
        if !fits {
            return Ok(Some(Disorder::At { index, first, second }));
        }
    }
    Ok(None)
}
