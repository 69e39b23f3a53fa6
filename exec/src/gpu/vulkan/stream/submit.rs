//! Decides when a batch is submitted, and submits it.

use std::sync::Arc;
use std::time::Instant;

use ash::vk;
use vulkano::VulkanObject;
use wakeline_core::{Error, ErrorKind, Result};

use super::batch::{Batch, Stream, StreamState};
use crate::gpu::tuning;
use crate::gpu::vulkan::errors::driver_failure;
use crate::gpu::vulkan::submitter::Watched;

impl Stream {
    pub(super) fn submit_if_due(&self, state: &mut StreamState) -> Result<()> {
        let Some(batch) = &state.open else { return Ok(()) };
        let size = tuning::BATCH_SIZES[state.in_flight.len().min(tuning::BATCH_SIZES.len() - 1)];
        let is_due = batch.commands >= size + usize::from(batch.awaits_stamp())
            || batch.recording.stamps.len() == tuning::MAX_STAMPS_PER_BATCH
            || (batch.traffic >= tuning::WORTH_SUBMITTING_BYTES
                && state.in_flight.is_empty()
                && !batch.awaits_stamp());
        if is_due {
            self.submit_open(state)?;
            self.retire_ready(state)?;
        }
        Ok(())
    }

    /// Submits what has been recorded, and gives the number of the last batch.
    pub fn submit(&self) -> Result<u64> {
        let mut state = self.lock()?;
        self.submit_open(&mut state)?;
        Ok(state.submitted)
    }

    fn submit_open(&self, state: &mut StreamState) -> Result<()> {
        state.check()?;
        let Some(mut batch) = state.open.take() else { return Ok(()) };
        let sent = state.inject_loss().and_then(|()| self.send(&mut batch, state.submitted + 1));
        self.unless_lost(state, sent)?;
        state.submitted += 1;
        state.in_flight.push_back(batch);
        Ok(())
    }

    fn send(&self, batch: &mut Batch, number: u64) -> Result<()> {
        batch.recording.end()?;
        let (awaited, awaited_values): (Vec<_>, Vec<_>) = batch
            .waits
            .iter()
            .map(|(stream, batch)| (stream.timeline.semaphore, stream.timeline.value(*batch)))
            .unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; awaited.len()];
        let (signalled, number) = ([self.timeline.semaphore], [self.timeline.value(number)]);
        let parts = batch.recording.commands.parts();
        batch.sent = Some(Instant::now());
        // Each command buffer is a submission of its own, since a display's watchdog times each
        // one. Only the first needs the waits, which hold back the whole queue, and only the last
        // needs the signal.
        parts
            .iter()
            .enumerate()
            .try_for_each(|(at, &(commands, _))| {
                let waits = if at == 0 { awaited.len() } else { 0 };
                let signals = usize::from(at + 1 == parts.len());
                let mut values = vk::TimelineSemaphoreSubmitInfo::default()
                    .wait_semaphore_values(&awaited_values[..waits])
                    .signal_semaphore_values(&number[..signals]);
                let info = vk::SubmitInfo::default()
                    .wait_semaphores(&awaited[..waits])
                    .wait_dst_stage_mask(&stages[..waits])
                    .command_buffers(std::slice::from_ref(&commands))
                    .signal_semaphores(&signalled[..signals])
                    .push_next(&mut values);
                #[cfg(test)]
                self.submissions.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                // SAFETY: `with` locks the queue, and the batch is kept until it has finished. If a
                // submission fails after earlier ones succeeded, `wait_idle` lets those finish
                // first.
                self.queue.with(|mut queue| unsafe {
                    let sent = self.device.raw.queue_submit(
                        self.queue.handle(),
                        &[info],
                        vk::Fence::null(),
                    );
                    sent.inspect_err(|_| _ = queue.wait_idle())
                })
            })
            .map_err(driver_failure("to take its work"))
    }

    /// Makes this stream's later work wait for the work that `producer` has queued so far.
    pub fn follow(&self, producer: &Arc<Self>) -> Result<()> {
        if !std::ptr::eq(self.device, producer.device) {
            let message = "one of the two instances is from a device that has been lost";
            return Err(Error::new(ErrorKind::DeviceLost, message));
        }
        // The producer submits first. On a shared queue, a wait that came first would block the
        // signal for ever.
        let batch = producer.submit()?;
        let mut state = self.lock()?;
        // Work that is already recorded need not wait, so it goes in a batch of its own.
        if state
            .open
            .as_ref()
            .is_some_and(|it| it.commands > 0 || it.waits.len() == tuning::MAX_WAITS_PER_BATCH)
        {
            self.submit_open(&mut state)?;
        }
        self.open(&mut state)?.waits.push((Arc::clone(producer), batch));
        producer.faults.note_waiter(batch);
        Ok(())
    }
}

impl Watched for Stream {
    fn submit_in_background(&self) {
        let Ok(mut state) = self.state.try_lock() else { return };
        // A failure here is kept in `lost` for the next caller.
        if let Ok(Some(_)) = self.retire_ready(&mut state) {
            drop(state);
            let _ = self.retire();
            return;
        }
        let has_slack = state.in_flight.len() < tuning::ENOUGH_BATCHES_IN_FLIGHT;
        if let Some(batch) = &mut state.open {
            batch.visits += 1;
            if has_slack
                && batch.visits
                    > if batch.awaits_stamp() { tuning::VISITS_TO_AWAIT_A_STAMP } else { 1 }
            {
                let _ = self.submit_open(&mut state);
            }
        }
        if state.lost.is_some() || (state.open.is_none() && state.in_flight.is_empty()) {
            state.is_watched = false;
            self.device.submitter.release(self.number);
        }
    }

    fn drain_quietly(&self) {
        let _ = self.drain();
    }
}
