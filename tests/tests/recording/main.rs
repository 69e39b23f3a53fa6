//! Recording, listening, filtering, timing and checking. Nothing here touches process-wide state.

mod bounded;
mod check;
mod filters;
mod forward;
mod listeners;
mod profile;
mod recorders;
#[cfg(feature = "spaces")]
mod spaces;
mod tasks;
mod threads;
mod timers;
#[cfg(feature = "spaces")]
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use wakeline::prelude::*;
use wakeline::{AnyEvent, EventSet};

#[derive(Event, Debug, Clone, PartialEq)]
struct Tick(u64);

fn ticks(trace: &Trace) -> Vec<u64> {
    trace.of::<Tick>().map(|tick| tick.0).collect()
}

/// `(name` for a push, `)` for a pop, a marker's text, and otherwise the type's name.
fn brief(event: &dyn AnyEvent) -> String {
    match (event.downcast_ref(), event.downcast_ref()) {
        (Some(PushRegion { name }), _) => format!("({name}"),
        (_, Some(ProfileEvent { name })) => name.to_string(),
        _ if event.is::<PopRegion>() => ")".into(),
        _ => event.event_name().into(),
    }
}

fn outline<S: EventSet + ?Sized>(trace: &Trace<S>) -> String {
    trace.events().map(brief).collect::<Vec<_>>().join(" ")
}

/// What listeners write to.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, entry: impl ToString) {
        self.0.lock().unwrap().push(entry.to_string());
    }

    fn of_all_events(&self) -> impl Fn(&dyn AnyEvent) + use<> {
        let log = self.clone();
        move |event| log.add(brief(event))
    }

    fn text(&self) -> String {
        self.0.lock().unwrap().join(" ")
    }
}

#[track_caller]
fn panic_message(work: impl FnOnce()) -> String {
    let panic = catch_unwind(AssertUnwindSafe(work)).expect_err("it should have panicked");
    panic
        .downcast_ref::<&str>()
        .map_or_else(|| panic.downcast_ref::<String>().unwrap().clone(), |text| text.to_string())
}

/// Runs `work` to its end on a new thread, in this thread's scope.
fn on_another_thread(work: impl FnOnce() + Send) {
    let scope = current_scope();
    std::thread::scope(|threads| threads.spawn(|| scope.enter(work)).join().unwrap());
}

/// Emits what a space would for a `parallel_for` on `dev_id` that runs `body`.
fn kernel(name: &str, dev_id: u32, body: impl FnOnce()) {
    let event_id = next_event_id();
    emit(BeginParallelFor { name: name.into(), dev_id, event_id });
    body();
    emit(EndParallelFor { event_id });
}

fn fence(name: &str, dev_id: u32, cause: FenceCause) {
    let event_id = next_event_id();
    emit(BeginFence { name: name.into(), dev_id, event_id, cause });
    emit(EndFence { event_id });
}

fn block(space: &str, label: &str, size: u64) -> Allocation {
    Allocation { space: space.into(), label: label.into(), address: 0, size }
}

fn copy(dst: &str, src: &str, size: u64) {
    let (dst, src) = (block("Device", dst, size), block("Host", src, size));
    let event_id = next_event_id();
    emit(BeginDeepCopy { dst, src, dev_id: 0, event_id });
    emit(EndDeepCopy { event_id });
}
