//! The event types that a trace must have in full before an answer about order can be trusted.

use std::any::type_name;

use wakeline_core::events::*;

use crate::map::Map;
use crate::trace::Trace;
use crate::trace::evidence::{Claim, Doubt};

#[derive(Clone, Copy)]
pub(super) enum Needs {
    /// No type. The trace must still be unfiltered and have lost no events.
    Nothing,
    /// The events that give a graph its nodes and edges.
    Edges,
    /// Those, and the event that creates a graph.
    Graphs,
    /// The submissions of graphs.
    Runs,
    /// The events that order threads and instances. That includes every launch, since one thread
    /// may launch work for which another waits.
    Timeline,
}

macro_rules! paths {
    ($($event:ty),*) => { &[$(type_name::<$event>()),*] };
}

impl Needs {
    /// Why the recording may lack some of these events, if it may.
    pub fn doubt(self, recording: &Trace) -> Option<Doubt> {
        let paths: &[_] = match self {
            Self::Nothing => paths!(),
            Self::Edges => paths!(GraphAddNode, GraphAddJoin),
            Self::Graphs => paths!(GraphCreate, GraphAddNode, GraphAddJoin),
            Self::Runs => paths!(GraphSubmit),
            Self::Timeline => paths!(
                BeginFence,
                EndFence,
                Record,
                Wait,
                BeginParallelFor,
                EndParallelFor,
                BeginParallelReduce,
                EndParallelReduce,
                BeginParallelScan,
                EndParallelScan,
                BeginDeepCopy,
                EndDeepCopy,
                GraphSubmit
            ),
        };
        recording.evidence().doubt(Claim::Order(paths))
    }
}

/// In a file that holds a whole process, the positions of the Waits and `EndFence`s whose first half is unknown.
///
/// The program has then carried an id by hand out of its recording, and the file cannot tell which event it
/// means. Any earlier work may be ordered through it. In a recording, by contrast, such an event only waits for
/// what came before the recording began.
pub(super) fn unpaired_waits(recording: &Trace) -> Vec<usize> {
    if recording.saved().is_none() || recording.recording_thread().is_some() {
        return Vec::new();
    }
    let (mut records, mut fences) = (Map::default(), Map::default());
    let is_unpaired = |&position: &usize| {
        let event = recording.event(position);
        if let Some(Record { event_id, .. }) = event.downcast_ref() {
            records.insert(*event_id, position);
        } else if let Some(BeginFence { event_id, .. }) = event.downcast_ref() {
            fences.insert(*event_id, position);
        }
        event.downcast_ref().is_some_and(|it: &Wait| !records.contains_key(&it.event_id))
            || event
                .downcast_ref()
                .is_some_and(|it: &EndFence| fences.remove(&it.event_id).is_none())
    };
    (0..recording.len()).filter(is_unpaired).collect()
}
