//! The event types that a trace must have in full before an answer about order can be trusted.

use std::any::type_name;

use wakeline_core::events::*;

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
