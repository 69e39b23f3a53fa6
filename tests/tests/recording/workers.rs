//! Events from inside the closures that `Cpu` runs on rayon's workers.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::{scope, sleep};
use std::time::Duration;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use wakeline::FailureKind;
use wakeline::prelude::*;

use crate::{Tick, ticks};

const LEN: usize = 64;

fn pool() -> Arc<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(4).build().unwrap().into()
}

/// Slow enough to be worth sharing with the workers.
fn launch(exec: &Cpu, body: impl Fn(usize) + Send + Sync) {
    let slow = |index: usize| {
        sleep(Duration::from_micros(100));
        body(index);
    };
    exec.parallel_for("slow", 0..LEN, slow).unwrap();
}

fn record_launch(exec: &Cpu, test: u64) -> Trace {
    let first = test * LEN as u64;
    let trace = record(|| launch(exec, |index| emit(Tick(first + index as u64))));
    let mut heard = ticks(&trace);
    heard.sort_unstable();
    assert_eq!(heard, (first..first + LEN as u64).collect::<Vec<_>>());
    // The pool's other jobs cannot be told from work for this recording.
    contains_exactly!(
        trace.assume_complete(),
        [BeginParallelFor { event_id: 0 }, repeat(LEN, [Tick(_)]), EndParallelFor]
    );
    trace
}

#[test]
fn recordings_that_share_a_pool_get_exactly_their_own_events() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let pool = &pool();
    let traces: Vec<_> = scope(|threads| {
        let start =
            |test| threads.spawn(move || record_launch(&Cpu::in_pool(Arc::clone(pool)), test));
        let tests: Vec<_> = (0..32).map(start).collect();
        tests.into_iter().map(|test| test.join().unwrap()).collect()
    });
    let workers_helped =
        |trace: &Trace| (0..trace.len()).any(|i| trace.thread(i) != trace.thread(0));
    assert!(traces.iter().any(workers_helped));
}

#[test]
fn a_recording_on_a_worker_does_not_hear_the_pools_other_jobs() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let pool = pool();
    pool.install(|| {
        (0..48).into_par_iter().for_each(|job| {
            let exec = Cpu::in_pool(Arc::clone(&pool));
            match job % 2 {
                0 => _ = record_launch(&exec, job),
                _ => launch(&exec, |_| emit(Tick(u64::MAX))),
            }
        });
    });
}

#[test]
fn regions_nest_on_each_worker_and_under_the_kernel() {
    let exec = Cpu::in_pool(pool());
    let inside = Recorder::<Tick>::new().filter(in_region("solve")).start();
    let (trace, report) = profile(|| {
        record(|| {
            let _solve = region("solve");
            launch(&exec, |index| {
                let _element = region("element");
                emit(Tick(index as u64));
            });
        })
    });
    trace.check().unwrap();
    contains_times!(trace.regions("solve")[0], Tick, LEN);
    assert_eq!(inside.finish().iter().map(|tick| tick.0).collect::<HashSet<_>>().len(), LEN);
    let rows: Vec<_> = report.rows().iter().map(|row| (row.depth, row.timing.count())).collect();
    assert_eq!(rows, [(0, 1), (1, 1), (2, LEN as u64)]);
}

#[test]
fn views_that_workers_allocate_and_free_balance() {
    let exec = Cpu::in_pool(pool());
    let trace =
        record(|| launch(&exec, |len| drop(Cpu::new().view::<f64>("scratch", len).unwrap())));
    contains_times!(trace, DeallocateData, LEN);
    trace.check().unwrap();
}

#[test]
fn a_listener_may_launch_a_kernel_that_emits() {
    let exec = Cpu::in_pool(pool());
    let _launching = listen(move |_: &Tick| launch(&exec, |_| emit(Tick(1))));
    assert_eq!(ticks(&record(|| emit(Tick(0)))).len(), 1 + LEN);
}

#[test]
fn the_indices_of_a_kernel_have_no_order_even_on_one_thread() {
    let exec = Cpu::in_pool(ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let from = |first: u64| move |index: usize| emit(Tick(first + index as u64));
    let direct = || {
        exec.parallel_for("first", 0..2, from(0)).unwrap();
        exec.parallel_for("second", 0..2, from(2)).unwrap();
    };
    let as_graph = || {
        let start = exec.graph_scheduler().schedule();
        start.parallel_for("only", 0..2, from(0)).sync_wait().unwrap();
    };
    let check = |work: &dyn Fn(), ordered: &[(u64, u64)]| {
        // A recorder that sees no launch must know it too.
        let trace = Recorder::<Tick>::new().record(|| {
            emit(Tick(10));
            work();
            (11..13).for_each(|it| emit(Tick(it)));
        });
        let within = pattern![Tick(0), Tick(1)];
        let failure = within.check_happens_before(&trace).unwrap_err();
        assert_eq!(failure.kind(), FailureKind::Incomplete);
        assert!(failure.to_string().contains("inside a kernel"), "{failure}");
        within.check_happens_before(&trace.assume_complete()).unwrap();
        for &(first, second) in ordered {
            happens_before!(trace, Tick(first), Tick(second));
        }
    };
    check(&direct, &[(10, 0), (1, 2), (3, 11), (11, 12)]);
    check(&as_graph, &[(10, 0), (1, 11), (11, 12)]);
}
