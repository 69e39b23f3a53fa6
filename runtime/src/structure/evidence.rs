//! Whether a recording has all the events that an answer rests on.

use std::any::TypeId;

use crate::event::Event;
use crate::events::*;
use crate::trace::Trace;

pub(super) type EventType = (TypeId, &'static str);

const fn of<E: Event>() -> EventType {
    (TypeId::of::<E>(), E::NAME)
}

/// What gives a graph its shape.
pub(super) const EDGES: &[EventType] = &[of::<GraphAddNode>(), of::<GraphAddJoin>()];

pub(super) const RUNS: &[EventType] = &[of::<GraphSubmit>()];

/// What orders threads and instances. Any work does, when one thread launches it and another waits.
pub(super) const TIMELINE: &[EventType] = &[
    of::<BeginFence>(),
    of::<EndFence>(),
    of::<Record>(),
    of::<Wait>(),
    of::<BeginParallelFor>(),
    of::<EndParallelFor>(),
    of::<BeginParallelReduce>(),
    of::<EndParallelReduce>(),
    of::<BeginParallelScan>(),
    of::<EndParallelScan>(),
    of::<BeginDeepCopy>(),
    of::<EndDeepCopy>(),
    of::<GraphSubmit>(),
];

/// Why the recording may lack some events of these types, if it may.
pub(super) fn gap(recording: &Trace, needed: &[EventType]) -> Option<String> {
    if recording.is_filtered() {
        return Some(
            "the recorder had a filter; remove it, or use `assume_complete()` if it kept every \
             event that carries order"
                .into(),
        );
    }
    if recording.saved().is_some_and(|saved| saved.process.is_kokkos) {
        return Some("C++ Kokkos does not report what orders its instances".into());
    }
    let left_out = needed.iter().filter(|(id, name)| !recording.was_recording(*id, name));
    let names: Vec<_> = left_out.map(|(_, name)| *name).collect();
    (!names.is_empty()).then(|| {
        format!("the recorder left out {}; add to its set, or use `record`", names.join(", "))
    })
}
