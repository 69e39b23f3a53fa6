//! Wakeline's side of each case. Its answers are checked against plain Rust.

use wakeline::Result;
use wakeline::prelude::*;

use crate::case::{Case, weigh};
use crate::inputs::{scores, uneven, whole_numbers};
use crate::matrix_vector::{dense_times_vector, sparse_times_vector};
use crate::{answers, csr, product, softmax, transpose};

/// How far a softmax may be off. A sum of half a million `f32`s, one by one, needs this much.
pub const SOFTMAX_TOLERANCE: f64 = 1e-3;
/// About this many rows of a result are compared with plain Rust. The checksum covers them all.
const CHECKED_ROWS: usize = 50;

#[kernel]
fn row_sums(_row: usize, team: Team, y: &mut f32, a: Row<f32>) {
    *y = team.reduce(0..a.len(), Sum, |k| a[k]);
}

/// The checksum of a result, once some of its rows have been compared with `expected`.
fn checked<E: ExecutionSpace, const R: usize>(
    result: View<f32, E, R>,
    tolerance: f64,
    expected: impl Fn(usize) -> Vec<f32>,
) -> impl FnOnce(()) -> f64 {
    move |()| {
        let (values, rows) = (result.to_vec().unwrap(), result.extents()[0]);
        let width = values.len() / rows;
        for row in (0..rows).step_by(rows.div_ceil(CHECKED_ROWS)).chain([rows - 1]) {
            let expected = expected(row);
            assert_eq!(expected.len(), width);
            for (got, expected) in values[row * width..].iter().zip(expected) {
                let is_near = (got - expected).abs() <= tolerance as f32 * expected;
                assert!(is_near, "row {row} has {got}, not {expected}");
            }
        }
        weigh(&values)
    }
}

/// Prepares a case. `sparse_by_threads` is the sparse product with one thread for each row.
pub fn make<E: ExecutionSpace>(
    exec: &E,
    name: &str,
    shape: &[usize],
    team_size: Option<u32>,
) -> Result<Case> {
    macro_rules! launch {
        ($indices:expr, $kernel:expr) => {
            move |exec: &E| match (team_size, $kernel) {
                (Some(lanes), kernel) => exec.parallel_for("", $indices, kernel.team_size(lanes)),
                (None, kernel) => exec.parallel_for("", $indices, kernel),
            }
        };
    }

    let (rows, n) = (shape[0], shape[1]);
    if name.starts_with("sparse") {
        let (matrix, vector) = (uneven(rows, n), whole_numbers(rows, 1));
        let (a, x, y) =
            (matrix.upload(exec)?, exec.view_from("x", &vector)?, exec.view("y", rows)?);
        let check =
            checked(y.clone(), 0.0, |row| vec![answers::sparse_row_times(&matrix, row, &vector)]);
        let csr::Matrix { starts, columns, values } = a;
        return Ok(if name == "sparse" {
            let run = launch!(
                0..rows,
                sparse_times_vector(&y, (&values, &starts), (&columns, &starts), &x)
            );
            Case::on(exec, run, check)
        } else {
            let run = move |exec: &E| {
                exec.parallel_for("", 0..rows, csr::multiply(&y, &starts, &columns, &values, &x))
            };
            Case::on(exec, run, check)
        });
    }

    let has_scores = matches!(name, "softmax" | "transpose");
    let matrix = if has_scores { scores(rows * n) } else { whole_numbers(rows * n, 0) };
    let a = exec.view_from("a", &matrix)?.reshape([rows, n])?;
    let row = |i: usize| &matrix[i * n..][..n];
    Ok(match name {
        "softmax" => {
            let out = exec.view_nd("out", [rows, n])?;
            let check = checked(out.clone(), SOFTMAX_TOLERANCE, |i| answers::softmax(row(i)));
            Case::on(exec, launch!(0..rows, softmax::softmax(&out, &a)), check)
        }
        "row_sums" => {
            let y = exec.view("y", rows)?;
            let check = checked(y.clone(), 0.0, |i| vec![row(i).iter().sum()]);
            Case::on(exec, launch!(0..rows, row_sums(&y, &a)), check)
        }
        "matrix_vector" => {
            let vector = whole_numbers(n, 1);
            let (x, y) = (exec.view_from("x", &vector)?, exec.view("y", rows)?);
            let check = checked(y.clone(), 0.0, |i| answers::row_times(row(i), &vector));
            Case::on(exec, launch!(0..rows, dense_times_vector(&y, &a, &x)), check)
        }
        "transpose" => {
            let (out, tile) = (exec.view_nd("out", [n, rows])?, transpose::TILE);
            let check = checked(out.clone(), 0.0, |j| answers::column(&matrix, n, j));
            Case::on(exec, launch!(out.tiles(tile), transpose::transpose((&out, tile), &a)), check)
        }
        "product" => {
            let right = whole_numbers(n * shape[2], 1);
            let b = exec.view_from("b", &right)?.reshape([n, shape[2]])?;
            let (c, tile) = (exec.view_nd("c", [rows, shape[2]])?, product::TILE);
            let check = checked(c.clone(), 0.0, |i| answers::row_times(row(i), &right));
            Case::on(exec, launch!(c.tiles(tile), product::product((&c, tile), &a, &b)), check)
        }
        _ => unreachable!("there is no case {name}"),
    })
}
