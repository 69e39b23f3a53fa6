//! Rows, columns and results, at lengths around those of vectors and windows.

use wakeline::Result;
use wakeline::prelude::*;

use crate::{batched, reals};

const SHAPES: [[usize; 2]; 7] =
    [[1, 1], [7, 2], [16, 9], [33, 16], [64, 17], [100, 64], [149, 133]];

fn rows_are_read_and_written<T: Float + std::fmt::Debug>() -> Result<()> {
    #[kernel]
    fn there_and_back<T: Float>(_i: usize, out: &mut [T], row: Row<T>) {
        let mut sum = T::ZERO;
        for k in 0..row.len() {
            sum = sum * out[k] + row[k];
            out[k] = sum;
        }
        for k in (0..row.len()).rev() {
            sum = sum / row[k] - out[k];
            out[k] = sum.min(T::ONE);
        }
    }

    let exec = Cpu::new();
    for [rows, len] in SHAPES {
        let x = Vec::from_iter(reals(rows * len).into_iter().map(Number::cast::<T>));
        let mut expected = Vec::from_iter(x.iter().rev().copied());
        let [out, on_space] =
            [&expected, &x].map(|it| exec.view_from("", it)?.reshape([rows, len]));
        let (out, on_space) = (out?, on_space?);
        batched(rows, || exec.parallel_for("", 0..rows, there_and_back::<T, _>(&out, &on_space)));
        for (out, row) in expected.chunks_mut(len).zip(x.chunks(len)) {
            there_and_back::call(0, out, row);
        }
        assert_eq!(out.to_vec()?, expected, "{rows} rows of {len}");
    }
    Ok(())
}

#[test]
fn rows_of_singles_and_doubles_are_read_and_written() -> Result<()> {
    rows_are_read_and_written::<f32>()?;
    rows_are_read_and_written::<f64>()
}

#[test]
fn a_product_takes_either_layout_and_a_part_of_a_view() -> Result<()> {
    #[kernel]
    fn product([i, j]: [usize; 2], c: &mut f64, a: Grid<f64, 2>, b: Grid<f64, 2>) {
        for k in 0..a.extents()[1] {
            *c += a[[i, k]] * b[[k, j]];
        }
    }

    let (exec, n) = (Cpu::new(), 45);
    let numbers = reals(50 * 50);
    let whole = exec.view_from("whole", &numbers)?.reshape([50, 50])?;
    let part = whole.subview([2..2 + n, 3..3 + n])?;
    for layouts in 0..8 {
        let is_turned = |view: usize| layouts >> view & 1 == 1;
        let turned = |view, it: &View<f64, Cpu, 2>| {
            if is_turned(view) { it.transposed() } else { it.clone() }
        };
        let at = |view, [i, j]: [usize; 2]| if is_turned(view) { [j, i] } else { [i, j] };
        let c = exec.view_nd("c", [n, n])?;
        let [out, a, b] = [(0, &c), (1, &part), (2, &part)].map(|(view, it)| turned(view, it));
        batched(n * n, || exec.parallel_for("", [0..n, 0..n], product(&out, &a, &b)));
        let element = |[i, j]: [usize; 2]| numbers[(i + 2) * 50 + j + 3];
        let expected = (0..n * n).map(|cell| {
            let [i, j] = at(0, [cell / n, cell % n]);
            (0..n).fold(0.0, |sum, k| sum + element(at(1, [i, k])) * element(at(2, [k, j])))
        });
        assert_eq!(c.to_vec()?, Vec::from_iter(expected), "layouts {layouts}");
    }
    Ok(())
}

#[test]
fn a_scatter_gets_each_write_of_a_batch_that_runs_again() -> Result<()> {
    #[kernel]
    fn shuffle(i: usize, out: Scatter<u32>, len: usize) {
        out.set(i * 7 % len, i as u32);
        if i + 3 < len {
            out.set(len + i, 1);
        }
    }

    let (exec, len) = (Cpu::new(), 200);
    let (out, mut expected) = (exec.view("out", 2 * len)?, vec![0; 2 * len]);
    batched(len, || exec.parallel_for("", 0..len, shuffle(&out, len)));
    (0..len).for_each(|i| expected[i * 7 % len] = i as u32);
    expected[len..2 * len - 3].fill(1);
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

#[test]
fn reductions_and_scans_keep_their_bits() -> Result<()> {
    #[kernel]
    fn series(i: usize, x: &[f64]) -> f64 {
        (0..i % 9).fold(x[i], |sum, k| sum * x[k] + 0.1)
    }

    #[kernel]
    fn mixed(i: usize, x: &[f64]) -> ((f32, usize), i16, u8) {
        ((x[i] as f32, i), (x[i] * 3.0) as i16, i as u8)
    }

    let (exec, len) = (Cpu::new(), 5003);
    let x = reals(len);
    let (on_space, found, expected) =
        (exec.view_from("x", &x)?, exec.view("", len)?, exec.view("", len)?);
    let sum = batched(len, || exec.parallel_reduce("", 0..len, Sum, series(&on_space))).0;
    assert_eq!(sum, exec.parallel_reduce("", 0..len, Sum, |i: usize| series::call(i, &x))?);

    let all = (MinLoc, Sum, Max);
    let extremes = batched(len, || exec.parallel_reduce("", 0..len, all, mixed(&on_space))).0;
    assert_eq!(extremes, exec.parallel_reduce("", 0..len, all, |i: usize| mixed::call(i, &x))?);

    batched(len, || {
        exec.parallel_scan("", 0..len, Sum, Scan::Inclusive(&found), series(&on_space))
    });
    exec.parallel_scan("", 0..len, Sum, Scan::Inclusive(&expected), |i: usize| {
        series::call(i, &x)
    })?;
    assert_eq!(found.to_vec()?, expected.to_vec()?);
    Ok(())
}
