//! What `WAKELINE_TRACE` costs a Rust program, from its start to its exit.

use std::process::Command;
use std::{env, fs};

use wakeline_benches::{Table, interleaved, time};

use crate::{files, seconds};

pub const CHILD: &str = "child";
const EVENTS: usize = 3_000_000;

pub fn child(workload: &str) {
    if workload == "built-in" { files::solver(EVENTS) } else { files::steps(EVENTS) }
}

/// The seconds an event without and with the variables that `traced` sets.
pub fn cost(events: usize, mut plain: Command, mut traced: Command) -> [String; 3] {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace");
    traced.env("WAKELINE_TRACE", &path);
    let run = |command: &mut Command| {
        _ = fs::remove_file(&path);
        seconds(|| assert!(command.status().unwrap().success())) / events as f64
    };
    let [plain, traced] = interleaved(5, [&mut || run(&mut plain), &mut || run(&mut traced)]);
    let last_line = fs::read_to_string(&path).unwrap().lines().next_back().unwrap().to_owned();
    assert!(last_line.contains(&format!("\"events\":{events},")), "{last_line}");
    [plain, traced, traced - plain].map(time)
}

pub fn run() {
    let table = Table::new("A Rust program", &["an event", "plain", "traced", "cost"]);
    for workload in ["built-in", "of a user's type"] {
        let command = || {
            let mut command = Command::new(env::current_exe().unwrap());
            command.args([CHILD, workload]);
            command
        };
        table.row(&[&[workload.into()], &cost(EVENTS, command(), command())[..]].concat());
    }
}
