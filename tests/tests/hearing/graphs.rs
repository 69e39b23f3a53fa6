//! A graph's nodes emit no Begin and End, which is no proof that nothing ran.

use wakeline::Result;
use wakeline::prelude::*;

use crate::{assert_refused, reloaded, text_of};

#[kernel]
fn add(_i: usize, y: &mut u32) {
    *y += 1;
}

fn a_claim_of_absence_names_the_node<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view::<u32>("x", 4)?, exec.view::<u32>("y", 4)?);
    let start = || exec.graph_scheduler().schedule();
    let mut launching = start().parallel_for("add", 0..4, add(&y)).instantiate()?;
    let mut copying = start().deep_copy(&x, &y).instantiate()?;
    let trace = record(|| {
        launching.submit().unwrap();
        marker("between");
        copying.submit().unwrap();
    });
    contains_exactly!(trace, [GraphSubmit, ProfileEvent, GraphSubmit]);
    for trace in [reloaded(&trace), trace.clone()] {
        assert_refused(pattern![BeginParallelFor].check_none(&trace), r#"the node "add""#);
        assert_refused(pattern![BeginDeepCopy].check_times(&trace, 0), r#"copies into "x""#);
        contains_none!(trace, BeginParallelFor { name: "other" } | BeginParallelScan);
        contains_none!(trace.slice(..1), BeginDeepCopy);
        contains_none!(trace.assume_complete(), BeginDeepCopy);
    }
    assert!(
        trace.has_all::<BeginDeepCopy>().is_err() && trace.has_all::<BeginParallelScan>().is_ok()
    );
    trace.check()?;
    contains_none!(trace, BeginDeepCopy { dst: Allocation { label: "y" } });
    assert_refused(pattern![BeginParallelFor { event_id: 7 }].check_none(&trace), "add");
    assert_refused(pattern![|it: &BeginParallelFor| it.event_id == 7].check_none(&trace), "add");
    contains_in_order!(trace, [!BeginDeepCopy, ProfileEvent, !BeginParallelFor]);
    assert_refused(pattern![ProfileEvent, !BeginDeepCopy].check(&trace), "copies into");
    assert_refused(pattern![!BeginParallelFor, ProfileEvent].check(&trace), "add");

    let mut copies = |filter| {
        Recorder::<BeginDeepCopy>::new().filter(filter).record(|| {
            drop(region("empty"));
            copying.submit().unwrap();
        })
    };
    assert_refused(pattern![_].check_none(&copies(of_type::<BeginDeepCopy>())), "copies into");
    contains_exactly!(copies(in_region("empty")), []);
    exec.fence("end")
}

wakeline_tests::both_spaces!(a_claim_of_absence_names_the_node);

#[test]
fn a_graph_that_is_submitted_very_often_is_still_judged_by_its_nodes() -> Result<()> {
    let exec = Cpu::new();
    let y = exec.view::<u32>("y", 1)?;
    let mut graph =
        exec.graph_scheduler().schedule().parallel_for("add", 0..1, add(&y)).instantiate()?;
    let trace = record(|| (0..17_000).for_each(|_| graph.submit().unwrap()));
    contains_none!(trace, BeginDeepCopy | BeginParallelFor { name: "other" });
    assert_refused(pattern![BeginParallelFor].check_none(&trace.slice(trace.len() - 2..)), "add");
    Ok(())
}

#[test]
fn a_file_that_lists_no_doubts_is_judged_by_the_events_of_its_graphs() -> Result<()> {
    let exec = Cpu::new();
    let y = exec.view::<u32>("y", 1)?;
    let build =
        || exec.graph_scheduler().schedule().parallel_for("add", 0..1, add(&y)).instantiate();
    let as_version_1 = |trace: &Trace| {
        let text = text_of(trace);
        let text = format!(
            "{{\"format\":\"wakeline-trace\",\"version\":1}}\n{}",
            text.split_once('\n').unwrap().1
        );
        Trace::loader().read(text.as_bytes()).unwrap()
    };
    let whole = as_version_1(&record(|| build().unwrap().submit().unwrap()));
    contains_none!(whole, BeginDeepCopy);
    assert_refused(pattern![BeginParallelFor].check_none(&whole), r#"the node "add""#);
    let mut older = build()?;
    let bare = as_version_1(&record(|| older.submit().unwrap()));
    assert_refused(pattern![BeginDeepCopy].check_none(&bare), "does not list");
    assert_refused(
        pattern![BeginParallelFor { name: "any" }].check_none(&reloaded(&bare)),
        "does not list",
    );
    Ok(())
}
