//! The cost of `#[wakeline::test]`, and of capturing and searching `tracing` events beside tracing-test.
//!
//! Both need the test harness, so this builds the tests in `timed.rs` and runs them. An argument names
//! that test binary, for a machine with no cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use wakeline_benches::{Table, interleaved, time};

const EMPTY_TESTS: f64 = 20.0;

fn build() -> PathBuf {
    let profile = if cfg!(debug_assertions) { "test" } else { "release" };
    let arguments =
        ["test", "--package=wakeline-benches", "--test=timed", "--no-run", "--profile", profile];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let path = messages.rsplit_once('(').and_then(|(_, path)| path.trim_end().strip_suffix(')'));
    let path = path.filter(|_| output.status.success()).unwrap_or_else(|| panic!("{messages}"));
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn seconds_of(command: &mut Command) -> f64 {
    let start = Instant::now();
    assert!(command.stdout(Stdio::null()).status().unwrap().success());
    start.elapsed().as_secs_f64()
}

fn main() {
    let tests =
        env::args().skip(1).find(|it| !it.starts_with('-')).map_or_else(build, PathBuf::from);

    let empty =
        |module| seconds_of(Command::new(&tests).args([module, "--test-threads=1"])) / EMPTY_TESTS;
    let [plain, isolated] =
        interleaved(15, [&mut || empty("plain::"), &mut || empty("isolated::")]);
    let table = Table::new("An empty test", &["#[test]", "#[wakeline::test]", "more"]);
    table.row(&[time(plain), time(isolated), time(isolated - plain)]);

    let columns =
        ["events", "in each span", "#[wakeline::test]", "record", "tracing-test", "ratios"];
    let table = Table::new("Capturing and searching events of `tracing`", &columns);
    let result = tempfile::NamedTempFile::new().unwrap();
    for (events, per_span) in
        [(100, 100), (100_000, 100_000), (100_000, 10), (100_000, 1), (1_000_000, 100)]
    {
        let logs = |name| {
            let sizes = [("EVENTS", events.to_string()), ("EVENTS_PER_SPAN", per_span.to_string())];
            seconds_of(
                Command::new(&tests).arg(name).envs(sizes).env("SECONDS_GO_TO", result.path()),
            );
            fs::read_to_string(result.path()).unwrap().parse().unwrap()
        };
        let [isolated, scoped, peer] = interleaved(
            7,
            [&mut || logs("logs_isolated"), &mut || logs("logs_scoped"), &mut || logs("logs_peer")],
        );
        let ratios = format!("{:.2}, {:.2}", peer / isolated, peer / scoped);
        table.row(&[
            events.to_string(),
            per_span.to_string(),
            time(isolated),
            time(scoped),
            time(peer),
            ratios,
        ]);
    }
}
