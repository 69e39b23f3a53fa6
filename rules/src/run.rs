//! Runs each rule on each of its parts.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use wakeline_core::internal::one_line;
use wakeline_trace::__private::Compiled;
use wakeline_trace::{Failure, Trace};

use crate::input::{Events, Input};
use crate::log::{self, Lines};
use crate::mistake::Source;
use crate::parts::{Part, PartEvents, Parts};
use crate::pattern::{Assertion, Question};
use crate::rule::{Rule, Rules};
use crate::stop::{Stop, guarded};
use crate::traces::{self, OwnTypes};
use crate::{misfits, parallel};

/// What became of one rule.
pub struct Outcome {
    /// The name of the rule's source.
    pub source: String,
    /// The line on which the rule starts.
    pub line: usize,
    /// The rule as written, on one line.
    pub text: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// How long it took.
    pub time: Duration,
}

/// Whether a rule holds.
pub enum Verdict {
    /// It does, on all its parts.
    Holds,
    /// It does not, or the input cannot prove that it does. This is the report.
    Fails(String),
    /// It does not fit the input, as if it had not compiled. This is the message.
    Mistake(String),
}

impl Rules {
    /// Runs all the rules, side by side. `budget` is the work budget of each search, if not the usual one.
    pub fn check(&self, input: &Input, budget: Option<u64>) -> Vec<Outcome> {
        let types = if let Events::Trace(trace) = &input.events {
            Some(OwnTypes::new(trace, &self.declared))
        } else {
            None
        };
        let parts =
            Parts { input, types, known: (0..self.subjects).map(|_| OnceLock::new()).collect() };
        let cost = |rule: &Rule| {
            rule.assertion.as_ref().map_or(0, |it| it.captures.len().min(1) + it.alternatives.len())
                as u64
        };
        parallel::map_costly_first(&self.all, cost, |rule| {
            let start = Instant::now();
            let verdict = match guarded(|| run(rule, &parts, &self.declared, budget)) {
                Ok(()) => Verdict::Holds,
                Err(Stop::Failure(report)) => Verdict::Fails(
                    Vec::from_iter(report.lines().map(|it| one_line(&it, usize::MAX))).join("\n"),
                ),
                Err(Stop::Mistake(mistake)) => Verdict::Mistake(mistake.render(&self.sources)),
            };
            let Source { name, .. } = &self.sources[rule.place.source];
            Outcome {
                source: name.clone(),
                line: rule.place.line,
                text: rule.text.clone(),
                verdict,
                time: start.elapsed(),
            }
        })
    }
}

fn run(rule: &Rule, parts: &Parts<'_>, declared: &[&str], budget: Option<u64>) -> Result<(), Stop> {
    let Some(assertion) = &rule.assertion else {
        return on_each(&parts.of(&rule.subject)?, |part| match part {
            PartEvents::Trace(trace) if rule.subject.only_type().is_none() => {
                Ok(trace.check().err().map(|error| move || error.to_string()))
            }
            _ => Err(rule
                .place
                .mistake("`check()` takes a Wakeline trace with all its types")
                .into()),
        });
    };
    let report = |failure: Failure| move || report(assertion, &failure);
    match (&parts.input.events, &parts.types) {
        (Events::Trace(whole), Some(types)) => {
            traces::check_steps(assertion, whole, types, rule.subject.only_type())?
        }
        (Events::Log(log), _) => log::check_steps(assertion, log)?,
        (Events::Trace(_), None) => unreachable!("a trace's types are listed first"),
    }
    let own_parts = parts.of(&rule.subject)?;
    let (verdict, slip) = misfits::find(declared, || match &parts.input.events {
        Events::Trace(_) => {
            let pattern = assertion.compile(traces::leaf, budget);
            on_each(&own_parts, |part| {
                let PartEvents::Trace(trace) = part else {
                    unreachable!("the parts of a trace are traces")
                };
                Ok(ask_trace(assertion, trace, &pattern).err().map(report))
            })
        }
        Events::Log(log) => {
            let pattern = assertion.compile(log::leaf, budget);
            on_each(&own_parts, |part| {
                let PartEvents::Log(order) = part else {
                    unreachable!("the parts of a log are its lines")
                };
                Ok(assertion.ask(&Lines::new(log, order.clone()), &pattern).err().map(report))
            })
        }
    });
    verdict.and(slip.map_or(Ok(()), |mistake| Err(mistake.into())))
}

fn ask_trace(
    assertion: &Assertion,
    trace: &Trace,
    pattern: &Compiled<'_, Trace>,
) -> Result<(), Failure> {
    match assertion.question {
        Question::HappensBefore => Compiled::happens_before(trace, pattern),
        Question::Concurrent => Compiled::concurrent(trace, pattern),
        _ => assertion.ask(trace, pattern),
    }
}

/// Reports the first part on which `test` finds a failure, and how many there are. The failure writes its report
/// only if it is asked to.
fn on_each<R: FnOnce() -> String>(
    parts: &[Part],
    test: impl Fn(&PartEvents) -> Result<Option<R>, Stop>,
) -> Result<(), Stop> {
    let (mut first, mut failures) = (None, 0);
    for part in parts {
        if let Some(report) =
            guarded(|| test(&part.events)).map_err(|stop| stop.in_part(&part.names))?
        {
            first.get_or_insert_with(|| (part.names.join(", "), report()));
            failures += 1;
        }
    }
    let Some((name, report)) = first else { return Ok(()) };
    Err(Stop::Failure(match failures {
        _ if name.is_empty() => report,
        1 => format!("in {name}:\n{report}"),
        _ => format!("in {failures} of {} parts, first in {name}:\n{report}", parts.len()),
    }))
}

/// The text of the macro's panic. Where that advises a call that a rule cannot make, this names the option.
fn report(assertion: &Assertion, failure: &Failure) -> String {
    let message =
        assertion.message.as_ref().map_or_else(String::new, |message| format!("{message}\n"));
    let report = format!("{}! failed: {message}{failure}", assertion.name);
    let advice = |line: &str| match line {
        _ if line.starts_with("help: or raise the budget") => {
            "help: or raise the budget with `--budget MOVES`".into()
        }
        _ if line.starts_with("help: state how far") => {
            line.replace("`with_clock_skew(duration)`", "`--clock-skew 5ms`")
        }
        _ if line.starts_with("help: give all the events times") => {
            line.replace("events times", "events times, for logs with `--time-field`")
        }
        _ => line.to_string(),
    };
    Vec::from_iter(report.lines().map(advice)).join("\n")
}
