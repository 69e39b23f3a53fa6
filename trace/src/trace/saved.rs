//! What a trace from a file knows beside its events.

use std::collections::HashMap;
use std::time::Instant;

use wakeline_core::AnyEvent;
use wakeline_core::internal::{DeviceRun, Strand};

use crate::map::Map;

#[derive(Default)]
pub(crate) struct Saved {
    pub process: Process,
    /// The file's time 0, and the nanoseconds from 1970 to it if the file tells.
    pub start: Option<(Instant, Option<u64>)>,
    /// By position, for the events that have to do with a span.
    pub strands: Map<usize, Strand>,
    /// How many events the recording missed for lack of a scope.
    pub unscoped: u64,
    /// By event id.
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

/// An event that only profiles hear, such as the Begin of a graph's pass.
pub(crate) struct Hidden {
    /// The position of the event before it.
    pub after: usize,
    pub event: Box<dyn AnyEvent>,
    pub thread: u32,
    pub time: Option<Instant>,
}

/// An event with all that is known of it.
pub(crate) struct Entry<'a> {
    pub event: &'a dyn AnyEvent,
    pub thread: u32,
    pub strand: Option<&'a Strand>,
    pub time: Option<Instant>,
    pub is_hidden: bool,
}
