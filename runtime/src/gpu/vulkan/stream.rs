//! Work in order: gathered into batches, submitted, and retired.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use ash::vk;
use vulkano::VulkanObject;
use vulkano::device::Queue;

use super::recording::{Level, MOST_STAMPS};
use super::timeline::Timeline;
use super::{Device, Limits, Recording, Stamp, driver_failure};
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

#[derive(Clone)]
struct Upstream {
    stream: Weak<Stream>,
    timeline: Arc<Timeline>,
    /// The last one that was waited for.
    batch: u64,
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
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// Waits for all the work so far, and reports the first fault in it or in work that it used.
    pub fn finish(&self) -> Result<()> {
        let upstream = self.lock().upstream.clone();
        let last_batch = self.submit()?;
        self.wait(last_batch)?;
        let mut outcome = Ok(());
        for Upstream { stream, timeline, batch } in &upstream {
            let retired = stream.upgrade().map_or(Ok(()), |it| it.retire(&mut it.lock()));
            outcome = outcome.and(retired).and(timeline.faults.report(*batch));
        }
        if !upstream.is_empty() {
            self.lock().upstream.retain(|now| {
                let is_same = |it: &Upstream| {
                    it.batch == now.batch && Arc::ptr_eq(&it.timeline, &now.timeline)
                };
                !(now.timeline.faults.is_empty() && upstream.iter().any(is_same))
            });
        }
        outcome.and(self.timeline.faults.report(last_batch))
    }

    /// Reports a fault of this thread's, if another thread's `finish` came to it first.
    pub fn remind(&self) -> Result<()> {
        let upstream = self.lock().upstream.clone();
        let timelines = upstream.iter().map(|it| &it.timeline).chain([&self.timeline]);
        timelines.map(|timeline| timeline.faults.remind()).fold(Ok(()), Result::and)
    }

    /// Whether all the work so far has finished. Never waits.
    pub fn poll(&self) -> Result<bool> {
        let mut state = self.lock();
        self.submit_open(&mut state)?;
        self.retire(&mut state)?;
        Ok(state.in_flight.is_empty())
    }

    /// Makes later work wait for all that `producer` holds now.
    pub fn follow(&self, producer: &Arc<Stream>) -> Result<()> {
        // Submitted first: on a shared queue, a wait would block its own signal.
        let batch = producer.submit()?;
        let mut sources = producer.lock().upstream.clone();
        let (stream, timeline) = (Arc::downgrade(producer), Arc::clone(&producer.timeline));
        sources.push(Upstream { stream, timeline, batch });

        let mut state = self.lock();
        // Earlier work need not wait.
        if state.open.as_ref().is_some_and(|open| open.commands > 0) {
            self.submit_open(&mut state)?;
        }
        self.open(&mut state)?.waits.push((Arc::clone(&producer.timeline), batch));
        for source in sources.into_iter().filter(|it| !Arc::ptr_eq(&it.timeline, &self.timeline)) {
            match state.upstream.iter_mut().find(|it| Arc::ptr_eq(&it.timeline, &source.timeline)) {
                Some(known) => known.batch = known.batch.max(source.batch),
                None => state.upstream.push(source),
            }
        }
        Ok(())
    }

    /// Queues a stamp of the moment when all the work so far has finished.
    pub fn stamp(&self) -> Result<Arc<Stamp>> {
        self.device.clock.check()?;
        let mut state = self.lock();
        let is_idle = state.open.is_none() && state.in_flight.is_empty();
        let (batch, anchor) = (state.submitted + 1, self.device.clock.anchor(is_idle));
        let Batch { recording, commands, stamped, .. } = self.open(&mut state)?;
        // One kernel's end is the next one's start, and each stamp stalls the device.
        if recording.stamps.is_empty() || stamped.1 < *commands {
            recording.stamp(Arc::new(Stamp { batch, anchor, ticks: OnceLock::new() }))?;
        }
        *stamped = (stamped.0 + 1, *commands);
        let stamp = Arc::clone(recording.stamps.last().expect("there is a stamp by now"));
        self.submit_if_due(&mut state)?;
        Ok(stamp)
    }

    /// Like `stamp`, but host time that passes after this call cannot come before the stamp.
    pub fn stamp_promptly(&self) -> Result<Arc<Stamp>> {
        let is_idle = {
            let mut state = self.lock();
            self.retire(&mut state)?;
            state.open.is_none() && state.in_flight.is_empty()
        };
        if let Some(now) = is_idle.then(|| self.device.clock.now()).flatten() {
            return Ok(Arc::new(Stamp::taken(now)));
        }
        let stamp = self.stamp()?;
        self.submit()?;
        Ok(stamp)
    }

    /// Whether a stamp can be read with no wait.
    pub fn has_taken(&self, stamp: &Stamp) -> bool {
        stamp.ticks.get().is_some() || self.lock().lost.is_some()
    }

    fn await_stamp(&self, stamp: &Stamp) -> Result<()> {
        if stamp.ticks.get().is_none() {
            self.submit()?;
            self.wait(stamp.batch)?;
        }
        Ok(())
    }

    /// Waits for a stamp, and gives it on the host's clock.
    pub fn instant(&self, stamp: &Stamp) -> Result<Instant> {
        self.await_stamp(stamp)?;
        self.device.clock.instant(stamp)
    }

    /// Waits for two stamps, and gives the device time between them.
    pub fn between(&self, start: &Stamp, stop: &Stamp) -> Result<Duration> {
        self.await_stamp(start)?;
        self.await_stamp(stop)?;
        self.device.clock.between(start, stop)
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
