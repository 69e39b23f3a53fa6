//! Work in order: gathered into batches, submitted, and retired.

mod stamps;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Instant;

use ash::vk;
use vulkano::VulkanObject;
use vulkano::device::Queue;
use wakeline_core::internal::lock;
use wakeline_core::{Error, ErrorKind, Result};

use super::commands::Level;
use super::faults::Faults;
use super::recording::MOST_STAMPS;
use super::timeline::Timeline;
use super::{Device, Limits, Recording, driver_failure, fork};

/// A submission costs as much as ten launches, so batches grow while the device has work.
const BATCH_SIZES: [usize; 4] = [16, 48, 96, 192];
/// Memory traffic that keeps a device busy for longer than a submission takes.
const WORTH_SUBMITTING_BYTES: u64 = 64 << 20;
/// For how many of the attendant's visits a batch waits for the stamp that closes a pair.
const VISITS_FOR_A_PAIR: u32 = 8;
const MOST_SPARE_RECORDINGS: usize = 8;
/// Retiring a batch looks through its waits once for each that is behind.
const MOST_WAITS: usize = 64;

/// One lock guards a stream, and nobody holds two or waits under one.
pub struct Stream {
    pub device: &'static Device,
    pub limits: Limits,
    queue: &'static Arc<Queue>,
    pub faults: Faults,
    /// No other stream has it.
    number: u64,
    this: Weak<Self>,
    timeline: Timeline,
    /// The last batch that has been retired.
    retired: AtomicU64,
    state: Mutex<State>,
    #[cfg(test)]
    pub submissions: AtomicU64,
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
    last_retirement: Option<Instant>,
    is_attended: bool,
    /// Final, so that nobody waits for a batch that will not finish.
    lost: Option<Error>,
    #[cfg(test)]
    calls_until_loss: Option<u32>,
}

/// Another stream, and the last of its batches that must finish first.
type Wait = (Arc<Stream>, u64);

struct Batch {
    recording: Recording,
    waits: Vec<Wait>,
    sent: Option<Instant>,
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
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        fork::check()?;
        let timeline = Timeline::new(device)?;
        Ok(Arc::new_cyclic(|this| Self {
            device,
            limits,
            queue: device.next_queue(),
            faults: Faults::default(),
            number: NEXT_NUMBER.fetch_add(1, Ordering::Relaxed),
            this: this.clone(),
            timeline,
            retired: AtomicU64::new(0),
            state: Mutex::default(),
            #[cfg(test)]
            submissions: AtomicU64::new(0),
        }))
    }

    /// In a forked child, a thread that no longer exists may hold the lock.
    fn lock(&self) -> Result<MutexGuard<'_, State>> {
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

    fn open<'a>(&self, state: &'a mut State) -> Result<&'a mut Batch> {
        state.check()?;
        if state.open.is_none() {
            // One spent batch is left for the next wait, so that two take turns.
            if state.spare.is_empty() && state.spent.len() > 1 {
                state.recycle()?;
            }
            let recording = match state.spare.pop() {
                Some(recording) => recording,
                None => Recording::new(self.device, Level::Batch, self.limits.submission_nanos)?,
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
            if !std::mem::replace(&mut state.is_attended, true) {
                let this = self.this.upgrade().expect("a stream gets no work while it is dropped");
                self.device.attendant.watch(self.number, this);
            }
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

    fn submit_open(&self, state: &mut State) -> Result<()> {
        state.check()?;
        let Some(mut batch) = state.open.take() else { return Ok(()) };
        let sent = state.sabotage().and_then(|()| self.send(&mut batch, state.submitted + 1));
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
        // A watchdog times each submission. A wait holds back all later ones on its queue, and a
        // signal comes after all earlier ones.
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
                self.submissions.fetch_add(1, Ordering::Relaxed);
                // SAFETY: `with` locks the queue, and the batch is kept until it has finished, which the
                // wait below makes sure of if only some of its parts are taken.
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

    /// Retires the batches that have finished. Their effects apply after those of the work that they
    /// waited for, so this stops at a wait for a batch that has not been retired, and gives it.
    fn retire_ready(&self, state: &mut State) -> Result<Option<Wait>> {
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

    fn retire_first(&self, state: &mut State) -> Result<()> {
        let Batch { mut recording, waits, sent, .. } =
            state.in_flight.pop_front().expect("one is there");
        let batch = state.submitted - state.in_flight.len() as u64;
        for (producer, awaited) in &waits {
            self.faults.inherit(batch, (&producer.faults, *awaited));
        }
        for (launcher, fault) in recording.ledger.settle() {
            self.faults.note(batch, launcher, fault);
        }
        recording.read_stamps()?;
        let (sent, now) = (sent.expect("it was submitted"), Instant::now());
        let at_the_front = now - state.last_retirement.replace(now).map_or(sent, |it| it.max(sent));
        let allowed = self.limits.submission_nanos * recording.commands.parts().len() as f32;
        if at_the_front.as_nanos() as f32 > 2.0 * allowed {
            recording.workload.overran(at_the_front);
        } else {
            recording.workload.took_at_most(now - sent);
        }
        if state.spent.len() + state.spare.len() < MOST_SPARE_RECORDINGS {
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
    fn retire(&self) -> Result<()> {
        let mut pending = Vec::<Wait>::new();
        loop {
            while pending.pop_if(|(stream, batch)| stream.has_retired(*batch)).is_some() {}
            let stream = pending.last().map_or(self, |(stream, _)| stream);
            let outcome = stream.lock().and_then(|mut state| stream.retire_ready(&mut state));
            match outcome {
                Ok(None) if pending.is_empty() => return Ok(()),
                Ok(_) if pending.last().is_some_and(|(it, batch)| it.has_retired(*batch)) => {}
                Ok(Some(wait)) => pending.push(wait),
                // Its waiter has finished, so only a lost device should get here.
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
        let waited = waited.and(state.sabotage());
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

    /// Makes later work wait for all that `producer` holds now.
    pub fn follow(&self, producer: &Arc<Self>) -> Result<()> {
        if !std::ptr::eq(self.device, producer.device) {
            let message = "one of the two instances is from a device that has been lost";
            return Err(Error::new(ErrorKind::DeviceLost, message));
        }
        // Submitted first: on a shared queue, a wait would block its own signal.
        let batch = producer.submit()?;
        let mut state = self.lock()?;
        // Earlier work need not wait.
        if state.open.as_ref().is_some_and(|it| it.commands > 0 || it.waits.len() == MOST_WAITS) {
            self.submit_open(&mut state)?;
        }
        self.open(&mut state)?.waits.push((Arc::clone(producer), batch));
        producer.faults.note_waiter(batch);
        Ok(())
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

    /// The attendant's visit.
    pub(super) fn attend(&self) {
        let Ok(mut state) = self.state.try_lock() else { return };
        // A failure here is kept in `lost` for the next caller.
        if let Ok(Some(_)) = self.retire_ready(&mut state) {
            drop(state);
            let _ = self.retire();
            return;
        }
        let has_slack = state.in_flight.len() < 2;
        if let Some(batch) = &mut state.open {
            batch.visits += 1;
            if has_slack && batch.visits > if batch.awaits_stamp() { VISITS_FOR_A_PAIR } else { 1 }
            {
                let _ = self.submit_open(&mut state);
            }
        }
        if state.lost.is_some() || (state.open.is_none() && state.in_flight.is_empty()) {
            state.is_attended = false;
            self.device.attendant.release(self.number);
        }
    }

    /// Fails all later calls, because work has been queued in part and cannot be completed.
    pub fn abandon(&self, error: &Error) {
        if let Ok(mut state) = self.lock() {
            state.lost.get_or_insert_with(|| error.clone());
        }
    }

    /// Makes a failure final for this stream, and a loss for the device too.
    fn unless_lost<T>(&self, state: &mut State, outcome: Result<T>) -> Result<T> {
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
        // The attendant keeps a stream that has work, unless a batch has failed. Others may then still
        // be running.
        let state = lock(&self.state);
        if !state.in_flight.is_empty() {
            let _ = self.timeline.wait(state.submitted);
        }
    }
}
