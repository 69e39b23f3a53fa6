use insta::assert_snapshot;
use wakeline::prelude::*;

use crate::support::*;

#[test]
fn a_diamond() {
    let graphs = record(|| _ = Graph::diamond(7)).graphs().unwrap();
    assert_snapshot!("dot", graphs[0].to_dot());
    assert_snapshot!("mermaid", graphs[0].to_mermaid());
}

#[test]
fn labels_stay_text() {
    let trace = record(|| {
        let mut graph = Graph::new(0);
        for label in [
            "\"]; n0 -> n9 [a=\"",
            "ends in \\",
            "\\N &lt; #35;",
            "<b>x</b> `y` $$z$$",
            "%% fa:fa-x",
            "a\r\n\0b",
            "end",
            "direction LR",
            "",
            "ρ²",
        ] {
            graph.add(label, 0);
        }
    });
    let graph = &trace.graphs().unwrap()[0];
    assert_snapshot!("labels_in_dot", graph.to_dot());
    assert_snapshot!("labels_in_mermaid", graph.to_mermaid());
}

#[test]
fn a_part_lists_the_graphs_that_it_creates() {
    let trace = record(|| [9, 4].into_iter().for_each(|id| Graph::diamond(id).submit(1)));
    let ids = |part: Trace| Vec::from_iter(part.graphs().unwrap().iter().map(|graph| graph.id()));
    assert_eq!(ids(trace.slice(..)), [9, 4]);
    assert_eq!(ids(trace.slice(1..)), [4]);
    let whole = trace.graphs().unwrap()[0].to_dot();
    assert_eq!(trace.only::<GraphCreate>().graphs().unwrap()[0].to_dot(), whole);
}

#[test]
fn a_graph_that_may_lack_edges_is_not_drawn() {
    #[event_set]
    enum NoJoins {
        GraphCreate,
        GraphAddNode,
    }

    let build = || _ = Graph::diamond(0);
    let errors = [
        ("left out GraphAddJoin", Recorder::<NoJoins>::new().record(build).graphs()),
        ("lacks its first event", Recorder::all().keep_last(5).record(build).graphs()),
        ("had a filter", Recorder::all().filter(all_but::<GraphAddJoin>).record(build).graphs()),
        ("already named", record(|| [0, 0].into_iter().for_each(|_| build())).graphs()),
    ];
    for (expected, outcome) in errors {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
