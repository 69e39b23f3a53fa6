//! Recordings for graphs. They are used again, since growing a command pool costs more than filling it.

use std::ops::{Deref, DerefMut};

use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::commands::Level;
use super::ledger::Ledger;
use super::{Device, Recording, fork};

const MOST_SPARE: usize = 4;

/// A recording that any number of batches can run.
pub struct Replayable(Option<Recording>);

impl Replayable {
    pub fn new(device: &'static Device, budget: f32) -> Result<Self> {
        let spare = lock(&device.spare_replays).pop();
        let mut recording = match spare {
            Some(mut spare) => spare.reuse().map(|()| spare)?,
            None => Recording::new(device, Level::Replay, budget)?,
        };
        recording.commands.budget = budget;
        Ok(Self(Some(recording)))
    }

    /// Whether its shaders have proved so much slower or faster that it should be cut differently.
    pub fn is_stale(&self) -> bool {
        let (then, budget) = (self.commands.parts(), self.commands.budget);
        let (then, now) = (then.iter().map(|(_, nanos)| nanos).sum::<f32>(), self.workload.nanos());
        now > 2.0 * then.max(budget) || then > budget && 4.0 * now < then
    }
}

impl Deref for Replayable {
    type Target = Recording;

    fn deref(&self) -> &Recording {
        self.0.as_ref().expect("only `drop` takes it")
    }
}

impl AsRef<Ledger> for Replayable {
    fn as_ref(&self) -> &Ledger {
        &self.ledger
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
        let mut spare = lock(&recording.device.spare_replays);
        if spare.len() < MOST_SPARE {
            spare.push(recording);
        }
    }
}
