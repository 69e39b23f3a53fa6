//! What a launch that failed has written is invalid for every reader, until it is overwritten.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use wakeline::ErrorKind::KernelFault;
use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::{assert_fails, assert_fails_with};

wakeline_tests::both_spaces!(
    every_reader_gets_an_error,
    what_is_computed_from_an_invalid_view_is_invalid,
    only_the_elements_of_the_launch_are_invalid,
    overwriting_makes_a_view_valid_and_updating_does_not,
    each_run_of_a_faulty_graph_leaves_its_views_invalid,
    a_fault_fails_only_its_own_run_of_a_graph,
    a_graph_fails_as_a_whole_with_or_without_a_profile,
    threads_that_share_an_instance_get_their_own_faults,
);

/// A view of four elements that a launch has faulted on. The fault has been reported.
fn invalid<E: ExecutionSpace>(exec: &E) -> Result<View<u64, E>> {
    let y = exec.shared_view("y", 4)?;
    let launched = exec.parallel_for("culprit", 0..4, gather(&y, &exec.view("x", 1)?, 1));
    assert_blames_the_culprit(launched.and_then(|()| exec.fence("report")));
    Ok(y)
}

#[track_caller]
fn assert_blames_the_culprit(outcome: Result<impl Debug>) {
    assert_fails_with(outcome, KernelFault, &["kernel \"culprit\" failed: index out of bounds"]);
}

fn every_reader_gets_an_error<E: ExecutionSpace>(exec: &E) -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let (y, [other]) = (invalid(exec)?, exec.partition()?);
    let on_the_cpu = Cpu::new().view("copy", 4)?;
    let read = || {
        assert_blames_the_culprit(y.to_vec());
        assert_blames_the_culprit(y.on_host());
        assert_blames_the_culprit(y.on_host_mut());
        assert_blames_the_culprit(other.parallel_reduce("sum", 0..4, Sum, element(&y)));
        assert_blames_the_culprit(exec.deep_copy(&on_the_cpu, &y));
        assert_blames_the_culprit(on_the_cpu.to_vec());
        assert_blames_the_culprit(exec.deep_copy(&exec.view("back", 4).unwrap(), &on_the_cpu));
    };
    read();
    thread::scope(|scope| drop(scope.spawn(read)));
    let error = y.to_vec().unwrap_err().to_string();
    assert!(error.starts_with("view \"y\" is invalid until it is overwritten: kernel"), "{error}");
    exec.fence("nothing is left to report")
}

fn what_is_computed_from_an_invalid_view_is_invalid<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let instances = exec.partition::<4>()?;
    let views = Vec::from_iter((0..6).map(|_| exec.view::<u64>("step", 1).unwrap()));
    // On the GPU all these are queued before the first has run.
    let outcomes = Vec::from_iter(instances.iter().enumerate().map(|(at, on)| {
        let (label, index) = if at == 0 { ("culprit", 1) } else { ("user", 0) };
        on.single(label, gather(&views[at + 1], &views[at], index))
    }));
    let reported = outcomes.into_iter().fold(instances[3].fence("the last alone"), Result::and);
    assert_blames_the_culprit(reported);
    views[1..5].iter().for_each(|view| assert_blames_the_culprit(view.to_vec()));
    assert_eq!([views[0].to_vec()?, views[5].to_vec()?], [[0], [0]]);

    let late = exec.single("late", gather(&views[5], &views[4], 0));
    let parts = ["kernel \"late\" failed: view \"step\" is invalid", "\"culprit\""];
    assert_fails_with(late.and_then(|()| exec.fence("report")), KernelFault, &parts);
    Ok(())
}

fn only_the_elements_of_the_launch_are_invalid<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view::<u64>("x", 1)?, exec.view_from("y", &[7; 8])?);
    let launched = exec.parallel_for("culprit", 1..3, gather(&y.subview(2..8)?, &x, 1));
    assert_blames_the_culprit(launched.and_then(|()| exec.fence("report")));
    let is_valid = |at: usize| y.subview(at..at + 1).unwrap().to_vec().is_ok();
    assert_eq!(Vec::from_iter((0..8).filter(|&at| !is_valid(at))), [3, 4]);
    let columns = y.reshape([4, 2])?;
    exec.fill(&columns.subview([0..4, 1..2])?, 1)?;
    assert_eq!(Vec::from_iter((0..8).filter(|&at| !is_valid(at))), [4]);
    exec.fill(&columns.subview([0..4, 0..1])?, 0)?;
    assert_eq!(y.to_vec()?, [0, 1, 0, 1, 0, 1, 0, 1]);
    Ok(())
}

fn overwriting_makes_a_view_valid_and_updating_does_not<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn either(i: usize, y: &mut u64) {
        if i < 2 {
            *y = 1
        } else {
            *y = 2
        }
        *y += 1;
    }

    #[kernel]
    fn sometimes(i: usize, y: &mut u64) {
        if i < 2 {
            *y = 1;
        }
    }

    #[kernel]
    fn guarded(i: usize, y: &mut u64, skipped: usize) {
        if i == 0 {
            *y = 1;
            return;
        }
        let mut sum = 0;
        for term in 0..i {
            sum += term as u64;
        }
        if i == skipped {
            *y = 2;
            return;
        }
        *y = sum;
    }

    #[kernel]
    fn leaves_early(i: usize, y: &mut u64) {
        for turn in 0..i {
            if turn == 2 {
                return;
            }
        }
        *y = 1;
    }

    let is_valid_after = |write: &dyn Fn(&View<u64, E>) -> Result<()>| {
        let y = invalid(exec).unwrap();
        let written = write(&y).and_then(|()| exec.fence("written"));
        y.to_vec().is_ok() && written.is_ok()
    };
    assert!(is_valid_after(&|y| exec.fill(y, 1)));
    assert!(is_valid_after(&|y| y.copy_from(&[1; 4])));
    assert!(is_valid_after(&|y| exec.deep_copy(y, &exec.view("zeros", 4)?)));
    assert!(is_valid_after(&|y| exec.deep_copy(y, &Cpu::new().view("zeros", 4)?)));
    assert!(is_valid_after(&|y| exec.parallel_scan("", 0..4, Sum, Inclusive(y), position())));
    assert!(is_valid_after(&|y| exec.parallel_for("", 0..4, either(y))));
    assert!(is_valid_after(&|y| {
        let first = exec.graph_scheduler().schedule().parallel_for("", 0..4, number(y));
        first.parallel_for("", 0..4, add(y, 1)).sync_wait().map(drop)
    }));
    assert!(is_valid_after(&|y| exec.parallel_for("", 0..4, guarded(y, 2))));
    assert!(!is_valid_after(&|y| exec.parallel_for("", 0..4, leaves_early(y))));
    assert!(!is_valid_after(&|y| exec.parallel_for("", 0..3, number(y))));
    assert!(!is_valid_after(&|y| exec.parallel_for("", 0..4, sometimes(y))));
    assert!(!is_valid_after(&|y| exec.parallel_for("", 0..4, add(y, 1))));
    Ok(())
}

fn each_run_of_a_faulty_graph_leaves_its_views_invalid<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y, z) = (exec.view::<u64>("x", 1)?, exec.view("y", 1)?, exec.view("z", 2)?);
    let stages = exec.graph_scheduler().schedule().single("culprit", gather(&y, &x, 1));
    let mut graph = stages.parallel_for("later", 0..2, number(&z)).instantiate()?;
    let outcome = graph.submit().and(exec.fill(&y, 1)).and(graph.submit()).and(exec.fence(""));
    assert_blames_the_culprit(outcome);
    assert_blames_the_culprit(y.to_vec());
    assert_blames_the_culprit(z.to_vec());
    graph.set_argument("culprit", "at", 0_usize)?;
    graph.sync_wait()?;
    assert_eq!((y.to_vec()?, z.to_vec()?), (vec![0], vec![0, 1]));
    Ok(())
}

/// Calls `work` as it is, and then under a profile, which makes a graph run one pass at a time.
fn with_and_without_a_profile(work: impl Fn() -> Result<()>) -> Result<()> {
    work()?;
    profile(work).0
}

fn a_fault_fails_only_its_own_run_of_a_graph<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn look_up(_i: usize, y: &mut u64, x: &[u64], at: &[u64]) {
        *y = x[at[0] as usize];
    }

    with_and_without_a_profile(|| {
        let (x, at, y) = (exec.view_from("x", &[7])?, exec.view("at", 1)?, exec.view("y", 1)?);
        // More kernels that can fault than one workgroup has threads.
        let (mut stages, z) = (exec.graph_scheduler().schedule(), exec.view("z", 2)?);
        for len in (1..=2).cycle().take(70) {
            stages = stages.parallel_for("sound", 0..len, gather(&z, &x, 0));
        }
        let mut graph = stages.single("culprit", look_up(&y, &x, &at)).instantiate()?;
        for index in [1, 0, 1, 0] {
            exec.fill(&at, index)?;
            assert_eq!(graph.sync_wait().is_ok(), index == 0);
        }
        let indices = [0, 1, 0, 0, 1, 1, 0].repeat(5);
        let (kept, mut outcome) = (exec.view("kept", indices.len())?, Ok(()));
        for (run, &index) in indices.iter().enumerate() {
            exec.fill(&at, index)?;
            outcome = outcome.and(graph.submit());
            outcome = outcome.and(exec.deep_copy(&kept.subview(run..run + 1)?, &y));
        }
        assert_blames_the_culprit(outcome.and(exec.fence("report")));
        for (run, &index) in indices.iter().enumerate() {
            let found = kept.subview(run..run + 1)?.to_vec();
            if index == 0 { assert_eq!(found?, [7]) } else { assert_blames_the_culprit(found) }
        }
        Ok(())
    })
}

fn a_graph_fails_as_a_whole_with_or_without_a_profile<E: ExecutionSpace>(exec: &E) -> Result<()> {
    with_and_without_a_profile(|| {
        let (x, y) = (exec.view::<u64>("x", 1)?, exec.view("y", 1)?);
        let (before, after) = (exec.view("before", 2)?, exec.view("after", 3)?);
        let mut stages = (exec.graph_scheduler().schedule())
            .parallel_for("before", 0..2, number(&before))
            .single("culprit", gather(&y, &x, 1));
        // Enough passes for several submissions, when they are queued one at a time.
        for len in (2..=3).cycle().take(100) {
            stages = stages.parallel_for("after", 0..len, number(&after));
        }
        let mut graph = stages.parallel_reduce("sum", 0..1, Sum, element(&x)).instantiate()?;
        assert_blames_the_culprit(graph.sync_wait());
        [&before, &y, &after].iter().for_each(|view| assert_blames_the_culprit(view.to_vec()));
        graph.set_argument("culprit", "at", 0_usize)?;
        assert_eq!(graph.sync_wait()?, Some(0));
        assert_eq!((before.to_vec()?, after.to_vec()?), (vec![0, 1], vec![0, 1, 2]));
        Ok(())
    })
}

fn threads_that_share_an_instance_get_their_own_faults<E: ExecutionSpace>(exec: &E) -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let (instances, x) = (exec.partition::<2>()?, exec.view_from("x", &[5_u64])?);
    let work = |thread: usize| {
        let y = exec.view::<u64>("y", 1).unwrap();
        for round in 0..60 {
            let (label, on) = (format!("{thread}.{round}"), &instances[round % 2]);
            let at = (thread + round) % 3 / 2;
            let sum = on.parallel_reduce(&label, 0..1 + at, Sum, element(&x));
            let read = on.single(&label, gather(&y, &x, at)).and_then(|()| Ok(y.to_vec()?[0]));
            for outcome in [sum, read] {
                match at {
                    0 => assert_eq!(outcome.unwrap(), 5),
                    _ => assert_fails_with(outcome, KernelFault, &[&format!("{label:?} failed")]),
                }
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    instances.iter().try_for_each(|it| it.fence("all have been reported"))
}

#[test]
fn a_closure_that_panics_leaves_its_view_invalid() -> Result<()> {
    let exec = Cpu::new();
    let y = exec.view::<u64>("y", 2)?;
    let launch = || exec.parallel_for("brittle", 0..2, writing(&y, |i, _| assert_eq!(i, 0)));
    assert!(catch_unwind(AssertUnwindSafe(launch)).is_err());
    let message = "view \"y\" is invalid until it is overwritten: \"brittle\" panicked";
    assert_fails(y.to_vec(), KernelFault, message);
    exec.fill(&y, 1)?;
    assert_eq!(y.to_vec()?, [1, 1]);
    Ok(())
}

#[test]
fn a_closure_in_a_graph_cannot_borrow_what_only_a_later_node_overwrites() -> Result<()> {
    let exec = Cpu::new();
    let y = invalid(&exec)?;
    (exec.graph_scheduler().schedule())
        .single("before", |_: usize| assert_blames_the_culprit(y.on_host()))
        .fill(&y, 3)
        .single("after", |_: usize| assert_eq!(*y.on_host().unwrap(), [3; 4]))
        .sync_wait()?;

    let (y, z) = (invalid(&exec)?, exec.view::<u64>("z", 4)?);
    let stages = exec.graph_scheduler().schedule().fill(&z, 1).single("between", |_: usize| ());
    assert_blames_the_culprit(stages.parallel_for("reader", 0..4, add(&y, 1)).sync_wait());
    assert_blames_the_culprit(z.to_vec());
    Ok(())
}
