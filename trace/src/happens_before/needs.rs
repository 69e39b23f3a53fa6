//! The event types that a trace must have in full before an answer about order can be trusted.

use std::any::type_name;

use wakeline_core::events::*;
use wakeline_core::internal::IDS_PER_SINK;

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

/// In a file that holds a whole process, the positions of the Waits and `EndFence`s whose first half is in doubt.
///
/// A program can carry an id by hand out of its recording. Then either no earlier event has that id, or the
/// events of several recordings have it, and the file cannot tell which is meant. In a recording, by contrast,
/// ids are unique, and an event with no first half only waits for what came before the recording began.
pub(super) fn unpaired_waits(recording: &Trace) -> Vec<usize> {
    if recording.saved().is_none() || recording.recording_thread().is_some() {
        return Vec::new();
    }
    // For Records and for fences: by the id that the program used, its id in the file, or `None` if it has several.
    let mut first_halves = [Map::default(), Map::default()];
    let is_unpaired = |&position: &usize| {
        let event = recording.event(position);
        let record = event.downcast_ref().map(|it: &Record| (0, it.event_id));
        if let Some((kind, id)) =
            record.or(event.downcast_ref().map(|it: &BeginFence| (1, it.event_id)))
        {
            first_halves[kind]
                .entry(id_in_program(id))
                .or_insert(Some(id))
                .take_if(|known| *known != id);
        }
        let wait = event.downcast_ref().map(|it: &Wait| (0, it.event_id));
        let second_half = wait.or(event.downcast_ref().map(|it: &EndFence| (1, it.event_id)));
        second_half
            .is_some_and(|(kind, id)| first_halves[kind].get(&id_in_program(id)) != Some(&Some(id)))
    };
    (0..recording.len()).filter(is_unpaired).collect()
}

/// Undoes the offset that tells one recording's hand-made ids from another's, and says whether there was one.
fn id_in_program(id_in_file: u64) -> (bool, u64) {
    (id_in_file >= IDS_PER_SINK, id_in_file % IDS_PER_SINK)
}
