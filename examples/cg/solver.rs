//! Conjugate gradients. The scalars stay on the device; the host sees only the residual.

use wakeline::Result;
use wakeline::prelude::*;

use crate::csr::{Matrix, multiply};

#[kernel]
fn dot(_i: usize, x: &f64, y: &f64) -> f64 {
    *x * *y
}

/// `y += sign * (above / below) * x`
#[kernel]
fn step(_i: usize, y: &mut f64, x: &f64, sign: f64, above: &[f64], below: &[f64]) {
    *y += sign * (above[0] / below[0]) * *x;
}

#[kernel]
fn turn(_i: usize, p: &mut f64, r: &f64, new_rho: &[f64], rho: &[f64]) {
    *p = *r + new_rho[0] / rho[0] * *p;
}

#[kernel]
fn publish(_i: usize, rho: &mut f64, residual: &mut f64, new_rho: &f64) {
    *rho = *new_rho;
    *residual = new_rho.sqrt();
}

pub struct Solver<E: ExecutionSpace> {
    a: Matrix<f64, E>,
    pub x: View<f64, E>,
    /// The residual, the direction, and `a` times the direction.
    vectors: [View<f64, E>; 3],
    /// `r . r` before and after an iteration, and `p . q`.
    scalars: [View<f64, E>; 3],
    residual: View<f64, E>,
}

impl<E: ExecutionSpace> Solver<E> {
    pub fn new(exec: &E, a: Matrix<f64, E>) -> Result<Self> {
        let n = a.starts.len() - 1;
        Ok(Self {
            a,
            x: exec.view("x", n)?,
            vectors: [exec.view("r", n)?, exec.view("p", n)?, exec.view("q", n)?],
            scalars: [exec.view("rho", 1)?, exec.view("new rho", 1)?, exec.view("pq", 1)?],
            residual: exec.shared_view("residual", 1)?,
        })
    }

    /// Starts on `a x = b` from `x = 0`.
    pub fn start<S: RunsOn<E>>(&self, scheduler: &S, b: &View<f64, E>) -> Pipeline<'static, S> {
        let [r, p, _] = &self.vectors;
        (scheduler.schedule().fill(&self.x, 0.0).deep_copy(r, b).deep_copy(p, b))
            .parallel_reduce_into("r . r", 0..b.len(), Sum, &self.scalars[0], dot(r, r))
    }

    pub fn iteration<S: RunsOn<E>>(&self, scheduler: &S) -> Pipeline<'static, S> {
        let (Self { a, x, residual, .. }, all) = (self, || 0..self.x.len());
        let ([r, p, q], [rho, new_rho, pq]) = (&self.vectors, &self.scalars);
        (scheduler.schedule())
            .parallel_for("q = a p", all(), multiply(q, &a.starts, &a.columns, &a.values, p))
            .parallel_reduce_into("p . q", all(), Sum, pq, dot(p, q))
            .parallel_for("x", all(), step(x, p, 1.0, rho, pq))
            .parallel_for("r", all(), step(r, q, -1.0, rho, pq))
            .parallel_reduce_into("r . r", all(), Sum, new_rho, dot(r, r))
            .parallel_for("p", all(), turn(p, r, new_rho, rho))
            .single("publish", publish(rho, residual, new_rho))
    }

    /// The length of `b - a x` after the last iteration.
    pub fn residual(&self) -> Result<f64> {
        Ok(self.residual.on_host()?[0])
    }
}
