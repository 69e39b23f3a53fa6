//! What a recorder does with an event that it hears.

use std::any::TypeId;
use std::sync::Arc;

use super::sink::Sink;
use crate::buffer::aside::{AsideReason, Source};
use crate::buffer::erased::ErasedEvent;
use crate::buffer::lanes::{Clock, LaneHandle, RecordingBuffer};
use crate::buffer::log::EventLog;
use crate::context::origin::Origin;
use crate::context::thread_info::ThreadInfo;
use crate::event::built_in::{
    BeginDeepCopy, BeginParallelFor, BeginParallelReduce, BeginParallelScan, GraphSubmit,
};
use crate::event::traits::AnyEvent;
use crate::filter::Decision;

/// The events that direct launches and copies begin with.
pub(super) const BEGINS: [TypeId; 4] = [
    TypeId::of::<BeginParallelFor>(),
    TypeId::of::<BeginParallelReduce>(),
    TypeId::of::<BeginParallelScan>(),
    TypeId::of::<BeginDeepCopy>(),
];

/// Whether `sink` is a recorder that takes launches or copies.
pub(super) fn records_work(sink: &Sink) -> bool {
    sink.buffer().is_some() && BEGINS.iter().any(|&begin| sink.lists(begin))
}

/// Sets a submission aside with its graph's `nodes`, whose launches have no events of their own.
pub(super) fn note_graph(
    buffer: &RecordingBuffer,
    submit: &GraphSubmit,
    nodes: &Arc<EventLog>,
    emitter: Option<Arc<ThreadInfo>>,
) {
    let graph = Some((submit.graph, Arc::clone(nodes)));
    buffer.set_aside(
        &buffer.asides.lane(Source { reason: AsideReason::Graph, emitter, graph }),
        submit.clone(),
    );
}

/// Stores an event, sets it aside or passes over it, as the recorder's filter says.
#[inline]
pub(super) fn record(
    sink: &Sink,
    buffer: &RecordingBuffer,
    lane: &LaneHandle,
    event: &dyn ErasedEvent,
    origin: &Origin,
    nodes: Option<&Arc<EventLog>>,
) {
    let decision = match sink.decide(event, origin) {
        // A pool's worker may be helping another thread's region, but the test's own thread is not.
        Decision::PerhapsInside if origin.thread() == buffer.recording_thread => Decision::Outside,
        decision => decision,
    };
    if decision == Decision::Outside {
        return;
    }
    let any_event = event as &dyn AnyEvent;
    if !sink.lists(any_event.event_type()) {
        // Only its filter or the graph's nodes needed it.
    } else if decision.is_kept() {
        let time = match &buffer.clock {
            Clock::None => None,
            Clock::Host => origin.try_time(),
            Clock::Runtime(now) => now().or_else(|| origin.try_time()),
            Clock::Custom(now) => Some(now()),
        };
        buffer.push(lane, time, |events| event.push_copy(events, &origin.strand));
    } else {
        let reason = if decision == Decision::Refused {
            AsideReason::Dropped
        } else {
            AsideReason::Unplaced
        };
        event.set_copy_aside(buffer, buffer.filtered_lane(reason));
    }
    if let Some((nodes, submit)) = nodes.zip(any_event.downcast_ref()) {
        note_graph(buffer, submit, nodes, None);
    }
}
