//! Runs of launches whose argument or range changes each time, after PolyBench and Rodinia.

use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F64, Group, Job, entry};

/// The launches in one call. It is even, so that two views that take turns end as they began.
const STEPS: usize = 24;

#[kernel]
fn floyd_warshall([i, j]: [usize; 2], next: &mut i32, path: Grid<i32, 2>, k: usize) {
    *next = path[[i, j]].min(path[[i, k]] + path[[k, j]]);
}

#[kernel]
fn strengthen_diagonal([i, j]: [usize; 2], a: &mut f64, weight: f64) {
    if i == j {
        *a += weight;
    }
}

#[kernel]
fn multipliers(i: usize, factor: &mut f64, a: Grid<f64, 2>, k: usize) {
    *factor = a[[i, k]] / a[[k, k]];
}

#[kernel]
fn pivot_row(j: usize, pivot: &mut f64, a: Grid<f64, 2>, k: usize) {
    *pivot = a[[k, j]];
}

#[kernel]
fn eliminate([i, j]: [usize; 2], a: &mut f64, factors: &[f64], pivots: &[f64]) {
    *a -= factors[i] * pivots[j];
}

#[kernel]
fn pathfinder(j: usize, next: &mut i32, cost: &[i32], wall: Grid<i32, 2>, row: usize) {
    let mut least = cost[j];
    if j > 0 {
        least = least.min(cost[j - 1]);
    }
    if j + 1 < cost.len() {
        least = least.min(cost[j + 1]);
    }
    *next = least + wall[[row, j]];
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("floyd_warshall", [45, 1000, 4000], EXACT, |exec: &E, n| {
            let (edges, odd) = (noise(exec, [n, n], 1, 1.0..1000.0)?, exec.view_nd("odd", [n, n])?);
            Job::writing(exec.view_nd("even", [n, n])?, move |exec, even| {
                let mut path = &edges;
                for k in 0..STEPS {
                    let next = [&odd, even][k % 2];
                    exec.parallel_for("", [0..n, 0..n], floyd_warshall(next, path, k))?;
                    path = next;
                }
                Ok(())
            })
        }),
        entry("elimination", [45, 900, 3500], F64, |exec, n| {
            let matrix = noise(exec, [n, n], 1, -1.0..1.0)?;
            exec.parallel_for("", [0..n, 0..n], strengthen_diagonal(&matrix, 10.0))?;
            let (factors, pivots) = (exec.view("factors", n)?, exec.view("pivots", n)?);
            Job::writing(exec.view_nd("a", [n, n])?, move |exec, a| {
                exec.deep_copy(a, &matrix)?;
                for k in 0..STEPS {
                    exec.parallel_for("", k + 1..n, multipliers(&factors, a, k))?;
                    exec.parallel_for("", k..n, pivot_row(&pivots, a, k))?;
                    exec.parallel_for("", [k + 1..n, k..n], eliminate(a, &factors, &pivots))?;
                }
                Ok(())
            })
        }),
        entry("pathfinder", [1003, 500_000, 10_000_000], EXACT, |exec, n| {
            let (first, odd) = (noise(exec, [n], 1, 0.0..10.0)?, exec.view("odd", n)?);
            let wall = noise(exec, [STEPS, n], 2, 0.0..10.0)?;
            Job::writing(exec.view("even", n)?, move |exec, even| {
                let mut cost = &first;
                for row in 0..STEPS {
                    let next = [&odd, even][row % 2];
                    exec.parallel_for("", 0..n, pathfinder(next, cost, &wall, row))?;
                    cost = next;
                }
                Ok(())
            })
        }),
    ];
    Group { name: "sweeps", peer_source: include_str!("sweeps.hpp"), entries }
}
