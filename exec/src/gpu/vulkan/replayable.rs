//! Recordings for graphs. A dropped one is kept for reuse, since growing a command pool costs more
//! than filling it.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::{Arc, Mutex};

use ash::vk;
use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::commands::CommandLevel;
use super::completion::CompletionLog;
use super::device::Device;
use super::fork;
use super::recording::Recording;
use crate::gpu::tuning;

/// The recordings that are kept for reuse, by the [`key`] of their device.
static SPARE: Mutex<BTreeMap<usize, Vec<Recording>>> = Mutex::new(BTreeMap::new());

/// A device is never freed, so its address identifies it.
fn key(device: &Device) -> usize {
    ptr::from_ref(device).addr()
}

/// A recording that any number of batches can run.
pub struct Replayable(Option<Recording>);

impl Replayable {
    pub fn new(device: &'static Device, budget: f32) -> Result<Self> {
        let spare = lock(&SPARE).get_mut(&key(device)).and_then(Vec::pop);
        let mut recording = match spare {
            Some(mut spare) => spare.reuse().map(|()| spare)?,
            None => Recording::new(device, CommandLevel::Replay, budget)?,
        };
        recording.commands.budget = budget;
        Ok(Self(Some(recording)))
    }

    /// Whether its shaders have proved so much slower or faster that it should be cut differently.
    pub fn is_stale(&self) -> bool {
        let (then, budget) = (self.commands.parts(), self.commands.budget);
        let (then, now) = (then.iter().map(|(_, nanos)| nanos).sum::<f32>(), self.workload.nanos());
        now > tuning::TOO_SLOW_FACTOR * then.max(budget)
            || then > budget && tuning::TOO_FAST_FACTOR * now < then
    }
}

impl Deref for Replayable {
    type Target = Recording;

    fn deref(&self) -> &Recording {
        self.0.as_ref().expect("only `drop` takes it")
    }
}

impl AsRef<CompletionLog> for Replayable {
    fn as_ref(&self) -> &CompletionLog {
        &self.log
    }
}

impl DerefMut for Replayable {
    fn deref_mut(&mut self) -> &mut Recording {
        self.0.as_mut().expect("only `drop` takes it")
    }
}

impl Drop for Replayable {
    fn drop(&mut self) {
        let Some(mut recording) = self.0.take() else { return };
        if fork::is_child() {
            return std::mem::forget(recording);
        }
        recording.release();
        let mut all = lock(&SPARE);
        let spare = all.entry(key(recording.device)).or_default();
        if spare.len() < tuning::MAX_SPARE_GRAPH_RECORDINGS {
            spare.push(recording);
        }
    }
}

impl Recording {
    /// Keeps a graph's commands and memory until this recording has run.
    pub fn hold(&mut self, graph: &Arc<Replayable>) {
        if !self
            .graphs
            .last()
            .is_some_and(|last| ptr::addr_eq(Arc::as_ptr(last), Arc::as_ptr(graph)))
        {
            self.graphs.push(graph.clone());
        }
    }

    /// Runs a recording that has been ended.
    pub fn replay(&mut self, replay: &Arc<Replayable>) {
        self.access(replay.held.values().map(|(block, access)| (block, *access)));
        self.hold(replay);
        self.workload.include(&replay.workload);
        let parts = replay.commands.parts();
        for &(part, nanos) in parts {
            self.commands.reserve(if parts.len() == 1 { replay.workload.nanos() } else { nanos });
            // SAFETY: this recording holds the replay, whose buffers are ended and allow simultaneous use.
            unsafe { self.device.raw.cmd_execute_commands(self.commands.current(), &[part]) };
        }
        self.commands.bound = vk::Pipeline::null();
    }
}
