//! The messages that say why a trace cannot prove a claim, and what to do about it.

use std::fmt;
use std::path::Path;

use wakeline_core::internal::{clipped, short_name};
use wakeline_core::{AnyEvent, Value};

use super::gap::{Cause, Gap, GapContents, Types};
use super::loss::Loss;

const ASSUME_COMPLETE: &str = "to judge only the events that it has, use `assume_complete()`";

/// Why a trace cannot prove a claim. It prints as "the trace {problem}; {advice}".
pub(crate) struct Doubt {
    /// Completes the sentence "the trace ...".
    pub(crate) problem: String,
    pub(crate) advice: String,
}

impl Doubt {
    pub(super) fn of_loss(loss: Loss, missing_journal: Option<&Path>) -> Self {
        let advice = match missing_journal {
            Some(journal) => format!(
                "its last events may be in its journal, which was {journal:?}, so load it from that \
                 folder; {ASSUME_COMPLETE}"
            ),
            None if loss.cut_short => {
                format!("if a region or a span was still open, close it first; {ASSUME_COMPLETE}")
            }
            None => ASSUME_COMPLETE.into(),
        };
        Self { problem: Loss { unopened: false, ..loss }.to_string(), advice }
    }

    pub(super) fn of_types_left_out(names: &[&str]) -> Self {
        let problem = format!("comes from a recorder that left out {}", names.join(", "));
        Self { problem, advice: "add to the recorder's set, or use `record`".into() }
    }

    pub(super) fn of_type_outside_set(path: &str) -> Self {
        let problem = format!("has a set in which `{}` cannot occur", short_name(path));
        Self { problem, advice: "record or narrow it with a set that has this type".into() }
    }

    /// The doubt that `gap` raises. `example` is one of the gap's events, if they are known.
    pub(crate) fn of(gap: &Gap, example: Option<&dyn AnyEvent>) -> Self {
        let problem = gap.problem.clone().unwrap_or_else(|| problem(gap, example));
        Self { problem, advice: advice(gap) }
    }
}

fn problem(gap: &Gap, example: Option<&dyn AnyEvent>) -> String {
    let what = match (example, &gap.contents) {
        (Some(event), _) => clipped(&event),
        (None, GapContents::Any(Types::One(path))) => {
            format!("more `{}` events than could be kept for checking", short_name(path))
        }
        (None, _) => "events".into(),
    };
    match (gap.cause, example) {
        (Cause::Unscoped, _) => {
            let thread =
                gap.stray.as_ref().map_or("a thread".into(), |stray| stray.emitter.to_string());
            format!("lacks {what}, which {thread} emitted with no scope or an older one")
        }
        (Cause::Unplaced, _) => format!(
            "lacks {what}, which another thread or task emitted while the region was open, perhaps \
             on its behalf"
        ),
        (Cause::Cut, _) => {
            format!("is a slice, and only the clocks of two machines tell whether it has {what}")
        }
        (Cause::Graph, Some(begin)) => {
            let (name, node) = (begin.event_name(), describe_node(begin));
            format!("has no `{name}` for {node}, which a graph ran")
        }
        (Cause::Graph, None) => "has no Begin and End for the nodes of its many graphs".into(),
        (Cause::HiddenByTracing, Some(sample)) => format!(
            "may lack {}, which the limit of `log` or a filter of the subscriber hides",
            describe_sample(sample, gap)
        ),
        _ => format!("lacks {what}, which the recorder's filter dropped"),
    }
}

/// Names the graph node for which `begin` is the missing Begin.
fn describe_node(begin: &dyn AnyEvent) -> String {
    let mut words = String::new();
    begin.event_fields(&mut |field| match (field.name, field.value) {
        ("name", name) => words = format!("the node {name:?}"),
        ("dst", Value::Nested(view)) => {
            view.event_fields(&mut |field| match (field.name, field.value) {
                ("label", Value::Text("")) => words = "a node that copies or fills".into(),
                ("label", label) => words = format!("the node that copies into {label:?}"),
                _ => {}
            })
        }
        _ => {}
    });
    clipped(&words)
}

/// Prints the fields of `sample` that are known.
fn describe_sample(sample: &dyn AnyEvent, gap: &Gap) -> String {
    let GapContents::Like { unknown, .. } = gap.contents else { return clipped(&sample) };
    let mut known = Vec::new();
    sample.event_fields(&mut |field| {
        if !unknown.contains(&field.name) {
            known.push(format!("{}: {:?}", field.name, field.value));
        }
    });
    clipped(&format_args!("{} {{ {}, .. }}", sample.event_name(), known.join(", ")))
}

fn advice(gap: &Gap) -> String {
    let advice = match gap.cause {
        Cause::Unscoped => {
            "to hear every thread, mark the test `#[wakeline::test]`, or hand `current_scope()` to \
             the thread or task"
        }
        Cause::Unplaced => {
            "hand `current_scope()` or the span to the work from inside the region, or use \
             `assume_complete()` to leave such events out"
        }
        Cause::Dropped => {
            "widen the filter, narrow the step to what the filter keeps, or use `assume_complete()` \
             to judge only the events that it kept"
        }
        Cause::Filtered => {
            "remove the filter, or use `assume_complete()` if it kept all that matters"
        }
        Cause::Unopened => {
            "correct the name, or use `assume_complete()` if it may rightly be absent"
        }
        Cause::Graph => {
            "a graph's nodes emit no Begin and End; to judge only direct launches and copies, name \
             them in the step or use `assume_complete()`"
        }
        Cause::LayerBypassed => {
            "add `wakeline::tracing::TracingLayer` to each subscriber that the test makes, and install \
             no other logger for `log`"
        }
        Cause::NoLayer => {
            "mark the test `#[wakeline::test]`, or call `wakeline::tracing::init()` before the \
             recording starts and install no other subscriber"
        }
        Cause::HiddenByTracing => {
            "give the step a `level` and a `target` that get through, raise the limit, or put the \
             filter on the other layers only"
        }
        Cause::Untyped => {
            let GapContents::Any(Types::NamesakesOf(path)) = &gap.contents else {
                return ASSUME_COMPLETE.into();
            };
            return format!(
                "load it with `Trace::loader().with::<{0}>()`, or for a program that a test starts, call \
                 `with::<{0}>()` on the test's recording",
                short_name(path)
            );
        }
        Cause::NotSaved => "save a trace that has all the types",
        Cause::Kokkos => "assert on what Kokkos does report",
        Cause::Cut => {
            "state how far the clocks may differ, with `with_clock_skew(duration)`, and cut further than that \
             from the event; or slice each of `processes()`"
        }
        Cause::Lost => ASSUME_COMPLETE,
        Cause::Merged => "take each of its `processes()`",
        Cause::Unawaited => "wait for the program, and then assert on `snapshot()` or `finish()`",
    };
    advice.into()
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the trace {}; {}", self.problem, self.advice)
    }
}
