//! Which nodes share a pass, as a profile shows it.

use wakeline::Result;
use wakeline::pipeline::GraphScheduler;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::rough;

wakeline_tests::both_spaces!(
    element_wise_nodes_and_a_closing_reduction_share_a_pass,
    nodes_that_need_other_elements_do_not,
    fusion_changes_neither_bits_nor_events,
);

#[track_caller]
fn assert_passes<V>(work: Pipeline<'_, impl Scheduler, V>, passes: &[&str]) {
    let (outcome, report) = profile(|| work.sync_wait());
    assert!(outcome.unwrap().is_some());
    for pass in passes {
        assert!(report.kernel(pass).is_ok(), "no pass {pass:?} in:\n{report}");
    }
    assert!(report.kernel(passes.join(" + ")).is_err(), "they share a pass:\n{report}");
}

fn element_wise_nodes_and_a_closing_reduction_share_a_pass<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (x, y) = (exec.view::<f64>("x", 9)?, exec.view::<f64>("y", 9)?);
    let work = |scheduler: GraphScheduler<E>| {
        (scheduler.schedule().fill(&x, 1.0).deep_copy(&y, &x))
            .parallel_for("axpy", 0..9, axpy(&x, &y, 2.0))
            .parallel_reduce("dot", 0..9, Sum, dot(&x, &y))
            .parallel_for("after", 0..9, axpy(&y, &x, 1.0))
    };
    assert_passes(work(exec.graph_scheduler()), &["fill + deep_copy + axpy + dot", "after"]);
    assert_passes(work(exec.graph_scheduler().unfused()), &["fill", "deep_copy", "axpy", "dot"]);
    assert_eq!(y.to_vec()?, [4.0; 9]);
    Ok(())
}

fn nodes_that_need_other_elements_do_not<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view::<u64>("x", 9)?, exec.view::<u64>("y", 9)?);
    let (start, both) = (|| exec.graph_scheduler().schedule(), &["first", "second"]);
    let write = || start().parallel_for("first", 0..8, add(&x, 1));
    assert_passes(write().parallel_for("second", 0..8, reverse_plus_one(&y, &x)), both);
    assert_passes(write().parallel_for("second", 0..8, add(&x.subview(1..9)?, 1)), both);
    assert_passes(write().parallel_for("second", 0..9, add(&x, 1)), both);
    assert_passes(
        write().parallel_reduce_into("second", 0..8, Sum, &x.subview(0..1)?, element(&y)),
        both,
    );
    let read = start().parallel_for("first", 0..8, reverse_plus_one(&y, &x));
    assert_passes(read.parallel_for("second", 0..8, add(&x, 1)), both);
    Ok(())
}

fn fusion_changes_neither_bits_nor_events<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in [1000, 70_001, (1 << 20) + 3] {
        let x = exec.view_from("x", &rough(len))?;
        let run = |scheduler: GraphScheduler<E>| -> Result<_> {
            let (y, z) = (exec.view("y", len)?, exec.view("z", len)?);
            let work = (scheduler.schedule())
                .parallel_for("y", 0..len, axpy(&y, &x, 0.3))
                .parallel_for("z", 0..len, axpy(&z, &y, 0.7))
                .parallel_for("y again", 0..len, axpy(&y, &z, 1.1))
                .parallel_reduce("dot", 0..len, Sum, dot(&y, &z));
            let (sum, trace) = record_with(|| work.sync_wait());
            Ok((sum?.map(f64::to_bits), y.to_vec()?, trace.to_string()))
        };
        let (fused, unfused) =
            (run(exec.graph_scheduler())?, run(exec.graph_scheduler().unfused())?);
        assert_eq!((fused.0, &fused.2), (unfused.0, &unfused.2));
        assert!(fused.1 == unfused.1, "at length {len}");
    }
    Ok(())
}
