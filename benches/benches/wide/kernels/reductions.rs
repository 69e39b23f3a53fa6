//! Reductions whose value the host waits for, after RAJAPerf.

use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F64, Group, Job, entry};

#[kernel]
fn dot(i: usize, x: &[f64], y: &[f64]) -> f64 {
    x[i] * y[i]
}

/// The midpoint rule for an integral whose value is pi.
#[kernel]
fn quadrature(i: usize, width: f64) -> f64 {
    let x = (i as f64 + 0.5) * width;
    4.0 * width / (1.0 + x * x)
}

#[kernel]
fn largest_change(i: usize, new: &[f32], old: &[f32]) -> f32 {
    (new[i] - old[i]).abs()
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("dot", [1003, 8_000_003, 40_000_003], F64, |exec: &E, n| {
            let (x, y) = (noise(exec, [n], 1, 0.0..1.0)?, noise(exec, [n], 2, 0.0..1.0)?);
            Ok(Job::reducing(move |exec: &E| exec.parallel_reduce("", 0..n, Sum, dot(&x, &y))))
        }),
        entry("quadrature", [1003, 5_000_000, 200_000_000], F64, |_, n| {
            Ok(Job::reducing(move |exec: &E| {
                exec.parallel_reduce("", 0..n, Sum, quadrature(1.0 / n as f64))
            }))
        }),
        entry("largest_change", [1003, 5_000_000, 60_000_000], EXACT, |exec, n| {
            let (new, old) = (noise(exec, [n], 1, 0.0..1.0)?, noise(exec, [n], 2, 0.0..1.0)?);
            Ok(Job::reducing(move |exec: &E| {
                exec.parallel_reduce("", 0..n, Max, largest_change(&new, &old)).map(f64::from)
            }))
        }),
    ];
    Group { name: "reductions", peer_source: include_str!("reductions.hpp"), entries }
}
