//! Scratch arrays, in shared memory and in registers.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::support::assert_fails_with;
use crate::{SIZES, random_words, sized};

wakeline_tests::both_spaces!(
    a_loop_passes_values_between_two_arrays,
    arrays_that_each_lane_keeps_may_be_longer_or_shorter_than_a_phase,
    an_array_of_rank_one_is_a_slice,
    too_much_scratch_is_an_error_that_gives_the_limit,
);

#[kernel]
fn diffuse(i: usize, team: Team, row: &mut [u32]) {
    let mut now = team.scratch([3, 5, 7], |[a, b, c]| row[35 * a + 7 * b + c]);
    for _ in 0..i {
        let next = team.scratch([3, 5, 7], |[a, b, c]| {
            now[[a, b, c]] / 2 + now[[(a + 1) % 3, 4 - b, (c + 3) % 7]]
        });
        team.each(&mut now, |[a, b, c], cell| *cell = next[[2 - a, b, c]]);
    }
    let [_, rows, columns] = now.extents();
    team.each(row, |k, out| *out = now[[k / (rows * columns), k / columns % rows, k % columns]]);
}

fn a_loop_passes_values_between_two_arrays<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let old = random_words(9 * 105, 1000);
    let step = |now: Vec<u32>, _| {
        let next = |a: usize, b: usize, c: usize| {
            now[35 * a + 7 * b + c] / 2 + now[35 * ((a + 1) % 3) + 7 * (4 - b) + (c + 3) % 7]
        };
        Vec::from_iter((0..105).map(|k| next(2 - k / 35, k / 7 % 5, k % 7)))
    };
    let expected = Vec::from_iter(
        old.chunks(105).zip(0..).flat_map(|(row, i)| (0..i).fold(row.to_vec(), step)),
    );
    for size in SIZES {
        let rows = exec.view_from("rows", &old)?.reshape([9, 105])?;
        exec.parallel_for("", 0..9, sized(diffuse(&rows), size))?;
        assert_eq!(rows.to_vec()?, expected, "{size:?}");
    }
    Ok(())
}

#[kernel]
fn kept(_i: usize, team: Team, row: &mut [u32]) {
    let mut long = team.scratch(50, |k| k as u32);
    let short = team.scratch(20, |k| 100 * k as u32);
    team.each(&mut long, |k, x| *x += if k < 20 { short[k] } else { 7 });
    let sum = team.reduce(0..row.len().min(50), Sum, |k| long[k]);
    team.each(row, |k, out| *out = if k < 50 { long[k] } else { sum });
}

fn arrays_that_each_lane_keeps_may_be_longer_or_shorter_than_a_phase<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let long = |k: u32| k + if k < 20 { 100 * k } else { 7 };
    for size in SIZES {
        for n in [0, 1, 33, 49, 50, 51, 300] {
            let rows = exec.view_nd("rows", [3, n as usize])?;
            exec.parallel_for("", 0..3, sized(kept(&rows), size))?;
            let row = Vec::from_iter(
                (0..n).map(|k| if k < 50 { long(k) } else { (0..50).map(long).sum() }),
            );
            assert_eq!(rows.to_vec()?, row.repeat(3), "{n} on {size:?}");
        }
    }
    Ok(())
}

#[device]
fn double(team: Team, items: &mut [u32]) {
    team.each(items, |_, item| *item *= 2);
}

#[kernel]
fn as_slice(_i: usize, team: Team, out: &mut u32) {
    let mut items = team.scratch(10, |k| k as u32);
    double(team, &mut items);
    double(team, &mut items[5..]);
    items.swap(0, 9);
    team.scan(&mut items, Sum, |_, item| item);
    *out = items.iter().sum::<u32>() + items.len() as u32;
}

fn an_array_of_rank_one_is_a_slice<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let items = [36, 2, 4, 6, 8, 20, 24, 28, 32, 0];
    let expected = 10 + (0..10).map(|k| items[..k].iter().sum::<u32>()).sum::<u32>();
    for size in SIZES {
        let out = exec.view("out", 9)?;
        exec.parallel_for("", 0..9, sized(as_slice(&out), size))?;
        assert_eq!(out.to_vec()?, [expected; 9], "{size:?}");
    }
    Ok(())
}

#[kernel]
fn greedy<const N: usize>(_i: usize, team: Team, out: &mut u32) {
    let all = team.scratch([N, N], |[i, j]| (i + j) as u32);
    *out = all[[1, 2]];
}

fn too_much_scratch_is_an_error_that_gives_the_limit<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let out = exec.view("out", 1)?;
    let large = exec.parallel_for("", 0..1, greedy::<10_000, E>(&out));
    let error = large.expect_err("it is too large").to_string();
    assert!(error.contains("400000000 bytes"), "{error}");
    assert!(
        error.contains("the CPU allows 67108864") || error.contains("this device has "),
        "{error}"
    );
    assert!(exec.parallel_for("", 0..1, greedy::<{ usize::MAX }, E>(&out)).is_err());
    let out = exec.view("out", 1)?;
    exec.parallel_for("", 0..1, greedy::<60, E>(&out).team_size(2))?;
    assert_eq!(out.to_vec()?, [3]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_gpu_needs_constant_extents() -> Result<()> {
    #[kernel]
    fn varying(i: usize, team: Team) {
        team.scratch(i, |k| k);
    }

    let outcome = Gpu::new()?.parallel_for("", 0..1, varying());
    assert_fails_with(
        outcome,
        ErrorKind::Unsupported,
        &["extents of a scratch array must be constants"],
    );
    Ok(())
}
