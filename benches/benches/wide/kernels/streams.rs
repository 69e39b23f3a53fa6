//! Passes over long vectors, after RAJAPerf's Stream, Lcals, Basic and Apps groups.

use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F32, F64, Group, Job, entry};

#[kernel]
fn triad(i: usize, a: &mut f64, b: &[f64], c: &[f64], scale: f64) {
    *a = b[i] + scale * c[i];
}

#[kernel]
fn equation_of_state(i: usize, x: &mut f64, y: &[f64], z: &[f64], u: &[f64], [q, r, t]: [f64; 3]) {
    let far = u[i + 6] + q * (u[i + 5] + q * u[i + 4]);
    let near = u[i + 3] + r * (u[i + 2] + r * u[i + 1]);
    *x = u[i] + r * (z[i] + r * y[i]) + t * (near + t * far);
}

#[kernel]
fn quadratic_roots(i: usize, x1: &mut f32, x2: &mut f32, a: &[f32], b: &[f32], c: &[f32]) {
    let discriminant = b[i] * b[i] - 4.0 * a[i] * c[i];
    if discriminant >= 0.0 {
        let root = discriminant.sqrt();
        *x1 = (-b[i] + root) / (2.0 * a[i]);
        *x2 = (-b[i] - root) / (2.0 * a[i]);
    } else {
        *x1 = 0.0;
        *x2 = 0.0;
    }
}

#[kernel]
fn fir_filter(i: usize, out: &mut f32, signal: &[f32], taps: &[f32]) {
    let mut sum = 0.0;
    for k in 0..taps.len() {
        sum += taps[k] * signal[i + k];
    }
    *out = sum;
}

#[kernel]
fn staircase(i: usize, step: &mut u32) {
    *step += 8 * i as u32;
}

#[kernel]
fn binary_search(i: usize, found: &mut u32, keys: &[u32], table: &[u32]) {
    let (mut low, mut high) = (0, table.len());
    while low < high {
        let middle = (low + high) / 2;
        if table[middle] < keys[i] {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *found = low as u32;
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("triad", [1003, 8_000_003, 30_000_001], F64, |exec: &E, n| {
            let (b, c) = (noise(exec, [n], 1, 0.0..1.0)?, noise(exec, [n], 2, 0.0..1.0)?);
            Job::writing(exec.view("a", n)?, move |exec, a| {
                exec.parallel_for("", 0..n, triad(a, &b, &c, 3.0))
            })
        }),
        entry("equation_of_state", [1003, 4_000_000, 20_000_000], F64, |exec, n| {
            let (y, z) = (noise(exec, [n], 1, 0.0..1.0)?, noise(exec, [n], 2, 0.0..1.0)?);
            let u = noise(exec, [n + 6], 3, 0.0..1.0)?;
            Job::writing(exec.view("x", n)?, move |exec, x| {
                exec.parallel_for("", 0..n, equation_of_state(x, &y, &z, &u, [0.3, 0.5, 0.7]))
            })
        }),
        // A root near zero magnifies the rounding of the discriminant.
        entry("quadratic_roots", [1003, 3_000_000, 30_000_000], 50.0 * F32, |exec, n| {
            let (a, b) = (noise(exec, [n], 1, 1.0..2.0)?, noise(exec, [n], 2, -4.0..4.0)?);
            let (c, x2) = (noise(exec, [n], 3, -1.0..2.0)?, exec.view("x2", n)?);
            let second = x2.clone();
            Job::writing(exec.view("x1", n)?, move |exec, x1| {
                exec.parallel_for("", 0..n, quadratic_roots(x1, &x2, &a, &b, &c))
            })?
            .and(&second)
        }),
        entry("fir_filter", [1003, 2_000_000, 30_000_000], F32, |exec, n| {
            let signal = noise(exec, [n + 23], 1, -1.0..1.0)?;
            let taps = noise(exec, [24], 2, -1.0..1.0)?;
            Job::writing(exec.view("out", n)?, move |exec, out| {
                exec.parallel_for("", 0..n, fir_filter(out, &signal, &taps))
            })
        }),
        entry("binary_search", [1003, 200_000, 10_000_000], EXACT, |exec, n| {
            let table = noise(exec, [100_000], 1, 0.0..8.0)?;
            exec.parallel_for("", 0..table.len(), staircase(&table))?;
            let keys = noise(exec, [n], 2, 0.0..800_000.0)?;
            Job::writing(exec.view("found", n)?, move |exec, found| {
                exec.parallel_for("", 0..n, binary_search(found, &keys, &table))
            })
        }),
    ];
    Group { name: "streams", peer_source: include_str!("streams.hpp"), entries }
}
