//! The types of event that each answer about order rests on.

use std::any::type_name;

use wakeline_core::events::*;

use crate::trace::Trace;
use crate::trace::evidence::{Claim, Doubt};

#[derive(Clone, Copy)]
pub(super) enum Needs {
    Nothing,
    /// What gives a graph its shape.
    Edges,
    /// That, and what makes a graph known.
    Graphs,
    Runs,
    /// What orders threads and instances. Any work does, when one thread launches it and another waits.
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
