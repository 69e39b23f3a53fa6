//! Code that assumes neighbouring indices to behave alike is right where they do not.

use wakeline::Result;
use wakeline::prelude::*;

use crate::{alone, batched, reals};

#[test]
fn only_the_edges_of_a_grid_refute_clamped_and_periodic_indices() -> Result<()> {
    #[kernel]
    fn neighbours(cell: usize, out: &mut f64, u: &[f64], n: usize) {
        let (i, j) = (cell / n, cell % n);
        *out = u[i * n + (j + 1) % n] - u[i * n + j.saturating_sub(1)];
        if j + 2 < n {
            *out *= u[cell + 2];
        }
    }

    let (exec, n, len) = (alone(), 1003, 5 * 1003);
    let (u, out) = (reals(len), exec.view("out", len)?);
    let ((), refuted) = batched(len, || {
        exec.parallel_for("", 0..len, neighbours(&out, &exec.view_from("u", &u)?, n))
    });
    let mut expected = vec![0.0; len];
    expected.iter_mut().enumerate().for_each(|(cell, out)| neighbours::call(cell, out, &u, n));
    assert_eq!(out.to_vec()?, expected);
    assert!(refuted < len / 20 && (refuted > 0) == Cpu::has_batches(), "{refuted}");
    Ok(())
}

#[test]
fn an_assumption_that_keeps_failing_is_given_up() -> Result<()> {
    #[kernel]
    fn others(i: usize, sum: &mut f64, x: &[f64]) {
        *sum = 0.0;
        for j in 0..x.len() {
            if j != i {
                *sum += x[j] / (x[j] - x[i]);
            }
        }
    }

    let (exec, x) = (alone(), reals(200));
    let (sums, on_space) = (exec.view("sums", 200)?, exec.view_from("x", &x)?);
    let mut expected = vec![0.0; 200];
    expected.iter_mut().enumerate().for_each(|(i, sum)| others::call(i, sum, &x));
    for is_first in [true, false] {
        let ((), refuted) =
            batched(200, || exec.parallel_for("", 0..200, others(&sums, &on_space)));
        assert_eq!(sums.to_vec()?, expected);
        assert_eq!(refuted > 0, is_first && Cpu::has_batches());
    }
    Ok(())
}

#[test]
fn indices_may_wrap_within_a_batch() {
    #[kernel]
    fn widened(i: usize, step: usize) -> u64 {
        let (signed, unsigned) = (i as i32 as i64, i as u32 as u64);
        let is_small = i.wrapping_add(9) < 1 << 40 || (i.wrapping_mul(step) as i64) < 0;
        (signed as u64 ^ unsigned << 7).wrapping_mul(if is_small { 3 } else { 5 })
    }

    let exec = alone();
    for end in [1 << 31, 1 << 32, 1 << 40, 1 << 63, usize::MAX - 100].map(|it| it + 100) {
        for step in [1, 1 << 30, 1 << 62, usize::MAX] {
            let indices = end - 333..end;
            let expected =
                indices.clone().map(|i| widened::call(i, step)).fold(0, u64::wrapping_add);
            let sum = || exec.parallel_reduce("", indices, std::num::Wrapping(Sum), widened(step));
            assert_eq!(batched(333, sum).0, expected, "{end}, {step}");
        }
    }
}
