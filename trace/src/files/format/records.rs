//! The lines of a trace file that are not events: the first, the last, and those with metadata
//! or a GPU's times.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use wakeline_core::internal::DeviceRun;

use super::json::json;
use super::time::{nanoseconds, since};
use crate::trace::evidence::SavedGap;
use crate::trace::saved::{MachineTime, Process};

pub const FORMAT: &str = "wakeline-trace";
pub const VERSION: u64 = 2;

/// The first line.
#[derive(Default, Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u64,
    #[serde(default)]
    pub process: Process,
    /// The id of the process that started the writer of a streamed trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<u32>,
    /// The ids of that process's parent, of its parent and so on, as far as they are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<u32>,
    /// Where the writer of a streamed trace put its journal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal: Option<String>,
    /// Nanoseconds from 1970 to time 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<u64>,
    /// Time 0 on the clock of the writer's machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<MachineTime>,
    /// How many earlier events were discarded, as by `keep_last`.
    #[serde(default)]
    pub before: u64,
    /// Whether the trace was filtered, or is a part of a longer one.
    #[serde(default)]
    pub filtered: bool,
    /// The paths of the types that the trace could hold, unless it could hold all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<Vec<String>>,
    /// The part of the recorder's filter that never let an event in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unopened: Option<String>,
    /// The thread that started the recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<u32>,
    /// Whether the recording's subscriber had the layer for `tracing`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tracing: bool,
    /// The other events that the trace may lack. A streamed file, and one of version 1, has no such
    /// list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubts: Option<Vec<SavedGap>>,
}

impl Header {
    pub fn new(process: Process, start: Option<u64>) -> Self {
        Self { format: FORMAT.into(), version: VERSION, process, start, ..Self::default() }
    }

    pub fn line(&self) -> Vec<u8> {
        let mut line = Vec::new();
        json(self, &mut line);
        line.push(b'\n');
        line
    }
}

/// The last line, under the key `end`. A file without it was cut short.
#[derive(Serialize, Deserialize)]
pub struct Footer {
    pub events: u64,
    #[serde(default)]
    pub unscoped: u64,
}

/// A fact about the run that the program has declared, under the key `metadata`.
#[derive(Serialize, Deserialize)]
pub struct MetadataLine {
    pub key: String,
    pub value: String,
}

/// When a device ran an operation, under the key `device`.
///
/// These times have a line of their own because they are known only later. Holding an End back for
/// them would lose the last events of a program that hangs, which are the ones that matter.
#[derive(Serialize, Deserialize)]
pub struct DeviceLine {
    pub event_id: u64,
    pub start: u64,
    pub stop: u64,
    pub launch: u64,
}

impl DeviceLine {
    pub fn new(event_id: u64, run: DeviceRun, origin: Instant) -> Self {
        let (start, stop) = (since(origin, run.start), since(origin, run.stop));
        Self { event_id, start, stop, launch: nanoseconds(run.launch) }
    }
}
