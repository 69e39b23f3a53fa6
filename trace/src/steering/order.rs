//! Makes events happen in a given order.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use wakeline_core::internal::{
    Controller, Emission, Steering, Stray, ThreadInfo, clipped, lock, this_thread, unscoped_thread,
};

use super::gate::{Gate, Rule};
use super::in_order::InOrder;
use super::passage::Registered;
use crate::pattern::{Place, Turns};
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
    let has_gaps = turns.has_gaps();
    let registered = Registered::new(
        Gate::new(InOrder::new(turns), timeout.unwrap_or(DEFAULT_TIMEOUT), false),
        None,
    );
    let is_scoped = registered.gate.threads().is_some_and(|threads| !threads.are_all());
    let intruders = (has_gaps && is_scoped).then(|| {
        let watch =
            Arc::new(Intruders { gate: Arc::clone(&registered.gate), found: Mutex::default() });
        (Steering::everywhere(Arc::<Intruders>::downgrade(&watch)), watch)
    });
    ForcedOrder { registered, intruders }
}

/// The order of a [`force_order!`]. Dropping it releases the threads that wait.
///
/// # Panics
///
/// When it is dropped, if a step has not happened, or if a thread has waited for longer than the time-out.
#[must_use = "the order ends when this is dropped"]
pub struct ForcedOrder {
    registered: Registered<InOrder<Turns>>,
    intruders: Option<(Steering, Arc<Intruders>)>,
}

/// Notices the events that fall into a gap because their threads have no scope, and so cannot be stopped. A step
/// that is not heard fails by itself, but a `!step` would silently do nothing.
struct Intruders {
    gate: Arc<Gate<InOrder<Turns>>>,
    /// The first such event of each thread.
    found: Mutex<Vec<(Arc<ThreadInfo>, String)>>,
}

impl Controller for Intruders {
    fn on_arrival(&self, emission: &mut Emission<'_>) {
        let Some(thread) = unscoped_thread() else { return };
        let place =
            self.gate.turnstile.with(|queue| queue.state.rule.steps.place(emission.event()));
        let mut found = lock(&self.found);
        if matches!(place, Place::Forbidden)
            && !found.iter().any(|(known, _)| Arc::ptr_eq(known, &thread))
        {
            found.push((thread, clipped(&emission.event())));
        }
    }
}

impl Intruders {
    fn describe(&self) -> Option<String> {
        let is_ours = |(thread, _): &&(Arc<_>, _)| {
            !Stray { emitter: Arc::clone(thread), recorder: this_thread() }.is_another_test()
        };
        let found = lock(&self.found);
        let (thread, event) = found.iter().find(is_ours)?;
        let problem = format!(
            "could not keep {event} out of its gap, since {thread} emitted it with no scope"
        );
        Some(self.gate.headline(&problem) + &self.gate.advice(""))
    }
}

impl Drop for ForcedOrder {
    fn drop(&mut self) {
        let gate = &self.registered.gate;
        // The last event may have been recorded, and the test may have seen it, before its turn has ended.
        gate.turnstile.with(|queue| queue.state.rule.end_turn(true));
        gate.close(|queue| {
            let steps = &queue.state.rule.steps;
            let Some(due) = steps.describe_due() else {
                return self.intruders.as_ref()?.1.describe();
            };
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
