//! The fast forms of stencils and of short constant loops keep Rust's meaning.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::oracle::{Random, agree};

wakeline_tests::both_spaces!(
    a_stencil_faults_just_where_it_leaves_its_grid,
    unrolled_loops_keep_their_order
);

#[device]
fn weighted([i, j]: [usize; 2], u: Grid<u32, 2>) -> u32 {
    let mut sum = u[[i - 1, j]] + 7 * u[[1 + i, j]];
    for k in 0..5 {
        sum = 3 * sum + u[[i, j + k - 2]];
    }
    sum
}

#[kernel]
fn stencil(at: [usize; 2], out: &mut u32, u: Grid<u32, 2>) {
    *out = weighted(at, u);
}

/// The grid is part of a larger view, so a read that lost its check would find a number.
fn a_stencil_faults_just_where_it_leaves_its_grid<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let number = |i: usize, j: usize| (i * 13 + j * j) as u32;
    let rows =
        exec.view_from("rows", &Vec::from_iter((0..143).map(|at| number(at / 13, at % 13))))?;
    let (rows, columns) = (rows.reshape([11, 13])?, exec.view_column_major("columns", [11, 13])?);
    exec.deep_copy(&columns, &rows)?;
    for whole in [rows, columns] {
        let u = whole.subview([2..9, 2..11])?;
        for margins in crate::oracle::combinations::<usize, 4>(&[0, 1, 2]) {
            let [top, bottom, left, right] = margins;
            let (out, indices) = (exec.view_nd("out", [7, 9])?, [top..7 - bottom, left..9 - right]);
            let outcome = exec.parallel_for("", indices.clone(), stencil(&out, &u));
            let outcome = outcome.and_then(|()| out.subview(indices.clone())?.to_vec());
            if top.min(bottom) < 1 || left.min(right) < 2 {
                assert_eq!(outcome.unwrap_err().kind(), ErrorKind::KernelFault, "{margins:?}");
                continue;
            }
            let expected = |i: usize, j: usize| {
                let first = number(i + 1, j + 2) + 7 * number(i + 3, j + 2);
                (0..5).fold(first, |sum, k| 3 * sum + number(i + 2, j + k))
            };
            let [down, across] = indices;
            let all = down.flat_map(|i| across.clone().map(move |j| expected(i, j)));
            assert_eq!(outcome?, Vec::from_iter(all), "{margins:?}");
        }
    }
    Ok(())
}

fn unrolled_loops_keep_their_order<E: ExecutionSpace>(exec: &E) {
    const TURNS: usize = 27;
    let loops = function!(|input: [u32; 3]| -> [u32; TURNS] {
        let (mut hash, mut seen) = (input[0], [0; TURNS]);
        for k in 0..TURNS {
            for step in -1..=1 {
                hash = hash.wrapping_mul(31).wrapping_add(step as u32);
            }
            seen[(k * 5) % TURNS] = hash;
        }
        for k in TURNS..TURNS {
            seen[k] = 0;
        }
        for k in 2..6 {
            if input[1] >> k & 1 == 1 {
                continue;
            }
            seen[k + input[2] as usize] ^= k as u32;
        }
        for k in 0..9 {
            if seen[k * 2] % 5 == 0 {
                break;
            }
            seen[k + 1] /= k as u32 + 2;
        }
        seen
    });
    let mut random = Random(8);
    agree(exec, (0..50).map(|k| [random.word() as u32, random.word() as u32, k % 24]), loops);
}
