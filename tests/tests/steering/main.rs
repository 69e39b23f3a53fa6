//! Waiting and steering: `eventually!`, holds, forced orders, injections and `shake`.

mod holds;
mod injections;
mod orders;
mod races;
mod shaking;
mod snapshots;
mod sources;
#[cfg(feature = "spaces")]
mod spaces;
mod waits;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use wakeline::prelude::*;

#[derive(Event, Debug, Clone, PartialEq)]
enum Db {
    Read(u32),
    Write(u32),
    Commit { txn: u32 },
    Closed,
}

/// The time-out of a wait that must fail.
const BRIEFLY: Duration = Duration::from_millis(30);

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let scope = current_scope();
    thread::spawn(move || scope.enter(work))
}

/// Emits each list on a thread of its own, and waits for them.
fn emit_on_threads<const N: usize>(lists: [&[Db]; N]) {
    let threads =
        lists.map(<[Db]>::to_vec).map(|events| spawn(|| events.into_iter().for_each(emit)));
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

/// The message of the panic that `run` must raise. It must hold each of the `words`.
#[track_caller]
fn panics_with<T>(words: &[&str], run: impl FnOnce() -> T) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(run)) else {
        panic!("this should have failed")
    };
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap();
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
    text.into()
}

/// Runs the calling test again in a process with one more variable. Returns whether it passed, and what it printed.
fn run_in_child(name: &str, value: &str) -> (bool, String) {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command
        .args([thread::current().name().unwrap(), "--exact"])
        .env(name, value)
        .env(CHILD, "1")
        .output()
        .unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
    )
}

const CHILD: &str = "WAKELINE_TESTS_CHILD";

/// Whether `run_in_child` has started this process.
fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}
