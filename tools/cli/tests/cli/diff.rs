//! `diff` on regions and sections, and with `--ignore`.

use wakeline::prelude::*;

use crate::trace_text::*;

#[test]
fn regions_are_compared_by_name_count_and_time() {
    let io = |name, time| TraceText::rust().region(name, time);
    let slower = "slower  region \"io\": mean 10.00ms -> 500.00ms, +4900%\n1 difference\n";
    assert_eq!(diff("", &io("io", 10), &io("io", 500)), (1, slower.into()));
    let renamed = "lost    region \"io\": 1 -> 0\nadded   region \"read\": 0 -> 1\n2 differences\n";
    assert_eq!(diff("", &io("io", 10), &io("read", 10)), (1, renamed.into()));
    assert_eq!(diff("--ignore-time", &io("io", 10), &io("io", 10).region("io", 10)).0, 1);
    assert_eq!(diff("--ignore-time", &io("io", 10), &io("io", 500)).0, 0);
    assert_eq!(diff("", &io("io", 10), &io("io", 11)).0, 0);
}

#[test]
fn a_region_is_timed_once_if_it_recurses_and_to_the_end_if_it_is_never_popped() {
    let nested = |time| TraceText::rust().push("r").wait(10).region("r", time).pop();
    assert!(diff("", &nested(10), &nested(30)).1.contains("mean 20.00ms -> 40.00ms"));
    let open = |time| TraceText::rust().push("r").wait(time).kernel("k", 1);
    assert!(diff("", &open(9), &open(19)).1.contains("mean 10.00ms -> 20.00ms"));
}

#[test]
fn sections_are_compared_like_regions() {
    let created = TraceText::rust().section("Create", "io");
    let io = |time| created.clone().section("Start", "io").wait(time).section("Stop", "io");
    assert!(diff("", &io(10), &io(20)).1.starts_with("slower  section \"io\""));
    assert!(diff("", &created, &io(1)).1.starts_with("added   section \"io\": 0 -> 1"));
    assert_eq!(diff("", &io(10), &io(10)).0, 0);
}

#[test]
fn regions_that_a_filter_dropped_are_not_compared_and_the_report_says_so() {
    let saved = |recorder: Recorder| {
        let mut file = Vec::new();
        recorder.record(|| drop(region("solve"))).write_to(&mut file).unwrap();
        String::from_utf8(file).unwrap()
    };
    let files = [saved(Recorder::all()), saved(Recorder::all().filter(of_type::<BeginFence>()))];
    let (code, text) = run_on("diff --ignore-time", &files);
    assert!(code == 0 && text.contains("regions and sections are not compared"), "{text}");
}

#[test]
fn ignore_leaves_out_whole_labels_and_counts_them() {
    let after = TraceText::rust().region("log [1]", 1).kernel("log [2]", 1).kernel("dialog", 1);
    let after = after.copy(("y", 8, 8), ("x", 16, 8), |it| it);
    let report = |options| diff(options, &TraceText::rust(), &after);
    let one_left =
        "added   parallel_for \"dialog\": 0 -> 1\n1 difference; 3 left out by --ignore\n";
    assert_eq!(report("--ignore 'log [*]' --ignore x"), (1, one_left.into()));
    assert_eq!(report("--ignore '*log*' --ignore y").0, 0);
    assert!(report("--ignore log --ignore . --ignore ''").1.ends_with("\n4 differences\n"));
}
