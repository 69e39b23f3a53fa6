//! Each mistake gives an error that names the label and the cause, and the space still works.

use wakeline::ErrorKind::{Conflict, InvalidArgument, KernelFault, OutOfMemory};
use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::{assert_fails, assert_fails_with, holds_only_for};

wakeline_tests::both_spaces!(
    a_range_must_fit_its_outputs,
    a_range_must_run_forwards_and_be_countable,
    one_view_cannot_be_input_and_output,
    lengths_must_match,
    shapes_must_fit,
    an_allocation_can_be_too_large,
    an_index_out_of_range_names_its_kernel,
    a_fault_in_a_reduction_or_before_a_read_back_is_reported,
    a_search_that_runs_off_the_end_stops,
    a_host_slice_bars_launches_until_it_is_dropped,
);

/// Also shows that nothing was written to `y`, and that no claim was left behind.
fn assert_still_works<E: ExecutionSpace>(exec: &E, y: &View<u64, E>) -> Result<()> {
    exec.parallel_for("add", 0..y.len(), add(y, 1))?;
    assert_eq!(y.to_vec()?, vec![1; y.len()]);
    Ok(())
}

fn a_range_must_fit_its_outputs<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("short", 4)?;
    let (outcome, trace) = record_with(|| exec.parallel_for("too long", 0..5, add(&y, 1)));
    let message = "cannot launch \"too long\": the range 0..5 reaches past view \"short\" (`y`), \
        whose shape is [4]";
    assert_fails(outcome, InvalidArgument, message);
    assert_eq!(trace.len(), 0);
    let scan = exec.parallel_scan("scan", 2..5, Sum, Inclusive(&y), position());
    assert_fails_with(scan, InvalidArgument, &["\"scan\"", "\"short\" (the output)"]);
    let reduce = exec.parallel_reduce_into("sum", 0..9, Sum, &y, position());
    assert_fails_with(reduce, InvalidArgument, &["\"sum\"", "one element, and \"short\" has 4"]);
    assert_still_works(exec, &y)
}

#[expect(clippy::reversed_empty_ranges)]
fn a_range_must_run_forwards_and_be_countable<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 4)?;
    let reversed = exec.parallel_for("", 3..1, add(&y, 1));
    assert_fails(reversed, InvalidArgument, "cannot launch \"add\": the range 3..1 runs backwards");
    let endless = exec.parallel_reduce("endless", 0..usize::MAX, Sum, position());
    assert_fails_with(endless, InvalidArgument, &["\"endless\"", "too many indices"]);
    assert_still_works(exec, &y)
}

fn one_view_cannot_be_input_and_output<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn swap(_i: usize, a: &mut u64, b: &mut u64) {
        (*a, *b) = (*b, *a);
    }

    #[kernel]
    fn count_and_read(i: usize, counts: Atomic<u64>, x: &[u64]) {
        counts.add(i, x[i]);
    }

    #[kernel]
    fn write_and_give(_i: usize, y: &mut u64) -> u64 {
        *y = 9;
        1
    }

    let y = exec.view::<u64>("both", 4)?;
    let message = "cannot launch \"alias\": view \"both\" is written as `y` and also passed as `x`";
    assert_fails(
        exec.parallel_for("alias", 0..4, reverse_plus_one(&y, &y.clone())),
        Conflict,
        message,
    );
    let (left, right) = (y.subview(0..3)?, y.subview(2..4)?);
    assert_fails_with(
        exec.parallel_for("swap", 0..2, swap(&left, &right)),
        Conflict,
        &["`a`", "`b`"],
    );
    assert_fails_with(exec.single("atomic", count_and_read(&y, &y)), Conflict, &["`counts`"]);
    assert_fails_with(exec.deep_copy(&y, &y), Conflict, &["\"both\""]);
    let out = exec.view("out", 4)?;
    let writer = exec.parallel_scan("scan", 0..4, Sum, Inclusive(&out), write_and_give(&y));
    assert_fails_with(writer, InvalidArgument, &["cannot write view \"both\""]);
    assert_still_works(exec, &y)
}

fn lengths_must_match<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (y, longer) = (exec.view::<u64>("y", 4)?, Cpu::new().view_from("longer", &[7; 5])?);
    let message = "cannot copy view \"longer\" of shape [5] to view \"y\" of shape [4]";
    assert_fails(exec.deep_copy(&y, &longer), InvalidArgument, message);
    assert_fails_with(y.copy_from(&[7; 3]), InvalidArgument, &["\"y\" of 4", "slice of 3"]);
    assert_fails_with(y.copy_to(&mut [0; 5]), InvalidArgument, &["\"y\" of 4", "slice of 5"]);
    assert_still_works(exec, &y)
}

fn shapes_must_fit<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let grid = exec.view_nd::<f32, 2>("grid", [3, 4])?;
    let message = "cannot take a subview of \"grid\": [0..3, 2..5] is not within [3, 4]";
    assert_fails(grid.subview([0..3, 2..5]), InvalidArgument, message);
    assert_fails_with(grid.subview(0..2), InvalidArgument, &["\"grid\""]);
    assert_fails_with(grid.reshape([5, 2]), InvalidArgument, &["\"grid\"", "12 elements"]);
    assert_fails_with(grid.subview([0..2, 0..2])?.reshape([4]), InvalidArgument, &["gaps"]);
    assert!(exec.view_nd::<f32, 3>("none", [0, usize::MAX, usize::MAX])?.to_vec()?.is_empty());
    Ok(())
}

fn an_allocation_can_be_too_large<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let trace = record(|| {
        for len in [1 << 55, usize::MAX / 16, usize::MAX] {
            assert_fails_with(
                exec.view::<f64>("huge", len),
                OutOfMemory,
                &["\"huge\"", &len.to_string()],
            );
        }
        assert_fails_with(
            exec.view_nd::<f32, 2>("wide", [1 << 40, 1 << 40]),
            OutOfMemory,
            &["\"wide\""],
        );
    });
    assert_eq!(trace.len(), 0);
    assert_still_works(exec, &exec.view("y", 4)?)
}

fn an_index_out_of_range_names_its_kernel<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [sibling] = exec.partition()?;
    let (x, y) = (exec.view::<u64>("x", 5000)?, exec.view::<u64>("y", 5000)?);
    for (at, len) in [(5000, 1), (1 << 32, 5000), (usize::MAX, 5000)] {
        let three = || {
            exec.parallel_for("before", 0..len, gather(&y, &x, 0))?;
            exec.parallel_for("culprit", 0..len, gather(&y, &x, at))?;
            exec.parallel_for("after", 0..len, gather(&y, &x, 5001))?;
            sibling.fence("stays clean").unwrap();
            exec.fence("report")
        };
        let (outcome, trace) = record_with(three);
        assert_fails_with(
            outcome,
            KernelFault,
            &["kernel \"culprit\" failed: index out of bounds"],
        );
        holds_only_for(0, 100, |skew| {
            for_every!(trace, BeginParallelFor { event_id: ?k } => [
                EndParallelFor { event_id: ?end } if end == k + skew,
            ])
        });
        exec.fence("it is reported once")?;
    }
    assert_still_works(exec, &x)
}

fn a_fault_in_a_reduction_or_before_a_read_back_is_reported<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (x, y) = (exec.view::<u64>("x", 3000)?, exec.view::<u64>("y", 3001)?);
    assert_fails_with(
        exec.parallel_reduce("sum", 0..3001, Sum, element(&x)),
        KernelFault,
        &["\"sum\""],
    );
    let scan = exec.parallel_scan("scan", 0..3001, Sum, Inclusive(&y), element(&x));
    assert_fails_with(scan.and_then(|()| y.to_vec()), KernelFault, &["\"scan\""]);

    let [other] = exec.partition()?;
    let handed_over = || {
        exec.single("source", gather(&y, &x.subview(0..0)?, 0))?;
        other.parallel_reduce("user", 0..1, Sum, element(&y))
    };
    assert_fails_with(handed_over(), KernelFault, &["\"source\""]);
    assert_still_works(exec, &x)
}

fn a_search_that_runs_off_the_end_stops<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn find_one(i: usize, x: &[u64]) -> usize {
        let mut at = i;
        while x[at] != 1 {
            at += 1;
        }
        at
    }

    let x = exec.view::<u64>("zeros", 700)?;
    assert_fails_with(
        exec.parallel_reduce("find", 0..700, Min, find_one(&x)),
        KernelFault,
        &["\"find\""],
    );
    assert_still_works(exec, &x)
}

fn a_host_slice_bars_launches_until_it_is_dropped<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.shared_view::<u64>("held", 4)?;
    let slice = y.on_host()?;
    assert_eq!(exec.parallel_reduce("reading is fine", 0..4, Sum, element(&y))?, 0);
    assert_fails_with(
        exec.single("write", add(&y, 1)),
        Conflict,
        &["\"write\"", "\"held\"", "`on_host`"],
    );
    assert_fails_with(y.on_host_mut(), Conflict, &["\"held\""]);
    drop(slice);
    let slice = y.on_host_mut()?;
    assert_fails_with(y.to_vec(), Conflict, &["\"held\""]);
    drop(slice);
    assert_still_works(exec, &y)
}
