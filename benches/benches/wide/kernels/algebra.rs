//! Dense and sparse linear algebra, after PolyBench, with one index for each result.

use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F32, F64, Group, Job, entry};

#[kernel]
fn matrix_product([i, j]: [usize; 2], c: &mut f32, a: Grid<f32, 2>, b: Grid<f32, 2>) {
    let mut sum = 0.0;
    for k in 0..a.extents()[1] {
        sum += a[[i, k]] * b[[k, j]];
    }
    *c = sum;
}

/// The product of `a` and its transpose, scaled and added to `c`.
#[kernel]
fn rank_update([i, j]: [usize; 2], out: &mut f64, c: &f64, a: &[f64], m: usize, alpha: f64) {
    let mut sum = 0.0;
    for k in 0..m {
        sum += a[i * m + k] * a[j * m + k];
    }
    *out = alpha * sum + *c;
}

#[kernel]
fn matrix_vector(i: usize, y: &mut f64, a: &[f64], x: &[f64], n: usize) {
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[i * n + k] * x[k];
    }
    *y = sum;
}

#[kernel]
fn vector_matrix(j: usize, y: &mut f32, a: Grid<f32, 2>, x: &[f32]) {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i] * a[[i, j]];
    }
    *y = sum;
}

#[kernel]
fn row_sums(_i: usize, sum: &mut f32, row: Row<f32>) {
    *sum = row.iter().sum();
}

#[kernel]
fn softmax(_i: usize, out: &mut [f32], scores: Row<f32>) {
    let mut top = f32::MIN;
    for &score in scores.iter() {
        top = top.max(score);
    }
    let mut total = 0.0;
    for k in 0..scores.len() {
        out[k] = (scores[k] - top).exp();
        total += out[k];
    }
    for k in 0..scores.len() {
        out[k] /= total;
    }
}

#[kernel]
fn transpose([i, j]: [usize; 2], out: &mut f32, a: Grid<f32, 2>) {
    *out = a[[j, i]];
}

/// Rows have 3 to 15 entries.
#[kernel]
fn place_row(row: usize, start: &mut u32) {
    *start += 9 * row as u32;
}

/// Columns lie within a band, which wraps around.
#[kernel]
fn place_entry(entry: usize, column: &mut u32, n: u32) {
    *column = (*column + entry as u32 / 9) % n;
}

#[kernel]
fn sparse_product(
    row: usize,
    y: &mut f64,
    starts: &[u32],
    columns: &[u32],
    values: &[f64],
    x: &[f64],
) {
    let mut sum = 0.0;
    for entry in starts[row] as usize..starts[row + 1] as usize {
        sum += values[entry] * x[columns[entry] as usize];
    }
    *y = sum;
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("matrix_product", [45, 360, 1500], F32, |exec: &E, n| {
            let (a, b) = (noise(exec, [n, n], 1, -1.0..1.0)?, noise(exec, [n, n], 2, -1.0..1.0)?);
            Job::writing(exec.view_nd("c", [n, n])?, move |exec, c| {
                exec.parallel_for("", [0..n, 0..n], matrix_product(c, &a, &b))
            })
        }),
        entry("rank_update", [45, 400, 1200], F64, |exec, n| {
            let (a, c) = (noise(exec, [n * 250], 1, -1.0..1.0)?, noise(exec, [n, n], 2, 0.0..1.0)?);
            Job::writing(exec.view_nd("out", [n, n])?, move |exec, out| {
                exec.parallel_for("", [0..n, 0..n], rank_update(out, &c, &a, 250, 1.5))
            })
        }),
        entry("matrix_vector", [45, 3000, 8000], F64, |exec, n| {
            let (a, x) = (noise(exec, [n * n], 1, -1.0..1.0)?, noise(exec, [n], 2, -1.0..1.0)?);
            Job::writing(exec.view("y", n)?, move |exec, y| {
                exec.parallel_for("", 0..n, matrix_vector(y, &a, &x, n))
            })
        }),
        entry("vector_matrix", [45, 10_000, 100_000], F32, |exec, n| {
            let (a, x) = (noise(exec, [700, n], 1, -1.0..1.0)?, noise(exec, [700], 2, -1.0..1.0)?);
            Job::writing(exec.view("y", n)?, move |exec, y| {
                exec.parallel_for("", 0..n, vector_matrix(y, &a, &x))
            })
        }),
        entry("row_sums", [45, 50_000, 300_000], F32, |exec, n| {
            let a = noise(exec, [n, 300], 1, -1.0..1.0)?;
            Job::writing(exec.view("sums", n)?, move |exec, sums| {
                exec.parallel_for("", 0..n, row_sums(sums, &a))
            })
        }),
        entry("softmax", [45, 40_000, 500_000], F32, |exec, n| {
            let scores = noise(exec, [n, 50], 1, -4.0..4.0)?;
            Job::writing(exec.view_nd("out", [n, 50])?, move |exec, out| {
                exec.parallel_for("", 0..n, softmax(out, &scores))
            })
        }),
        entry("transpose", [45, 3000, 7000], EXACT, |exec, n| {
            let a = noise(exec, [n, n], 1, 0.0..1.0)?;
            Job::writing(exec.view_nd("out", [n, n])?, move |exec, out| {
                exec.parallel_for("", [0..n, 0..n], transpose(out, &a))
            })
        }),
        entry("sparse_product", [1003, 600_000, 4_000_000], F64, |exec, n| {
            let (starts, entries) = (noise(exec, [n + 1], 1, 0.0..7.0)?, 9 * n + 7);
            let columns = noise(exec, [entries], 2, 0.0..1000.0)?;
            exec.parallel_for("", 0..n + 1, place_row(&starts))?;
            exec.parallel_for("", 0..entries, place_entry(&columns, n as u32))?;
            let values = noise(exec, [entries], 3, -1.0..1.0)?;
            let x = noise(exec, [n], 4, -1.0..1.0)?;
            Job::writing(exec.view("y", n)?, move |exec, y| {
                exec.parallel_for("", 0..n, sparse_product(y, &starts, &columns, &values, &x))
            })
        }),
    ];
    Group { name: "algebra", peer_source: include_str!("algebra.hpp"), entries }
}
