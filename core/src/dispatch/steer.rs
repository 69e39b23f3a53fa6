//! Shows an event to the controllers among a route's sinks, and waits for their stops.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::calls::Calls;
use super::controller::{Controller, Emission, ErrorType, Stop};
use super::sink::{Sink, Target};
use super::thread_state::with_thread;
use crate::buffer::erased::ErasedEvent;
use crate::context::origin::Origin;

pub(crate) type Stops = Vec<Box<dyn Stop>>;

/// Whether this thread is inside a listener, a filter or a controller. Its events are not steered then,
/// since the event that is being handled may hold the very turn that they would wait for.
pub(super) fn is_inside_a_sink() -> bool {
    with_thread(|thread| !thread.callers.borrow().is_empty())
}

/// The stops that `event` must pass before it is delivered.
pub(crate) fn on_arrival(sinks: &[Arc<Sink>], event: &dyn ErasedEvent) -> Stops {
    let mut emission = Emission { event, error_type: None, stops: Vec::new(), fault: None };
    for_each_controller(sinks, &mut |_, controller| controller.on_arrival(&mut emission));
    emission.stops
}

/// What becomes of the emitter of `event` once that has been delivered.
pub(super) fn on_delivery<'a>(
    sinks: &[Arc<Sink>],
    event: &'a dyn ErasedEvent,
    origin: &Origin,
    error_type: Option<ErrorType>,
) -> Emission<'a> {
    let mut emission = Emission { event, error_type, stops: Vec::new(), fault: None };
    for_each_controller(sinks, &mut |sink, controller| {
        if sink.decide(event, origin).is_kept() {
            controller.on_delivery(&mut emission);
        }
    });
    emission
}

fn for_each_controller(sinks: &[Arc<Sink>], visit: &mut dyn FnMut(&Sink, &dyn Controller)) {
    as_a_sink(&mut || {
        for sink in sinks.iter().filter(|sink| sink.is_open()) {
            if let Target::Controller(controller) = &sink.target
                && let Some(controller) = controller.upgrade()
            {
                visit(sink, &*controller);
            }
        }
    });
}

/// Blocks the thread at each stop in turn.
pub(super) fn block(stops: &mut Stops) {
    if !stops.is_empty() {
        as_a_sink(&mut || stops.iter_mut().for_each(|stop| stop.block()));
    }
}

/// Enters all the stops, or none.
pub(crate) fn enter(stops: &mut Stops) -> bool {
    // It stays so if a matcher panics on a thread that is unwinding already, which must not be kept here.
    let mut entered = stops.len();
    if !stops.is_empty() {
        as_a_sink(&mut || {
            entered = stops.iter_mut().map_while(|stop| stop.enter().then_some(())).count();
            if entered < stops.len() {
                stops[..entered].iter_mut().for_each(|stop| stop.back_off());
            }
        });
    }
    entered == stops.len()
}

/// Polls one stop.
pub(crate) fn poll(stop: &mut dyn Stop, context: &mut Context<'_>) -> Poll<()> {
    let mut progress = Poll::Ready(());
    as_a_sink(&mut || progress = stop.poll(context));
    progress
}

/// Runs a controller's code, which may call the user's matchers, and those may emit.
fn as_a_sink(work: &mut dyn FnMut()) {
    /// No sink has this serial.
    const ANY_CONTROLLER: u64 = 0;
    let panic = with_thread(|thread| {
        let mut calls = Calls::new(thread);
        calls.run_as(ANY_CONTROLLER, work);
        calls.finish()
    });
    if let Some(panic) = panic.filter(|_| !std::thread::panicking()) {
        resume_unwind(panic);
    }
}
