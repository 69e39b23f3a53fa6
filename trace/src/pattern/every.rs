//! `for_every!`: gives each trigger events of its own.
//!
//! Each trigger in turn takes the earliest free events. If one finds none, that is a failure only
//! if no other way of sharing would do. Two quick proofs cover the usual cases, and a search
//! through every sharing decides the rest.

use wakeline_core::internal::growth;

use super::candidates::{Candidates, Exhausted, Hit, Taken};
use super::plan::{Node, Plan};
use super::search::{Mode, Search, Stuck};
use super::syntax::Step;
use super::table::UNBOUND;

/// A trigger that is left without its events.
pub(super) struct Unanswered {
    /// Its index among the triggers.
    pub trigger: usize,
    pub stuck: Stuck,
    /// Whether every other way of sharing the events is known to fail too.
    pub proven: bool,
}

pub(super) fn first_unanswered(
    plan: &Plan,
    triggers: &[Hit],
    events: &mut Candidates<'_>,
) -> Result<Option<Unanswered>, Exhausted> {
    events.owners = growth::filled(0, events.len);
    let Some(mut greedy) = first_failing(plan, triggers, 0, Taken::SkipForGood, events)? else {
        return Ok(None);
    };
    let failing = greedy.trigger;
    if let Some(alone) = first_failing(plan, &triggers[..=failing], failing, Taken::Ignore, events)?
    {
        return Ok(Some(alone));
    }
    if too_few_events(plan, triggers, triggers[failing], events)? {
        return Ok(Some(greedy));
    }
    if let Some(alone) = first_failing(plan, triggers, failing + 1, Taken::Ignore, events)? {
        return Ok(Some(alone));
    }
    let greedy_owners = std::mem::replace(&mut events.owners, vec![0; events.len]);
    match some_sharing_works(plan, triggers, events) {
        Ok(true) => return Ok(None),
        Ok(false) => {}
        Err(Exhausted) => greedy.proven = false,
    }
    events.owners = greedy_owners;
    Ok(Some(greedy))
}

fn first_failing(
    plan: &Plan,
    triggers: &[Hit],
    first: usize,
    taken: Taken,
    events: &mut Candidates<'_>,
) -> Result<Option<Unanswered>, Exhausted> {
    let mut search = Search::new(plan, Mode::First, taken);
    let first = first + answer_plainly(plan, &triggers[first..], taken, events)?;
    for (trigger, &hit) in triggers.iter().enumerate().skip(first) {
        search.start(Some(hit), events);
        if !search.next_match(events)? {
            let stuck = search.stuck.expect("a failed search is stuck somewhere");
            return Ok(Some(Unanswered { trigger, stuck, proven: true }));
        }
        if taken != Taken::Ignore {
            set_owner(&search, hit.position as u32 + 1, events);
        }
    }
    Ok(None)
}

/// One plain step after the trigger needs no search. Returns how many triggers found an event.
fn answer_plainly(
    plan: &Plan,
    triggers: &[Hit],
    taken: Taken,
    events: &mut Candidates<'_>,
) -> Result<usize, Exhausted> {
    let [ref trigger, Node { step, negated: false, .. }] = plan.nodes[..] else { return Ok(0) };
    let (&[leaf], None) = (step.leaves, step.guard) else { return Ok(0) };
    let mut wanted = vec![UNBOUND; step.captures.len()];
    let columns = shared_columns(trigger.step, step);
    for (answered, &hit) in triggers.iter().enumerate() {
        fill_wanted(&mut wanted, &columns, events.ids(trigger.step, hit));
        let Some(answer) = events.next(step, leaf, hit.position + 1..events.len, &wanted, taken)?
        else {
            return Ok(answered);
        };
        if taken != Taken::Ignore {
            events.owners[answer.position] = hit.position as u32 + 1;
        }
    }
    Ok(triggers.len())
}

/// For each capture of `step`, its place among those of the trigger.
fn shared_columns(trigger: &Step, step: &Step) -> Vec<Option<usize>> {
    step.captures.iter().map(|it| trigger.captures.iter().position(|own| own == it)).collect()
}

#[inline]
fn fill_wanted(wanted: &mut [u32], columns: &[Option<usize>], trigger_ids: &[u32]) {
    for (wanted, column) in wanted.iter_mut().zip(columns) {
        *wanted = column.map_or(UNBOUND, |column| trigger_ids[column]);
    }
}

fn set_owner(search: &Search<'_>, owner: u32, events: &mut Candidates<'_>) {
    search.path.iter().for_each(|take| events.owners[take.hit.position] = owner);
}

/// Whether some step, taken alone, lacks events for the triggers that want what `failing` wants.
fn too_few_events(
    plan: &Plan,
    triggers: &[Hit],
    failing: Hit,
    events: &mut Candidates<'_>,
) -> Result<bool, Exhausted> {
    let trigger = plan.nodes[0].step;
    // Each written step, and how many events it needs over all its rounds.
    let mut needs = vec![(trigger, 0); events.parts.syntax.steps];
    for node in plan.nodes[1..].iter().filter(|node| !node.negated) {
        let need = &mut needs[node.step.number - 1];
        *need = (node.step, need.1 + 1);
    }
    for (step, rounds) in needs {
        let (columns, mut wanted) =
            (shared_columns(trigger, step), vec![UNBOUND; step.captures.len()]);
        fill_wanted(&mut wanted, &columns, events.ids(trigger, failing));
        let (mut from, mut own) = (0, wanted.clone());
        for &hit in triggers {
            fill_wanted(&mut own, &columns, events.ids(trigger, hit));
            if !own.iter().eq(&wanted) {
                continue;
            }
            from = from.max(hit.position + 1);
            for _ in 0..rounds {
                let mut until = events.len;
                for &leaf in step.leaves {
                    let next = events.next(step, leaf, from..until, &wanted, Taken::Ignore)?;
                    until = next.map_or(until, |hit| hit.position);
                }
                if until == events.len {
                    return Ok(true);
                }
                from = until + 1;
            }
        }
    }
    Ok(false)
}

fn some_sharing_works(
    plan: &Plan,
    triggers: &[Hit],
    events: &mut Candidates<'_>,
) -> Result<bool, Exhausted> {
    let mut answered: Vec<Search<'_>> = Vec::new();
    while let Some(&trigger) = triggers.get(answered.len()) {
        events.spend(plan.nodes.len() as u64)?;
        let mut search = Search::new(plan, Mode::All, Taken::Skip);
        search.start(Some(trigger), events);
        while !search.next_match(events)? {
            let Some(earlier) = answered.pop() else { return Ok(false) };
            search = earlier;
            set_owner(&search, 0, events);
        }
        set_owner(&search, triggers[answered.len()].position as u32 + 1, events);
        answered.push(search);
    }
    Ok(true)
}
