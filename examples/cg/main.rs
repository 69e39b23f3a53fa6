//! Solves a 2-D Poisson problem by conjugate gradients: launch by launch, and as a replayed graph.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/csr.rs"]
mod csr;
mod solver;

use csr::{Csr, Matrix, multiply};
use solver::Solver;
use wakeline::prelude::*;
use wakeline::{Error, Result, Trace};

const SIDE: usize = 40;
const TOLERANCE: f64 = 1e-10;
const MOST_ITERATIONS: usize = 1000;

/// Gives the solution and the number of iterations.
fn solve<E: ExecutionSpace>(
    exec: &E,
    scheduler: impl RunsOn<E>,
    a: &Matrix<f64, E>,
    b: &View<f64, E>,
) -> Result<(Vec<f64>, usize)> {
    let (solver, mut iterations) = (Solver::new(exec, a.clone())?, 0);
    let has_converged = |(): &()| {
        iterations += 1;
        if iterations > MOST_ITERATIONS {
            return Err(Error::other("conjugate gradients did not converge"));
        }
        Ok(solver.residual()? < TOLERANCE)
    };
    let iterate = solver.iteration(&scheduler).repeat_until(has_converged).scoped_region("loop");
    solver.start(&scheduler, b).followed_by(iterate).sync_wait()?;
    Ok((solver.x.to_vec()?, iterations))
}

fn check_loop(trace: &Trace, iterations: usize) {
    for the_loop in trace.regions("loop") {
        contains_none!(the_loop, AllocateData | BeginDeepCopy);
        contains_times!(the_loop, BeginFence, iterations);
    }
}

fn run<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (n, a) = (SIDE * SIDE, Csr::poisson(SIDE).upload(exec)?);
    let exact: Vec<_> = (0..n).map(|i| (i as f64 * 0.01).cos()).collect();
    let (b, x) = (exec.view("b", n)?, exec.view_from("exact", &exact)?);
    exec.parallel_for("b = a x", 0..n, multiply(&b, &a.starts, &a.columns, &a.values, &x))?;

    let (direct, trace) = record_with(|| solve(exec, exec.scheduler(), &a, &b));
    let (solution, iterations) = direct?;
    assert!(solution.iter().zip(&exact).all(|(found, exact)| (found - exact).abs() < 1e-9));
    check_loop(&trace, iterations);
    contains_times!(trace, BeginParallelFor { name: "q = a p" }, iterations);

    let (replayed, trace) = record_with(|| solve(exec, exec.graph_scheduler(), &a, &b));
    assert!(replayed?.0.iter().zip(&solution).all(|(a, b)| (a - b).abs() < 1e-12));
    check_loop(&trace, iterations);
    contains_times!(trace, GraphAddNode { name: "q = a p" }, 1);
    contains_times!(trace, GraphSubmit, 1 + iterations);

    let (again, report) = profile(|| solve(exec, exec.graph_scheduler(), &a, &b));
    println!("{} iterations\n{report}", again?.1);
    Ok(())
}

common::on_both_spaces!(run, F64);

#[test]
fn each_assertion_can_fail() {
    let allocation = |_: &BeginFence| AllocateData::default();
    common::assert_extra_caught(run, "contains_none! failed", allocation);
    common::assert_extra_caught(run, "BeginFence", BeginFence::clone);
    common::assert_extra_caught(run, "BeginParallelFor {", BeginParallelFor::clone);
    common::assert_extra_caught(run, "GraphAddNode {", GraphAddNode::clone);
    common::assert_extra_caught(run, "GraphSubmit", GraphSubmit::clone);
}
