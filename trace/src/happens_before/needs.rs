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

/// In a file that holds a whole process, the position of a Wait or an `EndFence` whose first half is unknown.
///
/// The program has then carried an id by hand from one recording to another, and the file cannot tell which
/// event it means. Any work may be ordered through it. In a recording, by contrast, such an event only waits
/// for what came before the recording began.
pub(super) fn unpaired_wait(recording: &Trace) -> Option<usize> {
    if recording.saved().is_none() || recording.recording_thread().is_some() {
        return None;
    }
    let mut begun = Map::<u64, usize>::default();
    (0..recording.len()).find(|&position| {
        let event = recording.event(position);
        let record = event.downcast_ref().map(|it: &Record| it.event_id);
        if let Some(id) = record.or(event.downcast_ref().map(|it: &BeginFence| it.event_id)) {
            begun.insert(id, position);
        }
        let wait = event.downcast_ref().map(|it: &Wait| it.event_id);
        let awaited = wait.or(event.downcast_ref().map(|it: &EndFence| it.event_id));
        awaited.is_some_and(|id| !begun.contains_key(&id))
    })
}
