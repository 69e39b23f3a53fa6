//! Runs the search that an assertion asks for, and decides what its outcome means.

use super::candidates::{Candidates, Exhausted, Parts, Scanner, Taken};
use super::every;
use super::failure::Failure;
use super::plan::Plan;
use super::report::Report;
use super::search::{Mode, Obstacle, Search, Stuck};
use super::syntax::{Item, Step, Syntax};
use super::table::UNBOUND;
use crate::matchers::{Matcher, Probe};

#[derive(Clone, Copy)]
pub(super) enum Question<'a> {
    /// With a trigger, this is `for_every!`.
    InOrder,
    Exactly,
    None,
    Times(&'a dyn Matcher<usize>),
}

#[track_caller]
pub(super) fn decide(
    scanner: &dyn Scanner,
    parts: &Parts<'_>,
    question: Question<'_>,
) -> Result<(), Failure> {
    if passes_plainly(scanner, parts.syntax, question) {
        return Ok(());
    }
    let plan = &Plan::new(parts, scanner.count());
    let has_trigger = parts.syntax.trigger.is_some();
    let events = &mut Candidates::new(scanner, parts);
    let outcome = match question {
        Question::InOrder if has_trigger => for_every(plan, events),
        Question::InOrder => sequence(plan, Mode::First, events),
        Question::Exactly => {
            let has_gaps = has_trigger || plan.nodes.iter().any(|node| node.negated);
            assert!(!has_gaps, "an exact match has no gaps, so it takes no `!step` and no `=>`");
            sequence(plan, Mode::Exact, events)
        }
        Question::None => none(plan, events),
        Question::Times(times) => count(plan, times, events),
    };
    outcome.unwrap_or_else(|Exhausted| Err(Report::new(plan, events).undecided()))?;

    let coverage = scanner.shown();
    let could_change = match question {
        Question::InOrder if !has_trigger => plan.stages.iter().enumerate().any(|(at, stage)| {
            !stage.forbidden.is_empty() && coverage.may_lack(at == 0, at == plan.stages.len() - 1)
        }),
        _ => !coverage.is_complete(),
    };
    if could_change { Err(Report::new(plan, events).incomplete()) } else { Ok(()) }
}

/// Most assertions are a few plain steps and pass. One scan shows that, with no allocation.
fn passes_plainly(scanner: &dyn Scanner, syntax: &Syntax, question: Question<'_>) -> bool {
    let plain = |item: &Item| match item {
        Item::Step(Step { leaves: [leaf], captures: [], guard: None, .. }) => Some(*leaf),
        _ => None,
    };
    let find = |leaf, from| scanner.find(leaf, from..scanner.count(), &mut Probe::default());
    match (question, &syntax.trigger, syntax.items) {
        (Question::InOrder, None, items) if items.iter().all(|item| plain(item).is_some()) => items
            .iter()
            .filter_map(plain)
            .try_fold(0, |from, leaf| Some(find(leaf, from)? + 1))
            .is_some(),
        (Question::None, None, [item]) if scanner.shown().is_complete() => {
            plain(item).is_some_and(|leaf| find(leaf, 0).is_none())
        }
        _ => false,
    }
}

#[track_caller]
pub(super) fn positions(scanner: &dyn Scanner, parts: &Parts<'_>) -> Result<Vec<usize>, Failure> {
    let (None, [Item::Step(step)]) = (&parts.syntax.trigger, parts.syntax.items) else {
        panic!("`positions` takes a pattern of one step");
    };
    let (plan, events) = (&Plan::new(parts, 0), &mut Candidates::new(scanner, parts));
    if !scanner.shown().is_complete() {
        return Err(Report::new(plan, events).incomplete());
    }
    positions_of(step, events).map_err(|Exhausted| Report::new(plan, events).undecided())
}

/// A step as it is written, and the events that it matches, of which there are some.
pub(crate) struct Matches {
    pub source: &'static str,
    pub indices: Vec<usize>,
}

#[track_caller]
pub(super) fn both_sides(
    scanner: &dyn Scanner,
    parts: &Parts<'_>,
) -> Result<[Matches; 2], Failure> {
    let (None, [Item::Step(first), Item::Step(second)]) =
        (&parts.syntax.trigger, parts.syntax.items)
    else {
        panic!("an order is checked with a pattern of two steps");
    };
    let shares = second.captures.iter().chain(second.reads).any(|it| first.captures.contains(it));
    assert!(!shares, "the two steps match separately, so they cannot share a capture");
    let (plan, events) = (&Plan::new(parts, scanner.count()), &mut Candidates::new(scanner, parts));
    if !scanner.shown().is_complete() {
        return Err(Report::new(plan, events).incomplete());
    }
    let mut side = |node, step: &Step| match positions_of(step, events) {
        Ok(indices) if indices.is_empty() => {
            let stuck = Stuck { path: vec![], from: 0, obstacle: Obstacle::Unmatched(vec![node]) };
            Err(Report::new(plan, events).stuck(&stuck, false))
        }
        Ok(indices) => Ok(Matches { source: step.source, indices }),
        Err(Exhausted) => Err(Report::new(plan, events).undecided()),
    };
    Ok([side(0, first)?, side(1, second)?])
}

fn positions_of(step: &Step, events: &mut Candidates<'_>) -> Result<Vec<usize>, Exhausted> {
    Ok(events.occurrences(step)?.iter().map(|hit| hit.position).collect())
}

type Outcome = Result<Result<(), Failure>, Exhausted>;

fn sequence(plan: &Plan, mode: Mode, events: &mut Candidates<'_>) -> Outcome {
    let mut search = Search::new(plan, mode, Taken::Ignore);
    search.start(None, events);
    if !search.next_match(events)? {
        let stuck = search.stuck.expect("a failed search is stuck somewhere");
        return Ok(Err(Report::new(plan, events).stuck(&stuck, mode == Mode::Exact)));
    }
    // Outside any repeat, a capture's variable has the capture's own number.
    let bound = events.parts.variables.iter().zip(search.values).filter(|(_, id)| *id != UNBOUND);
    bound.for_each(|(variable, id)| variable.select(id));
    Ok(Ok(()))
}

fn none(plan: &Plan, events: &mut Candidates<'_>) -> Outcome {
    let mut search = Search::new(plan, Mode::First, Taken::Ignore);
    search.start(None, events);
    let found = search.next_match(events)?;
    Ok(if found { Err(Report::new(plan, events).found(&search.path)) } else { Ok(()) })
}

fn count(plan: &Plan, times: &dyn Matcher<usize>, events: &mut Candidates<'_>) -> Outcome {
    let positions = positions_of(plan.nodes[0].step, events)?;
    if times.matches(&positions.len()) {
        return Ok(Ok(()));
    }
    Ok(Err(Report::new(plan, events).miscounted(&positions, times)))
}

fn for_every(plan: &Plan, events: &mut Candidates<'_>) -> Outcome {
    let triggers = events.occurrences(plan.nodes[0].step)?;
    if triggers.is_empty() {
        return Ok(Err(Report::new(plan, events).no_trigger()));
    }
    Ok(match every::first_unanswered(plan, &triggers, events)? {
        Some(unanswered) => Err(Report::new(plan, events).unanswered(&triggers, &unanswered)),
        None => Ok(()),
    })
}
