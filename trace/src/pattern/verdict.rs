//! Decides an assertion: asks its question, and then whether the trace can vouch for the answer.

use wakeline_core::internal::Probe;

use super::binder::Limits;
use super::candidates::Candidates;
use super::failure::{Failure, FailureKind};
use super::invariants::Disorder;
use super::marks::Mark;
use super::merged::Merged;
use super::plan::Plan;
use super::question::{Flaw, Inquiry, Question};
use super::report::Report;
use super::risk::{self, Risk};
use super::scanner::Scanner;
use super::search::{Mode, Search, Stuck};
use super::skew;
use super::syntax::{Item, Step, Syntax};
use super::table::UNBOUND;
use super::work::OutOfBudget;
use crate::ambiguity::{self, Part};
use crate::trace::evidence::{Doubt, Skew};

/// Decides an assertion. After a pass, the pattern's captures hold the values of the match.
#[track_caller]
pub(super) fn decide(scanner: &dyn Scanner, question: Question<'_>) -> Result<(), Failure> {
    if let (Question::Exactly, definition) = (question, scanner.definition()) {
        let allows_skips = definition.syntax.trigger.is_some()
            || Plan::new(definition, 0).nodes.iter().any(|node| node.negated);
        assert!(!allows_skips, "an exact match has no gaps, so it takes no `!step` and no `=>`");
    }
    require_times(scanner)?;
    match scanner.skew() {
        None => unambiguously(scanner, &|| decide_once(scanner, question)),
        Some(skew) => unambiguously(scanner, &|| decide_across_clocks(scanner, question, skew)),
    }?;
    fail_if_in_doubt(scanner, risk::doubt_cuts(scanner))
}

/// Like `decide_once`, for the events of several machines.
#[cold]
fn decide_across_clocks(
    scanner: &dyn Scanner,
    question: Question<'_>,
    skew: Skew,
) -> Result<(), Failure> {
    match decide_once(scanner, question) {
        Ok(()) => {
            fail_if_skewed(scanner, skew::doubt(scanner, skew, question, true), question.method())
        }
        Err(mut failure) => {
            if let (FailureKind::Mismatch, Ok(Some(Doubt { problem, advice }))) =
                (failure.kind, skew::doubt(scanner, skew, question, false))
            {
                failure.kind = FailureKind::Incomplete;
                failure.append(format!("note: The trace {problem}.\nhelp: {advice}"));
            }
            Err(failure)
        }
    }
}

fn fail_if_skewed(
    scanner: &dyn Scanner,
    doubt: Result<Option<Doubt>, OutOfBudget>,
    method: &str,
) -> Result<(), Failure> {
    let Some(doubt) = doubt.transpose() else { return Ok(()) };
    let (plan, events) =
        (Plan::new(scanner.definition(), scanner.count()), Candidates::new(scanner, None));
    let report = Report::new(&plan, &events);
    Err(match doubt {
        Ok(doubt) => report
            .refused("the verdict depends on the order of the events of two processes", &doubt),
        Err(OutOfBudget) => report.undecided(method),
    })
}

#[inline]
fn require_times(scanner: &dyn Scanner) -> Result<(), Failure> {
    if !scanner.lacks_times() {
        return Ok(());
    }
    let advice = "record with `Recorder::all().timed()`, or take the `Recording` parameter of a `#[wakeline::test]`";
    let plan = Plan::new(scanner.definition(), scanner.count());
    let doubt = Doubt { problem: "has no times".into(), advice: advice.into() };
    Err(Report::new(&plan, &Candidates::new(scanner, None))
        .refused("`within` needs the times of the events", &doubt))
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
    let Err([problem, advice]) =
        ambiguity::for_all_answers(&|| ask().is_ok_and(|other| other == answer))
    else {
        // The captures must have the values of the first search again.
        return ask();
    };
    let plan = Plan::new(scanner.definition(), scanner.count());
    Err(Report::new(&plan, &Candidates::new(scanner, None)).refused(
        "the verdict depends on a comparison that has no sure answer",
        &Doubt { problem, advice },
    ))
}

fn fail_if_in_doubt(scanner: &dyn Scanner, doubt: Option<Doubt>) -> Result<(), Failure> {
    let Some(doubt) = doubt else { return Ok(()) };
    let plan = Plan::new(scanner.definition(), scanner.count());
    Err(Report::new(&plan, &Candidates::new(scanner, None))
        .refused("the verdict depends on events that are missing", &doubt))
}

fn decide_once(scanner: &dyn Scanner, question: Question<'_>) -> Result<(), Failure> {
    let rerun = |merged: &Merged<'_>| passes_with(scanner, merged, question).unwrap_or(false);
    let risk = match question {
        Question::InOrder if passes_in_one_scan(scanner, question) => return Ok(()),
        Question::InOrder
        | Question::Refuted(_)
        | Question::PrecededBy
        | Question::AtMostOpen(_) => Risk::Forbidden(&rerun),
        Question::Exactly => Risk::AnyEvent,
        Question::None | Question::Times(_) => Risk::Found(&rerun),
        Question::InSameOrder => Risk::AnyMatch,
    };
    if !(matches!(question, Question::None) && passes_in_one_scan(scanner, question)) {
        let mut inquiry = Inquiry::new(Candidates::new(scanner, None), question);
        match inquiry.find_flaw(question).transpose() {
            None if let Some((key, similar)) = inquiry.events.misspelt_key() => {
                return Err(Report::new(&inquiry.plan, &inquiry.events).misspelt(key, &similar));
            }
            None => {}
            Some(Ok(flaw)) => {
                return Err(Report::new(&inquiry.plan, &inquiry.events).of_flaw(&flaw, question));
            }
            Some(Err(OutOfBudget)) => {
                return Err(
                    Report::new(&inquiry.plan, &inquiry.events).undecided(question.method())
                );
            }
        }
    }
    // If this searches again, the captures get the values of a match that no missing event breaks.
    fail_if_in_doubt(scanner, risk::doubt(scanner, risk))
}

/// Whether the assertion passes with missing events put back. Those may belong to another test, so
/// a count must be right with any number of them.
fn passes_with(
    scanner: &dyn Scanner,
    merged: &Merged<'_>,
    question: Question<'_>,
) -> Result<bool, OutOfBudget> {
    let mut inquiry = Inquiry::new(Candidates::new(scanner, Some(merged)), question);
    if let Question::Times(times) = question {
        let step = inquiry.plan.nodes[0].step;
        let most = inquiry.events.occurrences(step)?.len();
        let least = Candidates::new(scanner, None).occurrences(step)?.len();
        return Ok((least..=most).all(|count| times.matches(&count)));
    }
    Ok(inquiry.find_flaw(question)?.is_none())
}

/// Whether the events so far break a question about triggers or pairs, which no later event could mend.
pub(super) fn is_broken(scanner: &dyn Scanner, question: Question<'_>) -> bool {
    let flaw = Inquiry::new(Candidates::new(scanner, None), question).find_flaw(question);
    !matches!(
        flaw,
        Ok(None | Some(Flaw::NoTrigger | Flaw::Disorder(Disorder::Unmatched(_))))
            | Err(OutOfBudget)
    )
}

/// A shortcut for the usual assertion, which has a few steps with no captures and passes. One scan
/// shows that, with no allocation. `false` means only that the full search is needed.
fn passes_in_one_scan(scanner: &dyn Scanner, question: Question<'_>) -> bool {
    let syntax = scanner.definition().syntax;
    let plain = |item: &Item| match item {
        Item::Step(Step { leaves: [leaf], captures: [], guard: None, .. }) => Some(*leaf),
        _ => None,
    };
    let find = |leaf, from| {
        ambiguity::enter(Part::Leaf(leaf));
        scanner.find(leaf, from..scanner.count(), &mut Probe::default())
    };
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

/// Calls `visit` with the positions of each match of `find_all!`, while the captures hold its values.
#[track_caller]
pub(super) fn find_all(
    scanner: &dyn Scanner,
    visit: &mut dyn FnMut(Vec<usize>),
) -> Result<(), Failure> {
    let definition = scanner.definition();
    assert!(definition.syntax.trigger.is_none(), "`find_all` takes no `=>`");
    require_times(scanner)?;
    fail_if_in_doubt(scanner, risk::doubt(scanner, Risk::AnyMatch))?;
    if let Some(skew) = scanner.skew() {
        fail_if_skewed(scanner, skew::doubt_listing(scanner, skew), "find_all")?;
    }
    let plan = &Plan::new(definition, scanner.count());
    let (positions, values) = unambiguously(scanner, &|| {
        let (events, mut search) = (
            &mut Candidates::new(scanner, None),
            Search::new(plan, Mode::First, Limits::skipping(Mark::Owned)),
        );
        let (mut positions, mut values) = (Vec::new(), Vec::new());
        events.marks[Mark::Owned as usize].reset(events.len);
        search.start(None, events);
        while search
            .next_match(events)
            .map_err(|OutOfBudget| Report::new(plan, events).undecided("find_all"))?
        {
            search.path.iter().for_each(|choice| events.owners().set(choice.hit.position, 0));
            positions.push(Vec::from_iter(search.path.iter().map(|choice| choice.hit.position)));
            values.extend(&search.binder.values[..definition.captures.len()]);
            search.leave_match();
        }
        match search.stuck.filter(|_| positions.is_empty()) {
            Some(stuck) => {
                Err(Report::new(plan, events).of_flaw(&Flaw::Stuck(stuck), Question::InOrder))
            }
            None => Ok((positions, SameAnyway(values))),
        }
    })?;
    let mut values = values.0.into_iter();
    for positions in positions {
        let own = definition.captures.iter().zip(values.by_ref().take(definition.captures.len()));
        own.filter(|(_, id)| *id != UNBOUND).for_each(|(capture, id)| capture.select(id));
        visit(positions);
    }
    Ok(())
}

/// Ids of values, which two searches may number differently although they find the same events.
struct SameAnyway(Vec<u32>);

impl PartialEq for SameAnyway {
    fn eq(&self, _: &Self) -> bool {
        true
    }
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
        match events.positions(plan.nodes[node].step) {
            Ok(found) if must_match && found.is_empty() => Err(Report::new(plan, events)
                .of_flaw(&Flaw::Stuck(Stuck::at_start(node)), Question::InOrder)),
            found => found.map_err(|OutOfBudget| Report::new(plan, events).undecided(method)),
        }
    })
}
