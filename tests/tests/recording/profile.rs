use std::thread::sleep;
use std::time::{Duration, Instant};

use wakeline::prelude::*;
use wakeline::{ErrorKind, Profile};

use crate::{block, copy, fence, kernel, on_another_thread};

const NAP: Duration = Duration::from_millis(2);

fn solve() {
    let _solve = region("solve");
    emit(AllocateData { alloc: block("Device", "x", 4096) });
    copy("x", "input", 4096);
    for _ in 0..3 {
        let _round = region("round");
        emit(AllocateData { alloc: block("Device", "scratch", 1024) });
        kernel("axpy", 0, || sleep(NAP));
        emit(DeallocateData { alloc: block("Device", "scratch", 1024) });
    }
    kernel("axpy", 0, || ());
    copy("x", "input", 4096);
    fence("done", 0, FenceCause::Explicit);
    emit(AllocateData { alloc: block("Host", "result", 8) });
}

fn shape(report: &Profile) -> Vec<(usize, &str, u64)> {
    report.rows().iter().map(|row| (row.depth, row.label.as_str(), row.timing.count())).collect()
}

#[test]
fn nested_and_repeated_regions_give_a_tree_with_counts() {
    let ((), report) = profile(solve);
    let tree = [
        (0, "solve", 1),
        (1, "x", 2),
        (1, "round", 3),
        (2, "axpy", 3),
        (1, "axpy", 1),
        (1, "done", 1),
    ];
    assert_eq!(shape(&report), tree);
    assert_eq!(report.kernel("axpy").unwrap().count(), 4);
    assert_eq!((report.copy("x").unwrap().count(), report.fence("done").unwrap().count()), (2, 1));
}

#[test]
fn times_and_shares_nest() {
    let start = Instant::now();
    let ((), report) = profile(solve);
    let [solve, round] = ["solve", "round"].map(|name| report.region(name).unwrap().total());
    assert!(
        [3 * NAP, report.rows()[3].timing.total(), round, solve, report.total(), start.elapsed()]
            .is_sorted()
    );
    assert_eq!(report.rows()[2].share, round.div_duration_f64(report.total()));
}

#[test]
fn bytes_and_peaks_are_counted_for_what_happens_inside() {
    let ((), report) = profile(|| {
        emit(DeallocateData { alloc: block("Device", "from before", 100) });
        solve();
    });
    assert_eq!(report.bytes_copied(), 8192);
    assert_eq!(report.peaks().collect::<Vec<_>>(), [("Device", 5120), ("Host", 8)]);
    assert_eq!(report.peak_memory("Host").unwrap(), 8);
    assert!(report.peak_memory("Disk").is_err());
}

#[test]
fn an_unknown_label_is_an_error_that_offers_the_known_ones() {
    let ((), report) = profile(solve);
    let error = report.kernel("round").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotMeasured);
    assert_eq!(error.to_string(), "the profile has no kernel \"round\"; it has [\"axpy\"]");
    let (_open, report) = profile(|| region("open"));
    assert!(report.region("open").is_err());
}

#[test]
fn a_region_that_is_still_open_lasts_to_the_end() {
    let work = || {
        drop(region("step"));
        std::mem::forget(region("step"));
        kernel("k", 0, || sleep(NAP));
    };
    let (trace, live) = profile(|| Recorder::all().timed().record(work));
    for report in [live, trace.profile().unwrap()] {
        let [step, inside] = report.rows() else { panic!("{report}") };
        assert_eq!(
            [step.timing, step.unfinished, inside.unfinished].map(|it| it.count()),
            [1, 1, 0]
        );
        assert!([NAP, inside.timing.total(), step.unfinished.total(), report.total()].is_sorted());
        assert!(step.share >= inside.share);
        assert_eq!(report.region("step").unwrap(), step.timing);
        assert!(report.to_string().lines().nth(1).unwrap().ends_with("(1 unfinished)"));
    }
}

#[test]
fn a_run_whose_end_a_filter_may_have_dropped_gets_no_time() {
    let trace = Recorder::all().timed().filter(of_type::<BeginParallelFor>()).record(solve);
    let report = trace.profile().unwrap();
    assert!(report.rows().iter().all(|row| row.unfinished.total().is_zero()), "{report}");
}

#[test]
fn recursion_is_not_counted_twice() {
    let ((), report) = profile(|| {
        let _levels = [region("level"), region("level")];
    });
    assert_eq!(report.region("level").unwrap(), report.rows()[0].timing);
}

#[test]
fn the_regions_of_workers_nest_under_their_kernel() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let chunk = || drop(region("chunk"));
    let ((), report) = profile(|| {
        kernel("k", 0, || {
            let scope = current_scope();
            let _callers_own = region("chunk");
            std::thread::spawn(move || scope.enter(|| on_another_thread(chunk))).join().unwrap();
        });
    });
    assert_eq!(shape(&report), [(0, "k", 1), (1, "chunk", 2)]);
}

#[test]
fn a_timed_trace_gives_the_same_profile() {
    let (trace, live) = profile(|| Recorder::all().timed().record(solve));
    let replayed = trace.profile().unwrap();
    let timings = |report: &Profile| report.rows().iter().map(|row| row.timing).collect::<Vec<_>>();
    assert_eq!((shape(&replayed), timings(&replayed)), (shape(&live), timings(&live)));
    assert!(replayed.peaks().eq(live.peaks()));
    assert_eq!(record(solve).profile().unwrap_err().kind(), ErrorKind::NotMeasured);
}

#[test]
fn the_table_lines_up_and_keeps_labels_as_text() {
    let ((), report) = profile(|| {
        solve();
        drop(region("two\nlines"));
    });
    let table = report.to_string();
    let lines: Vec<_> = table.lines().collect();
    assert_eq!(lines.len(), 9, "{table}");
    let header: Vec<_> = lines[0].split_whitespace().collect();
    assert_eq!(header, ["count", "total", "mean", "min", "max", "share", "copied"]);
    assert!(lines[2].starts_with("  copy \"x\"") && lines[2].ends_with("8.00 KiB"), "{table}");
    assert!(
        lines[4].starts_with("    for \"axpy\"") && lines[7].starts_with(r#"region "two\nlines""#)
    );
    assert!(lines[1..8].iter().all(|line| line.find('%') == lines[1].find('%')), "{table}");
    assert!(
        lines[8]
            .ends_with("8.00 KiB copied, peak of 5.00 KiB in \"Device\", peak of 8 B in \"Host\"")
    );
}

#[test]
fn deep_nesting_needs_no_deep_stack_and_prints_in_linear_space() {
    let ((), report) = profile(|| drop((0..20_000).map(|_| region("r")).collect::<Vec<_>>()));
    assert_eq!(report.rows().last().unwrap().depth, 19_999);
    assert!(report.to_string().len() < 20_000 * 200);
}

#[test]
fn a_long_label_leaves_the_numbers_in_their_columns() {
    let long = "Functor<".repeat(20);
    let table = profile(|| ["short", &long].map(|name| drop(region(name)))).1.to_string();
    let lines: Vec<_> = table.lines().collect();
    assert_eq!(lines[2], format!("region {long:?}"));
    assert_eq!(lines[3].len(), lines[1].len(), "{table}");
}
