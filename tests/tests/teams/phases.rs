//! Each kind of phase, at lengths around every boundary.

use std::num::Wrapping;

use wakeline::Result;
use wakeline::prelude::*;

use crate::support::rough;
use crate::{LENGTHS, SIZES, random_words, sized};

wakeline_tests::both_spaces!(
    a_phase_sees_what_the_one_before_wrote,
    every_kind_of_reducer_joins_a_range,
    scans_keep_the_order_and_return_the_total,
    teams_of_one_workgroup_take_segments_of_unequal_length,
    atomics_and_scatters_are_ordered_between_phases,
    float_sums_have_the_same_bits_on_every_run,
    small_elements_and_structs_are_written,
    wide_indices_are_divided,
    a_closure_may_loop_and_read_near_the_end_of_a_view,
);

const ROWS: usize = 5;

#[kernel]
fn mirror(i: usize, team: Team, a: &mut [u32], b: &mut [u32]) {
    let n = a.len();
    team.each(a, |k, a| *a += (i + k) as u32);
    team.each(b, |k, b| *b = a[n - 1 - k]);
    team.each(&mut a[n / 3..], |k, a| *a += 2 * b[k]);
    team.each(a, |_, a| *a += 1);
}

fn a_phase_sees_what_the_one_before_wrote<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        for n in LENGTHS {
            let old = random_words(ROWS * n, 1000);
            let (a, b) =
                (exec.view_from("a", &old)?.reshape([ROWS, n])?, exec.view_nd("b", [ROWS, n])?);
            exec.parallel_for("", 0..ROWS, sized(mirror(&a, &b), size))?;
            let first = |i: usize, k: usize| old[i * n + k] + (i + k) as u32;
            let last = |i, k: usize| {
                first(i, k) + 1 + k.checked_sub(n / 3).map_or(0, |k| 2 * first(i, n - 1 - k))
            };
            let expected = Vec::from_iter((0..ROWS * n).map(|at| last(at / n, at % n)));
            assert_eq!(a.to_vec()?, expected, "{n} on {size:?}");
        }
    }
    Ok(())
}

/// Composes maps `x -> a * x + b`, so the order of the joins matters.
#[device]
#[derive(Clone, Copy)]
struct Compose;

#[device]
impl Reducer<[u32; 2]> for Compose {
    fn identity() -> [u32; 2] {
        [1, 0]
    }

    fn join([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
    }
}

#[device]
fn peak(team: Team, x: &[u32]) -> (u32, usize) {
    team.reduce(0..x.len(), MaxLoc, |k| (x[k], k))
}

#[kernel]
fn statistics(i: usize, team: Team, out: &mut [u64; 7], x: &[u32], end: usize) {
    let (sum, least) = team.reduce(i..end, (Sum, Min), |k| (x[k] as u64, x[k]));
    let (greatest, at) = peak(team, x);
    let [a, b] = team.reduce(i..x.len(), Compose, |k| [2 * x[k] + 1, k as u32]);
    let wrapped = team.reduce(0..x.len(), Wrapping(Sum), |k| x[k] as u8);
    *out = [sum, least as u64, greatest as u64, at as u64, a as u64, b as u64, wrapped as u64];
}

fn every_kind_of_reducer_joins_a_range<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        for n in LENGTHS {
            let x = random_words(n, 300);
            let out = exec.view("out", ROWS)?;
            exec.parallel_for(
                "",
                0..ROWS,
                sized(statistics(&out, &exec.view_from("x", &x)?, n), size),
            )?;
            for (i, found) in out.to_vec()?.into_iter().enumerate() {
                let rest = || (i..n).map(|k| (x[k], k));
                let all = x.iter().copied().zip(0..);
                let (greatest, at) =
                    all.fold(<MaxLoc as Reducer<(u32, usize)>>::identity(), MaxLoc::join);
                let [a, b] = rest().map(|(x, k)| [2 * x + 1, k as u32]).fold([1, 0], Compose::join);
                let expected = [
                    rest().map(|(x, _)| x as u64).sum(),
                    rest().map(|(x, _)| x).fold(u32::MAX, u32::min).into(),
                    greatest.into(),
                    at as u64,
                    a.into(),
                    b.into(),
                    x.iter().sum::<u32>() as u64 % 256,
                ];
                assert_eq!(found, expected, "row {i} of {n} on {size:?}");
            }
        }
    }
    Ok(())
}

#[kernel]
fn prefixes(_i: usize, team: Team, counts: &mut [u32], maps: &mut [[u32; 2]], total: &mut u32) {
    let [_, b] = team.inclusive_scan(maps, Compose, |k, _| [2 * counts[k] + 1, k as u32]);
    *total = team.scan(counts, Sum, |_, count| count) ^ b;
}

fn scans_keep_the_order_and_return_the_total<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        for n in LENGTHS {
            let old = random_words(ROWS * n, 1000);
            let counts = exec.view_from("counts", &old)?.reshape([ROWS, n])?;
            let (maps, totals) = (exec.view_nd("maps", [ROWS, n])?, exec.view("totals", ROWS)?);
            exec.parallel_for("", 0..ROWS, sized(prefixes(&counts, &maps, &totals), size))?;
            let mut expected = (Vec::new(), Vec::new(), Vec::new());
            for i in 0..ROWS {
                let (mut sum, mut map) = (0, [1, 0]);
                for (k, &count) in old[i * n..][..n].iter().enumerate() {
                    map = Compose::join(map, [2 * count + 1, k as u32]);
                    expected.0.push(sum);
                    expected.1.push(map);
                    sum += count;
                }
                expected.2.push(sum ^ map[1]);
            }
            assert_eq!(
                (counts.to_vec()?, maps.to_vec()?, totals.to_vec()?),
                expected,
                "{n} on {size:?}"
            );
        }
    }
    Ok(())
}

/// Halves a segment's elements until their sum is small, so each team loops for its own time.
#[kernel]
fn shrink(i: usize, team: Team, items: SegmentMut<u32>, rounds: &mut u32) {
    while team.reduce(0..items.len(), Sum, |k| items[k]) > 10 {
        team.each(items, |_, item| *item /= 2);
        *rounds += 1;
        if i.is_multiple_of(3) && *rounds == 4 {
            return;
        }
    }
    if i.is_multiple_of(2) {
        team.scan(items, Sum, |_, item| item + 1);
    }
}

fn teams_of_one_workgroup_take_segments_of_unequal_length<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let lens = random_words(150, 9).into_iter().map(|it| it * it * it / 3);
    let offsets = Vec::from_iter([0].into_iter().chain(lens).scan(0, |sum, len| {
        *sum += len;
        Some(*sum)
    }));
    let old = random_words(offsets[150] as usize, 100);
    let (mut expected, mut expected_rounds) = (old.clone(), vec![0; 150]);
    for (i, rounds) in expected_rounds.iter_mut().enumerate() {
        let items = &mut expected[offsets[i] as usize..offsets[i + 1] as usize];
        let has_returned = |rounds| i.is_multiple_of(3) && rounds == 4;
        while !has_returned(*rounds) && items.iter().sum::<u32>() > 10 {
            items.iter_mut().for_each(|item| *item /= 2);
            *rounds += 1;
        }
        if !has_returned(*rounds) && i.is_multiple_of(2) {
            items.iter_mut().fold(0, |sum, item| sum + 1 + std::mem::replace(item, sum));
        }
    }
    for size in SIZES {
        let (items, rounds) = (exec.view_from("items", &old)?, exec.view("rounds", 150)?);
        let segments = (&items, &exec.view_from("offsets", &offsets)?);
        exec.parallel_for("", 0..150, sized(shrink(segments, &rounds), size))?;
        assert_eq!(
            (&items.to_vec()?, &rounds.to_vec()?),
            (&expected, &expected_rounds),
            "{size:?}"
        );
    }
    Ok(())
}

#[kernel]
fn count_and_copy(i: usize, team: Team, x: Row<u32>, counts: Atomic<u32, 2>, out: Scatter<u32>) {
    team.for_each(0..x.len(), |k| counts.add([i, x[k] as usize], 1));
    team.for_each(0..16, |k| out.set(16 * i + k, 999));
    team.for_each(0..16, |k| out.set(16 * i + 15 - k, counts.load([i, k])));
}

fn atomics_and_scatters_are_ordered_between_phases<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = random_words(ROWS * 700, 16);
    let count = |at: usize| {
        x[at / 16 * 700..][..700].iter().filter(|&&it| it as usize == 15 - at % 16).count()
    };
    let expected = Vec::from_iter((0..ROWS * 16).map(|at| count(at) as u32));
    let x = exec.view_from("x", &x)?.reshape([ROWS, 700])?;
    for size in SIZES {
        let (counts, out) = (exec.view_nd("counts", [ROWS, 16])?, exec.view("out", ROWS * 16)?);
        exec.parallel_for("", 0..ROWS, sized(count_and_copy(&x, &counts, &out), size))?;
        assert_eq!(out.to_vec()?, expected, "{size:?}");
    }
    Ok(())
}

#[kernel]
fn float_sum(_i: usize, team: Team, out: &mut f64, x: &[f64]) {
    *out = team.reduce(0..x.len(), Sum, |k| x[k]);
}

fn float_sums_have_the_same_bits_on_every_run<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = rough(3001);
    let exact: f64 = x.iter().sum();
    let (x, out) = (exec.view_from("x", &x)?, exec.view("out", 70)?);
    for size in SIZES {
        let mut sums = Vec::new();
        for _ in 0..5 {
            exec.parallel_for("", 0..70, sized(float_sum(&out, &x), size))?;
            sums.extend(out.to_vec()?);
        }
        assert!((sums[0] - exact).abs() < 1e-8, "{} is not {exact}", sums[0]);
        assert!(sums.iter().all(|sum| sum.to_bits() == sums[0].to_bits()), "{size:?}");
    }
    Ok(())
}

#[device]
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
struct Mixed {
    wide: f64,
    byte: u8,
    flag: bool,
}

#[kernel]
fn mixed(_i: usize, team: Team, bytes: &mut [u8], out: &mut [Mixed]) {
    team.each(bytes, |k, byte| *byte = k as u8);
    let staged =
        team.scratch(67, |k| Mixed { wide: k as f64, byte: bytes[66 - k], flag: k % 3 == 0 });
    team.each(out, |k, out| *out = staged[66 - k]);
}

fn small_elements_and_structs_are_written<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let item = |at: usize| (at % 67, 66 - at % 67);
    let expected = (0..ROWS * 67).map(item).map(|(k, from)| Mixed {
        wide: from as f64,
        byte: k as u8,
        flag: from % 3 == 0,
    });
    let expected = Vec::from_iter(expected);
    for size in SIZES {
        let (bytes, out) = (exec.view_nd("bytes", [ROWS, 67])?, exec.view_nd("out", [ROWS, 67])?);
        exec.parallel_for("", 0..ROWS, sized(mixed(&bytes, &out), size))?;
        assert_eq!(out.to_vec()?, expected, "{size:?}");
    }
    Ok(())
}

#[kernel]
fn windows(i: usize, team: Team, sums: &mut [u32], ahead: &mut [u32], x: &[u32]) {
    team.each(sums, |k, sum| *sum = x[k..].iter().take(i).sum::<u32>() + x[k]);
    team.each(ahead, |k, out| *out = if i + k < x.len() { x[i + k] } else { 7 });
}

fn a_closure_may_loop_and_read_near_the_end_of_a_view<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (n, x) = (300, random_words(302, 1000));
    let all = |value: &dyn Fn(usize, usize) -> u32| {
        Vec::from_iter((0..ROWS * n).map(|at| value(at / n, at % n)))
    };
    for size in SIZES {
        let (sums, ahead) = (exec.view_nd("sums", [ROWS, n])?, exec.view_nd("ahead", [ROWS, n])?);
        exec.parallel_for(
            "",
            0..ROWS,
            sized(windows(&sums, &ahead, &exec.view_from("x", &x)?), size),
        )?;
        assert_eq!(
            sums.to_vec()?,
            all(&|i, k| x[k..].iter().take(i).sum::<u32>() + x[k]),
            "{size:?}"
        );
        assert_eq!(ahead.to_vec()?, all(&|i, k| x.get(i + k).copied().unwrap_or(7)), "{size:?}");
    }
    Ok(())
}

#[device]
fn digits(k: usize, end: usize) -> u64 {
    let k = if k < end { k } else { 0 };
    let (third, hash) = (k / 3, k % 3 + k % 2 * 20);
    (third as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ hash as u64
}

#[kernel]
fn divided(i: usize, team: Team, out: &mut [u64; 2], start: usize, end: usize) {
    out[0] = team.reduce(start + i..end, Wrapping(Sum), |k| digits(k, end - 9));
    for k in (start + i..end).step_by(256).take(4) {
        out[1] = out[1].rotate_left(7) ^ digits(k, end);
    }
}

fn wide_indices_are_divided<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in [Some(1), Some(32), Some(128)] {
        for start in [0, u32::MAX as usize - 700, usize::MAX - 3000] {
            let (out, end) = (exec.view("out", ROWS)?, start + 2500);
            exec.parallel_for("", 0..ROWS, sized(divided(&out, start, end), size))?;
            let expected = (0..ROWS).map(|i| {
                let sum = (start + i..end).map(|k| digits(k, end - 9)).fold(0, u64::wrapping_add);
                [
                    sum,
                    (0..4).fold(0, |hash: u64, k| {
                        hash.rotate_left(7) ^ digits(start + i + 256 * k, end)
                    }),
                ]
            });
            assert_eq!(out.to_vec()?, Vec::from_iter(expected), "from {start} on {size:?}");
        }
    }
    Ok(())
}
