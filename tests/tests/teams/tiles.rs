//! Tiles of views, with ragged edges and in every layout.

use wakeline::ErrorKind::{Conflict, InvalidArgument};
use wakeline::Result;
use wakeline::prelude::*;

use crate::support::*;
use crate::{SIZES, random_words, sized};

wakeline_tests::both_spaces!(
    tiles_cover_a_view_once,
    a_tiled_product_is_exact_around_every_edge,
    a_kernel_without_a_team_takes_tiles_too,
    a_graph_sets_an_argument_that_follows_a_tile,
    a_branch_guards_an_index_into_a_short_array,
    misuse_is_refused,
);

#[kernel]
fn number(_tile: [usize; 3], team: Team, out: Tile<u32, 3>) {
    let [a, b, c] = out.origin();
    team.each(out, |[i, j, k], out| *out += (10_000 * (a + i) + 100 * (b + j) + c + k) as u32);
    let [i, j, k] = out.extents();
    out[[i - 1, j - 1, k - 1]] += 1_000_000;
}

fn tiles_cover_a_view_once<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for (size, tile) in
        SIZES.into_iter().zip([[2, 4, 8], [3, 5, 7], [1, 1, 64], [4, 16, 3]].into_iter().cycle())
    {
        for _ in 0..8 {
            let extents = tile.map(|it: usize| {
                (it * random.usize(..3) + random.usize(..3)).saturating_sub(1).min(99)
            });
            let out = any_layout(exec, &mut random, extents)?;
            exec.parallel_for("", out.tiles(tile), sized(number((&out, tile)), size))?;
            let expected = indices_in(&extents.map(|it| 0..it)).into_iter().map(|at| {
                let is_last = (0..3)
                    .all(|axis| (at[axis] + 1) % tile[axis] == 0 || at[axis] + 1 == extents[axis]);
                (10_000 * at[0] + 100 * at[1] + at[2]) as u32 + 1_000_000 * u32::from(is_last)
            });
            assert_eq!(
                out.to_vec()?,
                Vec::from_iter(expected),
                "{extents:?} in {tile:?} on {size:?}"
            );
        }
    }
    Ok(())
}

#[kernel]
fn product(_tile: [usize; 2], team: Team, c: Tile<u32, 2>, a: Grid<u32, 2>, b: Grid<u32, 2>) {
    let [top, left] = c.origin();
    let mut sums = team.scratch([16, 12], |_| 0);
    for first in (0..a.extents()[1]).step_by(4) {
        let a = team.scratch([16, 4], |[i, k]| *a.get([top + i, first + k]).unwrap_or(&0));
        let b = team.scratch([4, 12], |[k, j]| *b.get([first + k, left + j]).unwrap_or(&0));
        for k in 0..4 {
            team.each(&mut sums, |[i, j], sum| *sum += a[[i, k]] * b[[k, j]]);
        }
    }
    team.each(c, |at, c| *c = sums[at]);
}

fn a_tiled_product_is_exact_around_every_edge<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in [None, Some(8), Some(64), Some(128)] {
        for [m, n, k] in
            [[1, 1, 1], [15, 11, 3], [16, 12, 4], [17, 13, 5], [33, 24, 0], [47, 37, 30]]
        {
            let (a, b) = (random_words(m * k, 100), random_words(k * n, 99));
            let dot =
                |at: usize| (0..k).map(|p| a[at / n * k + p] * b[p * n + at % n]).sum::<u32>();
            let expected = Vec::from_iter((0..m * n).map(dot));
            let (a, b) = (
                exec.view_from("a", &a)?.reshape([m, k])?,
                exec.view_from("b", &b)?.reshape([k, n])?,
            );
            let c = exec.view_nd("c", [m, n])?;
            exec.parallel_for("", c.tiles([16, 12]), sized(product((&c, [16, 12]), &a, &b), size))?;
            assert_eq!(c.to_vec()?, expected, "{m} x {n} x {k} on {size:?}");
        }
    }
    Ok(())
}

#[kernel]
fn running_sums(_tile: usize, out: Tile<usize>, step: usize) {
    out[0] = out.origin();
    for k in 1..out.extents()[0] {
        out[k] = out[k - 1] + step;
    }
}

fn a_kernel_without_a_team_takes_tiles_too<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let out = exec.view("out", 7)?;
    exec.parallel_for("", out.tiles(3), running_sums((&out, 3), 10))?;
    assert_eq!(out.to_vec()?, [0, 10, 20, 3, 13, 23, 6]);
    Ok(())
}

fn a_graph_sets_an_argument_that_follows_a_tile<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let out = exec.view("out", 4)?;
    let sums = exec.graph_scheduler().schedule().parallel_for(
        "sums",
        out.tiles(2),
        running_sums((&out, 2), 1),
    );
    let mut graph = sums.instantiate()?;
    graph.set_argument("sums", "step", 7_usize)?;
    graph.sync_wait()?;
    assert_eq!(out.to_vec()?, [0, 7, 2, 9]);
    Ok(())
}

#[kernel]
fn weighted(_tile: [usize; 2], team: Team, out: Tile<usize, 2>) {
    let (weights, columns) = ([10, 20], team.scratch([4, 64], |[_, j]| j));
    team.each(out, |[i, j], out| *out = columns[[i, j]] + if i < 2 { weights[i] } else { 0 });
}

fn a_branch_guards_an_index_into_a_short_array<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        let out = exec.view_nd("out", [4, 64])?;
        exec.parallel_for("", [0..1, 0..1], sized(weighted((&out, [4, 64])), size))?;
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter((0..256).map(|at| at % 64 + [10, 20, 0, 0][at / 64]))
        );
    }
    Ok(())
}

fn misuse_is_refused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (c, a) = (exec.view_nd("c", [17, 12])?, exec.view_nd("a", [17, 17])?);
    let launch = |ranges, tile, a| exec.parallel_for("", ranges, product((&c, tile), a, a));
    assert_fails_with(
        launch([0..2, 0..2], [16, 12], &a),
        InvalidArgument,
        &["tiles of [16, 12]", "[17, 12]", "`c`"],
    );
    assert_fails_with(
        launch(c.tiles([0, 12]), [0, 12], &a),
        InvalidArgument,
        &["1 to 1073741824", "[0, 12]"],
    );
    assert_fails_with(
        launch([0..1, 0..1], [usize::MAX, 2], &a),
        InvalidArgument,
        &["1 to 1073741824"],
    );
    assert_fails_with(launch([0..2, 0..1], [16, 12], &c), Conflict, &["written as `c`"]);
    launch([0..2, 0..1], [16, 12], &a)
}
