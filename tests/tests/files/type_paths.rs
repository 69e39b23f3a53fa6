//! Files name Wakeline's types as release 0.2.0 did, whichever crate a type is in now.
//!
//! `release-0.2.0/solver.rs` is the program that wrote the traces beside it.

use std::marker::PhantomData;

use serde::Deserialize;
use wakeline::prelude::*;
use wakeline::tracing::{TracingEvent, TracingSpan};
use wakeline::{Label, Trace, UntypedEvent};

use crate::*;

#[derive(Event, Debug, Clone, Deserialize)]
struct Spilled {
    #[event(nested)]
    block: Allocation,
}

#[derive(Event, Debug, Clone)]
struct Tagged<T: std::fmt::Debug + Clone + Send + Sync + 'static>(PhantomData<T>);

const REFUSED: &str = "the verdict depends on events that are missing";
const UNTYPED: &str = "loaded without their type";

fn fixture(name: &str) -> String {
    format!("{}/tests/files/release-0.2.0/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))
}

fn old(name: &str) -> Trace {
    Trace::load(fixture(name)).unwrap()
}

/// Expects an assertion to fail on the events that are there, and not for lack of others.
macro_rules! fails {
    ($assertion:expr) => {{
        let panic = catch_unwind(AssertUnwindSafe(|| _ = $assertion)).expect_err("it should fail");
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(!message.contains(REFUSED), "{message}");
    }};
}

#[test]
fn old_files_load_whole_and_keep_their_events_when_saved_again() {
    let events = |text: &str| Vec::from_iter(text.lines().skip(1).map(String::from));
    for (name, len) in [
        ("whole", 15),
        ("streamed", 15),
        ("saved-again", 15),
        ("filtered", 12),
        ("narrowed", 5),
        ("only-untyped", 5),
        ("one-type", 1),
        ("graph-nodes", 1),
    ] {
        let (trace, text) = (old(name), std::fs::read_to_string(fixture(name)).unwrap());
        assert_eq!((trace.len(), trace.loss()), (len, Default::default()), "{name}");
        assert_eq!(events(&text_of(&trace)), events(&text), "{name}");
    }
}

#[test]
fn complete_old_traces_prove_presence_absence_and_order() {
    for trace in ["whole", "streamed", "saved-again"].map(old) {
        trace.check().unwrap();
        assert_eq!(trace.graphs().unwrap().len(), 1);
        contains_in_order!(trace, [GraphAddNode { name: "scale" }, GraphSubmit, BeginFence]);
        fails!(contains_in_order!(trace, [BeginFence, GraphSubmit]));
        happens_before!(trace, GraphSubmit, EndFence);
        fails!(happens_before!(trace, EndFence, GraphSubmit));
        // The user's `solver::Record` is not the built-in one.
        contains_none!(trace, Record);
        fails!(contains_none!(trace, BeginFence));
        assert_panics("which a graph ran", || contains_none!(trace, BeginParallelFor));
        assert_panics(UNTYPED, || contains_none!(trace, Spilled));
    }
}

#[test]
fn an_old_user_event_keeps_its_nested_allocation() {
    for name in ["whole", "streamed", "saved-again", "filtered", "narrowed"] {
        let trace = Trace::loader().with::<Spilled>().load(fixture(name)).unwrap();
        contains_in_order!(trace, [Spilled { block: Allocation { label: "x", size: 800 } }]);
        fails!(contains_in_order!(trace, [Spilled { block: Allocation { size: 801 } }]));
    }
}

#[test]
fn old_tracing_events_and_spans_load_untyped() {
    let trace = old("whole");
    let span = step!(UntypedEvent { name: "TracingSpan", fields: { name: "checkout" } });
    let paid = step!(UntypedEvent { name: "TracingEvent", fields: { message: "paid" } });
    contains_in_order!(trace, [{ &span }, PushRegion { name: "checkout" }, { &paid }, PopRegion]);
    fails!(contains_in_order!(trace, [{ &paid }, { &span }]));
    assert_panics(UNTYPED, || contains_none!(trace, TracingEvent));
    assert_panics(UNTYPED, || contains_none!(trace, TracingSpan));
}

#[test]
fn narrow_old_traces_answer_only_for_their_types() {
    let only = "was saved with only";
    for trace in ["narrowed", "one-type"].map(old) {
        for trace in [reloaded(&trace), trace] {
            contains_none!(trace, BeginFence { name: "other" });
            fails!(contains_none!(trace, BeginFence { name: "wait" }));
            assert_panics(only, || contains_none!(trace, ProfileEvent));
            assert_says(trace.check().unwrap_err(), only);
        }
    }
    let (narrowed, nodes) = (old("narrowed"), old("graph-nodes"));
    contains_none!(narrowed, GraphSubmit { graph: 1 });
    fails!(contains_none!(narrowed, GraphSubmit { graph: 0 }));
    assert_panics(UNTYPED, || contains_none!(narrowed, TracingEvent));
    contains_exactly!(nodes, [GraphAddNode { name: "scale" }]);
    fails!(contains_exactly!(nodes, [GraphAddNode { name: "other" }]));
    assert_panics(only, || contains_none!(nodes, GraphSubmit));

    let untyped = old("only-untyped");
    contains_in_order!(untyped, [UntypedEvent { name: "Record", fields: { row: 7 } }]);
    fails!(contains_in_order!(untyped, [UntypedEvent { name: "Record", fields: { row: 8 } }]));
    assert_panics(only, || contains_none!(untyped, BeginFence));
}

#[test]
fn a_filtered_old_trace_proves_only_presence() {
    let trace = old("filtered");
    contains_in_order!(trace, [BeginFence, EndFence]);
    fails!(contains_in_order!(trace, [EndFence, BeginFence]));
    assert_panics("a filter dropped", || contains_none!(trace, ProfileEvent));
    assert_says(trace.check().unwrap_err(), "filter");
}

#[track_caller]
fn assert_names(text: &str, paths: &[&str]) {
    assert!(!text.contains("wakeline_"), "{text}");
    paths.iter().for_each(|path| assert_says(text, path));
}

#[test]
fn new_files_name_events_and_sets_as_old_ones_did() {
    #[event_set]
    enum Narrow {
        BeginFence,
        GraphSubmit,
        TracingEvent,
    }

    wakeline::tracing::init();
    let trace = record(|| {
        emit(Spilled { block: Allocation::default() });
        tracing::info_span!("checkout").in_scope(|| tracing::warn!("paid"));
    });
    let event = "\"wakeline::interop::tracing::layer::TracingEvent\"";
    let span = "\"wakeline::interop::tracing::layer::TracingSpan\"";
    assert_names(&text_of(&trace), &["\"wakeline::events::Allocation\"", event, span]);
    let listed = ["\"wakeline::events::BeginFence\"", "\"wakeline::events::graph::GraphSubmit\""];
    assert_names(&text_of(&trace.only::<Narrow>()), &[listed[0], listed[1], event]);
    let untyped = text_of(&old("whole").only::<UntypedEvent>());
    assert_names(&untyped, &["\"wakeline::interop::files::untyped::UntypedEvent\""]);
}

#[test]
fn new_files_translate_generic_arguments() {
    let trace = record(|| emit(Tagged::<(EndFence, Vec<Label>, TracingSpan)>(PhantomData)));
    let path = "Tagged<(wakeline::events::EndFence, alloc::vec::Vec<wakeline::event::label::Label>, \
                wakeline::interop::tracing::layer::TracingSpan)>";
    // The field's own `Debug` text is the user's, and is written as it is.
    assert_names(text_of(&trace).split("$debug").next().unwrap(), &[path]);
    let narrow = Recorder::<Tagged<EndFence>>::new().record(|| ());
    assert_names(&text_of(&narrow), &["Tagged<wakeline::events::EndFence>"]);
}

#[test]
fn new_files_translate_the_paths_in_gaps() {
    let filtered = Recorder::all().filter(named("kept")).record(|| {
        marker("dropped");
        emit(Tagged::<EndFence>(PhantomData));
    });
    assert_names(&text_of(&filtered), &["\"type\":\"wakeline::events::ProfileEvent\""]);
    assert_names(&text_of(&old("whole")), &["\"type\":\"wakeline::events::BeginParallelFor\""]);
    let unopened = Recorder::all().filter(pair(of_type::<BeginFence>())).record(|| ());
    assert_names(&text_of(&unopened), &["\"unopened\":"]);
}

#[test]
fn types_that_differ_only_in_a_built_in_argument_load_apart() {
    #[derive(Event, Debug, Clone, Deserialize)]
    #[serde(bound = "")]
    struct Count<T: std::fmt::Debug + Clone + Send + Sync + 'static> {
        of: u64,
        #[serde(skip)]
        kind: PhantomData<T>,
    }

    let text = text_of(&record(|| {
        emit(Count::<BeginFence> { of: 1, kind: PhantomData });
        emit(Count::<EndFence> { of: 2, kind: PhantomData });
    }));
    let loader = Trace::loader().with::<Count<BeginFence>>().with::<Count<EndFence>>();
    let trace = loader.read(text.as_bytes()).unwrap();
    assert_eq!(trace.only::<Count<BeginFence>>()[0].of, 1);
    assert_eq!(trace.only::<Count<EndFence>>()[0].of, 2);
}
