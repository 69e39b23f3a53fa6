//! Heat on a plate: a five-point stencil over the interior of a view of rank 2.

mod common;

use std::f64::consts::PI;

use wakeline::prelude::*;

const ROWS: usize = 201;
const COLUMNS: usize = 301;
const STEPS: usize = 50;
const RATE: f64 = 0.2;

#[kernel]
fn mode([i, j]: [usize; 2], u: &mut f64, angles: [f64; 2]) {
    *u = (angles[0] * i as f64).sin() * (angles[1] * j as f64).sin();
}

#[kernel]
fn diffuse([i, j]: [usize; 2], next: &mut f64, u: Grid<f64, 2>, rate: f64) {
    let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
    *next = u[[i, j]] + rate * (around - 4.0 * u[[i, j]]);
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let interior = || [1..ROWS - 1, 1..COLUMNS - 1];
    let angles = [ROWS, COLUMNS].map(|cells| 5.0 * PI / (cells - 1) as f64);
    let mut now = exec.view_nd::<f64, 2>("even", [ROWS, COLUMNS])?;
    let mut next = exec.view_nd::<f64, 2>("odd", [ROWS, COLUMNS])?;
    exec.parallel_for("start", interior(), mode(&now, angles))?;

    let (outcome, trace) = record_with(|| {
        (0..STEPS).try_for_each(|_| {
            exec.parallel_for("diffuse", interior(), diffuse(&next, &now, RATE))?;
            std::mem::swap(&mut now, &mut next);
            wakeline::Result::<()>::Ok(())
        })
    });
    outcome?;
    contains_exactly!(
        trace,
        [repeat(STEPS, [BeginParallelFor { name: "diffuse" }, EndParallelFor])]
    );

    // The centre started at 1, and each step shrinks this mode by a known factor.
    let factor = 1.0 - 4.0 * RATE * angles.iter().map(|it| (it / 2.0).sin().powi(2)).sum::<f64>();
    let (row, column) = (ROWS / 2, COLUMNS / 2);
    let centre = now.subview([row..row + 1, column..column + 1])?.to_vec()?[0];
    assert!((centre - factor.powi(STEPS as i32)).abs() < 1e-12);
    println!("the centre is at {centre:.6} after {STEPS} launches and no fence");
    Ok(())
}

common::on_both_spaces!(run, F64);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_exactly! failed", BeginParallelFor::clone);
}
