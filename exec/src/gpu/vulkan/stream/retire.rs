//! Waits for batches, and retires those that have finished.

use std::sync::atomic::Ordering;
use std::time::Instant;

use wakeline_core::{Error, ErrorKind, Result};

use super::batch::{Batch, BatchWait, Stream, StreamState};
use crate::gpu::tuning;

impl Stream {
    /// Retires the batches that have finished. A batch's effects must apply after those of the work
    /// that it waited for. So this stops at a wait for another stream's batch that has not been
    /// retired, and returns that wait.
    pub(super) fn retire_ready(&self, state: &mut StreamState) -> Result<Option<BatchWait>> {
        state.check()?;
        if state.in_flight.is_empty() {
            return Ok(None);
        }
        let retired = self.timeline.reached().and_then(|reached| {
            // A lost device may end every wait by setting its counters to the greatest value.
            let unfinished =
                state.submitted.checked_sub(reached).ok_or_else(left_unfinished)? as usize;
            while state.in_flight.len() > unfinished {
                let mut waits = state.in_flight[0].waits.iter();
                if let Some(wait) = waits.find(|(stream, batch)| !stream.has_retired(*batch)) {
                    return Ok(Some(wait.clone()));
                }
                self.retire_first(state)?;
            }
            Ok(None)
        });
        self.unless_lost(state, retired)
    }

    fn retire_first(&self, state: &mut StreamState) -> Result<()> {
        let Batch { mut recording, waits, sent, .. } =
            state.in_flight.pop_front().expect("one is there");
        let batch = state.submitted - state.in_flight.len() as u64;
        for (producer, awaited) in &waits {
            self.faults.inherit(batch, (&producer.faults, *awaited));
        }
        for (launcher, fault) in recording.log.settle() {
            self.faults.note(batch, launcher, fault);
        }
        recording.read_stamps()?;
        let (sent, now) = (sent.expect("it was submitted"), Instant::now());
        let at_the_front = now - state.last_retirement.replace(now).map_or(sent, |it| it.max(sent));
        let allowed = self.limits.submission_nanos * recording.commands.parts().len() as f32;
        if at_the_front.as_nanos() as f32 > tuning::OVERRUN_FACTOR * allowed {
            recording.workload.overran(at_the_front);
        } else {
            recording.workload.took_at_most(now - sent);
        }
        if state.spent.len() + state.spare.len() < tuning::MAX_SPARE_RECORDINGS {
            recording.release();
            state.spent.push(recording);
        }
        self.retired.store(batch, Ordering::Release);
        Ok(())
    }

    fn has_retired(&self, batch: u64) -> bool {
        batch <= self.retired.load(Ordering::Acquire)
    }

    /// Retires the batches that have finished, and first those of other streams that they waited
    /// for. A chain of waits can be too long for recursion.
    pub(super) fn retire(&self) -> Result<()> {
        let mut pending = Vec::<BatchWait>::new();
        loop {
            while pending.pop_if(|(stream, batch)| stream.has_retired(*batch)).is_some() {}
            let stream = pending.last().map_or(self, |(stream, _)| stream);
            let outcome = stream.lock().and_then(|mut state| stream.retire_ready(&mut state));
            match outcome {
                Ok(None) if pending.is_empty() => return Ok(()),
                Ok(_) if pending.last().is_some_and(|(it, batch)| it.has_retired(*batch)) => {}
                Ok(Some(wait)) => pending.push(wait),
                // The batch that waited for this one has finished, so only a lost device should get
                // here.
                Ok(None) => pending.last().map_or(Ok(()), |(stream, batch)| stream.wait(*batch))?,
                Err(error) => return self.unless_lost(&mut *self.lock()?, Err(error)),
            }
        }
    }

    /// Waits for a submitted batch, and retires it.
    pub fn wait(&self, batch: u64) -> Result<()> {
        self.lock()?.recycle()?;
        let waited = self.timeline.wait(batch);
        let mut state = self.lock()?;
        let waited = waited.and(state.inject_loss());
        self.unless_lost(&mut state, waited)?;
        if self.retire_ready(&mut state)?.is_some() {
            drop(state);
            self.retire()?;
            state = self.lock()?;
        }
        // A lost device may also end a wait without moving its counters.
        let has_finished = self.has_retired(batch);
        self.unless_lost(&mut state, if has_finished { Ok(()) } else { Err(left_unfinished()) })
    }

    /// Waits for all the work so far, and reports this thread's first failure in it or in work that
    /// it waited for.
    pub fn finish(&self) -> Result<()> {
        let batch = self.submit()?;
        self.wait(batch)?;
        self.faults.note_fence(batch);
        self.faults.report_own()
    }

    /// Waits for all the work so far.
    pub fn drain(&self) -> Result<()> {
        self.wait(self.submit()?)
    }

    /// Whether all the work so far has finished. Never waits.
    pub fn poll(&self) -> Result<bool> {
        let batch = self.submit()?;
        self.retire()?;
        Ok(self.has_retired(batch))
    }
}

fn left_unfinished() -> Error {
    Error::new(ErrorKind::DeviceLost, "the GPU did not finish its work")
}
