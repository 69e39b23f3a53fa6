//! Whenever the host waits for an instance, the trace shows a fence.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result, Trace};

use crate::kernels::*;
use crate::support::{assert_fails_with, holds_only_for};

wakeline_tests::both_spaces!(
    a_copy_from_the_host_is_a_fence_above_4_mib,
    a_copy_to_many_short_rows_is_a_fence,
    a_large_upload_waits_for_its_own_instance_after_any_hand_over,
    a_large_upload_makes_no_fence_idle,
    a_large_upload_does_not_swallow_a_fault,
    small_uploads_add_up_to_a_fence,
    dropping_the_last_clone_is_a_fence_if_work_is_unfenced,
    a_graph_may_hold_the_last_clone,
    a_drop_leaves_a_fault_for_the_views_to_report,
    views_timers_and_graphs_come_and_go_with_no_fence,
    dropped_views_add_up_to_a_fence,
    a_dropped_view_weighs_on_the_instance_that_read_it,
);

/// The most `u64`s that are staged at once.
const CHUNK: usize = (4 << 20) / 8;
/// So many `u64`s are a sixteenth of the memory that queued work may hold.
const SIXTEENTH: usize = (64 << 20) / 8;

fn traced(work: impl FnOnce() -> Result<()>) -> Result<Trace> {
    let (outcome, trace) = record_with(work);
    outcome.map(|()| trace)
}

#[track_caller]
fn only_the_second_has_a_fence(first: &Trace, second: &Trace) {
    holds_only_for(first, second, |trace| contains_none!(trace, BeginFence));
}

#[track_caller]
fn has_one_fence(trace: &Trace, exec: &impl ExecutionSpace, cause: FenceCause) {
    let fences = trace.only::<BeginFence>();
    holds_only_for(cause, FenceCause::Explicit, |cause| {
        contains_exactly!(fences, [BeginFence { dev_id: exec.id(), cause }])
    });
}

fn a_copy_from_the_host_is_a_fence_above_4_mib<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let values = Vec::from_iter(0..8 * CHUNK as u64);
    let view_from = |len| traced(|| exec.view_from("x", &values[..len]).map(drop));
    only_the_second_has_a_fence(&view_from(CHUNK)?, &view_from(CHUNK + 1)?);

    let x = exec.view::<u64>("x", values.len())?;
    let trace = traced(|| x.copy_from(&values))?;
    holds_only_for(FenceCause::Upload, FenceCause::ReadBack, |cause| {
        contains_exactly!(trace, [
            BeginDeepCopy { dst: Allocation { label: "x" }, event_id: ?copy },
            BeginFence { name: "x", dev_id: exec.id(), cause },
            EndFence,
            EndDeepCopy { event_id: ?copy },
        ])
    });
    assert!(exec.is_idle()?);
    assert!(x.to_vec()? == values);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_large_copy_from_a_cpu_view_fences_the_gpu() -> Result<()> {
    let (cpu, gpu) = (Cpu::new(), Gpu::new()?);
    let copy = |len| {
        let (to, from) = (gpu.view::<u64>("to", len)?, cpu.view("from", len)?);
        traced(|| cpu.deep_copy(&to, &from))
    };
    let (small, large) = (copy(CHUNK)?, copy(CHUNK + 1)?);
    only_the_second_has_a_fence(&small, &large);
    has_one_fence(&large, &gpu, FenceCause::Upload);
    Ok(())
}

fn a_copy_to_many_short_rows_is_a_fence<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let copy_column = |rows| {
        let column = exec.view_nd::<u32, 2>("table", [rows, 2])?.subview([0..rows, 0..1])?;
        traced(|| column.copy_from(&vec![1; rows]))
    };
    only_the_second_has_a_fence(&copy_column(65_536)?, &copy_column(65_537)?);
    Ok(())
}

fn a_large_upload_waits_for_its_own_instance_after_any_hand_over<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let [reader, bystander] = exec.partition()?;
    let x = exec.view::<u64>("x", CHUNK + 1)?;
    let (y, z) = (reader.view("y", 1)?, bystander.view("z", 1)?);
    let trace = traced(|| {
        reader.single("reads", gather(&y, &x, CHUNK))?;
        bystander.single("unrelated", add(&z, 1))?;
        x.copy_from(&vec![7; x.len()])?;
        marker("copied");
        Ok(())
    })?;
    holds_only_for("reads", "unrelated", |name| {
        happens_before!(trace, BeginParallelFor { name }, ProfileEvent)
    });
    holds_only_for(exec.id(), bystander.id(), |dev_id| {
        contains_in_order!(trace, [Wait { dev_id }, BeginDeepCopy, BeginFence { dev_id }])
    });
    assert_eq!(y.to_vec()?, [0]);
    Ok(())
}

fn a_large_upload_makes_no_fence_idle<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, values) = (exec.view::<u64>("x", CHUNK + 1)?, vec![1; CHUNK + 1]);
    let followed_by = |fences| {
        traced(|| x.copy_from(&values).and_then(|()| (0..fences).try_for_each(|_| exec.fence(""))))
    };
    followed_by(1)?.check()?;
    assert_fails_with(followed_by(2)?.check(), ErrorKind::Mismatch, &["no work to wait for"]);
    Ok(())
}

fn a_large_upload_does_not_swallow_a_fault<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view::<u64>("x", CHUNK + 1)?, exec.view("y", 1)?);
    let launched = exec.single("too far", gather(&y, &x, x.len()));
    let outcome = launched.and(x.copy_from(&vec![1; x.len()]));
    assert_fails_with(outcome, ErrorKind::KernelFault, &["\"too far\""]);
    exec.fence("reported once")
}

fn small_uploads_add_up_to_a_fence<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, values) = (exec.view::<u64>("x", CHUNK)?, vec![1; CHUNK]);
    let upload = |times| traced(|| (0..times).try_for_each(|_| x.copy_from(&values)));
    let (early, late) = (upload(250)?, upload(10)?);
    only_the_second_has_a_fence(&early, &late);
    has_one_fence(&late, exec, FenceCause::Backpressure);
    Ok(())
}

fn dropping_the_last_clone_is_a_fence_if_work_is_unfenced<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let [brief] = exec.partition()?;
    let (id, clone, y) = (brief.id(), brief.clone(), brief.view::<u64>("y", 1)?);
    let trace = traced(|| {
        brief.single("add", add(&y, 1))?;
        drop(brief);
        marker("one is left");
        drop(clone);
        marker("none is left");
        Ok(())
    })?;
    holds_only_for(FenceCause::Drop, FenceCause::Explicit, |cause| {
        contains_exactly!(
            trace,
            [
                BeginParallelFor,
                EndParallelFor,
                ProfileEvent,
                BeginFence { name: "drop", dev_id: id, cause },
                EndFence,
                ProfileEvent,
            ]
        )
    });
    holds_only_for("none is left", "one is left", |name| {
        happens_before!(trace, BeginParallelFor, ProfileEvent { name })
    });
    trace.check()?;
    assert_eq!(y.to_vec()?, [1]);

    let drop_after = |work: &dyn Fn(&E) -> Result<()>| {
        let [brief] = exec.partition()?;
        work(&brief).map(|()| record(|| drop(brief)))
    };
    let launch = |on: &E| on.single("add", add(&y, 1));
    let unfenced = drop_after(&|on| on.fence("too early").and_then(|()| launch(on)))?;
    for quiet in [
        drop_after(&|_| Ok(()))?,
        drop_after(&|on| on.view::<u64>("zeros", 1).map(drop))?,
        drop_after(&|on| launch(on).and_then(|()| on.fence("in time")))?,
        drop_after(&|on| launch(on).and_then(|()| y.to_vec().map(drop)))?,
    ] {
        only_the_second_has_a_fence(&quiet, &unfenced);
    }
    Ok(())
}

fn a_graph_may_hold_the_last_clone<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [brief] = exec.partition()?;
    let y = brief.view::<u64>("y", 1)?;
    let mut graph = brief.graph_scheduler().schedule().single("add", add(&y, 1)).instantiate()?;
    graph.submit()?;
    only_the_second_has_a_fence(&record(|| drop(brief)), &record(|| drop(graph)));
    assert_eq!(y.to_vec()?, [1]);
    Ok(())
}

fn a_drop_leaves_a_fault_for_the_views_to_report<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [brief] = exec.partition()?;
    let (x, y) = (brief.view::<u64>("x", 1)?, brief.shared_view("y", 1)?);
    let launched = brief.single("too far", gather(&y, &x, 1));
    drop(brief);
    assert_fails_with(launched.and(y.on_host()), ErrorKind::KernelFault, &["\"too far\""]);
    Ok(())
}

fn views_timers_and_graphs_come_and_go_with_no_fence<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [brief] = exec.partition()?;
    let (y, mut timer) = (brief.view::<u64>("y", 1)?, brief.timer());
    let with_a_graph = traced(|| {
        let stages = brief.graph_scheduler().schedule().single("add", add(&y, 1));
        let mut graph = stages.instantiate()?;
        graph.submit()?;
        graph.set_argument("add", "amount", 2_u64)?;
        graph.submit()
    })?;
    let dropped = record(|| drop(brief));
    let afterwards = traced(move || {
        timer.start();
        y.copy_from(&[5])
    })?;
    only_the_second_has_a_fence(&with_a_graph, &dropped);
    only_the_second_has_a_fence(&afterwards, &dropped);
    Ok(())
}

fn dropped_views_add_up_to_a_fence<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let churn = |times| {
        traced(|| (0..times).try_for_each(|_| exec.view::<u64>("brief", SIXTEENTH).map(drop)))
    };
    let fenced_before_its_drop = exec.view::<u64>("finished", SIXTEENTH)?;
    exec.fence("frees it at once")?;
    drop(fenced_before_its_drop);
    let (early, late) = (churn(16)?, churn(2)?);
    only_the_second_has_a_fence(&early, &late);
    has_one_fence(&late, exec, FenceCause::Backpressure);
    late.check()
}

fn a_dropped_view_weighs_on_the_instance_that_read_it<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [reader] = exec.partition()?;
    let y = reader.view("y", 1)?;
    let trace = traced(|| {
        (0..17).try_for_each(|_| {
            let x = exec.view::<u64>("brief", SIXTEENTH)?;
            exec.fence("only the reader holds it")?;
            reader.single("read", gather(&y, &x, 0))
        })
    })?;
    holds_only_for(reader.id(), exec.id(), |dev_id| {
        contains_times!(trace, BeginFence { dev_id, cause: FenceCause::Backpressure }, 1)
    });
    Ok(())
}
