//! Wakeline's side of the kernel and graph benchmarks, written once for both spaces.

use wakeline::Result;
use wakeline::prelude::*;

use crate::case::{BINS, Case, Real, of_view, samples, wave};
use crate::csr::{Csr, multiply};
use crate::solver::Solver;

pub const CG_ITERATIONS: usize = 20;

#[kernel]
fn triad<T: Float>(i: usize, a: &mut T, b: &[T], c: &[T], s: T) {
    *a = b[i] + s * c[i];
}

#[kernel]
fn scale<T: Float>(i: usize, a: &mut T, b: &[T], s: T) {
    *a = s * b[i];
}

#[kernel]
fn dot<T: Float>(i: usize, x: &[T], y: &[T]) -> T {
    x[i] * y[i]
}

#[kernel]
fn element<T: Float>(i: usize, x: &[T]) -> T {
    x[i]
}

#[kernel]
fn stencil<T: Float>([i, j]: [usize; 2], out: &mut T, u: Grid<T, 2>, four: T) {
    *out = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]] - four * u[[i, j]];
}

#[kernel]
fn count_f32(i: usize, bins: Atomic<u32>, x: &[f32]) {
    bins.add((x[i] * BINS as f32) as u32 as usize, 1);
}

#[kernel]
fn count_f64(i: usize, bins: Atomic<u32>, x: &[f64]) {
    bins.add((x[i] * BINS as f64) as u32 as usize, 1);
}

/// On the GPU, `dot` leaves its result on the device, as CUB does.
pub fn kernel_case<T: Real, E: ExecutionSpace>(
    exec: &E,
    name: &str,
    n: usize,
    is_gpu: bool,
) -> Result<Case> {
    let side = if name == "sparse" { n / 5 } else { n }.isqrt();
    let n = if matches!(name, "stencil" | "sparse") { side * side } else { n };
    if name == "histogram" {
        return histogram::<T, E>(exec, n);
    }
    let (x, out) = (exec.view_from("x", &wave::<T>(n, 7))?, exec.view::<T>("out", n)?);
    let (y, the_output) = (|| exec.view_from("y", &wave::<T>(n, 5)), of_view(&out));
    Ok(match name {
        "triad" => {
            let (y, s) = (y()?, T::from(3_i8));
            Case::on(
                exec,
                move |it| it.parallel_for("triad", 0..n, triad(&out, &x, &y, s)),
                the_output,
            )
        }
        "dot" if is_gpu => {
            let (y, result) = (y()?, exec.view::<T>("result", 1)?);
            let the_result = of_view(&result);
            let run = move |it: &E| it.parallel_reduce_into("dot", 0..n, Sum, &result, dot(&x, &y));
            Case::on(exec, run, the_result)
        }
        "dot" => {
            let y = y()?;
            Case::on(exec, move |it| it.parallel_reduce("dot", 0..n, Sum, dot(&x, &y)), T::into)
        }
        "scan" => {
            let run =
                move |it: &E| it.parallel_scan("scan", 0..n, Sum, Inclusive(&out), element(&x));
            Case::on(exec, run, the_output)
        }
        "stencil" => {
            let (u, out, four) =
                (x.reshape([side, side])?, out.reshape([side, side])?, T::from(4_i8));
            let interior = move || [1..side - 1, 1..side - 1];
            let run = move |it: &E| it.parallel_for("stencil", interior(), stencil(&out, &u, four));
            Case::on(exec, run, the_output)
        }
        _ => {
            let a = Csr::<T>::poisson(side).upload(exec)?;
            let product = move || multiply(&out, &a.starts, &a.columns, &a.values, &x);
            Case::on(exec, move |it| it.parallel_for("sparse", 0..n, product()), the_output)
        }
    })
}

fn histogram<T: Real, E: ExecutionSpace>(exec: &E, n: usize) -> Result<Case> {
    let bins = exec.view::<u32>("bins", BINS)?;
    let the_bins = of_view(&bins);
    Ok(if T::NAME == "f32" {
        let x = exec.view_from("x", &samples(n))?;
        Case::on(exec, move |it| it.parallel_for("count", 0..n, count_f32(&bins, &x)), the_bins)
    } else {
        let x = exec.view_from("x", &samples(n))?;
        Case::on(exec, move |it| it.parallel_for("count", 0..n, count_f64(&bins, &x)), the_bins)
    })
}

/// `triad` and `dot` through closures.
pub fn closure_case(exec: &Cpu, name: &str, n: usize) -> Result<Case> {
    let (x, y, out) = (wave::<f64>(n, 7), wave::<f64>(n, 5), exec.view::<f64>("out", n)?);
    let the_output = of_view(&out);
    Ok(if name == "triad" {
        let run = move |it: &Cpu| {
            it.parallel_for("triad", 0..n, writing(&out, |i, a| *a = x[i] + 3.0 * y[i]))
        };
        Case::on(exec, run, the_output)
    } else {
        Case::on(
            exec,
            move |it| it.parallel_reduce("dot", 0..n, Sum, |i: usize| x[i] * y[i]),
            |it| it,
        )
    })
}

/// Copy, scale, add, triad and dot. The factors bring `a` back to where it began.
pub fn stream<E: ExecutionSpace>(exec: &E, scheduler: &impl RunsOn<E>, n: usize) -> Result<Case> {
    let (a, b) = (exec.view_from("a", &wave::<f64>(n, 7))?, exec.view("b", n)?);
    let (c, result) = (exec.view("c", n)?, exec.view("result", 1)?);
    let mut graph = (scheduler.schedule().deep_copy(&c, &a))
        .parallel_for("scale", 0..n, scale(&b, &c, -2.0))
        .parallel_for("add", 0..n, triad(&c, &a, &b, 1.0))
        .parallel_for("triad", 0..n, triad(&a, &b, &c, -3.0))
        .parallel_reduce_into("dot", 0..n, Sum, &result, dot(&a, &b))
        .instantiate()?;
    Ok(Case::on(exec, move |_| graph.submit(), of_view(&result)))
}

pub fn cg<E: ExecutionSpace>(exec: &E, scheduler: &impl RunsOn<E>, n: usize) -> Result<Case> {
    let side = n.isqrt();
    let (a, b) = (Csr::poisson(side).upload(exec)?, exec.view_from("b", &wave(side * side, 7))?);
    let solver = Solver::new(exec, a)?;
    let mut start = solver.start(scheduler, &b).instantiate()?;
    let mut iteration = solver.iteration(scheduler).instantiate()?;
    let solve = move |_: &E| {
        start.submit()?;
        (0..CG_ITERATIONS)
            .try_fold(0.0, |_, _| iteration.sync_wait().and_then(|_| solver.residual()))
    };
    Ok(Case::on(exec, solve, |residual| residual))
}
