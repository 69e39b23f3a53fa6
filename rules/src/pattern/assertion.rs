//! One call of an assertion macro.

use std::rc::Rc;
use std::time::Duration;

use wakeline_core::internal::{Probe, clipped};
use wakeline_trace::__private::comparing::{Comparing, OfOneType};
use wakeline_trace::__private::for_rules::{Events, HasProcesses, Leaf, Unread};
use wakeline_trace::__private::indexing::{ByHash, Indexing};
use wakeline_trace::__private::{Comparison, Compiled, LeafBuilder, Process, Syntax};
use wakeline_trace::Failure;
use wakeline_trace::matchers::{Matcher, satisfies};

use super::matching::{Captures, Operand};
use super::term::{Field, Form, Term, Test};
use crate::datum::Datum;
use crate::expression::Expression;
use crate::mistake::{Mistake, Place};

/// The numbers in `syntax` are indices into the lists.
pub struct Assertion {
    /// The macro's name.
    pub name: &'static str,
    pub question: Question,
    pub syntax: &'static Syntax,
    pub alternatives: Vec<Alternative>,
    /// Each with the slots of the captures that it reads.
    pub guards: Vec<(Expression, &'static [usize])>,
    pub counts: Vec<usize>,
    pub durations: Vec<(Place, Duration)>,
    pub comparisons: Vec<GuardComparison>,
    pub captures: Vec<&'static str>,
    pub message: Option<String>,
}

pub enum Question {
    /// With a trigger, this is `for_every!`.
    InOrder,
    Exactly,
    None,
    /// The test of the count, and its description.
    Times(Test, &'static str),
    PrecededBy,
    AtMostOpen(usize),
    InSameOrder,
    FindAll,
    HappensBefore,
    Concurrent,
}

/// One alternative of a step.
pub struct Alternative {
    pub term: Term,
    /// The fields of the step's `in Process { .. }`.
    pub process: Option<Vec<Field>>,
}

/// A part of a guard that compares two captures, which the search can look up.
pub struct GuardComparison {
    pub guard: usize,
    pub reads: [usize; 2],
    pub is_strict: bool,
}

const PROCESS_FIELDS: [&str; 3] = ["rank", "name", "id"];

impl Assertion {
    /// The pattern for the subject `H`. `leaf` makes the test of one alternative, unless that is `_`.
    pub fn compile<'p, H: HasProcesses + 'p>(
        &'p self,
        leaf: impl Fn(&'p Term, Rc<Captures>) -> Box<dyn Leaf<H> + 'p>,
        budget: Option<u64>,
    ) -> Compiled<'p, H> {
        let (over, captures) = (LeafBuilder::<H>::UNKNOWN, Rc::new(Captures::new(&self.captures)));
        let leaves = self.alternatives.iter().map(|Alternative { term, process }| {
            let own = if let Form::Any = term.form {
                over.any()
            } else {
                leaf(term, Rc::clone(&captures))
            };
            let Some(fields) = process else { return own };
            over.in_process(own, Rc::clone(&captures), |process, captures, probe| {
                test_process(fields, process, captures, probe)
            })
        });
        let guards = self.guards.iter().map(|(condition, reads)| {
            let reads = Vec::from_iter(reads.iter().map(|&slot| captures.0[slot].0.clone()));
            over.guard(reads, |reads| condition.holds(&|read| reads[read].value().into_datum()))
        });
        let comparisons =
            self.comparisons.iter().map(|&GuardComparison { guard, reads, is_strict }| {
                let [lesser, greater] = reads.map(|read| &captures.0[self.guards[guard].1[read]].0);
                Comparison {
                    guard,
                    reads,
                    is_strict,
                    keys: (&&Comparing(lesser, greater)).wakeline_keys(),
                }
            });
        let indexed = Vec::from_iter(
            captures.0.iter().map(|(capture, _)| (&&&Indexing(capture)).wakeline_capture()),
        );
        let durations = Vec::from_iter(self.durations.iter().map(|(_, duration)| *duration));
        Compiled::new(
            self.syntax,
            Vec::from_iter(leaves),
            Vec::from_iter(guards),
            &self.counts,
            &indexed,
        )
        .with(&durations, Vec::from_iter(comparisons))
        .with_budget(budget)
    }

    /// Raises the mistakes in each `in Process { .. }`.
    pub fn check_processes(
        &self,
        captures: &Captures,
        try_with: impl Fn(&mut dyn FnMut(&mut Probe<'_>)),
    ) {
        let example = Process { name: "solver".into(), id: 0, rank: 0 };
        for fields in self.alternatives.iter().filter_map(|it| it.process.as_ref()) {
            try_with(&mut |probe| _ = test_process(fields, &example, captures, probe));
        }
    }

    /// A test of a process's name that none of the input's `names` passes would let a claim of absence pass.
    pub fn check_process_names(&self, names: impl Fn() -> Vec<String>) -> Result<(), Mistake> {
        let fields = self.alternatives.iter().filter_map(|it| it.process.as_ref()).flatten();
        for Field { term, .. } in fields.filter(|it| it.name == "name" && !it.term.binds) {
            let (captures, mut names) = (Captures::new(&[]), names());
            let passes = |name: &String| {
                let name = Datum::Text(name.as_str().into());
                captures.test_field("name", term, Operand::Datum(&name), &mut Probe::default())
            };
            if !names.is_empty() && !names.iter().any(passes) {
                names.dedup();
                let names = clipped(&format_args!("{names:?}"));
                return Err(term
                    .place
                    .mistake(format!("no process has such a name; the input has {names}")));
            }
        }
        Ok(())
    }

    /// Asks any question but those about order, which only a trace can answer.
    pub fn ask<H: Events + Unread>(
        &self,
        events: &H,
        pattern: &Compiled<'_, H>,
    ) -> Result<(), Failure> {
        match &self.question {
            Question::InOrder => Compiled::in_order(events, pattern),
            Question::Exactly => Compiled::exactly(events, pattern),
            Question::None => Compiled::none(events, pattern),
            Question::Times(test, words) => Compiled::times(
                events,
                pattern,
                satisfies(words, |&count: &usize| test.matches(&Datum::Int(count as i128))),
            ),
            Question::PrecededBy => Compiled::preceded_by(events, pattern),
            Question::AtMostOpen(limit) => Compiled::at_most_open(events, pattern, *limit),
            Question::InSameOrder => Compiled::in_same_order(events, pattern),
            Question::FindAll => Compiled::find_all(events, pattern, || ()).map(drop),
            Question::HappensBefore | Question::Concurrent => unreachable!("the caller asks those"),
        }
    }
}

fn test_process(
    fields: &[Field],
    process: &Process,
    captures: &Captures,
    probe: &mut Probe<'_>,
) -> bool {
    fields.iter().all(|field| {
        let value = match field.name {
            "rank" => Datum::Int(process.rank.into()),
            "name" => Datum::Text(process.name.as_str().into()),
            "id" => Datum::Int(process.id.into()),
            _ => field.refuse("Process", &PROCESS_FIELDS),
        };
        captures.test_field(field.name, &field.term, Operand::Datum(&value), probe)
    })
}
