//! Recordings for graphs. They are used again, since growing a command pool costs more than filling it.

use std::ops::{Deref, DerefMut};

use super::recording::Level;
use super::{Device, Recording};
use crate::Result;
use crate::listen::lock;

const MOST_SPARE: usize = 4;

/// A recording that any number of batches can run.
pub struct Replayable(Option<Recording>);

impl Replayable {
    pub fn new(device: &'static Device) -> Result<Self> {
        let spare = lock(&device.spare_replays).pop();
        let recording = match spare {
            Some(mut spare) => spare.reuse().map(|()| spare)?,
            None => Recording::new(device, Level::Replay)?,
        };
        Ok(Self(Some(recording)))
    }
}

impl Deref for Replayable {
    type Target = Recording;

    fn deref(&self) -> &Recording {
        self.0.as_ref().expect("only `drop` takes it")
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
        recording.release();
        let mut spare = lock(&recording.device.spare_replays);
        if spare.len() < MOST_SPARE {
            spare.push(recording);
        }
    }
}
