//! The events of each operation.

use wakeline::prelude::*;
use wakeline::{Result, Trace};

use crate::kernels::*;
use crate::support::holds_only_for;

wakeline_tests::both_spaces!(
    every_operation_has_its_events_and_no_more,
    one_program_gives_one_trace,
    an_empty_launch_still_has_its_events,
    a_long_run_with_no_fence_gets_one_for_backpressure,
);

fn workload<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = exec.view_from("x", &[1.0, 2.0])?;
    let y = exec.view::<f64>("y", 2)?;
    exec.fill(&y, 1.0)?;
    exec.parallel_for("", 0..2, axpy(&y, &x, 2.0))?;
    exec.fence("asked for")?;
    exec.parallel_reduce("dot", 0..2, Sum, dot(&x, &y))?;
    exec.parallel_reduce_into("kept", 0..2, Sum, &x.subview(0..1)?, element(&y))?;
    exec.parallel_scan("scan", 0..2, Sum, Inclusive(&y), element(&x))?;
    exec.deep_copy(&x, &y)?;
    x.to_vec().map(drop)
}

fn every_operation_has_its_events_and_no_more<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let trace = record(|| workload(exec).unwrap());
    holds_only_for(exec.id(), exec.id() + 1, |id| {
        contains_exactly!(trace, [
            AllocateData { alloc: Allocation { label: "x", size: 16, address: ?x } },
            BeginDeepCopy { dst: Allocation { address: ?x }, src: Allocation { space: "Host" }, event_id: 0 },
            EndDeepCopy { event_id: 0 },
            AllocateData { alloc: Allocation { label: "y", address: ?y } },
            BeginDeepCopy { dst: Allocation { label: "y" }, src: Allocation { label: "Scalar" } },
            EndDeepCopy { event_id: 1 },
            BeginParallelFor { name: "axpy", dev_id: id, event_id: 2 },
            EndParallelFor { event_id: 2 },
            BeginFence { name: "asked for", dev_id: id, cause: FenceCause::Explicit },
            EndFence { event_id: 3 },
            BeginParallelReduce { name: "dot", dev_id: id },
            EndParallelReduce { event_id: 4 },
            BeginFence { name: "dot", cause: FenceCause::ReductionResult },
            EndFence,
            BeginParallelReduce { name: "kept" },
            EndParallelReduce,
            BeginParallelScan { name: "scan", dev_id: id },
            EndParallelScan { event_id: 7 },
            BeginDeepCopy { dst: Allocation { label: "x" }, src: Allocation { label: "y", size: 16 }, dev_id: id },
            EndDeepCopy,
            BeginDeepCopy { dst: Allocation { space: "Host" }, src: Allocation { label: "x" }, event_id: ?copy },
            BeginFence { name: "x", dev_id: id, cause: FenceCause::ReadBack },
            EndFence,
            EndDeepCopy { event_id: ?copy },
            DeallocateData { alloc: Allocation { label: "y", address: ?y } },
            DeallocateData { alloc: Allocation { label: "x", address: ?x } },
        ])
    });
    let fenced_too_soon =
        pattern![BeginParallelReduce { name: "kept" }, BeginFence, BeginParallelScan];
    assert!(fenced_too_soon.check(&trace).is_err());
    Ok(())
}

fn across_instances<E: ExecutionSpace>(exec: &E) -> Trace {
    record(|| {
        let [a, b] = exec.partition().unwrap();
        let y = a.view::<u64>("y", 50_000).unwrap();
        for instance in [&b, &a, &a, &b] {
            instance.parallel_for("add", 0..50_000, add(&y, 1)).unwrap();
        }
        workload(&a).unwrap();
        y.to_vec().unwrap();
    })
}

fn one_program_gives_one_trace<E: ExecutionSpace>(exec: &E) {
    let on_the_cpu = across_instances(&Cpu::new()).to_string();
    assert!(on_the_cpu.contains("Wait"));
    for _ in 0..50 {
        assert_eq!(
            across_instances(exec).to_string().replace("\"Device\"", "\"Host\""),
            on_the_cpu
        );
    }
}

fn an_empty_launch_still_has_its_events<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("empty", 0)?;
    let trace = record(|| exec.parallel_for("nothing", 0..0, add(&y, 1)).unwrap());
    holds_only_for("nothing", "add", |name| {
        contains_exactly!(trace, [BeginParallelFor { name }, EndParallelFor])
    });
    Ok(())
}

fn a_long_run_with_no_fence_gets_one_for_backpressure<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 1)?;
    let launch =
        |count| (0..count).for_each(|_| exec.parallel_for("none", 0..0, add(&y, 1)).unwrap());
    let [early, late] = [65_000, 1000].map(|n| Recorder::<BeginFence>::new().record(|| launch(n)));
    holds_only_for(&early, &late, |fences| contains_none!(fences, BeginFence));
    holds_only_for(FenceCause::Backpressure, FenceCause::Explicit, |cause| {
        contains_exactly!(late, [BeginFence { cause }])
    });
    Ok(())
}
