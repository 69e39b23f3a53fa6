//! A multigrid V-cycle whose red-black smoother works in place, with no second grid.

#[path = "../common/mod.rs"]
mod common;
mod levels;

use std::f64::consts::PI;

use levels::{levels, v_cycle};
use wakeline::prelude::*;

const LEVELS: usize = 6;
const CYCLES: usize = 6;
const SIDE: usize = (1 << LEVELS) + 1;
/// The waves of the solution, as the angle from one point to the next along each axis.
const ANGLES: [f64; 2] = [PI / (SIDE - 1) as f64, 3.0 * PI / (SIDE - 1) as f64];

#[device]
fn solution([i, j]: [usize; 2]) -> f64 {
    (ANGLES[0] * i as f64).sin() * (ANGLES[1] * j as f64).sin()
}

#[kernel]
fn source(at: [usize; 2], f: &mut f64) {
    *f = (4.0 - 2.0 * ANGLES[0].cos() - 2.0 * ANGLES[1].cos()) * solution(at);
}

#[kernel]
fn distance(at: [usize; 2], u: &f64) -> f64 {
    (*u - solution(at)).abs()
}

/// A cycle visits each level once, black always follows red, and the host only launches.
fn check_cycle(trace: &Trace) {
    contains_none!(trace, BeginFence | AllocateData | BeginDeepCopy);
    contains_times!(trace, BeginParallelFor { name: "restrict" }, LEVELS - 1);
    for_every!(trace, BeginParallelFor { name: "red" } => [!BeginParallelFor, BeginParallelFor { name: "black" }]);
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let levels = levels(exec, LEVELS)?;
    let finest = &levels[0];
    exec.parallel_for("source", finest.interior(), source(&finest.f))?;

    let mut residual = finest.residual_norm(exec)?;
    for cycle in 1..=CYCLES {
        let (outcome, trace) = record_with(|| v_cycle(exec, &levels));
        outcome?;
        check_cycle(&trace);
        // Multigrid gains more than a digit in each cycle, however fine the grid is.
        let before = std::mem::replace(&mut residual, finest.residual_norm(exec)?);
        assert!(residual < 0.1 * before, "{before} fell only to {residual}");
        println!("cycle {cycle}: the residual is {residual:.2e}");
    }
    assert!(exec.parallel_reduce("error", finest.interior(), Max, distance(&finest.u))? < 1e-6);
    Ok(())
}

common::on_both_spaces!(run, F64);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_none! failed", |_: &EndParallelFor| {
        BeginFence::default()
    });
    common::assert_extra_caught(run, "contains_times! failed", BeginParallelFor::clone);
    let stray = |_: &EndParallelFor| BeginParallelFor { name: "red".into(), ..Default::default() };
    common::assert_extra_caught(run, "for_every! failed", stray);
}
