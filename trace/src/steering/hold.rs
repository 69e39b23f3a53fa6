//! Stops the threads that emit some event, until the test lets them go.

use std::fmt;
use std::future::poll_fn;
use std::task::Waker;
use std::time::{Duration, Instant};

use wakeline_core::IntoFilter;

use super::gate::{Arrival, Gate, Rule, Ruling, Waiter};
use super::passage::Registered;
use super::turnstile::{Verdict, Waiting};
use crate::waiting::{DEFAULT_TIMEOUT, Progress, Sleeper, block, is_in_async_code, scaled};

/// Stops each thread that emits an event which `filter` accepts, inside that `emit`. Recordings have the
/// event by then. At `emit_async`, it stops the task and not the thread.
///
/// It steers the threads in this thread's scope, or all threads in a `#[wakeline::test]`.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[derive(Event, Debug, Clone)]
/// struct Commit { txn: u64 }
///
/// let gate = hold(step!(Commit { txn: 1 }));
/// let scope = current_scope();
/// let committer = std::thread::spawn(move || scope.enter(|| emit(Commit { txn: 1 })));
///
/// gate.reached();
/// assert!(!committer.is_finished());
/// gate.release();
/// committer.join().unwrap();
/// ```
#[track_caller]
pub fn hold<M>(filter: impl IntoFilter<M>) -> Hold {
    let filter = filter.into_filter();
    let (wanted, gate) = (filter.to_string(), Gate::new(UntilReleased, DEFAULT_TIMEOUT, false));
    Hold { registered: Registered::new(gate, Some(filter)), wanted }
}

/// A [`hold`]. Dropping it releases the threads.
///
/// # Panics
///
/// When it is dropped, if no event has matched, or if a thread was stopped for longer than the time-out.
#[must_use = "the hold ends when this is dropped"]
pub struct Hold {
    registered: Registered<UntilReleased>,
    wanted: String,
}

struct UntilReleased;

impl Rule for UntilReleased {
    const NAME: &str = "hold";
    const STOPS_AFTER_DELIVERY: bool = true;

    fn on_arrival(&mut self, _: &Waiter, _: &[Waiting<Waiter>]) -> Arrival {
        Arrival::Queues
    }

    fn judge(&mut self, _: &Waiter, _: &[Waiting<Waiter>]) -> Ruling {
        Ruling::Now(Verdict::Wait)
    }

    fn awaited(&self) -> String {
        "`release()`".into()
    }
}

impl Hold {
    /// Sets how long a thread may be stopped, and how long [`reached`](Self::reached) waits. The default is
    /// 10 seconds. The environment variable `WAKELINE_TIMEOUT_SCALE` multiplies either.
    #[track_caller]
    pub fn timeout(self, timeout: Duration) -> Self {
        let timeout = scaled(timeout);
        self.registered.gate.turnstile.with(|queue| queue.state.timeout = timeout);
        self
    }

    /// Blocks until a thread or task is stopped.
    ///
    /// # Panics
    ///
    /// If none is within the time-out.
    #[track_caller]
    pub fn reached(&self) {
        let start = Instant::now();
        if let Err(mut failure) = block(|waker| self.step(waker, start)) {
            if is_in_async_code() {
                failure += "\nhelp: this wait has blocked a thread of an async runtime. If the event comes from \
                            a task that needs this thread, write `reached_async().await`";
            }
            panic!("{failure}");
        }
    }

    /// Like [`reached`](Self::reached), as a future that yields where that blocks.
    ///
    /// # Panics
    ///
    /// If no thread or task is stopped within the time-out.
    pub async fn reached_async(&self) {
        let (start, mut sleeper) = (Instant::now(), Sleeper::default());
        if let Err(failure) =
            poll_fn(|context| sleeper.poll(self.step(context.waker(), start), context)).await
        {
            panic!("{failure}");
        }
    }

    /// Lets the stopped threads go on, and stops no more. It does what dropping the hold does.
    pub fn release(self) {}

    fn step(&self, waker: &Waker, start: Instant) -> Progress<Result<(), String>> {
        let gate = &self.registered.gate;
        gate.turnstile.with(|queue| {
            queue.state.last_sign_of_life = Instant::now();
            let failure =
                match (&queue.state.failure, queue.state.timeout.checked_sub(start.elapsed())) {
                    (Some(failure), _) => failure.clone(),
                    _ if !queue.waiters.is_empty() => return Progress::Done(Ok(())),
                    (None, Some(left)) => {
                        queue.watch(waker);
                        return Progress::Sleep(left);
                    }
                    (None, None) => {
                        self.unreached(&format!("was not reached within {:?}", queue.state.timeout))
                    }
                };
            queue.state.is_reported = true;
            Progress::Done(Err(failure))
        })
    }

    fn unreached(&self, problem: &str) -> String {
        let gate = &self.registered.gate;
        format!(
            "{}: no later event matches `{}`{}",
            gate.headline(problem),
            self.wanted,
            gate.advice(&self.wanted)
        )
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.registered
            .gate
            .close(|_| (!self.registered.has_fired()).then(|| self.unreached("never fired")));
    }
}

impl fmt::Debug for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hold").field(&self.wanted).finish()
    }
}
