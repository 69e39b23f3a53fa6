//! After a kernel's fault, nothing on the host sees its data and the pipeline ends with the error.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wakeline::ErrorKind::KernelFault;
use wakeline::Result;
use wakeline::prelude::*;

use super::idle;
use crate::kernels::*;
use crate::support::assert_fails_with;

wakeline_tests::both_spaces!(
    no_later_stage_runs_on_the_host,
    nor_if_another_thread_s_fence_meets_the_fault_first,
);

/// Ends a faulty launch with each kind of stage on the host, and with none.
fn check<E: ExecutionSpace>(exec: &E, scheduler: impl RunsOn<E>) -> Result<()> {
    let ([other], x, y) = (exec.partition()?, exec.view::<u64>("x", 1)?, exec.view("y", 1)?);
    let has_run = Arc::new(AtomicBool::new(false));
    let spy = || {
        let has_run = Arc::clone(&has_run);
        move || has_run.store(true, Relaxed)
    };
    let on_host = || {
        let spy = spy();
        just(()).then(move |()| spy())
    };
    let elsewhere = || other.scheduler().schedule().then(idle()).continues_on(Host);
    let tails: [&dyn Fn(Pipeline<'static, Host>) -> Pipeline<'static, Host>; 8] = [
        &|head| head,
        &|head| head.followed_by(on_host()),
        &|head| head.scoped_region("region").followed_by(on_host()),
        &|head| head.followed_by(elsewhere()).followed_by(on_host()),
        &|head| when_all((head, elsewhere())).followed_by(on_host()),
        &|head| head.fork_join((elsewhere(), on_host())).followed_by(just(())),
        &|head| {
            let spy = spy();
            head.repeat_until(move |()| {
                spy();
                Ok(true)
            })
        },
        &|head| {
            let (spy, cpu) = (spy(), Cpu::new().scheduler());
            head.continues_on(cpu).then(move |_: usize| spy()).continues_on(Host)
        },
    ];
    let executor = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for (number, tail) in tails.into_iter().enumerate() {
        let work = |at| {
            let head = scheduler.schedule().single("culprit", gather(&y, &x, at));
            tail(head.continues_on(Host).scoped_region("launch"))
        };
        for outcome in [work(1).sync_wait(), executor.block_on(work(1).into_future())] {
            assert_fails_with(outcome, KernelFault, &["\"culprit\""]);
            assert!(!has_run.load(Relaxed), "in pipeline {number}");
        }
        assert_eq!(work(0).sync_wait()?, Some(()));
        assert_eq!(has_run.swap(false, Relaxed), number > 0);
    }
    Ok(())
}

fn no_later_stage_runs_on_the_host<E: ExecutionSpace>(exec: &E) -> Result<()> {
    check(exec, exec.scheduler())?;
    check(exec, exec.graph_scheduler())
}

fn nor_if_another_thread_s_fence_meets_the_fault_first<E: ExecutionSpace>(exec: &E) -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let shared = exec.clone();
    let _bystander = listen(move |_: &PopRegion| {
        std::thread::scope(|scope| drop(scope.spawn(|| shared.fence("bystander"))));
    });
    no_later_stage_runs_on_the_host(exec)
}
