//! Rules on several files.

use std::time::Duration;

use serde_json::json;
use wakeline::prelude::*;

use crate::Folder;
use crate::both_ways::{compare, rules};

/// The trace of a rank that marks these names inside a region "step", each at its millisecond.
fn rank(rank: u32, machine: &str, marks: &[(u64, &str)]) -> String {
    let (process, clock) = (
        json!({ "name": "solver", "id": 50 + rank, "rank": rank }),
        json!({ "id": machine, "start": 0 }),
    );
    let mut lines = vec![
        json!({ "format": "wakeline-trace", "version": 2, "process": process, "start": 0, "clock": clock }),
    ];
    lines.push(json!({ "time": 0, "thread": 0, "PushRegion": { "name": "step" } }));
    lines.extend(marks.iter().map(|(at, name)| json!({ "time": at * 1_000_000, "thread": 0, "ProfileEvent": { "name": name } })));
    lines.push(json!({ "time": 99_000_000, "thread": 0, "PopRegion": {} }));
    lines.push(json!({ "end": { "events": marks.len() + 2 } }));
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn job() -> Folder {
    Folder::new(&[
        ("0", &rank(0, "a", &[(10, "send"), (11, "write")])),
        ("1", &rank(1, "b", &[(20, "receive")])),
    ])
}

const ORDER: &str = r#"contains_in_order!(trace, [ProfileEvent { name: "send" }, ProfileEvent { name: "receive" }])"#;

#[test]
fn ranks_are_one_subject_both_ways() {
    let folder = job();
    let paths = ["0", "1"].map(|name| folder.path(name));
    let trace = Trace::merge(paths.iter().map(|path| Trace::load(path).unwrap())).unwrap();
    let compiled = rules! {
        holds { contains_none!(trace, ProfileEvent { name: "write" } in Process { rank: gt(0) }); }
        fails { contains_none!(trace, ProfileEvent { name: "receive" } in Process { rank: gt(0) }); }
        holds { for rank in trace.processes() { contains_times!(rank, PushRegion, 1); } }
        fails { for rank in trace.processes() { for step in rank.regions("step") { contains_times!(step, _, 2); } } }
        holds { contains_in_order!(trace.with_clock_skew(Duration::from_millis(5)), [ProfileEvent { name: "send" }, ProfileEvent { name: "receive" }]); }
        fails { contains_in_order!(trace.with_clock_skew(Duration::from_millis(10)), [ProfileEvent { name: "send" }, ProfileEvent { name: "receive" }]); }
    };
    compare(
        &folder,
        &[paths[1].to_str().unwrap(), paths[0].to_str().unwrap()],
        compiled,
        str::to_string,
    );
}

#[test]
fn options_bound_the_skew_and_check_each_file() {
    let folder = job();
    folder.check(&["-e", ORDER, "0", "1"]).ends(1, "with `--clock-skew 5ms`");
    folder
        .check(&["-e", ORDER, "0", "1", "--clock-skew", "9.5ms"])
        .ends(0, "on 7 events in 2 files");
    folder.check(&["-e", ORDER, "0", "1", "--clock-skew", "10ms"]).ends(1, "may differ by 10ms");
    folder.check(&["-e", ORDER, "0", "1", "--clock-skew", "5"]).ends(2, "with its unit");
    let once = "contains_times!(trace, PushRegion, 1)";
    folder.check(&["-e", once, "0", "1"]).ends(1, "2 events match");
    folder.check(&["-e", once, "--each", "0", "1"]).ends(0, "ok");
    folder.check(&["-e", ORDER, "--each", "0", "1"]).ends(1, "in 2 of 2 parts, first in rank 0:");
}

#[test]
fn a_loop_counts_the_regions_of_each_rank() {
    let folder = job();
    let quiet = |list: &str| {
        let rule = format!(
            "for step in {list} {{ contains_none!(step, ProfileEvent {{ name: \"receive\" }}); }}"
        );
        folder.check(&["-e", &rule, "0", "1"])
    };
    quiet("trace.regions(\"step\")").ends(1, "in rank 1, region \"step\" 1 of 1:");
    quiet("trace.regions(\"stop\")")
        .ends(1, "no region is named \"stop\"; the trace has [\"step\"]");
    quiet("trace.regions(\"step\").iter().skip(2)").ends(1, "none of the 2 regions is chosen");
}

#[test]
fn the_trace_of_an_earlier_run_is_refused() {
    let folder = job();
    folder.write("0.old", rank(0, "a", &[]).replace("\"id\":50", "\"id\":9"));
    folder.check(&["-e", ORDER, "0", "0.old", "1"]).ends(2, "are both from rank 0");
}

#[test]
fn logs_are_merged_by_their_times() {
    let folder = Folder::new(&[
        ("client", "{\"t\":10,\"e\":\"ask\",\"id\":1}\n{\"t\":40,\"e\":\"got\",\"id\":1}\n"),
        ("server", "{\"t\":20,\"e\":\"serve\",\"id\":1}\n"),
    ]);
    let run = |rule: &str, options: &[&str]| {
        folder.check(&[&["-e", rule, "server", "client"], options].concat())
    };
    let served = r#"for_every!(trace, { e: "ask", ?id } => [{ e: "serve", ?id } in Process { name: "server" }, { e: "got", ?id }])"#;
    let timed = |skew| ["--time-field", "t", "--time-unit", "ms", "--clock-skew", skew];
    run(served, &timed("9ms")).ends(0, "on 3 lines in 2 files");
    run(served, &timed("10ms")).ends(1, "event 1: [server:1]");
    run(served, &timed("0")[..4]).ends(1, "--clock-skew");
    run(served, &["--clock-skew", "0"]).ends(1, "--time-field");
    run(&served.replace("\"server\"", "\"client\""), &timed("0"))
        .ends(1, "name: expected \"client\", found \"server\"");
    run(r#"contains_in_order!(trace, [{ e: "ask" }, { e: "got" }]); contains_times!(trace, { id: 1 }, 3)"#, &[]).ends(0, "2 passed");
    run("contains_times!(trace, _, 2)", &["--each"]).ends(1, "in server:");
}

#[test]
fn a_line_that_no_step_matches_can_hold_another_back() {
    let run = |time: u32| {
        let held = format!("{{\"t\":{time},\"e\":\"b\"}}\n{{\"t\":10,\"e\":\"c\"}}\n");
        let folder = Folder::new(&[("p", "{\"t\":20,\"e\":\"a\"}\n"), ("q", &held)]);
        let rule = r#"contains_none!(trace, [{ e: "a" }, { e: "c" }])"#;
        folder.check(&[
            "-e",
            rule,
            "p",
            "q",
            "--time-field",
            "t",
            "--time-unit",
            "ms",
            "--clock-skew",
            "5ms",
        ])
    };
    run(12).ends(0, "1 passed");
    run(18).ends(1, "go back by 8ms");
}
