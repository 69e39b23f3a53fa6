//! A sparse matrix in compressed rows, and its product with a vector.

use wakeline::kernel::Element;
use wakeline::prelude::*;

/// Row `i` has the entries from `starts[i]` up to `starts[i + 1]`.
pub struct Csr<T> {
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<T>,
}

#[derive(Clone)]
pub struct Matrix<T, E: ExecutionSpace> {
    pub starts: View<u32, E>,
    pub columns: View<u32, E>,
    pub values: View<T, E>,
}

impl<T: Element + From<i8>> Csr<T> {
    /// The five-point Laplacian on a square grid with zeros around it.
    pub fn poisson(side: usize) -> Self {
        let mut matrix = Self { starts: vec![0], columns: Vec::new(), values: Vec::new() };
        for row in 0..side * side {
            let (i, j) = (row / side, row % side);
            let entries = [
                (i > 0, row.wrapping_sub(side), -1),
                (j > 0, row.wrapping_sub(1), -1),
                (true, row, 4),
                (j + 1 < side, row + 1, -1),
                (i + 1 < side, row + side, -1),
            ];
            for (_, column, value) in entries.into_iter().filter(|entry| entry.0) {
                matrix.columns.push(column as u32);
                matrix.values.push(value.into());
            }
            matrix.starts.push(matrix.columns.len() as u32);
        }
        matrix
    }

    pub fn upload<E: ExecutionSpace>(&self, exec: &E) -> wakeline::Result<Matrix<T, E>> {
        Ok(Matrix {
            starts: exec.view_from("starts", &self.starts)?,
            columns: exec.view_from("columns", &self.columns)?,
            values: exec.view_from("values", &self.values)?,
        })
    }
}

#[kernel]
pub fn multiply<T: Float>(
    row: usize,
    y: &mut T,
    starts: &[u32],
    columns: &[u32],
    values: &[T],
    x: &[T],
) {
    let (first, end) = (starts[row] as usize, starts[row + 1] as usize);
    let mut sum = T::ZERO;
    // Slicing checks the bounds once for the row.
    for (value, column) in values[first..end].iter().zip(&columns[first..end]) {
        sum += *value * x[*column as usize];
    }
    *y = sum;
}
