//! What a trace that was loaded from a file holds besides its events.

use std::collections::HashMap;
use std::env;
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
    /// The file's time 0 on the clock of its machine, if that is known.
    pub clock: Option<MachineTime>,
    /// The nanoseconds from 1970 to the file's time 0, even if it has no events.
    pub wall_time: Option<u64>,
    /// The ids of the process that started the writer, of its parent and so on, as far as they are known.
    pub ancestors: Vec<u32>,
    /// Whether the test that runs in this process started the writer, directly or not.
    pub is_from_test: bool,
    /// What reports call the file.
    pub name: Option<String>,
    /// From each of these positions on, how much greater an event's line number is than its position.
    pub line_offsets: Vec<(usize, u64)>,
    pub metadata: Vec<(String, String)>,
    /// By position, the strands of the events that are in a span, or that open or close one.
    pub strands: Map<usize, Strand>,
    /// How many events the recording missed because they were emitted outside its scope.
    pub unscoped: u64,
    /// By event id, when a device ran each operation.
    pub device_runs: HashMap<u64, DeviceRun>,
    pub hidden: Vec<Hidden>,
}

impl Saved {
    /// The file and the line of the event at `position`, as `run.jsonl:12`.
    pub fn cite(&self, position: usize) -> Option<String> {
        let after = self.line_offsets.partition_point(|&(from, _)| from <= position);
        let (_, offset) = self.line_offsets[..after].last()?;
        Some(format!("{}:{}", self.name.as_ref()?, position as u64 + offset))
    }
}

/// A reading of the steady clock that all processes of one machine share.
#[derive(Clone)]
#[cfg_attr(feature = "files", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct MachineTime {
    /// Tells this clock from that of any other machine, and from its own before a restart.
    pub id: String,
    /// The reading, in nanoseconds.
    pub start: u64,
}

/// The process that emitted an event.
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

/// Where MPI launchers put the rank. Slurm is last, since `mpirun` may run inside its job.
const RANK_VARIABLES: [&str; 6] = [
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "PALS_RANKID",
    "SLURM_PROCID",
];

impl Process {
    /// The running process.
    pub(crate) fn current() -> Self {
        let program = env::current_exe().unwrap_or_default();
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let rank = RANK_VARIABLES.iter().find_map(|name| env::var(name).ok()?.parse().ok());
        Self { name, id: std::process::id(), rank, is_kokkos: false }
    }

    /// What a report calls it.
    pub(crate) fn label(&self) -> String {
        let Self { name, id, rank, .. } = self;
        rank.map_or_else(|| format!("{name:?} {id}"), |rank| format!("rank {rank}"))
    }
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
