//! Whole files, through the page cache.

use std::fs::{self, File};
use std::path::Path;

use wakeline::prelude::*;
use wakeline::{Trace, write_chrome_trace};
use wakeline_benches::{Table, interleaved, time};

use crate::{peer, seconds};

#[derive(Event, Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Step {
    pub index: u64,
    pub residual: f64,
    pub phase: String,
}

/// Rounds of a solver, ten events each.
pub fn solver(events: usize) {
    let kernels = ["spmv", "axpy", "Solver::precondition [level 2] smoother"];
    for _ in 0..events / 10 {
        let _round = region("iteration");
        kernels.iter().for_each(|name| wakeline::__private::launch_events(name, 1));
        let (event_id, cause) = (next_event_id(), FenceCause::ReductionResult);
        emit(BeginFence { name: "residual".into(), dev_id: 1, event_id, cause });
        emit(EndFence { event_id });
    }
}

pub fn steps(events: usize) {
    for index in 0..events as u64 {
        emit(Step { index, residual: 1.0 / (index + 3) as f64, phase: "smooth".into() });
    }
}

/// Emptying an old file is not part of writing a new one.
fn seconds_to_write(path: &Path, write: impl FnOnce()) -> f64 {
    _ = fs::remove_file(path);
    seconds(write)
}

pub fn save_and_load() {
    let columns = [
        "million events a second",
        "save",
        "serde_json",
        "load",
        "untyped",
        "serde_json",
        "bytes each",
    ];
    let table = Table::new("Saving and loading", &columns);
    let folder = tempfile::tempdir().unwrap();
    let (ours, theirs) = (folder.path().join("ours"), folder.path().join("theirs"));
    let workloads = [("built-in", solver as fn(usize)), ("of a user's type", steps)];
    for (name, workload) in workloads {
        for (events, rounds) in [(1000, 101), (1_000_000, 5)] {
            let trace = Recorder::all().timed().record(|| workload(events));
            let lines = peer::lines(&trace);
            let times = interleaved(
                rounds,
                [
                    &mut || seconds_to_write(&ours, || trace.save(&ours).unwrap()),
                    &mut || seconds_to_write(&theirs, || peer::save(&lines, &theirs)),
                    &mut || seconds(|| Trace::loader().with::<Step>().load(&ours).unwrap()),
                    &mut || seconds(|| Trace::load(&ours).unwrap()),
                    &mut || seconds(|| peer::load(&theirs)),
                ],
            );
            let mut cells = vec![format!("{events} {name}")];
            cells.extend(times.map(|seconds| format!("{:.1}", events as f64 / seconds / 1e6)));
            cells.push((fs::metadata(&ours).unwrap().len() / events as u64).to_string());
            table.row(&cells);
        }
    }
}

/// The calls that the two commands make.
pub fn show_and_export() {
    let table = Table::new("Commands", &["events", "show", "an event", "export", "an event"]);
    let folder = tempfile::tempdir().unwrap();
    let (path, output) = (folder.path().join("trace"), folder.path().join("view"));
    for (events, rounds) in [(100_000, 9), (1_000_000, 3), (10_000_000, 1)] {
        Recorder::all().timed().record(|| solver(events)).save(&path).unwrap();
        let show = || {
            let trace = Trace::load(&path).unwrap();
            (trace.profile().unwrap().to_string(), trace.check().unwrap())
        };
        let export = || {
            let traces = [Trace::load(&path).unwrap()];
            write_chrome_trace(&traces, File::create(&output).unwrap()).unwrap();
        };
        let [show, export] =
            interleaved(rounds, [&mut || seconds(show), &mut || seconds_to_write(&output, export)]);
        let each = |seconds| time(seconds / events as f64);
        table.row(&[events.to_string(), time(show), each(show), time(export), each(export)]);
    }
}
