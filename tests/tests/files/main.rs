//! Traces that leave the process: files, Chrome traces, `WAKELINE_TRACE` and Kokkos tools.

mod children;
mod chrome;
mod damage;
mod destinations;
mod journal;
mod kokkos_tool;
mod merging;
mod round_trip;
mod skew;
mod streaming;
mod type_paths;
mod user_types;

use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use tempfile::TempDir;
use wakeline::prelude::*;
use wakeline::{EventSet, Trace};

const VERSION_1: &str = include_str!("version-1.jsonl");
const PROGRAM: &str = if cfg!(windows) { "traced.exe" } else { "traced" };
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
        ["VK_", "LD_", "WINE", "WAKELINE_DEVICE", "WAKELINE_VALIDATE"]
            .iter()
            .any(|it| name.starts_with(it))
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

fn fresh_path() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.jsonl");
    (folder, path)
}

fn files_in(folder: &TempDir) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The first line of a trace that `process` wrote.
fn header(process: serde_json::Value) -> String {
    format!("{{\"format\":\"wakeline-trace\",\"version\":1,\"process\":{process}}}\n")
}

/// A running program that emits markers when it is told to.
struct Emitter(Child);

impl Emitter {
    fn start(path: &Path) -> Self {
        let mut command = program("obey");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(command.env("WAKELINE_TRACE", path).spawn().unwrap())
    }

    /// Returns when the program has emitted `count` markers with this name.
    fn emit(&mut self, count: usize, name: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{count} {name}").unwrap();
        self.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    }

    fn kill(mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }

    /// Lets it exit, and gives its warnings.
    fn finish(self) -> String {
        let output = self.0.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}
