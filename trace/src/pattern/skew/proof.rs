//! Tries to prove that a verdict does not rest on the clocks, and says why it does if that fails.

use std::time::Duration;

use super::conflicts::StepHits;
use super::links::{self, Link};
use super::subset::Subset;
use crate::map::Map;
use crate::pattern::candidates::Candidates;
use crate::pattern::question::{Inquiry, Question};
use crate::pattern::scanner::Scanner;
use crate::pattern::syntax::{Definition, Role, Step};
use crate::pattern::work::OutOfBudget;
use crate::trace::evidence::{Doubt, Skew};
use crate::tuning::MOST_COPIES_OF_HITS;

/// Why the clocks leave the verdict on `question` unproven, or `None` if they do not. `has_passed` is that
/// verdict. After a pass, the captures hold the values of a match that no skew breaks.
#[cold]
pub(in crate::pattern) fn doubt(
    scanner: &dyn Scanner,
    skew: Skew,
    question: Question<'_>,
    has_passed: bool,
) -> Result<Option<Doubt>, OutOfBudget> {
    let links = links_of(scanner.definition(), question);
    if links.is_empty() {
        return Ok(None);
    }
    let hits = StepHits::new(scanner, skew.margin())?;
    // If a step has no event, the sequence matches in no order.
    let lacks_event = |step: &&Step| matches!(&hits.of_step[step.number - 1], (Role::Required, own) if own.is_empty());
    let has_trigger = scanner.definition().syntax.trigger.is_some();
    let is_hopeless = !has_trigger && links.iter().flat_map(|link| &link.steps).any(lacks_event);
    let Some(conflict) = hits.first_conflict(&links).filter(|_| !is_hopeless) else {
        // Listing the hits has overwritten the captured values.
        return if has_passed && !has_trigger {
            passes(scanner, question).map(|_| None)
        } else {
            Ok(None)
        };
    };
    let proof = Proof { scanner, margin: skew.margin(), question, links: &links };
    let is_proven = match question {
        _ if !has_passed => false,
        Question::InOrder | Question::PrecededBy => proof.does_without_conflicts(&hits)?,
        Question::AtMostOpen(limit) => proof.stays_within(limit, &hits)?,
        _ => false,
    };
    Ok((!is_proven).then(|| describe(scanner, skew, conflict)))
}

/// The same for `find_all!`, where the order of one step's events also decides which match gets which.
#[cold]
pub(in crate::pattern) fn doubt_listing(
    scanner: &dyn Scanner,
    skew: Skew,
) -> Result<Option<Doubt>, OutOfBudget> {
    let definition = scanner.definition();
    let (mut links, steps) =
        (links::of_sequence(definition, false), definition.syntax.written_steps());
    let is_everywhere = |slot: &usize| {
        steps.iter().all(|(step, _)| step.captures.contains(slot) && !step.optional.contains(slot))
    };
    let is_repeated = !definition.counts.is_empty();
    let ties = Vec::from_iter(
        (0..definition.captures.len()).filter(|it| !is_repeated && is_everywhere(it)),
    );
    if steps.len() > 1 || is_repeated {
        let taking = steps.iter().filter(|(_, role)| *role == Role::Required);
        links.extend(
            taking.map(|&(step, _)| Link { ties: ties.clone(), ..Link::untied([step; 2]) }),
        );
    }
    let conflict = StepHits::new(scanner, skew.margin())?.first_conflict(&links);
    Ok(conflict.map(|conflict| describe(scanner, skew, conflict)))
}

fn links_of(definition: &Definition<'_>, question: Question<'_>) -> Vec<Link> {
    let steps = Vec::from_iter(definition.syntax.written_steps().into_iter().map(|(step, _)| step));
    match (question, &steps[..]) {
        (Question::AtMostOpen(_), &[open, close]) => {
            let mut links = vec![Link::untied([open, close])];
            // With a guard, the order of the others decides which event closes which.
            if close.guard.is_some() || !close.optional.is_empty() {
                links.extend([[open; 2], [close; 2]].map(Link::untied));
            }
            links
        }
        (Question::InSameOrder, &[first, second]) => {
            vec![Link::tied([first, second]), Link::untied([first; 2]), Link::untied([second; 2])]
        }
        (Question::Exactly, [_, _, ..]) => {
            let with_later = |at: usize| {
                steps[at..]
                    .iter()
                    .map(|&other| Link::untied([steps[at], other]))
                    .collect::<Vec<_>>()
            };
            let deadlines = links::of_sequence(definition, false);
            (0..steps.len()).flat_map(with_later).chain(deadlines).collect()
        }
        _ => links::of_sequence(definition, matches!(question, Question::PrecededBy)),
    }
}

fn passes(scanner: &dyn Scanner, question: Question<'_>) -> Result<bool, OutOfBudget> {
    Ok(Inquiry::new(Candidates::new(scanner, None), question).find_flaw(question)?.is_none())
}

struct Proof<'a> {
    scanner: &'a dyn Scanner,
    margin: i64,
    question: Question<'a>,
    links: &'a [Link],
}

impl Proof<'_> {
    /// Whether the assertion passes on events that have no conflict. Leaving out an event that only a required
    /// step matches can never help it, so such a pass holds for all the events, in any order.
    fn does_without_conflicts(&self, hits: &StepHits<'_>) -> Result<bool, OutOfBudget> {
        let (all, fixed) =
            (hits.positions(|_| true), hits.positions(|role| role != Role::Required));
        if self.holds_on_each_machine(hits, &all)? {
            return Ok(true);
        }
        // Either event of a conflict may be the one that the match needs.
        for preferred in [1, 0] {
            let mut is_dropped = vec![false; self.scanner.count()];
            for link in self.links {
                let is_required =
                    hits.of_step[link.steps[preferred].number - 1].0 == Role::Required;
                let side = if is_required { preferred } else { 1 - preferred };
                hits.conflicts(link, side).for_each(|[own, _]| is_dropped[own] = true);
            }
            fixed.iter().for_each(|&position| is_dropped[position as usize] = false);
            if self
                .holds_on(all.iter().copied().filter(|&it| !is_dropped[it as usize]).collect())?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether one machine has a match of its own, or with a trigger, whether each answers its own triggers.
    fn holds_on_each_machine(&self, hits: &StepHits<'_>, all: &[u32]) -> Result<bool, OutOfBudget> {
        let machine = |position: u32| self.scanner.machine(position as usize);
        let mut by_machine = Map::<u32, Vec<u32>>::default();
        all.iter()
            .for_each(|&position| by_machine.entry(machine(position)).or_default().push(position));
        let (forbidden, triggers) =
            (hits.positions(|it| it == Role::Forbidden), hits.positions(|it| it == Role::Trigger));
        if forbidden.len().saturating_mul(by_machine.len()) > MOST_COPIES_OF_HITS * all.len() {
            return Ok(false);
        }
        let has_trigger = self.scanner.definition().syntax.trigger.is_some();
        // An event that every machine is shown must not answer the triggers of several.
        let required = hits.positions(|it| it == Role::Required);
        if has_trigger && forbidden.iter().any(|it| required.binary_search(it).is_ok()) {
            return Ok(false);
        }
        for mut own in by_machine.into_values() {
            if has_trigger && own.iter().all(|it| triggers.binary_search(it).is_err()) {
                continue;
            }
            // The events of a `!step` count on every machine.
            own.extend(&forbidden);
            own.sort();
            own.dedup();
            if self.holds_on(own)? != has_trigger {
                return Ok(!has_trigger);
            }
        }
        Ok(has_trigger)
    }

    fn holds_on(&self, positions: Vec<u32>) -> Result<bool, OutOfBudget> {
        let subset = Subset { whole: self.scanner, positions };
        let is_sure = StepHits::new(&subset, self.margin)?.first_conflict(self.links).is_none();
        Ok(is_sure && passes(&subset, self.question)?)
    }

    /// Whether no more than `limit` are open even if each is closed as late as the skew allows.
    fn stays_within(&self, limit: usize, hits: &StepHits<'_>) -> Result<bool, OutOfBudget> {
        let [Link { steps, .. }] = self.links else { return Ok(false) };
        if hits.first_conflict(&[Link::tied(*steps)]).is_some() {
            return Ok(false);
        }
        let mut inquiry = Inquiry::new(Candidates::new(self.scanner, None), self.question);
        inquiry.find_flaw(self.question)?;
        let time = |position: usize| self.scanner.nanos(position).unwrap_or(0);
        let mut changes =
            Vec::from_iter(hits.of_step[0].1.iter().map(|hit| (time(hit.position), false)));
        let closings =
            (0..self.scanner.count()).filter(|&it| inquiry.events.owners().owner(it).is_some());
        changes.extend(closings.map(|position| (time(position).saturating_add(hits.margin), true)));
        changes.sort_unstable();
        let mut open = 0_i64;
        Ok(changes.into_iter().all(|(_, closes)| {
            open += if closes { -1 } else { 1 };
            open <= limit.try_into().unwrap_or(i64::MAX)
        }))
    }
}

fn describe(
    scanner: &dyn Scanner,
    skew: Skew,
    (mut conflict, distance): ([usize; 2], Duration),
) -> Doubt {
    conflict.sort_unstable();
    let events =
        conflict.map(|position| format!("\n  event {position}: {}", scanner.show(position)));
    let [first, second] = conflict.map(|position| scanner.nanos(position).unwrap_or(0));
    let apart = Duration::from_nanos(first.abs_diff(second));
    // Only a bound that is less than this, by more than the lateness, would settle the conflict.
    let room = apart.abs_diff(distance);
    let each = "to judge each process by itself, loop over `processes()`";
    let (problem, advice) = match skew {
        Skew::NoTimes => (
            "has no times by which to order its processes, and the order of two of their events matters".into(),
            format!("give all the events times; {each}"),
        ),
        Skew::Unknown { .. } => (
            format!("orders two events, which are {apart:?} apart, only by the clocks of two machines"),
            format!("state how far the clocks may differ, with `with_clock_skew(duration)`; {each}"),
        ),
        Skew::AtMost { .. } if room.is_zero() => (
            if distance.is_zero() {
                "has two events of two machines with the same time, which no bound on the clocks can order".into()
            } else {
                format!("has two events of two machines exactly {apart:?} apart, which leaves the deadline no room")
            },
            format!("give the events finer times; {each}"),
        ),
        Skew::AtMost { lateness, .. } if room <= lateness => (
            format!("has two events {apart:?} apart, and a process whose times go back by {lateness:?}"),
            format!("put the events of each process in the order of their times; {each}"),
        ),
        Skew::AtMost { bound, lateness } => (
            format!("has two events {apart:?} apart, by two clocks that may differ by {bound:?}")
                + &if lateness.is_zero() { String::new() } else { format!(", and a process whose times go back by {lateness:?}") },
            format!("state a smaller bound, if the clocks keep it; {each}"),
        ),
        Skew::Detached => (
            "has the events of several machines, and a list of them does not say which is whose".into(),
            "assert on the trace itself, or on a part of it".into(),
        ),
    };
    Doubt { problem, advice: format!("{advice}\n\nin doubt:{}", events.concat()) }
}
