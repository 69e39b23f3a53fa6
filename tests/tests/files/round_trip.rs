//! A loaded trace is the trace that was saved.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wakeline::prelude::*;
use wakeline::{ErrorKind, Trace};

use crate::*;

#[test]
fn a_file_of_version_1_opens_whole() {
    #[derive(Event, Debug, Clone, PartialEq, serde::Deserialize)]
    struct Cell(i32, bool, f32);
    #[derive(Event, Debug, Clone, serde::Deserialize)]
    enum Outcome {
        Diverged { residual: f64, at: Cell },
    }

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/version-1.jsonl");
    let trace = Trace::loader().with::<Checkpoint>().with::<Outcome>().load(path).unwrap();
    let x = Allocation { space: "Device".into(), label: "x".into(), address: 4096, size: 800 };
    contains_exactly!(
        trace,
        [
            CreateProfileSection { name: "io", section_id: 0 },
            PushRegion { name: "solve \"A\"\n" },
            AllocateData { alloc: x.clone() },
            BeginParallelFor { name: "axpy", dev_id: 1, event_id: 0 },
            EndParallelFor { event_id: 0 },
            Record { dev_id: 1, event_id: 1 },
            Wait { dev_id: 2, event_id: 1 },
            BeginParallelScan { name: "offsets", dev_id: 2, event_id: 2 },
            BeginParallelReduce { name: "dot", dev_id: 1, event_id: 3 },
            EndParallelScan { event_id: 2 },
            EndParallelReduce { event_id: 3 },
            BeginFence { name: "dot", dev_id: 1, event_id: 4, cause: FenceCause::ReductionResult },
            EndFence { event_id: 4 },
            GraphCreate { graph: 0, root: 0, dev_id: 1 },
            GraphAddNode { name: "scale", predecessor: 0, node: 1 },
            GraphAddJoin { predecessors: vec![0, 1], node: 2 },
            GraphInstantiate { graph: 0 },
            GraphSubmit { graph: 0, dev_id: 1 },
            StartProfileSection { section_id: 0 },
            BeginDeepCopy {
                dst: Allocation { space: "Host", label: "y" },
                src: x.clone(),
                event_id: 5
            },
            EndDeepCopy { event_id: 5 },
            Checkpoint { step: 3, files: vec!["a.h5".to_owned()] },
            Outcome::Diverged { residual: f64::INFINITY, at: Cell(-4, true, 0.5) },
            StopProfileSection { section_id: 0 },
            ProfileEvent { name: "converged: ε < 1e-9" },
            DeallocateData { alloc: x.clone() },
            PopRegion,
            DestroyProfileSection { section_id: 0 },
        ]
    );
    trace.check().unwrap();
    let process = trace.process().unwrap();
    assert_eq!((&*process.name, process.id, process.rank), ("solver", 4242, Some(2)));
    assert_eq!((trace.thread(6), trace.thread(7)), (0, 1));
    assert_eq!(trace.time(27).unwrap() - trace.time(0).unwrap(), Duration::from_micros(27));

    let profile = trace.profile().unwrap();
    let nanoseconds = |kernel| profile.kernel(kernel).unwrap().total().as_nanos();
    assert_eq!(["axpy", "dot", "scale"].map(nanoseconds), [3000, 2000, 700]);
}

#[test]
fn version_2_writes_the_events_of_version_1_as_they_were() {
    let sorted = |text: &str| {
        let mut lines: Vec<_> = text.lines().skip(1).map(String::from).collect();
        lines.sort();
        lines
    };
    assert_eq!(sorted(&text_of(&read(VERSION_1).unwrap())), sorted(VERSION_1));
}

/// Rust cannot list a module's types, so this reads their names from the source.
#[test]
fn every_built_in_event_is_in_the_file_format() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../core/src/event/built_in");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let source: String = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let structs = source.lines().filter_map(|line| line.strip_prefix("pub struct "));
    // An `Allocation` is only ever a field of another event.
    let names = structs.filter_map(|rest| rest.split([' ', ';', '(']).next());
    let names: Vec<_> = names.filter(|name| *name != "Allocation").collect();
    let is_known = |name: &str| {
        let text = header(serde_json::json!({})) + &format!("{{\"thread\":0,\"{name}\":{{}}}}\n");
        !read(text).is_err_and(|error| error.to_string().contains("no built-in event is named"))
    };
    assert!(names.contains(&"GraphSubmit") && !is_known("Unknown"));
    for name in names {
        assert!(is_known(name), "add a line for `{name}` to trace/src/files/built_in.rs");
    }
}

#[test]
fn threads_and_times_survive() {
    let live = Recorder::all().timed().record(|| {
        let (_solve, scope) = (region(AWKWARD), current_scope());
        std::thread::spawn(move || scope.enter(|| marker("elsewhere"))).join().unwrap();
    });
    let folder = tempfile::tempdir().unwrap();
    live.save(folder.path().join("trace")).unwrap();
    let loaded = Trace::load(folder.path().join("trace")).unwrap();
    let places = |trace: &Trace| {
        let place =
            |index| (trace.thread(index), trace.time(index).unwrap() - trace.time(0).unwrap());
        (0..trace.len()).map(place).collect::<Vec<_>>()
    };
    assert_eq!((places(&loaded), loaded.to_string()), (places(&live), live.to_string()));
    assert_eq!(loaded.process().unwrap().id, std::process::id());
}

#[test]
fn traces_with_no_times_or_no_events_stay_so() {
    assert_eq!(reloaded(&record(|| marker("m"))).time(0), None);
    let empty = reloaded(&record(|| ()));
    assert_eq!((empty.len(), empty.loss()), (0, Default::default()));
}

#[test]
fn a_bounded_recording_still_lacks_its_start() {
    let live = Recorder::all().keep_last(2).record(|| (0..5).for_each(|_| marker("m")));
    let loaded = reloaded(&live);
    assert_eq!((loaded.len(), loaded.loss().before), (2, 3));
    assert_panics("lacks its first 3 events", || contains_none!(loaded, BeginFence));
}

#[test]
fn a_narrow_trace_answers_only_for_its_types() {
    #[event_set]
    enum Regions {
        PushRegion,
        PopRegion,
    }

    let live = record(|| {
        let _solve = region("solve");
        marker("m");
    });
    let loaded = reloaded(&reloaded(&live.only::<Regions>()));
    contains_exactly!(loaded, [PushRegion, PopRegion]);
    let refusal = r#"was saved with only ["PushRegion", "PopRegion"]"#;
    assert_panics(refusal, || contains_none!(loaded, ProfileEvent));
    assert_says(loaded.check().unwrap_err(), refusal);
}

#[test]
fn order_is_not_judged_where_events_that_carry_it_may_be_missing() {
    let whole = read(VERSION_1).unwrap();
    assert_eq!(reloaded(&whole).graphs().unwrap().len(), 1);
    assert_says(reloaded(&whole.slice(1..)).graphs().unwrap_err(), "filter");
    let filtered = Recorder::all().filter(named("x")).record(|| ());
    assert_says(reloaded(&filtered).graphs().unwrap_err(), "filter");
    let narrow = Recorder::<GraphCreate>::new().record(|| ());
    assert_says(reloaded(&narrow).graphs().unwrap_err(), r#"saved with only ["GraphCreate"]"#);
}

#[test]
fn a_filter_that_never_opened_is_remembered() {
    let saved =
        |name| reloaded(&Recorder::all().filter(in_region(name)).record(|| drop(region("solve"))));
    contains_none!(saved("solve"), BeginFence);
    assert_panics("slove", || contains_none!(saved("slove"), BeginFence));
}

#[test]
fn a_long_trace_keeps_its_order_and_reports_a_writer_that_fails() {
    let live = record(|| (0..50_001).for_each(|event_id| emit(EndFence { event_id })));
    let loaded = reloaded(&live).only::<EndFence>();
    assert!(loaded.iter().map(|end| end.event_id).eq(0..50_001));
    assert_eq!(live.write_to(&mut [0; 1 << 16][..]).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_file_that_cannot_be_written_or_read_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent/trace");
    for error in [record(|| ()).save(&path).unwrap_err(), Trace::load(&path).unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Io);
        assert_says(error, &format!("absent/trace\": {}", std::fs::read(&path).unwrap_err()));
    }
    let full = record(|| marker("m")).write_to(&mut [0; 100][..]);
    assert_eq!(full.unwrap_err().kind(), ErrorKind::Io);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::with_cases(200) })]

    #[test]
    fn patterns_give_the_live_verdict_and_report(
        events in prop::collection::vec((0..4_u8, any::<String>(), 0..3_u64), 0..12),
    ) {
        let live = record(|| {
            for (kind, name, id) in &events {
                match kind {
                    0 => emit(BeginParallelFor { name: name.as_str().into(), dev_id: 1, event_id: *id }),
                    1 => emit(EndParallelFor { event_id: *id }),
                    2 => marker(name),
                    _ => emit(Checkpoint { step: *id, files: vec![name.clone(), AWKWARD.into()] }),
                }
            }
        });
        let loaded = Trace::loader().with::<Checkpoint>().read(text_of(&live).as_bytes()).unwrap();
        prop_assert_eq!(format!("{loaded:?}"), format!("{live:?}"));
        prop_assert_eq!(reloaded(&live).to_string(), live.to_string());
        let verdict = |trace: &Trace| {
            let pattern = pattern![
                BeginParallelFor { event_id: ?k }, !Checkpoint { step: 1 }, EndParallelFor { event_id: ?k }
            ];
            pattern.check(trace).map(drop).map_err(|failure| failure.to_string())
        };
        prop_assert_eq!(verdict(&loaded), verdict(&live));
    }
}
