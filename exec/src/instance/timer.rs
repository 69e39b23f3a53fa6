//! Times a stretch of work on the host or on a space.

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use wakeline_core::events::FenceCause;
use wakeline_core::{Error, ErrorKind, Result};

use super::backend::Backend;
use super::fence::fence;
use crate::tuning;

/// A stopwatch for the host or for an instance.
///
/// A timer from [`timer`](crate::ExecutionSpace::timer) uses the device's clock. It starts or stops
/// at the moment when the work queued before the call finishes. Neither call waits for that work.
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
    watch: Box<dyn Stopwatch>,
    started: bool,
    stopped: bool,
    elapsed: OnceLock<Duration>,
}

impl Timer {
    /// A timer on the host's clock. It does not take queued work into account.
    pub fn host() -> Self {
        Self::new(HostStopwatch([Instant::now(); 2]))
    }

    pub(crate) fn on<E: Backend>(exec: &E) -> Self {
        Self::new(SpaceStopwatch { exec: exec.detached(), stamps: [None, None], stop_epoch: 0 })
    }

    fn new(watch: impl Stopwatch + 'static) -> Self {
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

    /// The time from start to stop. A space's timer fences its instance first, unless the instance
    /// has been fenced since the stop.
    ///
    /// # Errors
    /// `NotMeasured` unless the timer [is valid](Self::is_valid); the errors of
    /// [`fence`](crate::ExecutionSpace::fence).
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

trait Stopwatch: Send + Sync {
    fn mark(&mut self, mark: Mark);
    /// The caller must have made both marks.
    fn elapsed(&self) -> Result<Duration>;
}

struct HostStopwatch([Instant; 2]);

impl Stopwatch for HostStopwatch {
    fn mark(&mut self, mark: Mark) {
        self.0[mark as usize] = Instant::now();
    }

    fn elapsed(&self) -> Result<Duration> {
        Ok(self.0[1] - self.0[0])
    }
}

struct SpaceStopwatch<E: Backend> {
    exec: E,
    /// A stamp that failed is kept, so that `elapsed` can return its error.
    stamps: [Option<Result<E::Stamp>>; 2],
    stop_epoch: u64,
}

impl<E: Backend> Stopwatch for SpaceStopwatch<E> {
    fn mark(&mut self, mark: Mark) {
        self.stamps[mark as usize] = Some(self.exec.stamp());
        self.stop_epoch = self.exec.instance().epoch();
        self.exec.instance().add_load(tuning::LAUNCHES_PER_SUBMISSION);
    }

    fn elapsed(&self) -> Result<Duration> {
        if !self.exec.instance().has_finished(self.stop_epoch) {
            fence(&self.exec, "timer", FenceCause::Timer)?;
        }
        let [start, stop] = self.stamps.each_ref().map(|stamp| {
            stamp.as_ref().expect("both marks have been made").as_ref().map_err(Error::clone)
        });
        self.exec.between(start?, stop?)
    }
}
