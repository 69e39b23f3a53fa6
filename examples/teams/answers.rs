//! What the kernels must give, in plain Rust. Matrices are in row-major order.

use crate::csr::Csr;

pub fn softmax(row: &[f32]) -> Vec<f32> {
    let total: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
    row.iter().map(|&x| (f64::from(x).exp() / total) as f32).collect()
}

/// A row of one factor times the whole of the other, which may be a single column.
pub fn row_times(row: &[f32], b: &[f32]) -> Vec<f32> {
    let width = b.len() / row.len();
    let mut sums = vec![0.0; width];
    for (a, b_row) in row.iter().zip(b.chunks(width)) {
        sums.iter_mut().zip(b_row).for_each(|(sum, b)| *sum += a * b);
    }
    sums
}

pub fn sparse_row_times(a: &Csr<f32>, row: usize, x: &[f32]) -> f32 {
    let entries = a.starts[row] as usize..a.starts[row + 1] as usize;
    entries.map(|k| a.values[k] * x[a.columns[k] as usize]).sum()
}

pub fn column(a: &[f32], width: usize, j: usize) -> Vec<f32> {
    a.chunks(width).map(|row| row[j]).collect()
}
