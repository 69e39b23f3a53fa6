//! A stream's state, and how commands get into its open batch.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Instant;

use vulkano::device::Queue;
use wakeline_core::internal::lock;
use wakeline_core::{Error, ErrorKind, Result};

use crate::gpu::limits::Limits;
use crate::gpu::vulkan::commands::CommandLevel;
use crate::gpu::vulkan::device::Device;
use crate::gpu::vulkan::failures::FailureList;
use crate::gpu::vulkan::fork;
use crate::gpu::vulkan::recording::Recording;
use crate::gpu::vulkan::timeline::Timeline;

/// One lock guards a stream. To avoid deadlocks, no thread holds the locks of two streams, or waits
/// for the device while it holds one.
pub struct Stream {
    pub device: &'static Device,
    pub limits: Limits,
    pub(super) queue: &'static Arc<Queue>,
    pub faults: FailureList,
    /// Identifies the stream.
    pub(super) number: u64,
    this: Weak<Self>,
    pub(super) timeline: Timeline,
    /// The last batch that has been retired.
    pub(super) retired: AtomicU64,
    pub(super) state: Mutex<StreamState>,
    #[cfg(test)]
    pub submissions: AtomicU64,
}

#[derive(Default)]
pub(super) struct StreamState {
    pub(super) open: Option<Batch>,
    /// The submitted batches that have not been retired. The last has the number `submitted`.
    pub(super) in_flight: VecDeque<Batch>,
    pub(super) submitted: u64,
    /// The recordings of retired batches. They are reset and moved to `spare` while the host waits
    /// anyway.
    pub(super) spent: Vec<Recording>,
    pub(super) spare: Vec<Recording>,
    pub(super) last_retirement: Option<Instant>,
    pub(super) is_watched: bool,
    /// The error that ended the stream. It is permanent, so that nobody waits for a batch that will
    /// not finish.
    pub(super) lost: Option<Error>,
    #[cfg(test)]
    calls_until_loss: Option<u32>,
}

/// Another stream, and the last of its batches that must finish first.
pub(super) type BatchWait = (Arc<Stream>, u64);

pub(crate) struct Batch {
    pub(super) recording: Recording,
    pub(super) waits: Vec<BatchWait>,
    pub(super) sent: Option<Instant>,
    pub(super) commands: usize,
    pub(super) traffic: u64,
    pub(super) visits: u32,
    /// How many stamps were asked for, and how many commands there were at the last of them.
    pub(super) stamped: (usize, usize),
}

impl Batch {
    /// Whether a pair of stamps is half done. A submission between the two would be timed with the
    /// kernel.
    pub(super) fn awaits_stamp(&self) -> bool {
        self.stamped.0 % 2 == 1
    }
}

impl Stream {
    pub fn new(device: &'static Device, limits: Limits) -> Result<Arc<Self>> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        fork::check()?;
        let timeline = Timeline::new(device)?;
        Ok(Arc::new_cyclic(|this| Self {
            device,
            limits,
            queue: device.next_queue(),
            faults: FailureList::default(),
            number: NEXT_NUMBER.fetch_add(1, Ordering::Relaxed),
            this: this.clone(),
            timeline,
            retired: AtomicU64::new(0),
            state: Mutex::default(),
            #[cfg(test)]
            submissions: AtomicU64::new(0),
        }))
    }

    /// Fails in a forked child, where a thread that no longer exists may hold the lock.
    pub(super) fn lock(&self) -> Result<MutexGuard<'_, StreamState>> {
        fork::check().map(|()| lock(&self.state))
    }

    /// Records commands that move about `traffic` bytes.
    pub fn enqueue<T>(
        &self,
        traffic: u64,
        record: impl FnOnce(&mut Recording) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.lock()?;
        let batch = self.open(&mut state)?;
        batch.commands += 1;
        batch.traffic = batch.traffic.saturating_add(traffic);
        let value = record(&mut batch.recording)?;
        self.submit_if_due(&mut state)?;
        Ok(value)
    }

    pub(super) fn open<'a>(&self, state: &'a mut StreamState) -> Result<&'a mut Batch> {
        state.check()?;
        if state.open.is_none() {
            // A single spent recording is left for the next wait to reset, so that two recordings
            // take turns.
            if state.spare.is_empty() && state.spent.len() > 1 {
                state.recycle()?;
            }
            let recording = match state.spare.pop() {
                Some(recording) => recording,
                None => {
                    Recording::new(self.device, CommandLevel::Batch, self.limits.submission_nanos)?
                }
            };
            let waits = Vec::new();
            state.open = Some(Batch {
                recording,
                waits,
                sent: None,
                commands: 0,
                traffic: 0,
                visits: 0,
                stamped: (0, 0),
            });
            if !std::mem::replace(&mut state.is_watched, true) {
                let this = self.this.upgrade().expect("a stream gets no work while it is dropped");
                self.device.submitter.watch(self.number, this);
            }
        }
        Ok(state.open.as_mut().expect("it was just opened"))
    }

    /// Fails all later calls, because work has been queued in part and cannot be completed.
    pub fn abandon(&self, error: &Error) {
        if let Ok(mut state) = self.lock() {
            state.lost.get_or_insert_with(|| error.clone());
        }
    }

    /// Makes an error permanent for this stream. `DeviceLost` also marks the device as lost.
    pub(super) fn unless_lost<T>(&self, state: &mut StreamState, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            if error.kind() == ErrorKind::DeviceLost {
                self.device.note_loss();
            }
            state.lost.get_or_insert(error).clone()
        })
    }

    /// Loses the device at the submission or wait that comes after `calls` more.
    #[cfg(test)]
    pub fn lose_after(&self, calls: u32) {
        lock(&self.state).calls_until_loss = Some(calls);
    }
}

impl StreamState {
    pub(super) fn check(&self) -> Result<()> {
        self.lost.clone().map_or(Ok(()), Err)
    }

    pub(super) fn recycle(&mut self) -> Result<()> {
        self.check()?;
        while let Some(mut recording) = self.spent.pop() {
            recording.reuse()?;
            self.spare.push(recording);
        }
        Ok(())
    }

    pub(super) fn inject_loss(&mut self) -> Result<()> {
        #[cfg(test)]
        if let Some(calls) = &mut self.calls_until_loss {
            let failure = crate::gpu::vulkan::errors::driver_failure("on purpose");
            let lost = || failure(ash::vk::Result::ERROR_DEVICE_LOST);
            *calls = calls.checked_sub(1).ok_or_else(lost)?;
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // The submitter keeps a stream alive while it has work, unless a batch has failed. Other
        // batches may then still be running.
        let state = lock(&self.state);
        if !state.in_flight.is_empty() {
            let _ = self.timeline.wait(state.submitted);
        }
    }
}
