//! A gate: a turnstile with a rule, a time-out, and the failure that its guard reports.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use wakeline_core::AnyEvent;
use wakeline_core::internal::{SteeredThreads, clipped};

use super::panics::PanicWatch;
use super::scope_advice;
use super::settle::{Peers, SystemId};
use super::tuning::{GRACE_AFTER_PANIC, WAITERS_SHOWN};
use super::turnstile::{Queue, Turnstile, Verdict, Waiting};
use crate::waiting::scaled;

/// Decides which waiter may go on.
pub trait Rule: Send + 'static {
    /// How reports name a gate with this rule.
    const NAME: &str;
    /// Whether it stops the emitter after the event has been delivered, and not before.
    const STOPS_AFTER_DELIVERY: bool = false;

    fn on_arrival(&mut self, arrival: &Waiter, waiters: &[Waiting<Waiter>]) -> Arrival;

    fn judge(&mut self, own: &Waiter, waiters: &[Waiting<Waiter>]) -> Ruling;

    /// Called when the waiter that was just judged goes on, unless the gate is open.
    fn on_pass(&mut self, _waiter: &Waiter) {}

    /// Called when a turn ends, with whether its event was delivered. Returns whether the rule has moved on.
    fn end_turn(&mut self, _is_delivered: bool) -> bool {
        false
    }

    /// Completes "the waiters wait for ...".
    fn awaited(&self) -> String;
}

/// What becomes of an emitter that has just come.
pub enum Arrival {
    GoesOn,
    Queues,
    /// It queues, and the other waiters must be judged again.
    GivesWay,
}

pub enum Ruling {
    Now(Verdict),
    /// This verdict holds once the other threads have settled, and have stayed so for this long.
    Settled(Verdict, Duration),
}

/// A thread or task at an event.
pub struct Waiter {
    pub event: Arc<dyn AnyEvent>,
    pub thread: Thread,
    pub system_id: SystemId,
    /// For `emit_async`, the address in its waker, which tells one task from another.
    pub task: Option<usize>,
    /// Tells apart the futures of one task that wait at once, as those of a `join!` do.
    pub branch: usize,
    pub since: Instant,
}

pub struct Gate<R> {
    pub turnstile: Turnstile<GateState<R>, Waiter>,
    /// Counts the events that have come and gone.
    pub activity: AtomicU64,
    pub seen: AtomicU64,
    pub panics: Arc<PanicWatch>,
    pub creator: Thread,
    made_at: &'static Location<'static>,
    /// Whether a time-out only opens the gate, as in a replay of `shake`.
    pub is_quiet: bool,
}

pub struct GateState<R> {
    pub rule: R,
    pub timeout: Duration,
    /// When the rule last moved on.
    pub progress: Instant,
    /// When the test last showed that it goes on, so that earlier panics have been handled.
    pub last_sign_of_life: Instant,
    pub peers: Option<Peers>,
    /// Why the gate has opened by itself.
    pub failure: Option<String>,
    /// Whether the test has had a panic from this gate.
    pub is_reported: bool,
}

pub type GateQueue<R> = Queue<GateState<R>, Waiter>;

impl<R: Rule> Gate<R> {
    #[track_caller]
    pub fn new(rule: R, timeout: Duration, is_quiet: bool) -> Arc<Self> {
        let peers = if R::STOPS_AFTER_DELIVERY { None } else { Peers::of_this_thread() };
        let (timeout, progress) = (scaled(timeout), Instant::now());
        let state = GateState {
            rule,
            timeout,
            progress,
            last_sign_of_life: progress,
            peers,
            failure: None,
            is_reported: false,
        };
        Arc::new(Self {
            turnstile: Turnstile::new(state),
            activity: AtomicU64::new(0),
            seen: AtomicU64::new(0),
            panics: PanicWatch::new(is_quiet),
            creator: thread::current(),
            made_at: Location::caller(),
            is_quiet,
        })
    }

    pub fn threads(&self) -> Option<&SteeredThreads> {
        self.panics.threads.get()
    }

    /// How much longer a waiter that came at `since` may stay, or why it may not.
    pub fn time_left(&self, state: &GateState<R>, since: Instant) -> Result<Duration, String> {
        let (since, grace) = (since.max(state.progress), scaled(GRACE_AFTER_PANIC));
        let unhandled =
            self.panics.latest().filter(|&at| at > state.progress.max(state.last_sign_of_life));
        if unhandled.is_some_and(|at| at.max(since).elapsed() >= grace) {
            return Err("has let its threads go, since a thread has panicked".into());
        }
        let left = state.timeout.checked_sub(since.elapsed());
        left.ok_or_else(|| format!("has timed out after {:?}", state.timeout))
    }

    /// Starts a report. `problem` completes the sentence.
    pub fn headline(&self, problem: &str) -> String {
        format!("the {} at {} {problem}", R::NAME, self.made_at)
    }

    /// Says who waits for what.
    pub fn list_waiters(&self, queue: &GateQueue<R>) -> String {
        let mut text = String::new();
        for Waiting { who, .. } in queue.waiters.iter().take(WAITERS_SHOWN) {
            let thread = match who.thread.name() {
                Some(name) => format!("the thread {name:?}"),
                None => format!("an unnamed thread ({:?})", who.thread.id()),
            };
            let task = if who.task.is_some() { "a task on " } else { "" };
            text += &format!("\n  {task}{thread} is stopped at {}", clipped(&&*who.event));
        }
        match queue.waiters.len() {
            0 => text,
            1 => format!("{text}\n  and waits for {}", queue.state.rule.awaited()),
            count @ ..=WAITERS_SHOWN => {
                format!("{text}\n  all {count} wait for {}", queue.state.rule.awaited())
            }
            count => {
                format!("{text}\n  ...\n  all {count} wait for {}", queue.state.rule.awaited())
            }
        }
    }

    /// Advice for an event that has not come.
    pub fn advice(&self, wanted: &str) -> String {
        let advice = |threads| scope_advice::unseen(threads, self.seen.load(Relaxed), wanted);
        self.threads().map(advice).unwrap_or_default()
    }

    /// Opens the gate for good, as its guard is dropped. Panics if it has failed, or if `unmet` finds that its
    /// rule has not been met.
    pub fn close(&self, unmet: impl FnOnce(&GateQueue<R>) -> Option<String>) {
        let failure = self.turnstile.with(|queue| {
            let is_due = !thread::panicking() && !queue.state.is_reported;
            let failure = is_due.then(|| queue.state.failure.clone().or_else(|| unmet(queue)));
            queue.open();
            failure.flatten()
        });
        if let Some(failure) = failure {
            panic!("{failure}");
        }
    }
}
