//! A batch leaves a fault to the native function, and an inactive lane causes none.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::{alone, batched};

fn fault(launch: impl FnOnce() -> Result<()>) -> String {
    let error = Cpu::forcing_batches(|_| launch()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    error.to_string()
}

#[test]
fn an_index_out_of_bounds_is_reported_in_every_lane() -> Result<()> {
    #[kernel]
    fn window(i: usize, sum: &mut u32, x: &[u32], width: usize) {
        for k in 0..width {
            *sum += x[i + k];
        }
    }

    let exec = alone();
    let sums = exec.view("sums", 150)?;
    for len in 3..152 {
        exec.fill(&sums, 0)?;
        let x = exec.view("x", len)?;
        let message = fault(|| exec.parallel_for("", 0..150, window(&sums, &x, 3)));
        assert!(message.contains(&format!("the len is {len} but the index is {len}")), "{message}");
    }
    exec.fill(&sums, 0)?;
    batched(150, || exec.parallel_for("", 0..150, window(&sums, &exec.view("x", 152)?, 3)));
    Ok(())
}

#[test]
fn the_native_function_sees_what_the_batch_saw() -> Result<()> {
    #[kernel]
    fn count_down(i: usize, own: &mut u32, row: &mut [u32], bad: usize) {
        (*own, row[1]) = (*own + 1, row[1] + 1);
        assert!(i != bad, "own {} row {}", *own, row[1]);
    }

    let exec = alone();
    for bad in [0, 40, 70, 99] {
        let (own, rows) = (exec.view("own", 100)?, exec.view_nd("rows", [100, 3])?);
        let message = fault(|| exec.parallel_for("", 0..100, count_down(&own, &rows, bad)));
        assert!(message.ends_with("own 1 row 1"), "{message}");
    }
    Ok(())
}

#[test]
fn an_inactive_lane_neither_reads_nor_divides() -> Result<()> {
    #[kernel]
    fn guarded(_i: usize, key: &mut usize, x: &[usize], zero: usize) {
        if *key < x.len() && *key != 0 {
            *key = x[*key] / *key;
        } else if *key == 77 {
            *key = x[zero.wrapping_sub(1)] / zero;
        }
    }

    let (exec, x) = (alone(), [50, 60, 70]);
    let mut keys = Vec::from_iter((0..100).map(|i| [0, 1, 2, 3, 1 << 60][i % 5]));
    let (view, on_space) = (exec.view_from("keys", &keys)?, exec.view_from("x", &x)?);
    batched(100, || exec.parallel_for("", 0..100, guarded(&view, &on_space, 0)));
    keys.iter_mut().for_each(|key| guarded::call(0, key, &x, 0));
    assert_eq!(view.to_vec()?, keys);

    let view = exec.view_from("keys", &[77; 100])?;
    assert!(
        fault(|| exec.parallel_for("", 0..100, guarded(&view, &on_space, 0)))
            .contains("out of bounds")
    );
    Ok(())
}

#[test]
fn a_later_index_that_never_ends_does_not_hide_a_fault() -> Result<()> {
    #[kernel]
    fn stuck(i: usize, turns: &mut u32) {
        while *turns & 1 == 0 && i % 8 == 5 {
            *turns = turns.wrapping_add(2);
        }
        assert!(i != 2, "the third index");
    }

    let exec = alone();
    let turns = exec.view("turns", 64)?;
    assert!(fault(|| exec.parallel_for("", 0..64, stuck(&turns))).contains("the third index"));
    Ok(())
}
