//! Runs a `#[wakeline::test]` in a process of its own.
//!
//! 1. The test harness calls the test. `parent` starts the test binary again, for that test alone.
//! 2. The harness of the new process calls the test too, and there `child` runs its body.
//! 3. The child keeps its last events and its result in the `outcome_file`, which survives a crash.
//! 4. The parent reads that file, and passes or fails. `process_tree` kills what the test left
//!    running.
//!
//! Each test needs a process, even under nextest, for two reasons. Stable Rust has no hook on
//! `thread::spawn`, so only a process boundary tells one test's threads from another's. And only a
//! parent can notice a crash or an `exit(0)`, and print the events that led to it.
//!
//! The attribute expands in two stages. The second, `isolated::test`, is placed after attributes
//! such as `#[tokio::test]` and `#[rstest]`, so that it wraps the code which they add. Otherwise
//! the parent would start runtimes and run fixtures too.

mod child;
mod executor;
mod outcome_file;
mod parent;
mod process_tree;
#[cfg(feature = "files")]
mod trace_folder;
mod tuning;

use std::future::Future;
use std::process::Termination;

use wakeline_core::{EventSet, Scope};

use crate::recorder::{Recorder, Recording};

/// What the code that the attribute generates refers to.
pub(crate) mod expansion {
    pub use super::executor::block_on;
    pub use super::parent::{Expectation, Test};
    pub use super::{as_task, run_test, test_recording};
    pub use crate::__wakeline_needs_tokio as needs_tokio;

    /// The attribute's second stage. Its path ends in `test`, because attributes such as
    /// `#[rstest]` add a `#[test]` of their own unless they see one with that name.
    pub mod isolated {
        pub use wakeline_macros::isolated_test as test;
    }
}

/// Runs `body` if this is the test's own process, and otherwise starts that process.
pub fn run_test<T: Termination>(test: &parent::Test, body: fn() -> T) {
    match child::role(test.name()) {
        child::Role::Parent => parent::run(test),
        child::Role::Child(outcome_file) => child::run(outcome_file, &|| body().report()),
        child::Role::Refused(problem) => parent::fail(test, problem),
        child::Role::Inline => child::run_inline(&|| body().report()),
        child::Role::Debugged => child::run_debugged(&|| body().report()),
    }
}

/// The value of a test's `Recording` parameter.
pub fn test_recording<S: EventSet + ?Sized>() -> Recording<S> {
    let recording = Recorder::new().timed().start();
    #[cfg(feature = "files")]
    let recording = recording.with_children();
    recording
}

/// Called by a test that has a recording and a paused clock. With the real clock, it would meet any deadline.
#[cfg(feature = "tokio")]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_needs_tokio {
    () => {};
}

#[cfg(not(feature = "tokio"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_needs_tokio {
    () => {
        ::core::compile_error!(
            "a `Recording` needs Wakeline's feature `tokio` to follow a paused clock"
        )
    };
}

/// Makes an async test's body a task of its own, which tells it from other tasks on its thread.
pub fn as_task<T>(body: impl Future<Output = T>) -> impl Future<Output = T> {
    Scope::default().wrap(body)
}
