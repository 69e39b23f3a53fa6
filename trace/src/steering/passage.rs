//! One event's way through a gate, and the controller that sends events there.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use wakeline_core::internal::{Controller, Emission, Steering, Stop};
use wakeline_core::{AnyEvent, Filter};

use super::gate::{Arrival, Gate, GateQueue, Rule, Ruling, Waiter};
use super::settle::{Peers, own_id};
use super::tuning::{LONGEST_SETTLING, QUIET_LOOKS, QUIET_TIME, RECHECK_INTERVAL, SETTLING_NAPS};
use super::turnstile::{Ticket, Verdict};
use crate::waiting::{Progress, Sleeper, block, is_in_async_code, scaled};

/// A gate that is registered as a controller.
pub struct Registered<R> {
    pub gate: Arc<Gate<R>>,
    /// The core has only a weak handle to it.
    entrance: Option<Arc<Entrance<R>>>,
    _steering: Steering,
}

struct Entrance<R> {
    gate: Arc<Gate<R>>,
    has_fired: AtomicBool,
}

impl<R: Rule> Registered<R> {
    #[track_caller]
    pub fn new(gate: Arc<Gate<R>>, filter: Option<Filter>) -> Self {
        let entrance = Arc::new(Entrance { gate: Arc::clone(&gate), has_fired: false.into() });
        let steering = Steering::start(Arc::<Entrance<R>>::downgrade(&entrance), filter);
        gate.panics.threads.get_or_init(|| steering.threads().clone());
        Self { gate, entrance: Some(entrance), _steering: steering }
    }

    /// Whether any event has been sent to the gate.
    pub fn has_fired(&self) -> bool {
        self.entrance.as_ref().is_some_and(|entrance| entrance.has_fired.load(Relaxed))
    }

    /// Sends no more events to the gate, whose lock alone can widen a race. Its threads' panics are still noticed.
    pub fn bypass(&mut self) {
        self.entrance = None;
    }
}

impl<R: Rule> Entrance<R> {
    fn stop(&self, emission: &mut Emission<'_>) {
        self.has_fired.store(true, Relaxed);
        let (gate, event) = (Arc::clone(&self.gate), emission.copy_event().into());
        let (ticket, has_passed, has_turn, settling, sleeper) = Default::default();
        emission.stops.push(Box::new(Passage {
            gate,
            event,
            ticket,
            has_passed,
            has_turn,
            settling,
            sleeper,
        }));
    }
}

impl<R: Rule> Controller for Entrance<R> {
    fn on_arrival(&self, emission: &mut Emission<'_>) {
        self.gate.seen.fetch_add(1, Relaxed);
        if !R::STOPS_AFTER_DELIVERY {
            self.stop(emission);
        }
    }

    fn on_delivery(&self, emission: &mut Emission<'_>) {
        if R::STOPS_AFTER_DELIVERY {
            self.stop(emission);
        }
    }
}

struct Passage<R: Rule> {
    gate: Arc<Gate<R>>,
    event: Arc<dyn AnyEvent>,
    /// Set once it has had to queue.
    ticket: Option<Ticket>,
    has_passed: bool,
    has_turn: bool,
    settling: Option<Settling>,
    sleeper: Sleeper,
}

/// How far a waiter has come in waiting for the other threads to settle.
struct Settling {
    start: Instant,
    /// The gate's activity at the last look.
    activity: u64,
    /// Since when, and for how many looks, nothing has happened.
    quiet: (Instant, u32),
    is_over: bool,
}

/// What is left to do after a look at the queue, outside its lock.
enum Next {
    Go,
    Sleep(Duration),
    Settle { peers: Option<Peers>, delay: Duration },
    Fail(String),
}

impl<R: Rule> Passage<R> {
    /// The step function of the waiter.
    fn step(&mut self, waker: &Waker, task: Option<usize>) -> Progress<()> {
        let gate = Arc::clone(&self.gate);
        if self.has_passed {
            return Progress::Done(());
        } else if self.ticket.is_none() {
            // This comes before the lock, at which the thread may look blocked.
            gate.activity.fetch_add(1, Relaxed);
        }
        match gate.turnstile.with(|queue| self.look(queue, waker, task)) {
            Next::Go => Progress::Done(()),
            Next::Sleep(longest) => Progress::Sleep(longest.min(RECHECK_INTERVAL)),
            Next::Settle { peers, delay } => Progress::Sleep(self.settle(peers, delay)),
            Next::Fail(problem) => {
                self.fail(&problem, task.is_none());
                Progress::Done(())
            }
        }
    }

    fn look(&mut self, queue: &mut GateQueue<R>, waker: &Waker, task: Option<usize>) -> Next {
        let (thread, system_id) = (thread::current(), own_id());
        queue.state.peers.iter_mut().for_each(|peers| peers.note_emitter(system_id));
        let ticket = match self.ticket {
            Some(ticket) => ticket,
            None => {
                let is_taken = |branch| {
                    queue
                        .waiters
                        .iter()
                        .any(|it| task.is_some() && (it.who.task, it.who.branch) == (task, branch))
                };
                let (event, branch) =
                    (Arc::clone(&self.event), (0..).find(|&branch| !is_taken(branch)).unwrap_or(0));
                let arrival =
                    Waiter { event, thread, system_id, task, branch, since: Instant::now() };
                match (!queue.is_open())
                    .then(|| queue.state.rule.on_arrival(&arrival, &queue.waiters))
                {
                    None | Some(Arrival::GoesOn) => {
                        self.has_passed = true;
                        return Next::Go;
                    }
                    Some(Arrival::GivesWay) => queue.wake_waiters(),
                    Some(Arrival::Queues) => {}
                }
                *self.ticket.insert(queue.join(arrival))
            }
        };
        let since = queue.waiters[queue.index_of(ticket)].who.since;
        let ruling = Self::judge(queue, ticket);
        let (verdict, delay) = match ruling {
            Ruling::Settled(_, delay) if !self.settling.as_ref().is_some_and(|it| it.is_over) => {
                (Verdict::Wait, Some(delay))
            }
            Ruling::Settled(verdict, _) | Ruling::Now(verdict) => (verdict, None),
        };
        // The turn is taken only in `enter`, when no other gate can keep the event waiting any more.
        if verdict == Verdict::TakeTurn && queue.is_turn_free()
            || self.attempt(queue, ticket, verdict, waker)
        {
            return Next::Go;
        } else if let Some(delay) = delay {
            // A thread that is blocked at this gate runs only to look at it.
            let blocked =
                queue.waiters.iter().filter(|it| it.who.task.is_none()).map(|it| it.who.system_id);
            let mut peers = queue.state.peers.clone();
            peers.iter_mut().for_each(|peers| {
                peers.ignore(&Vec::from_iter(blocked.clone().chain([system_id])))
            });
            return Next::Settle { peers, delay };
        }
        self.settling = None;
        self.gate.time_left(&queue.state, since).map_or_else(Next::Fail, Next::Sleep)
    }

    fn judge(queue: &mut GateQueue<R>, ticket: Ticket) -> Ruling {
        if queue.is_open() {
            return Ruling::Now(Verdict::Pass);
        }
        let index = queue.index_of(ticket);
        queue.state.rule.judge(&queue.waiters[index].who, &queue.waiters)
    }

    fn attempt(
        &mut self,
        queue: &mut GateQueue<R>,
        ticket: Ticket,
        verdict: Verdict,
        waker: &Waker,
    ) -> bool {
        let Some(passed) = queue.attempt(ticket, verdict, waker) else { return false };
        self.gate.activity.fetch_add(1, Relaxed);
        if !queue.is_open() {
            queue.state.rule.on_pass(&passed);
        }
        self.has_passed = true;
        true
    }

    /// Leaves the queue, and ends the turn if it has that.
    fn leave(&mut self, is_delivered: bool) {
        let Some(ticket) = self.ticket.take() else { return };
        self.gate.turnstile.with(|queue| {
            queue.leave(ticket, |state| {
                if state.rule.end_turn(is_delivered) {
                    state.progress = Instant::now();
                }
            })
        });
    }

    /// Looks at the other threads, and returns how long to sleep before the next step.
    fn settle(&mut self, peers: Option<Peers>, delay: Duration) -> Duration {
        let (gate, now) = (&self.gate, Instant::now());
        let activity = gate.activity.load(Relaxed);
        let settling = self.settling.get_or_insert(Settling {
            start: now,
            activity,
            quiet: (now, 0),
            is_over: false,
        });
        let is_alone = gate.threads().is_some_and(|threads| threads.are_all());
        let running = peers.as_ref().map(|peers| peers.running(is_alone)).unwrap_or_default();
        let activity = gate.activity.load(Relaxed);
        let is_quiet =
            std::mem::replace(&mut settling.activity, activity) == activity && running.is_empty();
        settling.quiet = if is_quiet { (settling.quiet.0, settling.quiet.1 + 1) } else { (now, 0) };
        let so_far = now - settling.start;
        if so_far > scaled(LONGEST_SETTLING) + delay {
            settling.is_over = true;
            gate.turnstile
                .with(|queue| queue.state.peers.iter_mut().for_each(|it| it.ignore(&running)));
            return Duration::ZERO;
        } else if !is_quiet {
            return (so_far / 8).clamp(SETTLING_NAPS[0], SETTLING_NAPS[1]);
        }
        let least = if peers.is_some() { delay } else { delay.max(QUIET_TIME) };
        let left = least.saturating_sub(now - settling.quiet.0);
        settling.is_over = left.is_zero() && settling.quiet.1 >= QUIET_LOOKS;
        left
    }

    /// Opens the gate, since this waiter may stay no longer.
    ///
    /// Only the test's own thread panics. If another did, the test might wait for that thread for ever. The
    /// test then fails when it drops the guard.
    fn fail(&self, problem: &str, is_blocking: bool) {
        let gate = &self.gate;
        let is_creator = thread::current().id() == gate.creator.id();
        let is_in_runtime = is_blocking && !gate.is_quiet && is_in_async_code();
        let failure = gate.turnstile.with(|queue| {
            if queue.is_open() {
                return None;
            }
            let mut failure = gate.headline(problem) + &gate.list_waiters(queue);
            if is_blocking && is_creator {
                failure += "\nnote: the test's own thread is stopped, so it cannot go on to release anyone";
            }
            if is_in_runtime {
                failure += "\nhelp: an event that is stopped blocks its thread, and with it every task that needs \
                            that thread. Give the runtime more threads, as `#[tokio::test(flavor = \"multi_thread\")]` \
                            does, or write `emit_async(..).await` for an event of your own. Even with more threads, tokio keeps the task \
                            that was woken last for the thread that woke it";
            } else if !R::STOPS_AFTER_DELIVERY && gate.panics.latest().is_none() {
                failure += &gate.advice(&queue.state.rule.awaited());
            }
            queue.state.failure = Some(failure.clone());
            queue.open();
            Some(failure)
        });
        match failure.filter(|_| !gate.is_quiet) {
            // The runtime may catch this panic, so the guard still reports the failure.
            Some(failure) if is_creator && !thread::panicking() => panic!("{failure}"),
            Some(failure) => eprintln!("{failure}"),
            None => {}
        }
    }
}

impl<R: Rule> Stop for Passage<R> {
    fn block(&mut self) {
        block(|waker| self.step(waker, None));
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let progress = self.step(context.waker(), Some(context.waker().data().addr()));
        self.sleeper.poll(progress, context)
    }

    fn enter(&mut self) -> bool {
        let (gate, Some(ticket)) =
            (Arc::clone(&self.gate), self.ticket.filter(|_| !self.has_passed))
        else {
            return true;
        };
        gate.turnstile.with(|queue| {
            let (Ruling::Now(verdict) | Ruling::Settled(verdict, _)) = Self::judge(queue, ticket);
            self.has_turn = verdict == Verdict::TakeTurn;
            self.attempt(queue, ticket, verdict, Waker::noop())
        })
    }

    fn back_off(&mut self) {
        if std::mem::take(&mut self.has_turn) {
            self.leave(false);
            self.has_passed = false;
        }
    }
}

impl<R: Rule> Drop for Passage<R> {
    fn drop(&mut self) {
        self.leave(true);
    }
}
