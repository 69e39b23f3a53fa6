//! Pipelines, launched directly and as graphs.

mod direct;
mod ends;
mod faults;
mod fusion;
mod graphs;
mod random;

use wakeline::Result;
use wakeline::prelude::*;

/// What `run` does, as one line: each event that orders work, with instances as `A`, `B`, .. in the
/// order of `ids`.
///
/// `P` is a launch, `F` a fence, `R` and `W` a record and a wait; `C` creates a graph, `2<1` adds
/// node 2 after node 1, `I` instantiates and `S` submits; brackets are a region.
fn story<T>(ids: &[u32], run: impl FnOnce() -> Result<T>) -> (Result<T>, String) {
    #[event_set]
    enum Step {
        BeginParallelFor,
        BeginFence,
        Record,
        Wait,
        GraphCreate,
        GraphAddNode,
        GraphAddJoin,
        GraphInstantiate,
        GraphSubmit,
        PushRegion,
        PopRegion,
        AllocateData,
    }

    let (outcome, trace) = Recorder::<Step>::new().record_with(run);
    let on = |id: u32| ids.iter().zip('A'..).find(|(known, _)| **known == id).unwrap().1;
    let words = trace.to_vec().into_iter().map(|step| match step {
        Step::BeginParallelFor(it) => format!("P({})", on(it.dev_id)),
        Step::BeginFence(it) => format!("F({},{})", on(it.dev_id), it.name),
        Step::Record(it) => format!("R({})", on(it.dev_id)),
        Step::Wait(it) => format!("W({})", on(it.dev_id)),
        Step::GraphCreate(it) => format!("C({})", on(it.dev_id)),
        Step::GraphAddNode(it) => format!("{}<{}", it.node, it.predecessor),
        Step::GraphAddJoin(it) => format!("{}<{:?}", it.node, it.predecessors).replace(' ', ""),
        Step::GraphInstantiate(_) => "I".into(),
        Step::GraphSubmit(it) => format!("S({})", on(it.dev_id)),
        Step::PushRegion(_) => "[".into(),
        Step::PopRegion(_) => "]".into(),
        Step::AllocateData(_) => "allocation".into(),
    });
    (outcome, words.collect::<Vec<_>>().join(" "))
}

/// The story of a pipeline that ends with a value.
#[track_caller]
fn story_of<V>(ids: &[u32], pipeline: Pipeline<'_, impl Scheduler, V>) -> String {
    let (outcome, story) = story(ids, || pipeline.sync_wait());
    assert!(outcome.unwrap().is_some());
    story
}

/// Touches no view, so only the pipeline orders it.
#[kernel]
fn idle(_i: usize) {}
