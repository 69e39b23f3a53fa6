//! Drives a step function on a thread or in a task, so that each wait is written once for both.

use std::backtrace::Backtrace;
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures_timer::Delay;
use wakeline_core::internal::lock;

/// What a step function returns.
pub enum Progress<T> {
    Done(T),
    /// Call it again when its waker is woken, or after this long. Zero lets other tasks run first.
    Sleep(Duration),
}

/// Wakes a blocked thread. `thread::park` would use up an `unpark` that was meant for the program.
#[derive(Default)]
struct Alarm {
    has_rung: Mutex<bool>,
    ringing: Condvar,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        *lock(&self.has_rung) = true;
        self.ringing.notify_one();
    }
}

/// Calls `step` until it is done, and blocks the thread in between.
pub fn block<T>(mut step: impl FnMut(&Waker) -> Progress<T>) -> T {
    let alarm = Arc::new(Alarm::default());
    let waker = Waker::from(Arc::clone(&alarm));
    loop {
        match step(&waker) {
            Progress::Done(value) => return value,
            Progress::Sleep(longest) => {
                let slept =
                    alarm.ringing.wait_timeout_while(lock(&alarm.has_rung), longest, |it| !*it);
                *slept.unwrap_or_else(PoisonError::into_inner).0 = false;
            }
        }
    }
}

/// The timer of a task that calls a step function. It runs on real time, whatever the executor's clock does.
#[derive(Default)]
pub struct Sleeper(Option<Delay>);

impl Sleeper {
    /// The result of a `poll` whose step function has returned `progress`.
    pub fn poll<T>(&mut self, progress: Progress<T>, context: &mut Context<'_>) -> Poll<T> {
        /// Far enough for any test, and near enough for an `Instant`.
        const LONGEST: Duration = Duration::from_secs(1 << 20);
        let longest = match progress {
            Progress::Done(value) => return Poll::Ready(value),
            Progress::Sleep(longest) => longest.min(LONGEST),
        };
        if longest.is_zero()
            || Pin::new(self.0.insert(Delay::new(longest))).poll(context).is_ready()
        {
            context.waker().wake_by_ref();
        }
        Poll::Pending
    }
}

/// Whether an executor is polling the caller, as far as its backtrace tells. That takes some tenths of a
/// second, so it only serves to explain a time-out.
pub fn is_in_async_code() -> bool {
    let frames = Backtrace::force_capture().to_string();
    frames.lines().any(|frame| frame.contains("block_on") || frame.ends_with("::poll"))
}
