//! Traces on which an assertion would pass for want of events.

use wakeline::prelude::*;
use wakeline::{Failure, FailureKind};

use crate::support::*;

fn kind(verdict: Result<(), Failure>) -> FailureKind {
    verdict.unwrap_err().kind()
}

fn fenced() {
    kernel("a", 1);
    fence(1);
    kernel("b", 2);
}

#[test]
fn what_did_not_run_has_no_order() {
    let trace = record(|| {
        Graph::diamond(0);
        kernel("a", 2);
    });
    for (first, second) in [
        ("a", "absent"),
        ("absent", "gone"),
        ("a", "a"),
        ("a", "top"),
        ("left", "right"),
        ("top", "bottom"),
    ] {
        assert_eq!(order(&trace, first, second), Order::Neither, "{first} and {second}");
    }
}

#[test]
fn a_node_has_no_order_with_its_own_submit() {
    let trace = record(|| Graph::diamond(0).submit(1));
    let steps = pattern![GraphSubmit, GraphAddNode];
    assert_eq!(kind(steps.check_happens_before(&trace)), FailureKind::Mismatch);
    assert_eq!(kind(steps.check_concurrent(&trace)), FailureKind::Mismatch);
}

#[test]
fn a_node_that_comes_after_the_submit_did_not_run() {
    let trace = record(|| {
        let mut graph = Graph::diamond(0);
        graph.submit(1);
        graph.add("late", 0);
    });
    assert_eq!(order(&trace, "late", "top"), Order::Neither);
}

#[test]
fn an_incomplete_trace_is_refused() {
    let trace = Recorder::all().keep_last(4).record(|| {
        fenced();
        kernel("a", 1);
    });
    let steps = by_names(&["a"], &["b"]);
    assert_eq!(kind(steps.check_concurrent(&trace)), FailureKind::Incomplete);
    assert_eq!(kind(steps.check_happens_before(&trace)), FailureKind::Incomplete);
    assert_eq!(order(&trace.assume_complete(), "a", "b"), Order::Concurrent);
}

#[test]
fn a_filtered_trace_is_refused_and_so_are_its_parts() {
    let trace = Recorder::all().filter(all_but::<EndFence>).record(fenced);
    let steps = by_names(&["a"], &["b"]);
    for part in [trace.clone(), trace.slice(0..trace.len())] {
        assert_eq!(kind(steps.check_concurrent(&part)), FailureKind::Incomplete);
    }
}

#[test]
fn a_narrow_recorder_can_prove_an_order_but_not_the_lack_of_one() {
    let trace = Recorder::<BeginParallelFor>::new().record(|| {
        fenced();
        kernel("c", 1);
    });
    let steps = pattern![BeginParallelFor { name: "a" }, BeginParallelFor { name: "b" }];
    assert_eq!(kind(steps.check_concurrent(&trace)), FailureKind::Incomplete);
    assert_eq!(kind(steps.check_concurrent(&trace.assume_complete())), FailureKind::Incomplete);
    assert_eq!(kind(steps.check_happens_before(&trace)), FailureKind::Incomplete);
    happens_before!(trace, BeginParallelFor { name: "a" }, BeginParallelFor { name: "c" });
}

#[test]
fn nodes_of_one_graph_need_only_its_joins_and_submits() {
    #[event_set]
    enum Enough {
        GraphAddNode,
        GraphAddJoin,
        GraphSubmit,
    }
    #[event_set]
    enum NoJoins {
        GraphAddNode,
        GraphSubmit,
    }
    #[event_set]
    enum NoSubmits {
        GraphAddNode,
        GraphAddJoin,
    }

    let run = || Graph::diamond(0).submit(1);
    let trace = Recorder::<Enough>::new().record(run);
    concurrent!(trace, GraphAddNode { name: "left" }, GraphAddNode { name: "right" });

    let steps = pattern![GraphAddNode { name: "left" }, GraphAddNode { name: "bottom" }];
    let trace = Recorder::<NoJoins>::new().record(run);
    assert_eq!(kind(steps.check_concurrent(&trace)), FailureKind::Incomplete);

    let steps = pattern![GraphAddNode { name: "left" }, GraphAddNode { name: "bottom" }];
    let trace = Recorder::<NoSubmits>::new().record(run);
    assert_eq!(kind(steps.check_happens_before(&trace)), FailureKind::Incomplete);
}

fn saved(trace: &Trace) -> String {
    let mut file = Vec::new();
    trace.write_to(&mut file).unwrap();
    String::from_utf8(file).unwrap()
}

fn loaded(file: &str) -> Trace {
    Trace::loader().read(file.as_bytes()).unwrap()
}

#[test]
fn a_kokkos_trace_is_refused_whatever_is_assumed() {
    let (file, steps) = (saved(&record(fenced)), by_names(&["a"], &["b"]));
    steps.check_happens_before(&loaded(&file)).unwrap();
    let kokkos = loaded(&file.replace(r#""is_kokkos":false"#, r#""is_kokkos":true"#));
    for trace in [kokkos.assume_complete(), kokkos] {
        let steps = pattern![BeginParallelFor { name: "a" }, BeginParallelFor { name: "b" }];
        for verdict in [steps.check_happens_before(&trace), steps.check_concurrent(&trace)] {
            let failure = verdict.unwrap_err();
            assert_eq!(failure.kind(), FailureKind::Incomplete);
            assert!(failure.to_string().contains("Kokkos does not report"), "{failure}");
        }
    }
}

#[test]
fn a_file_does_not_order_two_events_inside_one_launch() {
    let trace = loaded(&saved(&record(|| {
        marker("before");
        begin("k", 1, 70);
        ["first", "second"].into_iter().for_each(marker);
        emit(EndParallelFor { event_id: 70 });
        marker("after");
    })));
    let steps = by_names(&["before", "first"], &["second", "after"]);
    assert_eq!(kind(steps.check_happens_before(&trace)), FailureKind::Incomplete);
    steps.check_happens_before(&trace.assume_complete()).unwrap();
    assert_eq!(order(&trace, "before", "second"), Order::Before);
    assert_eq!(order(&trace, "first", "after"), Order::Before);
}

#[test]
#[should_panic = "a pattern of two steps"]
fn three_steps_are_refused() {
    _ = pattern![BeginParallelFor, BeginFence, EndFence].check_happens_before(&record(fenced));
}

#[test]
#[should_panic = "cannot share a capture"]
fn a_shared_capture_is_refused() {
    _ = pattern![BeginFence { event_id: ?k }, EndFence { event_id: ?k }]
        .check_happens_before(&record(fenced));
}
