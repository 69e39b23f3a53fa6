//! Times a stretch of work on the host or on a space.

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use wakeline_core::events::FenceCause;
use wakeline_core::{Error, ErrorKind, Result};

use super::instance::SUBMISSION_WEIGHT;
use super::{Backend, order};

/// A stopwatch. One from [`timer`](super::ExecutionSpace::timer) starts and stops when the work
/// queued before the call has finished, on the device's clock; neither call waits for that.
///
/// ```
/// use wakeline::prelude::*;
///
/// let mut timer = Timer::host();
/// timer.start();
/// std::thread::sleep(std::time::Duration::from_millis(2));
/// timer.stop();
/// assert!(timer.elapsed()?.as_millis() >= 2);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub struct Timer {
    watch: Box<dyn Watch>,
    started: bool,
    stopped: bool,
    elapsed: OnceLock<Duration>,
}

impl Timer {
    /// A timer on the host's clock, which knows nothing of queued work.
    pub fn host() -> Self {
        Self::new(OnHost([Instant::now(); 2]))
    }

    pub(super) fn on<E: Backend>(exec: &E) -> Self {
        Self::new(OnSpace { exec: exec.detached(), stamps: [None, None], stop_epoch: 0 })
    }

    fn new(watch: impl Watch + 'static) -> Self {
        Self { watch: Box::new(watch), started: false, stopped: false, elapsed: OnceLock::new() }
    }

    /// Starts a new measurement, and forgets the last one.
    pub fn start(&mut self) {
        (self.started, self.stopped, self.elapsed) = (true, false, OnceLock::new());
        self.watch.mark(Mark::Start);
    }

    /// Ends the measurement. Stopping again moves the end.
    pub fn stop(&mut self) {
        self.watch.mark(Mark::Stop);
        (self.stopped, self.elapsed) = (true, OnceLock::new());
    }

    /// Whether it has been started, and stopped since.
    pub fn is_valid(&self) -> bool {
        self.started && self.stopped
    }

    /// The time from start to stop. On a space this is a fence, unless one has come since the stop.
    ///
    /// # Errors
    /// `NotMeasured` unless the timer [is valid](Self::is_valid); the errors of
    /// [`fence`](super::ExecutionSpace::fence).
    pub fn elapsed(&self) -> Result<Duration> {
        if !self.is_valid() {
            let missing = if self.started { "stopped since its start" } else { "started" };
            let message = format!("the timer has not been {missing}");
            return Err(Error::new(ErrorKind::NotMeasured, message));
        }
        if let Some(elapsed) = self.elapsed.get() {
            return Ok(*elapsed);
        }
        self.watch.elapsed().map(|elapsed| *self.elapsed.get_or_init(|| elapsed))
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Timer");
        fields.field("started", &self.started).field("stopped", &self.stopped).finish()
    }
}

#[derive(Clone, Copy)]
enum Mark {
    Start,
    Stop,
}

trait Watch: Send + Sync {
    fn mark(&mut self, mark: Mark);
    /// Both marks have been made.
    fn elapsed(&self) -> Result<Duration>;
}

struct OnHost([Instant; 2]);

impl Watch for OnHost {
    fn mark(&mut self, mark: Mark) {
        self.0[mark as usize] = Instant::now();
    }

    fn elapsed(&self) -> Result<Duration> {
        Ok(self.0[1] - self.0[0])
    }
}

struct OnSpace<E: Backend> {
    exec: E,
    /// A failure waits here for `elapsed`.
    stamps: [Option<Result<E::Stamp>>; 2],
    stop_epoch: u64,
}

impl<E: Backend> Watch for OnSpace<E> {
    fn mark(&mut self, mark: Mark) {
        self.stamps[mark as usize] = Some(self.exec.stamp());
        self.stop_epoch = self.exec.instance().epoch();
        self.exec.instance().weigh(SUBMISSION_WEIGHT);
    }

    fn elapsed(&self) -> Result<Duration> {
        if !self.exec.instance().has_finished(self.stop_epoch) {
            order::fence(&self.exec, "timer", FenceCause::Timer)?;
        }
        let [start, stop] = self.stamps.each_ref().map(|stamp| {
            stamp.as_ref().expect("both marks have been made").as_ref().map_err(Error::clone)
        });
        self.exec.between(start?, stop?)
    }
}
