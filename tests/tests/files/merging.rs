//! `Trace::merge`, `processes()` and `in Process { .. }`.

use std::time::Duration;

use serde_json::{Value, json};
use wakeline::prelude::*;
use wakeline::{ErrorKind, FailureKind, Trace};

use crate::{Checkpoint, assert_panics, assert_says, fresh_path, program, read, reloaded, run};

/// The text of a trace whose events are each at their millisecond.
pub fn text_of_rank(rank: u32, machine: &str, events: &[(u64, Value)]) -> String {
    let process = json!({ "name": "solver", "id": 100 + rank, "rank": rank });
    let clock = json!({ "id": machine, "start": 0 });
    let mut lines = vec![json!({
        "format": "wakeline-trace", "version": 2, "process": process, "start": 0, "clock": clock,
    })];
    for (millisecond, event) in events {
        let mut line = event.clone();
        (line["time"], line["thread"]) = (json!(millisecond * 1_000_000), json!(0));
        lines.push(line);
    }
    lines.push(json!({ "end": { "events": events.len() } }));
    lines.iter().map(|line| format!("{line}\n")).collect()
}

pub fn rank(rank: u32, machine: &str, events: &[(u64, Value)]) -> Trace {
    read(text_of_rank(rank, machine, events)).unwrap()
}

pub fn mark(name: &str) -> Value {
    json!({ "ProfileEvent": { "name": name } })
}

/// Two ranks of one machine, each with one region "step". Rank 1 writes while rank 0 is in its region.
fn job() -> Trace {
    let (push, pop) = (json!({ "PushRegion": { "name": "step" } }), json!({ "PopRegion": {} }));
    let first = [(0, push.clone()), (2, mark("send")), (9, pop.clone())];
    let second = [(1, mark("write")), (3, push), (4, mark("receive")), (5, pop)];
    Trace::merge([rank(0, "a", &first), rank(1, "a", &second)]).unwrap()
}

#[test]
fn events_are_in_the_order_of_their_times_and_know_their_process() {
    let job = job();
    let ranks = Vec::from_iter((0..job.len()).map(|index| job.process_of(index).rank.unwrap()));
    assert_eq!(ranks, [0, 1, 0, 1, 1, 1, 0]);
    assert_eq!(job.time(6).unwrap() - job.time(1).unwrap(), Duration::from_millis(8));
    contains_in_order!(job, [ProfileEvent { name: "send" }, ProfileEvent { name: "receive" }]);
    let backwards = pattern![ProfileEvent { name: "receive" }, ProfileEvent { name: "send" }];
    assert_eq!(backwards.check(&job).unwrap_err().kind(), FailureKind::Mismatch);
    assert_says(&job, "[process 0] PushRegion { name: \"step\" }\n[process 1] ProfileEvent");
}

#[test]
fn a_step_tests_and_captures_the_process() {
    let job = job();
    let found =
        contains_in_order!(job, [ProfileEvent { name: "write" } in Process { rank: ?r, ?id }]);
    assert_eq!((found.r, found.id), (1, 101));
    contains_times!(job, PushRegion | PopRegion in Process { rank: 0, name: "solver" }, 2);
    contains_none!(job, ProfileEvent { name: "write" } in Process { rank: 0 });
    let report =
        pattern![ProfileEvent { name: "write" } in Process { rank: gt(0) }].check_none(&job);
    assert_says(report.unwrap_err(), "1  [rank 1] ProfileEvent { name: \"write\" }");

    let across = pattern![ProfileEvent in Process { rank: ?a }, ProfileEvent in Process { rank: ?b } if a < b];
    assert_eq!(across.check(&job).unwrap().b, 1);
    let tied = pattern![
        ProfileEvent { name: "send" } in Process { ?rank },
        ProfileEvent { name: "receive" } in Process { ?rank },
    ];
    assert_says(tied.check(&job).unwrap_err(), "rank: expected 0 (?rank), found 1");
}

#[test]
fn a_process_with_no_launcher_is_rank_0() {
    let live = record(|| marker("write"));
    for trace in [reloaded(&live), live] {
        if trace.process_of(0).rank.is_none() {
            contains_times!(trace, ProfileEvent in Process { rank: 0, id: std::process::id() }, 1);
            assert!(pattern![ProfileEvent in Process { rank: ?r }].check_none(&trace).is_err());
        }
    }
}

#[test]
fn processes_and_regions_hold_only_their_own_events() {
    let job = job();
    let lengths = |parts: Vec<Trace>| Vec::from_iter(parts.iter().map(Trace::len));
    assert_eq!(lengths(job.processes()), [3, 4]);
    assert_eq!(lengths(job.slice(2..5).processes()), [1, 2]);
    let [first, second] = <[_; 2]>::try_from(job.regions("step")).unwrap();
    contains_exactly!(first, [ProfileEvent { name: "send" }]);
    contains_exactly!(second, [ProfileEvent { name: "receive" }]);
    assert_eq!(job.only::<ProfileEvent>().processes()[1][1].name, "receive");
    assert_panics("no region is named \"stop\"; the trace has [\"step\"]", || {
        drop(job.regions("stop"))
    });
    assert_eq!(lengths(Trace::merge([job, rank(2, "a", &[])]).unwrap().processes()), [3, 4, 0]);
}

#[test]
fn what_one_process_lacks_is_lacking_among_all() {
    let text = text_of_rank(1, "a", &[(1, mark("early"))]);
    let cut = read(&text[..text.find("{\"end\"").unwrap()]).unwrap();
    let job = Trace::merge([rank(0, "a", &[(5, mark("a")), (6, mark("b"))]), cut]).unwrap();
    contains_in_order!(job, [ProfileEvent { name: "a" }, ProfileEvent { name: "b" }]);
    // The crashed rank's lost events may belong between the two, although the merged trace goes on.
    let clean = pattern![ProfileEvent { name: "a" }, !BeginFence, ProfileEvent { name: "b" }];
    assert_says(clean.check(&job).unwrap_err(), "rank 1, whose own trace is cut short");
    assert!(clean.check(&job.assume_complete()).is_ok());
    assert!(clean.check(&job.processes()[0]).is_ok());

    let untyped = reloaded(&record(|| emit(Checkpoint { step: 1, files: vec![] })));
    let job = Trace::merge([rank(0, "a", &[]), untyped]).unwrap();
    assert_says(pattern![Checkpoint].check_none(&job).unwrap_err(), "with::<Checkpoint>()");

    let stray = record(|| std::thread::spawn(|| marker("unheard by a merge")).join().unwrap());
    let job = Trace::merge([stray, rank(0, "a", &[])]).unwrap();
    assert!(pattern![ProfileEvent { name: "unheard by a merge" }].check_none(&job).is_err());
    contains_none!(job, ProfileEvent { name: "never emitted" });
}

#[test]
fn what_needs_one_process_is_refused() {
    let (job, (_folder, path)) = (job(), fresh_path());
    std::fs::write(&path, "kept").unwrap();
    assert_eq!(job.save(&path).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "kept");
    let order = pattern![ProfileEvent { name: "write" }, ProfileEvent { name: "send" }];
    assert_says(order.check_happens_before(&job.assume_complete()).unwrap_err(), "processes()");
    assert_says(job.profile().unwrap_err(), "processes()");
    assert_says(Trace::merge([]).unwrap_err(), "no traces");
    assert_says(Trace::merge([job.clone(), job]).unwrap_err(), "rank 0 is given twice");
}

#[test]
fn programs_of_one_machine_are_ordered_with_no_bound() {
    let load = |scenario| {
        let (_folder, path) = fresh_path();
        run(program(scenario).env("WAKELINE_TRACE", &path), 0);
        Trace::load(path).unwrap()
    };
    let before = reloaded(&Recorder::all().timed().record(|| marker("before")));
    let (first, second) = (load("everything"), load("threads"));
    let job = Trace::merge([second, first, before]).unwrap();
    let job = if cfg!(target_os = "linux") { job } else { job.with_clock_skew(Duration::ZERO) };
    contains_in_order!(
        job,
        [ProfileEvent { name: "before" }, BeginDeepCopy, PushRegion { name: "round" }]
    );
    let report = pattern![PushRegion { name: "round" }, BeginDeepCopy].check(&job).unwrap_err();
    assert_says(report, "trace.jsonl:9] BeginDeepCopy");
}

#[test]
fn a_simulated_clock_is_no_machine_s() {
    let real = Recorder::all().timed().record(|| marker("a"));
    let simulated = Recorder::all().clock(|| Duration::from_secs(1)).record(|| marker("b"));
    let job = Trace::merge([real, simulated]).unwrap();
    let order = pattern![ProfileEvent { name: "a" }, ProfileEvent { name: "b" }];
    assert_eq!(order.check(&job).unwrap_err().kind(), FailureKind::Incomplete);
}

#[test]
fn each_process_is_checked_by_itself() {
    job().check().unwrap();
    let (push, pop) = (json!({ "PushRegion": { "name": "a" } }), json!({ "PopRegion": {} }));
    let crossed = Trace::merge([rank(0, "a", &[(1, push)]), rank(1, "a", &[(2, pop)])]).unwrap();
    assert_says(crossed.check().unwrap_err(), "event 1: [rank 1] PopRegion has no open region");
}

#[test]
fn a_region_has_the_events_of_a_process_that_lists_it_among_its_ancestors() {
    let (push, pop) = (json!({ "PushRegion": { "name": "step" } }), json!({ "PopRegion": {} }));
    let step = |lineage: &str| {
        let text = text_of_rank(1, "a", &[(2, mark("write"))]).replacen('{', lineage, 1);
        let first = rank(0, "a", &[(1, push.clone()), (3, pop.clone())]);
        Trace::merge([first, read(text).unwrap()]).unwrap().regions("step").remove(0)
    };
    contains_none!(step(r#"{"parent":7,"ancestors":[8,1],"#), ProfileEvent);
    let descendant = step(r#"{"parent":7,"ancestors":[8,100,1],"#);
    assert!(pattern![ProfileEvent].check_none(&descendant).is_err());
}

#[test]
fn the_processes_of_a_part_have_only_the_gaps_of_that_part() {
    let events = [(1, mark("a")), (2, mark("b")), (3, mark("c")), (4, mark("d"))];
    let doubts = r#"{"doubts":[{"cause":"dropped","problem":"lacks one","from":3,"to":3}],"#;
    let first = read(text_of_rank(0, "a", &events).replacen('{', doubts, 1)).unwrap();
    let job = Trace::merge([first, rank(1, "a", &[(0, mark("other"))])]).unwrap();
    contains_none!(job.slice(..3).processes()[0], BeginFence);
    for part in [job.slice(..4), job.slice(4..)] {
        assert_says(
            pattern![BeginFence].check_none(&part.processes()[0]).unwrap_err(),
            "lacks one",
        );
    }
}

#[test]
fn an_open_region_of_a_trace_that_is_assumed_complete_is_complete() {
    let trace = rank(0, "a", &[(1, json!({ "PushRegion": { "name": "step" } }))]);
    assert!(pattern![BeginFence].check_none(&trace.regions("step")[0]).is_err());
    contains_none!(trace.assume_complete().regions("step")[0], BeginFence);
}
