//! What a recorder does with an event that it hears.

use std::any::TypeId;
use std::sync::Arc;

use super::aside::Source;
use super::filter::Fit;
use super::origin::Origin;
use super::payload::Payload;
use super::sink::Sink;
use super::store::{LaneHandle, Store};
use crate::event::AnyEvent;
use crate::events::{
    BeginDeepCopy, BeginParallelFor, BeginParallelReduce, BeginParallelScan, GraphSubmit,
};
use crate::trace::Trace;
use crate::trace::evidence::{Cause, ThreadInfo};

/// The events that direct launches and copies begin with.
pub(super) const BEGINS: [TypeId; 4] = [
    TypeId::of::<BeginParallelFor>(),
    TypeId::of::<BeginParallelReduce>(),
    TypeId::of::<BeginParallelScan>(),
    TypeId::of::<BeginDeepCopy>(),
];

pub(super) fn records_work(sink: &Sink) -> bool {
    sink.store().is_some() && BEGINS.iter().any(|&begin| sink.lists(begin))
}

pub(super) fn note_graph(
    store: &Store,
    submit: &GraphSubmit,
    nodes: &Trace,
    emitter: Option<Arc<ThreadInfo>>,
) {
    let graph = Some((submit.graph, nodes.clone()));
    store.set_aside(
        &store.asides.lane(Source { cause: Cause::Graph, emitter, graph }),
        submit.clone(),
    );
}

/// Stores an event, sets it aside or passes over it, as the recorder's filter says.
#[inline]
pub(super) fn record(
    sink: &Sink,
    store: &Store,
    lane: &LaneHandle,
    event: &dyn Payload,
    origin: &Origin,
    nodes: Option<&Trace>,
) {
    let fit = match sink.fit(event, origin) {
        // The thread that runs the test is no pool that a region of another thread has work for.
        Fit::PerhapsInside if origin.thread() == store.recording_thread => Fit::Outside,
        fit => fit,
    };
    if fit == Fit::Outside {
        return;
    }
    let any_event = event as &dyn AnyEvent;
    if !sink.lists(any_event.event_type()) {
        // Only its filter or the graph's nodes needed it.
    } else if fit.is_kept() {
        let time = store.timed.then(|| origin.time());
        store.push(lane, time, |events| event.push_copy(events, &origin.strand));
    } else {
        let cause = if fit == Fit::Refused { Cause::Dropped } else { Cause::Unplaced };
        event.set_copy_aside(store, store.filtered_lane(cause));
    }
    if let Some((nodes, submit)) = nodes.zip(any_event.downcast_ref()) {
        note_graph(store, submit, nodes, None);
    }
}
