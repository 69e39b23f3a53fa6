//! Geometric multigrid for Poisson's equation on a square with zeros around it.
//!
//! Each level solves `4 u - (the sum of u's four neighbours) = f`, so `f` includes the square of
//! that level's spacing.

use std::ops::Range;

use wakeline::Result;
use wakeline::prelude::*;

/// The sweeps of each colour before a coarser level is visited, and again after.
const SWEEPS: usize = 2;

#[kernel]
fn smooth([i, j]: [usize; 2], u: InPlace<f64, 2>, f: &f64) {
    let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
    u.set((*f + around) / 4.0);
}

#[kernel]
fn find_residual([i, j]: [usize; 2], residual: &mut f64, u: Grid<f64, 2>, f: &f64) {
    let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
    *residual = *f + around - 4.0 * u[[i, j]];
}

/// Full weighting, times four for the coarser spacing. The correction starts from zero.
#[kernel]
fn restrict([i, j]: [usize; 2], f: &mut f64, u: &mut f64, fine: Grid<f64, 2>) {
    let row = |i: usize| fine[[i, 2 * j - 1]] + 2.0 * fine[[i, 2 * j]] + fine[[i, 2 * j + 1]];
    *f = (row(2 * i - 1) + 2.0 * row(2 * i) + row(2 * i + 1)) / 4.0;
    *u = 0.0;
}

/// Bilinear interpolation. At an even coordinate, both neighbours are the same coarse point.
#[kernel]
fn correct([i, j]: [usize; 2], u: &mut f64, coarse: Grid<f64, 2>) {
    let row = |i: usize| coarse[[i, j / 2]] + coarse[[i, j.div_ceil(2)]];
    *u += (row(i / 2) + row(i.div_ceil(2))) / 4.0;
}

#[kernel]
fn square(_at: [usize; 2], x: &f64) -> f64 {
    *x * *x
}

pub struct Level<E: ExecutionSpace> {
    pub u: View<f64, E, 2>,
    pub f: View<f64, E, 2>,
    residual: View<f64, E, 2>,
}

/// The finest has `2^count + 1` points along each side, and the last has one unknown.
pub fn levels<E: ExecutionSpace>(exec: &E, count: usize) -> Result<Vec<Level<E>>> {
    let level = |depth: usize| {
        let grid = |label| exec.view_nd(label, [(1 << depth) + 1; 2]);
        Ok(Level { u: grid("u")?, f: grid("f")?, residual: grid("residual")? })
    };
    (1..=count).rev().map(level).collect()
}

impl<E: ExecutionSpace> Level<E> {
    pub fn interior(&self) -> [Range<usize>; 2] {
        self.u.extents().map(|extent| 1..extent - 1)
    }

    /// Gauss-Seidel, in place: the neighbours of a red point are black.
    fn smooth(&self, exec: &E) -> Result<()> {
        for _ in 0..SWEEPS {
            exec.parallel_for("red", Coloured::red(self.interior()), smooth(&self.u, &self.f))?;
            exec.parallel_for("black", Coloured::black(self.interior()), smooth(&self.u, &self.f))?;
        }
        Ok(())
    }

    fn find_residual(&self, exec: &E) -> Result<()> {
        exec.parallel_for(
            "residual",
            self.interior(),
            find_residual(&self.residual, &self.u, &self.f),
        )
    }

    pub fn residual_norm(&self, exec: &E) -> Result<f64> {
        self.find_residual(exec)?;
        Ok(exec.parallel_reduce("norm", self.interior(), Sum, square(&self.residual))?.sqrt())
    }
}

pub fn v_cycle<E: ExecutionSpace>(exec: &E, levels: &[Level<E>]) -> Result<()> {
    let [fine, coarser @ ..] = levels else { return Ok(()) };
    fine.smooth(exec)?;
    let Some(coarse) = coarser.first() else { return Ok(()) };
    fine.find_residual(exec)?;
    exec.parallel_for(
        "restrict",
        coarse.interior(),
        restrict(&coarse.f, &coarse.u, &fine.residual),
    )?;
    v_cycle(exec, coarser)?;
    exec.parallel_for("correct", fine.interior(), correct(&fine.u, &coarse.u))?;
    fine.smooth(exec)
}
