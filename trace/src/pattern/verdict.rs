//! Runs the search that an assertion asks for, and decides what its outcome means.

use wakeline_core::internal::Probe;

use super::candidates::{Candidates, Exhausted, Taken};
use super::every;
use super::failure::Failure;
use super::plan::Plan;
use super::report::Report;
use super::risk::{self, Risk};
use super::scanner::Scanner;
use super::search::{Mode, Obstacle, Search, Stuck};
use super::syntax::{Item, Parts, Step, Syntax};
use super::table::UNBOUND;
use crate::ambiguity;
use crate::matchers::Matcher;
use crate::trace::evidence::Doubt;

#[derive(Clone, Copy)]
pub(super) enum Question<'a> {
    /// With a trigger, this is `for_every!`.
    InOrder,
    Exactly,
    None,
    Times(&'a dyn Matcher<usize>),
}

impl Question<'_> {
    /// The method of a `Pattern` that asks it.
    fn method(self) -> &'static str {
        match self {
            Self::InOrder => "check",
            Self::Exactly => "check_exactly",
            Self::None => "check_none",
            Self::Times(_) => "check_times",
        }
    }
}

#[track_caller]
pub(super) fn decide(
    scanner: &dyn Scanner,
    parts: &Parts<'_>,
    question: Question<'_>,
) -> Result<(), Failure> {
    if let Question::Exactly = question {
        let has_gaps = parts.syntax.trigger.is_some()
            || Plan::new(parts, 0).nodes.iter().any(|node| node.negated);
        assert!(!has_gaps, "an exact match has no gaps, so it takes no `!step` and no `=>`");
    }
    unambiguously(scanner, parts, || search(scanner, parts, question))
}

/// The answer of `ask`, if it is the same whichever way [ambiguous comparisons](ambiguity) go.
fn unambiguously<T: PartialEq>(
    scanner: &dyn Scanner,
    parts: &Parts<'_>,
    ask: impl Fn() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let known = ambiguity::count();
    let answer = ask()?;
    if ambiguity::count() == known {
        return Ok(answer);
    }
    let (other, problem) = ambiguity::granting(&ask);
    if other.is_ok_and(|other| other == answer) {
        // The captures must have the values of the first search again.
        return ask();
    }
    let cure = "match the text as it is printed, with `contains` or `regex`".into();
    let (plan, events) = (&Plan::new(parts, scanner.count()), &mut Candidates::new(scanner, parts));
    Err(Report::new(plan, events).incomplete(&Doubt { problem, cure }))
}

fn search(scanner: &dyn Scanner, parts: &Parts<'_>, question: Question<'_>) -> Result<(), Failure> {
    // It comes first, since it may search again and so change the values of the captures.
    let doubt = match question {
        Question::InOrder if passes_plainly(scanner, parts.syntax, question) => return Ok(()),
        _ => doubt_on_pass(scanner, parts, question),
    };
    let is_none = matches!(question, Question::None);
    if is_none && doubt.is_none() && passes_plainly(scanner, parts.syntax, question) {
        return Ok(());
    }
    let plan = &Plan::new(parts, scanner.count());
    let has_trigger = parts.syntax.trigger.is_some();
    let events = &mut Candidates::new(scanner, parts);
    let outcome = match question {
        Question::InOrder if has_trigger => for_every(plan, events),
        Question::InOrder => sequence(plan, Mode::First, events),
        Question::Exactly => sequence(plan, Mode::Exact, events),
        Question::None => none(plan, events),
        Question::Times(times) => count(plan, times, events),
    };
    outcome
        .unwrap_or_else(|Exhausted| Err(Report::new(plan, events).undecided(question.method())))?;
    doubt.map_or(Ok(()), |doubt| Err(Report::new(plan, events).incomplete(&doubt)))
}

/// Why a pass would prove nothing, if it would not.
fn doubt_on_pass(
    scanner: &dyn Scanner,
    parts: &Parts<'_>,
    question: Question<'_>,
) -> Option<Doubt> {
    let rerun = |merged: &dyn Scanner| {
        let (plan, events) =
            (&Plan::new(parts, merged.count()), &mut Candidates::new(merged, parts));
        passes(plan, question, scanner, events).unwrap_or(false)
    };
    let risk = match question {
        Question::InOrder => Risk::Forbidden(&rerun),
        Question::Exactly => Risk::AnyEvent,
        Question::None | Question::Times(_) => Risk::Found(&rerun),
    };
    risk::doubt(scanner, parts, risk)
}

/// The verdict on `events`, which are those of `recorded` and some that may or may not count.
fn passes(
    plan: &Plan,
    question: Question<'_>,
    recorded: &dyn Scanner,
    events: &mut Candidates<'_>,
) -> Result<bool, Exhausted> {
    let parts = events.parts;
    if let Question::Times(times) = question {
        let most = events.occurrences(plan.nodes[0].step)?.len();
        let least = Candidates::new(recorded, parts).occurrences(plan.nodes[0].step)?.len();
        return Ok((least..=most).all(|count| times.matches(&count)));
    } else if parts.syntax.trigger.is_some() {
        let triggers = events.occurrences(plan.nodes[0].step)?;
        return Ok(every::first_unanswered(plan, &triggers, events)?.is_none());
    }
    let mut search = Search::new(plan, Mode::First, Taken::Ignore);
    search.start(None, events);
    Ok(search.next_match(events)? != matches!(question, Question::None))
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
        (Question::None, None, [item]) => plain(item).is_some_and(|leaf| find(leaf, 0).is_none()),
        _ => false,
    }
}

/// The step of a pattern that `method` takes only if it has no other.
#[track_caller]
pub(super) fn only_step(syntax: &'static Syntax, method: &str) -> &'static Step {
    match (&syntax.trigger, syntax.items) {
        (None, [Item::Step(step)]) => step,
        _ => panic!("`{method}` takes a pattern of one step"),
    }
}

#[track_caller]
pub(super) fn positions(scanner: &dyn Scanner, parts: &Parts<'_>) -> Result<Vec<usize>, Failure> {
    let step = only_step(parts.syntax, "positions");
    let doubt = risk::doubt(scanner, parts, Risk::AnyMatch);
    let (plan, events) = (&Plan::new(parts, 0), &mut Candidates::new(scanner, parts));
    if let Some(doubt) = doubt {
        return Err(Report::new(plan, events).incomplete(&doubt));
    }
    unambiguously(scanner, parts, || {
        let events = &mut Candidates::new(scanner, parts);
        positions_of(step, events)
            .map_err(|Exhausted| Report::new(plan, events).undecided("positions"))
    })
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
    method: &str,
) -> Result<[Matches; 2], Failure> {
    let (None, [Item::Step(first), Item::Step(second)]) =
        (&parts.syntax.trigger, parts.syntax.items)
    else {
        panic!("an order is checked with a pattern of two steps");
    };
    let shares = second.captures.iter().chain(second.reads).any(|it| first.captures.contains(it));
    assert!(!shares, "the two steps match separately, so they cannot share a capture");
    let doubt = risk::doubt(scanner, parts, Risk::AnyMatch);
    let (plan, events) = (&Plan::new(parts, scanner.count()), &mut Candidates::new(scanner, parts));
    if let Some(doubt) = doubt {
        return Err(Report::new(plan, events).incomplete(&doubt));
    }
    let side = |node, step: &Step| {
        let indices = unambiguously(scanner, parts, || {
            let events = &mut Candidates::new(scanner, parts);
            match positions_of(step, events) {
                Ok(indices) if indices.is_empty() => {
                    let stuck =
                        Stuck { path: vec![], from: 0, obstacle: Obstacle::Unmatched(vec![node]) };
                    Err(Report::new(plan, events).stuck(&stuck, false))
                }
                found => found.map_err(|Exhausted| Report::new(plan, events).undecided(method)),
            }
        })?;
        Ok(Matches { source: step.source, indices })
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
