//! Sizes at which a transitive closure, or a copy of a graph for each submit, would never finish.

use wakeline::prelude::*;

use crate::support::*;

#[track_caller]
fn assert_before(trace: &Trace, expected: bool) {
    let steps = pattern![GraphAddNode { name: "a" }, GraphAddNode { name: "b" }];
    assert_eq!(steps.check_happens_before(trace).is_ok(), expected);
    assert!(steps.check_concurrent(trace).unwrap_err().to_string().len() < 2000);
}

#[test]
fn a_million_events() {
    let trace = record(|| {
        for name in ["a", "b"] {
            for round in 0..125_000 {
                kernel(name, round % 7);
                hand_over(round % 7, (round + 1) % 7);
            }
            (0..7).for_each(fence);
        }
    });
    happens_before!(trace, BeginParallelFor { name: "a" }, BeginParallelFor { name: "b" });
    let reversed = pattern![BeginParallelFor { name: "b" }, BeginParallelFor { name: "a" }];
    assert!(reversed.check_happens_before(&trace).unwrap_err().to_string().len() < 2000);
}

#[test]
fn a_wide_graph_that_is_submitted_many_times() {
    for joined in [50_000, 49_999] {
        let trace = record(|| {
            let mut graph = Graph::new(0);
            let branches: Vec<_> = (0..50_000).map(|_| graph.add("a", 0)).collect();
            let join = graph.join(&branches[..joined]);
            (0..50_000).for_each(|_| _ = graph.add("b", join));
            (0..10_000).for_each(|_| graph.submit(1));
            kernel("last", 1);
        });
        assert_before(&trace, joined == 50_000);
        happens_before!(trace, GraphAddNode, BeginParallelFor);
    }
}

#[test]
fn a_loop_over_many_parts() {
    let trace = record(|| {
        for id in 0..10_000 {
            let _round = region("round");
            Graph::diamond(id).submit(1);
            kernel("after", 1);
        }
    });
    for round in trace.regions("round") {
        happens_before!(round, GraphAddNode, BeginParallelFor);
    }
    assert_eq!(order(&trace, "top", "after"), Order::Neither);
}

#[test]
fn a_deep_graph() {
    let trace = record(|| {
        let mut graph = Graph::new(0);
        let first = graph.add("a", 0);
        let last = (0..100_000).fold(first, |last, _| graph.add("between", last));
        graph.add("b", last);
        graph.submit(1);
    });
    assert_before(&trace, true);
}

/// Each `b` has a join of its own, so the search takes several passes, from the narrower side.
#[test]
fn one_missing_edge_among_many_joins_is_found() {
    for (sources, targets) in [(3, 300), (140, 300), (300, 140), (128, 128)] {
        let corners = [(0, 0), (sources - 1, 1), (1, targets - 1), (sources - 1, targets - 1)];
        for missing in corners.map(Some).into_iter().chain([None]) {
            let trace = record(|| {
                let mut graph = Graph::new(0);
                let all: Vec<_> = (0..sources).map(|_| graph.add("a", 0)).collect();
                for target in 0..targets {
                    let kept = (0..sources).filter(|&source| missing != Some((source, target)));
                    let join = graph.join(&kept.map(|source| all[source]).collect::<Vec<_>>());
                    graph.add("b", join);
                }
                graph.submit(1);
            });
            let verdict = by_names(&["a"], &["b"]).check_happens_before(&trace);
            let Some((source, target)) = missing else {
                verdict.unwrap();
                continue;
            };
            let expected =
                format!("from node {} to node {};", source + 1, sources + 2 * target + 2);
            let report = verdict.unwrap_err().to_string();
            assert!(report.contains(&expected), "no {expected:?} in {report}");
        }
    }
}
