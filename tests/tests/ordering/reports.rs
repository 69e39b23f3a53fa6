//! A snapshot of each kind of failure.

use insta::assert_snapshot;
use wakeline::prelude::*;
use wakeline::{Failure, Pattern};

use crate::support::*;

fn kernels<'a>(first: &'a str, second: &'a str) -> Pattern<'a, Trace> {
    pattern![BeginParallelFor { name: first }, BeginParallelFor { name: second }]
}

fn nodes<'a>(first: &'a str, second: &'a str) -> Pattern<'a, Trace> {
    pattern![GraphAddNode { name: first }, GraphAddNode { name: second }]
}

fn text(verdict: Result<(), Failure>) -> String {
    verdict.unwrap_err().to_string()
}

/// Instance 1 hands over to instance 2, which is fenced before the launch on instance 3.
fn relay() {
    kernel("a", 1);
    kernel("padding", 1);
    hand_over(1, 2);
    fence(2);
    marker("padding");
    kernel("b", 3);
}

#[test]
fn the_path_that_exists() {
    assert_snapshot!(text(kernels("a", "b").check_concurrent(&record(relay))));
}

#[test]
fn the_other_way_round() {
    let trace = record(|| {
        kernel("b", 1);
        hand_over(1, HOST);
        kernel("a", 2);
    });
    assert_snapshot!(text(kernels("a", "b").check_happens_before(&trace)));
}

#[test]
fn a_long_path() {
    let trace = record(|| {
        kernel("a", 1);
        (1..1000).for_each(|from| hand_over(from, from + 1));
        kernel("b", 1000);
    });
    assert_snapshot!(text(kernels("a", "b").check_concurrent(&trace)));
}

#[test]
fn a_wait_that_is_too_late() {
    let trace = record(|| {
        kernel("a", 1);
        kernel("b", 2);
        hand_over(1, 2);
        kernel("b", 2);
    });
    assert_snapshot!(text(kernels("a", "b").check_happens_before(&trace)));
}

#[test]
fn a_wait_by_another_instance() {
    let trace = record(|| {
        kernel("a", 1);
        hand_over(1, 3);
        kernel("b", 2);
    });
    assert_snapshot!(text(kernels("a", "b").check_happens_before(&trace)));
}

#[test]
fn launched_later_in_a_part() {
    let trace = record(|| {
        marker("outside");
        kernel("b", 2);
        kernel("a", 1);
    });
    assert_snapshot!(text(kernels("a", "b").check_happens_before(&trace.slice(1..))));
}

#[test]
fn the_begin_of_a_fence() {
    let trace = record(|| {
        kernel("a", 1);
        fence(1);
    });
    assert_snapshot!(text(pattern![BeginParallelFor, BeginFence].check_happens_before(&trace)));
}

#[test]
fn two_threads() {
    let trace = record(|| {
        marker("here");
        Thread::new().run(|| kernel("a", 1));
    });
    assert_snapshot!(text(pattern![ProfileEvent, BeginParallelFor].check_happens_before(&trace)));
}

#[test]
fn overlapping_launches() {
    let trace = record(|| {
        begin("a", 1, 70);
        Thread::new().run(|| begin("b", 1, 71));
    });
    assert_snapshot!(text(kernels("a", "b").check_happens_before(&trace)));
}

#[test]
fn in_a_graph() {
    let trace = record(|| Graph::diamond(0).submit(1));
    assert_snapshot!("path_in_a_graph", text(nodes("top", "bottom").check_concurrent(&trace)));
    assert_snapshot!("two_branches", text(nodes("left", "right").check_happens_before(&trace)));
    assert_snapshot!(
        "own_submit",
        text(pattern![GraphSubmit, GraphAddNode].check_concurrent(&trace))
    );
    assert_snapshot!("matches_both", text(nodes("top", "top").check_concurrent(&trace)));
    assert_snapshot!("no_match", text(nodes("top", "botom").check_concurrent(&trace)));
}

#[test]
fn between_graphs() {
    let trace = record(|| [0, 1].into_iter().for_each(|id| Graph::diamond(id).submit(1)));
    assert_snapshot!(text(nodes("top", "bottom").check_happens_before(&trace)));
}

#[test]
fn never_submitted() {
    let trace = record(|| _ = Graph::diamond(0));
    assert_snapshot!(text(nodes("left", "right").check_concurrent(&trace)));
}

#[test]
fn a_node_added_twice() {
    let trace = record(|| {
        let graph = Graph::diamond(0);
        emit(GraphAddNode { node: 2, ..GraphAddNode::default() });
        graph.submit(1);
    });
    assert_snapshot!(text(nodes("left", "right").check_concurrent(&trace)));
}

#[test]
fn missing_events() {
    let filtered = Recorder::all().filter(all_but::<EndFence>).record(relay);
    assert_snapshot!("filtered", text(kernels("a", "b").check_concurrent(&filtered)));

    let bounded = Recorder::all().keep_last(2).record(relay);
    assert_snapshot!("bounded", text(kernels("a", "b").check_concurrent(&bounded)));

    let narrow = Recorder::<BeginParallelFor>::new().record(relay);
    let steps = pattern![BeginParallelFor { name: "a" }, BeginParallelFor { name: "b" }];
    assert_snapshot!("narrow", text(steps.check_concurrent(&narrow)));
}
