//! A sparse matrix times a vector, with a thread for each row.

mod common;
#[path = "common/csr.rs"]
mod csr;

use csr::{Csr, multiply};
use wakeline::prelude::*;

const SIDE: usize = 300;

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let (rows, a) = (SIDE * SIDE, Csr::<f32>::poisson(SIDE).upload(exec)?);
    let (ones, y) = (exec.view_from("ones", &vec![1.0; rows])?, exec.view("y", rows)?);

    let (sums, trace) = record_with(|| {
        let product = multiply(&y, &a.starts, &a.columns, &a.values, &ones);
        exec.parallel_for("multiply", 0..rows, product)?;
        y.to_vec()
    });

    // A row's sum is the number of the grid's edges that its point touches.
    let edges = |at: usize| f32::from(at == 0 || at == SIDE - 1);
    assert!(sums?.into_iter().eq((0..rows).map(|row| edges(row / SIDE) + edges(row % SIDE))));
    contains_in_order!(
        trace,
        [
            BeginParallelFor { name: "multiply" },
            BeginDeepCopy { src: Allocation { label: "y", size: 4 * rows as u64 } },
            BeginFence { cause: FenceCause::ReadBack },
        ]
    );
    contains_times!(trace, BeginFence, 1);
    println!("{trace}");
    Ok(())
}

common::on_both_spaces!(run);
