//! What `#[wakeline::test]` calls: runs a test in a process of its own.
//!
//! The harness calls the test in the `parent`, which starts the test binary again for that test alone.
//! There the harness calls it once more, and the `child` runs its body. The child keeps its last events
//! and its outcome in a `journal`, a mapped file that outlasts any crash. A `lifeline` ends the child
//! with its parent.

mod child;
mod executor;
mod journal;
mod lifeline;
mod parent;

use std::future::Future;
use std::process::Termination;

use wakeline_core::{EventSet, Scope};

use crate::recorder::{Recorder, Recording};

pub(crate) mod expansion {
    pub use super::executor::block_on;
    pub use super::parent::{Expectation, Test};
    pub use super::{as_task, run_test, test_recording};

    /// Other test attributes know a test attribute by this last name, and then add none themselves.
    pub mod isolated {
        pub use wakeline_macros::isolated_test as test;
    }
}

/// Runs `body` if this is the test's own process, and otherwise starts that process.
pub fn run_test<T: Termination>(test: &parent::Test, body: fn() -> T) {
    match child::role(test.name()) {
        child::Role::Parent => parent::run(test),
        child::Role::Child(journal) => child::run(journal, &|| body().report()),
        child::Role::Refused(problem) => parent::fail(test, problem),
        child::Role::Inline => child::run_inline(&|| body().report()),
    }
}

/// The value of a test's `Recording` parameter.
pub fn test_recording<S: EventSet + ?Sized>() -> Recording<S> {
    Recorder::new().timed().start()
}

/// Makes an async test's body a task of its own, which tells it from other tasks on its thread.
pub fn as_task<T>(body: impl Future<Output = T>) -> impl Future<Output = T> {
    Scope::default().wrap(body)
}
