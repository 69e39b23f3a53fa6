//! Runs the search that an assertion asks for, and decides what its outcome means.

use wakeline_core::internal::Probe;

use super::candidates::{Candidates, OutOfBudget, Owned};
use super::every::Assignment;
use super::failure::Failure;
use super::merged::Merged;
use super::plan::Plan;
use super::report::Report;
use super::risk::{self, Risk};
use super::scanner::Scanner;
use super::search::{Mode, Search, Stuck};
use super::syntax::{Item, Step, Syntax};
use super::table::UNBOUND;
use crate::ambiguity;
use crate::matchers::Matcher;
use crate::trace::evidence::Doubt;

/// Which assertion is made.
#[derive(Clone, Copy)]
pub(super) enum Question<'a> {
    /// With a trigger, this is `for_every!`.
    InOrder,
    /// The same, where a monitor has found that the trigger with this index cannot be answered.
    Refuted(usize),
    Exactly,
    None,
    Times(&'a dyn Matcher<usize>),
}

impl Question<'_> {
    /// The method of `Pattern` that asks this question, for the advice in a report.
    fn method(self) -> &'static str {
        match self {
            Self::InOrder | Self::Refuted(_) => "check",
            Self::Exactly => "check_exactly",
            Self::None => "check_none",
            Self::Times(_) => "check_times",
        }
    }
}

/// Decides an assertion. After a pass, the pattern's captures hold the values of the match.
#[track_caller]
pub(super) fn decide(scanner: &dyn Scanner, question: Question<'_>) -> Result<(), Failure> {
    if let (Question::Exactly, definition) = (question, scanner.definition()) {
        let allows_skips = definition.syntax.trigger.is_some()
            || Plan::new(definition, 0).nodes.iter().any(|node| node.negated);
        assert!(!allows_skips, "an exact match has no gaps, so it takes no `!step` and no `=>`");
    }
    unambiguously(scanner, &|| decide_once(scanner, question))
}

/// The answer of `ask`, if it is the same whichever way [ambiguous comparisons](ambiguity) go.
fn unambiguously<T: PartialEq>(
    scanner: &dyn Scanner,
    ask: &dyn Fn() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let known = ambiguity::count();
    let answer = ask()?;
    if ambiguity::count() == known {
        return Ok(answer);
    }
    let (other, problem) = ambiguity::assuming_true(ask);
    if other.is_ok_and(|other| other == answer) {
        // The captures must have the values of the first search again.
        return ask();
    }
    let advice = "match the text as it is printed, with `contains` or `regex`".into();
    fail_if_in_doubt(scanner, Some(Doubt { problem, advice })).map(|()| answer)
}

fn fail_if_in_doubt(scanner: &dyn Scanner, doubt: Option<Doubt>) -> Result<(), Failure> {
    let Some(doubt) = doubt else { return Ok(()) };
    let plan = Plan::new(scanner.definition(), scanner.count());
    Err(Report::new(&plan, &Candidates::new(scanner, None)).incomplete(&doubt))
}

fn decide_once(scanner: &dyn Scanner, question: Question<'_>) -> Result<(), Failure> {
    let rerun = |merged: &Merged<'_>| passes_with(scanner, merged, question).unwrap_or(false);
    let risk = match question {
        Question::InOrder if passes_in_one_scan(scanner, question) => return Ok(()),
        Question::InOrder | Question::Refuted(_) => Risk::Forbidden(&rerun),
        Question::Exactly => Risk::AnyEvent,
        Question::None | Question::Times(_) => Risk::Found(&rerun),
    };
    let is_none = matches!(question, Question::None);
    if is_none && passes_in_one_scan(scanner, question) {
        return fail_if_in_doubt(scanner, risk::doubt(scanner, risk));
    }
    let plan = &Plan::new(scanner.definition(), scanner.count());
    let events = &mut Candidates::new(scanner, None);
    match find_failure(plan, question, events) {
        // If this searches again, the captures get the values of a match that no missing event breaks.
        Ok(None) => fail_if_in_doubt(scanner, risk::doubt(scanner, risk)),
        Ok(Some(failure)) => Err(failure),
        Err(OutOfBudget) => Err(Report::new(plan, events).undecided(question.method())),
    }
}

/// Searches the events that the subject has. `None` means that the assertion passes on those.
fn find_failure(
    plan: &Plan,
    question: Question<'_>,
    events: &mut Candidates<'_>,
) -> Result<Option<Failure>, OutOfBudget> {
    if let Question::Times(times) = question {
        let found = positions_of(plan.nodes[0].step, events)?;
        let is_wrong = !times.matches(&found.len());
        return Ok(is_wrong.then(|| Report::new(plan, events).miscounted(&found, times)));
    } else if let Some(trigger) = &events.definition.syntax.trigger {
        let triggers = events.occurrences(trigger)?;
        if triggers.is_empty() {
            return Ok(Some(Report::new(plan, events).no_trigger()));
        }
        let mut assignment = Assignment { plan, triggers: &triggers, events };
        let refuted = match question {
            Question::Refuted(index) => {
                assignment.first_failing(index..index + 1, Owned::Ignore)?
            }
            _ => None,
        };
        let unanswered =
            refuted.map_or_else(|| assignment.first_unanswered(), |it| Ok(Some(it)))?;
        return Ok(unanswered.map(|it| Report::new(plan, events).unanswered(&triggers, &it)));
    }
    let is_exact = matches!(question, Question::Exactly);
    let mode = if is_exact { Mode::Exact } else { Mode::First };
    let mut search = Search::new(plan, mode, Owned::Ignore);
    search.start(None, events);
    let is_found = search.next_match(events)?;
    if let Question::None = question {
        return Ok(is_found.then(|| Report::new(plan, events).found(&search.path)));
    } else if !is_found {
        let stuck = search.stuck.expect("a failed search is stuck somewhere");
        return Ok(Some(Report::new(plan, events).stuck(&stuck, is_exact)));
    }
    select_captures(&search, events);
    Ok(None)
}

/// Gives the captures the values of the match that `search` has found.
fn select_captures(search: &Search<'_>, events: &Candidates<'_>) {
    // Outside any repeat, a capture's variable has the capture's own number.
    let values = events.definition.captures.iter().zip(&search.values);
    values.filter(|(_, id)| **id != UNBOUND).for_each(|(capture, id)| capture.select(*id));
}

/// Whether the assertion passes with missing events put back. Those may belong to another test, so
/// a count must be right with any number of them.
fn passes_with(
    scanner: &dyn Scanner,
    merged: &Merged<'_>,
    question: Question<'_>,
) -> Result<bool, OutOfBudget> {
    let plan = &Plan::new(scanner.definition(), merged.len());
    let events = &mut Candidates::new(scanner, Some(merged));
    if let Question::Times(times) = question {
        let most = events.occurrences(plan.nodes[0].step)?.len();
        let least = Candidates::new(scanner, None).occurrences(plan.nodes[0].step)?.len();
        return Ok((least..=most).all(|count| times.matches(&count)));
    } else if let Some(trigger) = &events.definition.syntax.trigger {
        let triggers = &events.occurrences(trigger)?;
        return Ok(Assignment { plan, triggers, events }.first_unanswered()?.is_none());
    }
    let mut search = Search::new(plan, Mode::First, Owned::Ignore);
    search.start(None, events);
    let is_found = search.next_match(events)?;
    select_captures(&search, events);
    Ok(is_found != matches!(question, Question::None))
}

/// A shortcut for the usual assertion, which has a few steps with no captures and passes. One scan
/// shows that, with no allocation. `false` means only that the full search is needed.
fn passes_in_one_scan(scanner: &dyn Scanner, question: Question<'_>) -> bool {
    let syntax = scanner.definition().syntax;
    let plain = |item: &Item| match item {
        Item::Step(Step { leaves: [leaf], captures: [], guard: None, .. }) => Some(*leaf),
        _ => None,
    };
    let find = |leaf, from| scanner.find(leaf, from..scanner.count(), &mut Probe::default());
    match (question, &syntax.trigger, syntax.items) {
        (Question::InOrder, None, items) if items.iter().all(|item| plain(item).is_some()) => {
            let mut leaves = items.iter().filter_map(plain);
            leaves.try_fold(0, |from, leaf| Some(find(leaf, from)? + 1)).is_some()
        }
        (Question::None, None, [item]) => plain(item).is_some_and(|leaf| find(leaf, 0).is_none()),
        _ => false,
    }
}

/// Panics unless the pattern is a single step, as the method `method` of `Pattern` requires.
#[track_caller]
pub(super) fn assert_one_step(syntax: &Syntax, method: &str) {
    let is_one_step = matches!(syntax, Syntax { trigger: None, items: [Item::Step(_)], .. });
    assert!(is_one_step, "`{method}` takes a pattern of one step");
}

#[track_caller]
pub(super) fn positions(scanner: &dyn Scanner) -> Result<Vec<usize>, Failure> {
    assert_one_step(scanner.definition().syntax, "positions");
    fail_if_in_doubt(scanner, risk::doubt(scanner, Risk::AnyMatch))?;
    matches_of(scanner, 0, "positions", false)
}

/// A step's source text, and the indices of the events that it matches. There is at least one.
pub(crate) struct Matches {
    pub source: &'static str,
    pub indices: Vec<usize>,
}

/// The matches of each step of `happens_before!` or `concurrent!`.
#[track_caller]
pub(super) fn both_sides(scanner: &dyn Scanner, method: &str) -> Result<[Matches; 2], Failure> {
    let Syntax { trigger, items, .. } = scanner.definition().syntax;
    let (None, [Item::Step(first), Item::Step(second)]) = (trigger, items) else {
        panic!("an order is checked with a pattern of two steps");
    };
    let shares = second.captures.iter().chain(second.reads).any(|it| first.captures.contains(it));
    assert!(!shares, "the two steps match separately, so they cannot share a capture");
    fail_if_in_doubt(scanner, risk::doubt(scanner, Risk::AnyMatch))?;
    let side =
        |node, source| Ok(Matches { source, indices: matches_of(scanner, node, method, true)? });
    Ok([side(0, first.source)?, side(1, second.source)?])
}

/// The positions of the events that one node matches by itself.
fn matches_of(
    scanner: &dyn Scanner,
    node: usize,
    method: &str,
    must_match: bool,
) -> Result<Vec<usize>, Failure> {
    let plan = &Plan::new(scanner.definition(), scanner.count());
    unambiguously(scanner, &|| {
        let events = &mut Candidates::new(scanner, None);
        match positions_of(plan.nodes[node].step, events) {
            Ok(found) if must_match && found.is_empty() => {
                Err(Report::new(plan, events).stuck(&Stuck::at_start(node), false))
            }
            found => found.map_err(|OutOfBudget| Report::new(plan, events).undecided(method)),
        }
    })
}

fn positions_of(step: &Step, events: &mut Candidates<'_>) -> Result<Vec<usize>, OutOfBudget> {
    Ok(events.occurrences(step)?.iter().map(|hit| hit.position).collect())
}
