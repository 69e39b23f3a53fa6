//! Work in order: gathered into batches, submitted, and retired.

mod stamps;
mod upstream;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use ash::vk;
use vulkano::VulkanObject;
use vulkano::device::Queue;

use self::upstream::Upstream;
use super::recording::{Level, MOST_STAMPS};
use super::timeline::Timeline;
use super::{Device, Limits, Recording, driver_failure};
use crate::listen::lock;
use crate::{Error, ErrorKind, Result};

/// A submission costs as much as ten launches, so batches grow while the device has work.
const BATCH_SIZES: [usize; 4] = [16, 48, 96, 192];
/// Memory traffic that keeps a device busy for longer than a submission takes.
const WORTH_SUBMITTING_BYTES: u64 = 64 << 20;
/// For how many of the attendant's visits a batch waits for the stamp that closes a pair.
const VISITS_FOR_A_PAIR: u32 = 8;
const MOST_SPARE_RECORDINGS: usize = 8;

/// One lock guards a stream, and nobody holds two or waits under one.
pub struct Stream {
    pub device: &'static Device,
    pub limits: Limits,
    queue: &'static Arc<Queue>,
    timeline: Arc<Timeline>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    open: Option<Batch>,
    /// Ends with batch number `submitted`.
    in_flight: VecDeque<Batch>,
    submitted: u64,
    /// Finished batches, which are made empty again while the host waits for the next.
    spent: Vec<Recording>,
    spare: Vec<Recording>,
    /// The streams whose results this one has used, until their faults have been reported.
    upstream: Vec<Upstream>,
    /// Final, so that nobody waits for a batch that will not finish.
    lost: Option<Error>,
    #[cfg(test)]
    calls_until_loss: Option<u32>,
}

struct Batch {
    recording: Recording,
    waits: Vec<(Arc<Timeline>, u64)>,
    commands: usize,
    traffic: u64,
    visits: u32,
    /// How many stamps were asked for, and how many commands there were at the last of them.
    stamped: (usize, usize),
}

impl Batch {
    /// A submission between two stamps would be timed with the kernel.
    fn awaits_stamp(&self) -> bool {
        self.stamped.0 % 2 == 1
    }
}

impl Stream {
    pub fn new(device: &'static Device, limits: Limits) -> Result<Arc<Self>> {
        let stream = Arc::new(Self {
            device,
            limits,
            queue: device.next_queue(),
            timeline: Arc::new(Timeline::new(device)?),
            state: Mutex::default(),
        });
        device.attendant.enrol(&stream);
        Ok(stream)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Records commands that move about `traffic` bytes.
    pub fn enqueue<T>(
        &self,
        traffic: u64,
        record: impl FnOnce(&mut Recording) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.lock();
        let batch = self.open(&mut state)?;
        batch.commands += 1;
        batch.traffic = batch.traffic.saturating_add(traffic);
        let value = record(&mut batch.recording)?;
        self.submit_if_due(&mut state)?;
        Ok(value)
    }

    fn open<'a>(&self, state: &'a mut State) -> Result<&'a mut Batch> {
        state.check()?;
        if state.open.is_none() {
            // One spent batch is left for the next wait, so that two take turns.
            if state.spare.is_empty() && state.spent.len() > 1 {
                state.recycle()?;
            }
            let recording = match state.spare.pop() {
                Some(recording) => recording,
                None => Recording::new(self.device, Level::Batch)?,
            };
            let waits = Vec::new();
            state.open = Some(Batch {
                recording,
                waits,
                commands: 0,
                traffic: 0,
                visits: 0,
                stamped: (0, 0),
            });
            self.device.attendant.call();
        }
        Ok(state.open.as_mut().expect("it was just opened"))
    }

    fn submit_if_due(&self, state: &mut State) -> Result<()> {
        let Some(batch) = &state.open else { return Ok(()) };
        let size = BATCH_SIZES[state.in_flight.len().min(BATCH_SIZES.len() - 1)];
        let is_due = batch.commands >= size + usize::from(batch.awaits_stamp())
            || batch.recording.stamps.len() == MOST_STAMPS
            || (batch.traffic >= WORTH_SUBMITTING_BYTES
                && state.in_flight.is_empty()
                && !batch.awaits_stamp());
        if is_due {
            self.submit_open(state)?;
            self.retire(state)?;
        }
        Ok(())
    }

    /// Submits what has been recorded, and gives the number of the last batch.
    pub fn submit(&self) -> Result<u64> {
        let mut state = self.lock();
        self.submit_open(&mut state)?;
        Ok(state.submitted)
    }

    fn submit_open(&self, state: &mut State) -> Result<()> {
        state.check()?;
        let Some(mut batch) = state.open.take() else { return Ok(()) };
        let sent = state.sabotage().and_then(|()| self.send(&mut batch, state.submitted + 1));
        state.unless_lost(sent)?;
        state.submitted += 1;
        state.in_flight.push_back(batch);
        Ok(())
    }

    fn send(&self, batch: &mut Batch, number: u64) -> Result<()> {
        batch.recording.end()?;
        let (awaited, awaited_values): (Vec<_>, Vec<_>) = batch
            .waits
            .iter()
            .map(|(timeline, batch)| (timeline.semaphore, timeline.value(*batch)))
            .unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; awaited.len()];
        let (commands, signalled) = ([batch.recording.commands], [self.timeline.semaphore]);
        let number = [self.timeline.value(number)];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&awaited_values)
            .signal_semaphore_values(&number);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&awaited)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&commands)
            .signal_semaphores(&signalled)
            .push_next(&mut values);
        // SAFETY: `with` locks the queue, and the batch is kept until it has finished.
        self.queue
            .with(|_| unsafe {
                self.device.raw.queue_submit(self.queue.handle(), &[info], vk::Fence::null())
            })
            .map_err(driver_failure("to take its work"))
    }

    fn retire(&self, state: &mut State) -> Result<()> {
        state.check()?;
        if state.in_flight.is_empty() {
            return Ok(());
        }
        let retired = self.timeline.reached().and_then(|reached| {
            // A lost device may end every wait by setting its counters to the greatest value.
            let unfinished =
                state.submitted.checked_sub(reached).ok_or_else(left_unfinished)? as usize;
            while state.in_flight.len() > unfinished {
                let mut recording = state.in_flight.pop_front().expect("some are left").recording;
                let batch = state.submitted - state.in_flight.len() as u64;
                for (launcher, fault) in recording.collect()? {
                    self.timeline.faults.note(batch, launcher, fault);
                }
                if state.spent.len() + state.spare.len() < MOST_SPARE_RECORDINGS {
                    recording.release();
                    state.spent.push(recording);
                }
            }
            Ok(())
        });
        state.unless_lost(retired)
    }

    /// Waits for a submitted batch, and retires it.
    pub fn wait(&self, batch: u64) -> Result<()> {
        self.lock().recycle()?;
        let waited = self.timeline.wait(batch);
        let mut state = self.lock();
        let waited = waited.and(state.sabotage());
        state.unless_lost(waited)?;
        self.retire(&mut state)?;
        // Or it may end a wait without moving them.
        let has_finished = state.submitted - state.in_flight.len() as u64 >= batch;
        state.unless_lost(if has_finished { Ok(()) } else { Err(left_unfinished()) })
    }

    /// Waits for all the work so far.
    pub fn drain(&self) -> Result<()> {
        self.wait(self.submit()?)
    }

    /// Whether all the work so far has finished. Never waits.
    pub fn poll(&self) -> Result<bool> {
        let mut state = self.lock();
        self.submit_open(&mut state)?;
        self.retire(&mut state)?;
        Ok(state.in_flight.is_empty())
    }

    /// Lets the caller drop its handle with no wait. The stream must get no more work.
    pub fn finish_in_background(self: &Arc<Self>) {
        if !matches!(self.poll(), Ok(true)) {
            self.device.attendant.adopt(Arc::clone(self));
        }
    }

    /// The attendant's visit. Says whether there is work left to watch over.
    pub(super) fn attend(&self) -> bool {
        let Ok(mut state) = self.state.try_lock() else { return true };
        // A failure here is kept in `lost` for the next caller.
        let _ = self.retire(&mut state);
        let has_slack = state.in_flight.len() < 2;
        if let Some(batch) = &mut state.open {
            batch.visits += 1;
            if has_slack && batch.visits > if batch.awaits_stamp() { VISITS_FOR_A_PAIR } else { 1 }
            {
                let _ = self.submit_open(&mut state);
            }
        }
        state.lost.is_none() && (state.open.is_some() || !state.in_flight.is_empty())
    }

    /// Loses the device at the submission or wait that comes after `calls` more.
    #[cfg(test)]
    pub fn lose_after(&self, calls: u32) {
        self.lock().calls_until_loss = Some(calls);
    }
}

fn left_unfinished() -> Error {
    Error::new(ErrorKind::DeviceLost, "the GPU did not finish its work")
}

impl State {
    fn check(&self) -> Result<()> {
        self.lost.clone().map_or(Ok(()), Err)
    }

    fn recycle(&mut self) -> Result<()> {
        self.check()?;
        while let Some(mut recording) = self.spent.pop() {
            recording.reuse()?;
            self.spare.push(recording);
        }
        Ok(())
    }

    fn unless_lost(&mut self, outcome: Result<()>) -> Result<()> {
        outcome.map_err(|error| self.lost.get_or_insert(error).clone())
    }

    fn sabotage(&mut self) -> Result<()> {
        #[cfg(test)]
        if let Some(calls) = &mut self.calls_until_loss {
            let lost = || driver_failure("on purpose")(vk::Result::ERROR_DEVICE_LOST);
            *calls = calls.checked_sub(1).ok_or_else(lost)?;
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.drain().is_err() {
            // The failure may have been another batch's, with these still running.
            let _ = self.timeline.wait(self.lock().submitted);
        }
    }
}
