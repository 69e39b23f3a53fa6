//! Which nodes share a pass, as a profile shows it.

use wakeline::ErrorKind::KernelFault;
use wakeline::Result;
use wakeline::pipeline::GraphScheduler;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::{assert_fails_with, rough};

wakeline_tests::both_spaces!(
    element_wise_nodes_and_a_closing_reduction_share_a_pass,
    nodes_that_need_other_elements_do_not,
    fusion_changes_neither_bits_nor_events,
    an_index_that_only_looks_like_the_kernel_s_own_is_not_fused,
    a_slice_that_is_too_short_faults_only_where_it_is_read,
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

fn an_index_that_only_looks_like_the_kernel_s_own_is_not_fused<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    const LEN: usize = 3000;

    #[device]
    #[derive(Clone, Copy)]
    struct Mirror;

    #[device]
    trait Position {
        fn at(self, i: usize) -> usize;
    }

    #[device]
    impl Position for Mirror {
        fn at(self, i: usize) -> usize {
            LEN - 1 - i
        }
    }

    #[device]
    impl Mirror {
        fn at(&self, i: usize) -> usize {
            i
        }
    }

    #[kernel]
    fn by_a_namesake(i: usize, x: &[u64]) -> u64 {
        x[Mirror.at(i)]
    }

    #[kernel]
    fn shadowed(i: usize, x: &[u64]) -> u64 {
        let i = LEN - 1 - i;
        x[i]
    }

    #[kernel]
    fn assigned(mut i: usize, x: &[u64]) -> u64 {
        i = LEN - 1 - i;
        x[i]
    }

    #[kernel]
    fn in_a_macro(i: usize, x: &[u64]) -> u64 {
        assert_eq!(x[LEN - 1 - i], 1);
        x[i]
    }

    macro_rules! check {
        ($($kernel:ident)*) => {$(
            let x = exec.view::<u64>("x", LEN)?;
            let work = exec.graph_scheduler().schedule().parallel_for("", 0..LEN, add(&x, 1));
            let sum = work.parallel_reduce("", 0..LEN, Sum, $kernel(&x)).sync_wait()?;
            assert_eq!(sum, Some(LEN as u64), stringify!($kernel));
        )*};
    }
    check!(by_a_namesake shadowed assigned in_a_macro);
    assert_eq!(Mirror::at(&Mirror, 0), 0);
    Ok(())
}

fn a_slice_that_is_too_short_faults_only_where_it_is_read<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    #[kernel]
    fn leading(i: usize, x: &[u64], count: usize) -> u64 {
        if i < count { x[i] } else { 10 }
    }

    let (x, y) = (exec.view_from("x", &[1, 2, 3])?, exec.view::<u64>("y", 5)?);
    let sum = |count| {
        let work = exec.graph_scheduler().schedule().parallel_for("", 0..5, add(&y, 1));
        work.parallel_reduce("", 0..5, Sum, leading(&x, count)).sync_wait()
    };
    assert_eq!(sum(3)?, Some(26));
    assert_fails_with(sum(4), KernelFault, &["leading", "index out of bounds"]);
    assert_eq!([leading::call(2, &[1, 2, 3], 3), leading::call(3, &[1, 2, 3], 3)], [3, 10]);
    Ok(())
}

/// Other threads write the view meanwhile, so a fused kernel must hold no reference to all of it.
#[test]
fn the_cpu_fuses_no_kernel_that_gets_the_whole_of_a_written_view() -> Result<()> {
    #[device]
    fn get(x: &[u64], at: usize) -> u64 {
        x[at]
    }

    #[kernel]
    fn through_a_helper(i: usize, x: &[u64]) -> u64 {
        get(x, i)
    }

    let exec = Cpu::new();
    let x = exec.view::<u64>("x", 9)?;
    let write = || exec.graph_scheduler().schedule().parallel_for("write", 0..9, add(&x, 1));
    let fused = write().parallel_reduce("read", 0..9, Sum, element(&x));
    assert_passes(fused.parallel_for("after", 0..9, add(&x, 1)), &["write + read", "after"]);
    assert_passes(
        write().parallel_reduce("read", 0..9, Sum, through_a_helper(&x)),
        &["write", "read"],
    );
    Ok(())
}
