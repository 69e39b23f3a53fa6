//! Makes events happen in a given order.

use std::fmt;
use std::time::Duration;

use wakeline_core::AnyEvent;

use super::gate::{Gate, Rule, Ruling, Waiter};
use super::passage::Registered;
use super::turnstile::{Verdict, Waiting};
use crate::pattern::{Place, Turn, Turns};
use crate::waiting::DEFAULT_TIMEOUT;

/// Makes events happen in this order: a thread that comes to a step too early waits inside its `emit`, until
/// the steps before it have happened. Other events pass freely. At `emit_async`, only the task waits.
///
/// The steps are those of [`contains_in_order!`](crate::contains_in_order), and each takes the first event
/// that it accepts. A `!step` keeps its events waiting between its neighbours. Like `step!`, this moves the
/// variables that it names. `timeout = duration` may follow the steps, in place of 10 seconds.
///
/// It steers the threads in this thread's scope, or all threads in a `#[wakeline::test]`, for as long as the
/// [`ForcedOrder`] is kept.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[derive(Event, Debug, Clone)]
/// struct Started(u32);
///
/// let _order = force_order!([Started(2), Started(1)]);
/// let trace = record(|| {
///     let scope = current_scope();
///     std::thread::scope(|threads| {
///         threads.spawn(|| scope.enter(|| emit(Started(1))));
///         threads.spawn(|| scope.enter(|| emit(Started(2))));
///     });
/// });
/// contains_exactly!(trace, [Started(2), Started(1)]);
/// ```
#[macro_export]
macro_rules! force_order {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate force_order $($input)*) };
}

/// What `force_order!` expands to.
#[track_caller]
pub fn force_order(turns: Turns, timeout: Option<Duration>) -> ForcedOrder {
    ForcedOrder(Registered::new(
        Gate::new(InOrder::new(turns), timeout.unwrap_or(DEFAULT_TIMEOUT), false),
        None,
    ))
}

/// The order of a [`force_order!`]. Dropping it releases the threads that wait.
///
/// # Panics
///
/// When it is dropped, if a step has not happened, or if a thread has waited for longer than the time-out.
#[must_use = "the order ends when this is dropped"]
pub struct ForcedOrder(Registered<InOrder<Turns>>);

impl Drop for ForcedOrder {
    fn drop(&mut self) {
        let gate = &self.0.gate;
        // The last event may have been recorded, and the test may have seen it, before its turn has ended.
        gate.turnstile.with(|queue| queue.state.rule.end_turn());
        gate.close(|queue| {
            let steps = &queue.state.rule.steps;
            let due = steps.describe_due()?;
            let problem = if steps.has_begun() { "has not run to its end" } else { "never fired" };
            let (headline, waiters) = (gate.headline(problem), gate.list_waiters(queue));
            Some(format!("{headline}: no event has come for {due}{waiters}{}", gate.advice(&due)))
        });
    }
}

impl fmt::Debug for ForcedOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForcedOrder").finish_non_exhaustive()
    }
}

/// The steps of an order, and how far it has come.
pub trait Steps: Send + 'static {
    type Turn: Send;

    fn place(&self, event: &dyn AnyEvent) -> Place<Self::Turn>;

    fn take(&mut self, turn: Self::Turn);

    /// Names the steps that are due. `None` at the end.
    fn describe_due(&self) -> Option<String>;
}

impl Steps for Turns {
    type Turn = Turn;

    fn place(&self, event: &dyn AnyEvent) -> Place<Turn> {
        Turns::place(self, event)
    }

    fn take(&mut self, turn: Turn) {
        Turns::take(self, turn);
    }

    fn describe_due(&self) -> Option<String> {
        Turns::describe_due(self)
    }
}

/// The rule of an order. Its steps move on only when a turn ends, so until the event of one step has been
/// delivered, that of the next keeps waiting.
pub struct InOrder<S: Steps> {
    pub steps: S,
    /// The turn that the waiter which was judged last would take.
    offered: Option<S::Turn>,
    taken: Option<S::Turn>,
}

impl<S: Steps> InOrder<S> {
    pub fn new(steps: S) -> Self {
        Self { steps, offered: None, taken: None }
    }
}

impl<S: Steps> Rule for InOrder<S> {
    const NAME: &str = "order";

    fn on_arrival(&mut self, arrival: &Waiter, _: &[Waiting<Waiter>]) -> bool {
        matches!(self.steps.place(&*arrival.event), Place::Outside)
    }

    fn judge(&mut self, own: &Waiter, _: &[Waiting<Waiter>]) -> Ruling {
        self.offered = None;
        match self.steps.place(&*own.event) {
            Place::Next(_) if self.taken.is_some() => Ruling::Now(Verdict::Wait),
            Place::Next(turn) => {
                self.offered = Some(turn);
                Ruling::Settled(Verdict::TakeTurn, Duration::ZERO)
            }
            Place::Later => Ruling::Now(Verdict::Wait),
            Place::Outside => Ruling::Now(Verdict::Pass),
        }
    }

    fn on_pass(&mut self, _: &Waiter) {
        self.taken = self.offered.take().or(self.taken.take());
    }

    fn end_turn(&mut self) {
        self.taken.take().into_iter().for_each(|turn| self.steps.take(turn));
    }

    fn awaited(&self) -> String {
        self.steps.describe_due().unwrap_or_default()
    }
}
