//! A pass is a proof: what recordings hear, and what assertions make of what they did not hear.
//!
//! A test whose threads emit with no scope, or that installs a subscriber, runs in a process of its own.

mod filters;
#[cfg(feature = "spaces")]
mod graphs;
mod invariants;
mod keys;
mod matrix;
mod pools;
mod saved;
mod slips;
mod spans;
mod strays;
mod subscribers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use wakeline::prelude::*;
use wakeline::{EventSet, Failure, FailureKind};

#[derive(Event, Debug, Clone, PartialEq, serde::Deserialize)]
enum Job {
    Take(u32),
    Done(u32),
    Failed(u32),
}

fn on_a_bare_thread(work: impl FnOnce() + Send) {
    thread::scope(|threads| threads.spawn(work).join().unwrap());
}

fn stray(job: Job) {
    on_a_bare_thread(|| emit(job));
}

/// Checks that a verdict was refused, with these words in its report.
#[track_caller]
fn assert_refused<T>(verdict: Result<T, Failure>, words: &str) {
    let Err(failure) = verdict else { panic!("this should have been refused") };
    assert_eq!(failure.kind(), FailureKind::Incomplete, "{failure}");
    assert!(failure.to_string().contains(words), "{words:?} is not in:\n{failure}");
}

#[track_caller]
fn assert_mismatch<T>(verdict: Result<T, Failure>) {
    let Err(failure) = verdict else { panic!("this should have failed") };
    assert_eq!(failure.kind(), FailureKind::Mismatch, "{failure}");
}

#[track_caller]
fn assert_panics<T>(words: &str, work: impl FnOnce() -> T) {
    let Err(panic) = catch_unwind(AssertUnwindSafe(work)) else {
        panic!("this should have panicked")
    };
    let message = panic
        .downcast_ref::<String>()
        .map_or_else(|| *panic.downcast_ref().unwrap(), String::as_str);
    assert!(message.contains(words), "{words:?} is not in:\n{message}");
}

fn text_of<S: EventSet + ?Sized>(trace: &Trace<S>) -> String {
    let mut bytes = Vec::new();
    trace.write_to(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn reloaded<S: EventSet + ?Sized>(trace: &Trace<S>) -> Trace {
    Trace::loader().with::<Job>().read(text_of(trace).as_bytes()).unwrap()
}
