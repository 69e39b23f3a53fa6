//! What a trace that was loaded from a file holds besides its events.

use std::collections::HashMap;
use std::time::Instant;

use wakeline_core::AnyEvent;
use wakeline_core::internal::{DeviceRun, Strand};

use crate::map::Map;

#[derive(Default)]
pub(crate) struct Saved {
    pub process: Process,
    /// The instant that stands for the file's time 0. Also the nanoseconds from 1970 to then, if
    /// the file has them.
    pub start: Option<(Instant, Option<u64>)>,
    /// By position, the strands of the events that are in a span, or that open or close one.
    pub strands: Map<usize, Strand>,
    /// How many events the recording missed because they were emitted outside its scope.
    pub unscoped: u64,
    /// By event id, when a device ran each operation.
    pub device_runs: HashMap<u64, DeviceRun>,
    pub hidden: Vec<Hidden>,
}

/// The process that wrote a trace file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "files", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Process {
    /// The file name of its program.
    pub name: String,
    /// Its process id.
    pub id: u32,
    /// Its MPI rank, if a launcher gave it one.
    pub rank: Option<u32>,
    /// Whether the events came from C++ Kokkos.
    pub is_kokkos: bool,
}

/// An event that profiles see and assertions do not, such as the Begin of a pass of a graph.
pub(crate) struct Hidden {
    /// The position of the event before it.
    pub after: usize,
    pub event: Box<dyn AnyEvent>,
    pub thread: u32,
    pub time: Option<Instant>,
}

/// An event, with where and when it was emitted.
pub(crate) struct EventInContext<'a> {
    pub event: &'a dyn AnyEvent,
    pub thread: u32,
    pub strand: Option<&'a Strand>,
    pub time: Option<Instant>,
    pub is_hidden: bool,
}
