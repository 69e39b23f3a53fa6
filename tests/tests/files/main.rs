//! Traces that leave the process: files, Chrome traces, `WAKELINE_TRACE` and Kokkos tools.

mod chrome;
mod damage;
mod kokkos_tool;
mod round_trip;
mod streaming;
mod user_types;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, Output};

use wakeline::prelude::*;
use wakeline::{EventSet, Trace};

const VERSION_1: &str = include_str!("version-1.jsonl");
const AWKWARD: &str = "a \"quoted\" \\ label\nwith\ttabs, \0, \u{1b}[31m, \u{2028} and 🦀";

#[derive(Event, Debug, Clone, PartialEq, serde::Deserialize)]
struct Checkpoint {
    step: u64,
    files: Vec<String>,
}

fn text_of<S: EventSet + ?Sized>(trace: &Trace<S>) -> String {
    let mut bytes = Vec::new();
    trace.write_to(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn read(text: impl AsRef<[u8]>) -> wakeline::Result<Trace> {
    Trace::loader().read(text.as_ref())
}

fn reloaded<S: EventSet + ?Sized>(trace: &Trace<S>) -> Trace {
    read(text_of(trace)).unwrap()
}

#[track_caller]
fn assert_says(text: impl ToString, expected: &str) {
    let text = text.to_string();
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}

#[track_caller]
fn assert_panics(expected: &str, work: impl FnOnce()) {
    let panic = catch_unwind(AssertUnwindSafe(work)).expect_err("it should have panicked");
    assert_says(panic.downcast_ref::<String>().unwrap(), expected);
}

/// `src/bin/traced.rs`, with none of this process's variables but those that choose a GPU.
fn program(scenario: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_traced"));
    let is_kept = |name: &str| {
        ["VK_", "LD_", "WAKELINE_DEVICE", "WAKELINE_VALIDATE"].iter().any(|it| name.starts_with(it))
    };
    command.arg(scenario).env_clear().envs(std::env::vars().filter(|(name, _)| is_kept(name)));
    command
}

/// The standard output and error of a run that exits with `code`.
#[track_caller]
fn run(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(status.code(), Some(code), "{stderr}");
    (stdout, stderr)
}
