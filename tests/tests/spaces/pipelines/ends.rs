//! Errors, stops and `.await`.

use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Waker};

use wakeline::ErrorKind::{InvalidArgument, KernelFault, Other, Unsupported};
use wakeline::prelude::*;
use wakeline::{Error, Result};

use super::{idle, story};
use crate::kernels::*;
use crate::support::{assert_fails, assert_fails_with, holds_only_for};

wakeline_tests::both_spaces!(
    after_an_error_nothing_launches_earlier_work_is_fenced_and_regions_close,
    a_stop_gives_no_value,
    a_fault_in_a_graph_names_its_node_and_the_graph_runs_again,
    awaiting_blocks_no_executor_and_keeps_the_scope,
    dropping_the_future_stops_the_pipeline,
);

fn after_an_error_nothing_launches_earlier_work_is_fenced_and_regions_close<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (a, ids, y) = (exec.scheduler(), [exec.id()], exec.view::<u64>("y", 1)?);
    let failing = || a.schedule().then(add(&y, 1)).parallel_for("too long", 0..2, add(&y, 10));
    let work = failing().then(add(&y, 100)).scoped_region("all").then(add(&y, 100));
    let (outcome, told) = story(&ids, || work.sync_wait());
    assert_fails_with(outcome, InvalidArgument, &["\"too long\""]);
    assert_eq!((told.as_str(), y.to_vec()?), ("[ P(A) ] F(A,sync_wait)", vec![1]));

    let (outcome, told) =
        story(&ids, || when_all((failing(), a.schedule().then(idle()))).sync_wait());
    assert_eq!((outcome.is_err(), told.as_str()), (true, "P(A) F(A,after dispatch)"));

    let refuse = |()| Err::<(), _>(Error::other("no"));
    let work =
        a.schedule().then(idle()).continues_on(Host).try_then(refuse).continues_on(a.clone());
    let (outcome, told) = story(&ids, || work.then(idle()).sync_wait());
    assert_fails(outcome, Other, "no");
    assert_eq!(told, "P(A) F(A,schedule_from)");

    let work = just_error(Error::other("early")).continues_on(exec.graph_scheduler()).then(idle());
    let (outcome, told) = story(&ids, || work.sync_wait());
    assert_fails(outcome, Other, "early");
    assert_eq!(told, "");
    Ok(())
}

fn a_stop_gives_no_value<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let ids = [exec.id()];
    let stopped = just_stopped().continues_on(exec.graph_scheduler()).then(idle());
    let (value, told) = story(&ids, || stopped.sync_wait());
    assert_eq!((value?, told.as_str()), (None, ""));

    let unless_above = |limit| {
        let sum = exec.scheduler().schedule().parallel_reduce("sum", 0..5, Sum, position());
        let checked = sum.continues_on(Host).stop_if(move |&sum| sum > limit);
        story(&ids, || {
            checked.continues_on(exec.scheduler()).then(idle()).scoped_region("r").sync_wait()
        })
    };
    let (value, told) = unless_above(9);
    assert_eq!((value?, told.as_str()), (None, "[ F(A,schedule_from) ]"));
    let (value, told) = unless_above(10);
    assert_eq!((value?, told.as_str()), (Some(10), "[ F(A,schedule_from) P(A) ] F(A,sync_wait)"));
    Ok(())
}

fn a_fault_in_a_graph_names_its_node_and_the_graph_runs_again<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (x, y) = (exec.view_from("x", &[5_u64; 9])?, exec.view::<u64>("y", 9)?);
    let mut graph = (exec.graph_scheduler().schedule())
        .parallel_for("fine", 0..9, gather(&y, &x, 0))
        .parallel_for("culprit", 0..9, gather(&y, &x, 9))
        .parallel_for("last", 0..9, add(&y, 1))
        .instantiate()?;
    assert_fails_with(graph.sync_wait(), KernelFault, &["kernel \"culprit\" failed"]);
    graph.set_argument("culprit", "at", 8_usize)?;
    graph.sync_wait()?;
    assert_eq!(y.to_vec()?, [6; 9]);
    Ok(())
}

fn awaiting_blocks_no_executor_and_keeps_the_scope<E: ExecutionSpace>(exec: &E) {
    let (release, released) = mpsc::channel();
    let gate = just(()).then(move |()| released.recv().unwrap());
    let work =
        gate.continues_on(exec.graph_scheduler()).parallel_reduce("sum", 0..5, Sum, position());
    // One thread: the task that opens the gate runs only if awaiting leaves it free.
    let executor = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let (sum, trace) = record_with(|| {
        executor.block_on(async {
            tokio::spawn(async move { release.send(()).unwrap() });
            marker("before");
            let sum = work.await;
            marker("after");
            sum
        })
    });
    assert_eq!(sum.unwrap(), Some(10));
    holds_only_for("after dispatch", "sync_wait", |name| {
        contains_in_order!(trace, [GraphSubmit, BeginFence { name }])
    });
    holds_only_for("before", "after", |name| {
        happens_before!(trace, ProfileEvent { name }, GraphAddNode)
    });
    holds_only_for("after", "before", |name| {
        happens_before!(trace, GraphAddNode, ProfileEvent { name })
    });
    assert!(pattern![GraphAddNode, ProfileEvent].check_concurrent(&trace).is_err());
}

fn dropping_the_future_stops_the_pipeline<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 1)?;
    let ((release, released), (alive, ended)) = (mpsc::channel::<()>(), mpsc::channel::<()>());
    let gate = just(()).then(move |()| drop((released.recv(), alive.clone())));
    {
        let future = pin!(gate.continues_on(exec.scheduler()).then(add(&y, 1)).into_future());
        assert!(future.poll(&mut Context::from_waker(Waker::noop())).is_pending());
    }
    drop(release);
    assert!(ended.recv().is_err(), "the pipeline has been dropped");
    assert_eq!(y.to_vec()?, [0]);
    Ok(())
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nested = |depth| (0..depth).fold(just(1), |inner, _| inner.scoped_region("r")).sync_wait();
    assert_eq!(nested(128).unwrap(), Some(1));
    assert_fails_with(nested(100_000), Unsupported, &["at most 128"]);
}
