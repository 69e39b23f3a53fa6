//! A fault in one lane fails the launch, and hangs nothing.

use std::num::Wrapping;

use wakeline::ErrorKind::KernelFault;
use wakeline::Result;
use wakeline::prelude::*;

use crate::support::assert_fails_with;
use crate::{SIZES, sized};

wakeline_tests::both_spaces!(
    one_lanes_fault_ends_the_loops_of_its_team,
    a_tile_that_is_larger_than_the_sums_faults,
    only_a_total_that_overflows_is_a_fault,
    a_long_phase_is_whole_or_a_fault,
);

/// Each mode would run for ever, or nearly, if the team went on after the fault of index 5.
#[kernel]
fn endless(i: usize, team: Team, out: &mut usize, x: &[usize], mode: u32) {
    if i != 3 {
        return;
    }
    let read = |k: usize| if k == 5 { x[99] } else { 0 };
    match mode {
        0 => while team.reduce(0..9, Sum, read) == 0 {},
        1 => {
            let len = team.reduce(0..9, Max, read).wrapping_sub(1);
            *out = team.reduce(0..len, Max, |k| k);
        }
        2 => {
            for k in 0..team.reduce(0..9, Max, read).wrapping_sub(1) {
                *out = out.wrapping_mul(3) ^ k;
            }
        }
        3 => {
            let step = team.reduce(0..9, Min, |k| if k == 5 { x[99] } else { 1 });
            *out = team.reduce(0..9, Max, |k| {
                let mut at = k;
                while at < 100 {
                    at += step;
                }
                at
            });
        }
        _ => {
            let mut cells = team.scratch(9, |_| 0);
            for _ in 0..usize::MAX {
                team.each(&mut cells, |k, cell| *cell = read(k));
                *out = cells[8];
            }
        }
    }
}

fn one_lanes_fault_ends_the_loops_of_its_team<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = exec.view("x", 1)?;
    for size in SIZES {
        for mode in 0..5 {
            let launch =
                exec.parallel_for("", 0..6, sized(endless(&exec.view("out", 6)?, &x, mode), size));
            assert_fails_with(
                launch.and_then(|()| exec.fence("")),
                KernelFault,
                &["endless", "index out of bounds"],
            );
        }
    }
    Ok(())
}

#[kernel]
fn from_sums(_tile: [usize; 2], team: Team, out: Tile<usize, 2>) {
    let sums = team.scratch([8, 8], |[i, j]| i + j);
    team.each(out, |at, out| *out = sums[at]);
}

fn a_tile_that_is_larger_than_the_sums_faults<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        let run = |rows| {
            let out = exec.view_nd("out", [rows, 8])?;
            exec.parallel_for("", [0..1, 0..1], sized(from_sums((&out, [9, 8])), size))?;
            exec.fence("").and_then(|()| out.to_vec())
        };
        assert_eq!(run(8)?[63], 14);
        assert_fails_with(run(9), KernelFault, &["index out of bounds"]);
    }
    Ok(())
}

#[kernel]
fn signed_sum(_i: usize, team: Team, out: &mut i32, x: &[i32]) {
    *out = team.reduce(0..x.len(), Sum, |k| x[k]);
}

fn only_a_total_that_overflows_is_a_fault<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        let sum = |x: &[i32]| {
            let out = exec.view("out", 1)?;
            exec.parallel_for("", 0..1, sized(signed_sum(&out, &exec.view_from("x", x)?), size))?;
            exec.fence("").and_then(|()| out.to_vec())
        };
        assert_eq!(sum(&[i32::MAX, i32::MAX, -i32::MAX, -7])?, [i32::MAX - 7]);
        if cfg!(debug_assertions) {
            assert_fails_with(sum(&[i32::MAX, 0, 1]), KernelFault, &["does not fit the type"]);
        } else {
            assert_eq!(sum(&[i32::MAX, 0, 1])?, [i32::MIN]);
        }
    }
    Ok(())
}

#[kernel]
fn count(_i: usize, team: Team, out: &mut u32, len: usize) {
    *out = team.reduce(0..len, Wrapping(Sum), |_| 1);
}

/// Lavapipe ends a thread's loops early.
fn a_long_phase_is_whole_or_a_fault<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in [1, 2, 16] {
        let (out, len) = (exec.view("out", 1)?, 600_000 * size as usize);
        exec.parallel_for("", 0..1, count(&out, len).team_size(size))?;
        match exec.fence("") {
            Ok(()) => assert_eq!(out.to_vec()?, [len as u32]),
            cut => assert_fails_with(cut, KernelFault, &["65,535 turns"]),
        }
    }
    Ok(())
}
