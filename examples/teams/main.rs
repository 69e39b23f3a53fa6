//! Team kernels: a softmax, dense and sparse matrices times vectors, a transpose and a tiled product.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/csr.rs"]
#[expect(dead_code, reason = "it has the other examples' matrix and kernel too")]
mod csr;

mod answers;
mod inputs;

mod matrix_vector;
mod product;
mod softmax;
mod transpose;

use inputs::{scores, uneven, whole_numbers};
use matrix_vector::{dense_times_vector, sparse_times_vector};
use wakeline::Result;
use wakeline::prelude::*;

// No extent is a multiple of a tile's, so each kernel meets ragged edges.
const ROWS: usize = 131;
const INNER: usize = 37;
const COLUMNS: usize = 150;

/// However many phases it has, a team kernel is one launch, with no allocation, copy or fence.
fn one_launch(label: &str, launch: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    let (launched, trace) = record_with(|| launch(label));
    launched?;
    contains_exactly!(trace, [BeginParallelFor { name: label }, EndParallelFor]);
    println!("{trace}");
    Ok(())
}

fn softmax<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let scores = scores(ROWS * COLUMNS);
    let x = exec.view_from("x", &scores)?.reshape([ROWS, COLUMNS])?;
    let out = exec.view_nd("out", [ROWS, COLUMNS])?;
    one_launch("softmax", |label| exec.parallel_for(label, 0..ROWS, softmax::softmax(&out, &x)))?;
    let expected = scores.chunks(COLUMNS).flat_map(answers::softmax);
    assert!(expected.zip(out.to_vec()?).all(|(expected, got)| (got / expected - 1.0).abs() < 1e-5));
    Ok(())
}

fn dense<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (matrix, vector) = (whole_numbers(ROWS * COLUMNS, 0), whole_numbers(COLUMNS, 1));
    let a = exec.view_from("a", &matrix)?.reshape([ROWS, COLUMNS])?;
    let (x, y) = (exec.view_from("x", &vector)?, exec.view("y", ROWS)?);
    one_launch("dense", |label| exec.parallel_for(label, 0..ROWS, dense_times_vector(&y, &a, &x)))?;
    let expected = matrix.chunks(COLUMNS).flat_map(|row| answers::row_times(row, &vector));
    assert!(expected.eq(y.to_vec()?));
    Ok(())
}

fn sparse<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let rows = 3000;
    let (matrix, vector) = (uneven(rows, rows), whole_numbers(rows, 1));
    let (a, x, y) = (matrix.upload(exec)?, exec.view_from("x", &vector)?, exec.view("y", rows)?);
    let kernel = sparse_times_vector(&y, (&a.values, &a.starts), (&a.columns, &a.starts), &x);
    one_launch("sparse", |label| exec.parallel_for(label, 0..rows, kernel))?;
    assert!((0..rows).map(|row| answers::sparse_row_times(&matrix, row, &vector)).eq(y.to_vec()?));
    Ok(())
}

fn transpose<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let matrix = scores(ROWS * COLUMNS);
    let a = exec.view_from("a", &matrix)?.reshape([ROWS, COLUMNS])?;
    let out = exec.view_nd("out", [COLUMNS, ROWS])?;
    let kernel = transpose::transpose((&out, transpose::TILE), &a);
    one_launch("transpose", |label| exec.parallel_for(label, out.tiles(transpose::TILE), kernel))?;
    assert!((0..COLUMNS).flat_map(|j| answers::column(&matrix, COLUMNS, j)).eq(out.to_vec()?));
    Ok(())
}

fn product<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (left, right) = (whole_numbers(ROWS * INNER, 0), whole_numbers(INNER * COLUMNS, 1));
    let a = exec.view_from("a", &left)?.reshape([ROWS, INNER])?;
    let b = exec.view_from("b", &right)?.reshape([INNER, COLUMNS])?;
    let c = exec.view_nd("c", [ROWS, COLUMNS])?;
    let kernel = product::product((&c, product::TILE), &a, &b);
    one_launch("product", |label| exec.parallel_for(label, c.tiles(product::TILE), kernel))?;
    assert!(left.chunks(INNER).flat_map(|row| answers::row_times(row, &right)).eq(c.to_vec()?));
    Ok(())
}

fn run<E: ExecutionSpace>(exec: &E) -> Result<()> {
    softmax(exec)?;
    dense(exec)?;
    sparse(exec)?;
    transpose(exec)?;
    product(exec)
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    for example in [softmax, dense, sparse, transpose, product] {
        common::assert_extra_caught(example, "contains_exactly! failed", BeginParallelFor::clone);
    }
}
