//! A struct of views is one parameter.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

wakeline_tests::both_spaces!(
    a_sparse_matrix_is_one_parameter,
    structs_nest_and_hold_every_whole_view,
    errors_name_the_field,
    a_functor_holds_a_struct_of_views,
);

#[device]
#[derive(Clone, Copy)]
struct Csr<'a, T: Float> {
    offsets: &'a [u32],
    columns: &'a [u32],
    values: &'a [T],
    scale: T,
}

#[device]
impl<T: Float> Csr<'_, T> {
    fn row_times(&self, row: usize, x: &[T]) -> T {
        let mut sum = T::ZERO;
        for at in self.offsets[row] as usize..self.offsets[row + 1] as usize {
            sum += self.values[at] * x[self.columns[at] as usize];
        }
        sum * self.scale
    }
}

#[device]
fn entries<T: Float>(Csr { values, .. }: Csr<'_, T>) -> usize {
    values.len()
}

fn matrix<E: ExecutionSpace>(exec: &E) -> Result<CsrViews<f32, E>> {
    Ok(CsrViews {
        offsets: exec.view_from("offsets", &[0, 2, 2, 3])?,
        columns: exec.view_from("columns", &[0, 2, 1])?,
        values: exec.view_from("values", &[1.0, 2.0, 3.0])?,
        scale: 10.0,
    })
}

#[kernel]
fn product<T: Float>(i: usize, first: u32, y: &mut T, a: Csr<'_, T>, x: &[T], last: u32) {
    *y = a.row_times(i, x) + (first * last).cast() + entries(a).cast();
}

fn a_sparse_matrix_is_one_parameter<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view_from("x", &[1.0, 10.0, 100.0])?, exec.view("y", 3)?);
    exec.parallel_for("", 0..3, product(2, &y, &matrix(exec)?, &x, 3))?;
    assert_eq!(y.to_vec()?, [2019.0, 9.0, 309.0]);
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
struct Model<'a> {
    offset: (u32, bool),
    matrix: Csr<'a, f32>,
    weights: Grid<'a, u8, 2>,
    counts: Atomic<'a, u32>,
    marks: Scatter<'a, f32>,
}

#[kernel]
fn visit(i: usize, model: Model<'_>, other: Csr<'_, f32>) {
    let Model { weights, matrix, .. } = model;
    let row = &matrix.offsets[i..i + 2];
    model.counts.add((row[1] - row[0]) as usize, u32::from(weights[[1, i]]) + model.offset.0);
    model.marks.set(2 - i, model.matrix.values[i] * other.scale);
}

fn model<E: ExecutionSpace>(exec: &E) -> Result<ModelViews<E>> {
    Ok(ModelViews {
        offset: (100, true),
        matrix: matrix(exec)?,
        weights: exec.view_from("weights", &[0, 0, 0, 4, 5, 6])?.reshape([2, 3])?,
        counts: exec.view("counts", 3)?,
        marks: exec.view("marks", 3)?,
    })
}

fn structs_nest_and_hold_every_whole_view<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (model, other) = (model(exec)?, CsrViews { scale: 2.0, ..matrix(exec)? });
    exec.parallel_for("", 0..3, visit(&model, &other))?;
    assert_eq!(model.counts.to_vec()?, [105, 106, 104]);
    assert_eq!(model.marks.to_vec()?, [6.0, 4.0, 2.0]);
    Ok(())
}

fn errors_name_the_field<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut model = model(exec)?;
    model.marks = model.matrix.values.clone();
    let error = exec.parallel_for("", 0..3, visit(&model, &matrix(exec)?)).unwrap_err();
    let words = "written as `model.marks` and also passed as `model.matrix.values`";
    assert!(error.kind() == ErrorKind::Conflict && error.to_string().contains(words), "{error}");

    let a = CsrViews { columns: exec.view("columns", 2)?, ..matrix(exec)? };
    let (x, y) = (exec.view("x", 3)?, exec.view("y", 3)?);
    let outcome = exec.parallel_for("", 0..3, product(0, &y, &a, &x, 0));
    assert_eq!(outcome.and_then(|()| exec.fence("")).unwrap_err().kind(), ErrorKind::KernelFault);
    Ok(())
}

fn a_functor_holds_a_struct_of_views<E: ExecutionSpace>(exec: &E) -> Result<()> {
    struct Solver<E: ExecutionSpace> {
        a: CsrViews<f32, E>,
    }
    struct Total;

    #[kernel]
    impl<E: ExecutionSpace> Solver<E> {
        fn total(_: Total, i: usize, a: Csr<'_, f32>) -> f32 {
            a.values[i] * a.scale
        }
    }

    let solver = Solver { a: matrix(exec)? };
    assert_eq!(exec.parallel_reduce("", 0..3, Sum, solver.kernel(Total))?, 60.0);
    Ok(())
}
