//! A sparse matrix times a vector, with a thread for each row.

mod common;
#[path = "common/csr.rs"]
mod csr;

use csr::{Csr, multiply};
use wakeline::prelude::*;
use wakeline::{Result, Trace};

const SIDE: usize = 300;

/// Gives the sum of each row, and the events of the product and its way back.
fn row_sums<E: ExecutionSpace>(exec: &E, side: usize) -> Result<(Vec<f32>, Trace)> {
    let (rows, a) = (side * side, Csr::poisson(side).upload(exec)?);
    let (ones, y) = (exec.view_from("ones", &vec![1.0; rows])?, exec.view("y", rows)?);
    let (sums, trace) = record_with(|| {
        let product = multiply(&y, &a.starts, &a.columns, &a.values, &ones);
        exec.parallel_for("multiply", 0..rows, product)?;
        y.to_vec()
    });
    Ok((sums?, trace))
}

fn check(trace: &Trace, rows: usize) {
    contains_in_order!(
        trace,
        [
            BeginParallelFor { name: "multiply" },
            BeginDeepCopy { src: Allocation { label: "y", size: 4 * rows as u64 } },
            BeginFence { cause: FenceCause::ReadBack },
        ]
    );
    contains_times!(trace, BeginFence, 1);
}

fn run<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (rows, (sums, trace)) = (SIDE * SIDE, row_sums(exec, SIDE)?);
    // A row's sum is the number of the grid's edges that its point touches.
    let edges = |at: usize| f32::from(at == 0 || at == SIDE - 1);
    assert!(sums.into_iter().eq((0..rows).map(|row| edges(row / SIDE) + edges(row % SIDE))));
    check(&trace, rows);
    println!("{trace}");
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    let (_, trace) = row_sums(&Cpu::new(), 2).unwrap();
    common::assert_caught("contains_in_order! failed", || check(&trace, 5));
    common::assert_extra_caught(run, "contains_times! failed", BeginFence::clone);
}
