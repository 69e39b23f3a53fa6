//! `parallel_for`, over every kind of range and output.

use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::LENGTHS;

wakeline_tests::both_spaces!(
    every_index_runs_once_at_any_length,
    a_range_may_start_anywhere,
    indices_keep_their_high_bits,
    ranges_of_rank_two_and_three_cover_an_interior,
    a_stencil_reads_a_strided_grid,
    a_wide_range_that_reads_across_rows_runs_each_index_once,
    each_index_writes_its_own_row,
    atomics_lose_no_update,
    a_scatter_writes_where_it_is_told,
    one_thread_runs_a_single_launch,
    dependent_launches_see_each_other_across_batches,
    any_workgroup_size_gives_the_same_result,
    a_kernel_takes_more_arguments_than_can_be_pushed,
    polling_sees_a_lone_launch_finish,
);

fn every_index_runs_once_at_any_length<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in LENGTHS.into_iter().chain([(1 << 20) + 777]) {
        let y = exec.view::<u64>("y", len + 1)?;
        exec.parallel_for("add", 0..len, add(&y, 3))?;
        let y = y.to_vec()?;
        assert!(y[..len].iter().all(|&it| it == 3) && y[len] == 0, "at length {len}");
    }
    Ok(())
}

fn a_range_may_start_anywhere<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 6)?;
    exec.parallel_for("number", 2..5, number(&y))?;
    exec.parallel_for("nothing", 9..9, add(&y, 1))?;
    assert_eq!(y.to_vec()?, [0, 0, 2, 3, 4, 0]);
    Ok(())
}

fn indices_keep_their_high_bits<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn corner(at: [usize; 2]) -> (u64, u64) {
        (at[0] as u64, at[1] as u64)
    }

    for start in [(1 << 31) - 500, (1 << 32) - 500, usize::MAX - 1000] {
        let last = exec.parallel_reduce("last", start..start + 1000, Max, position())?;
        assert_eq!(last, start as u64 + 999);
        let ends =
            exec.parallel_reduce("ends", [5..45, start..start + 33], (Max, Max), corner())?;
        assert_eq!(ends, (44, start as u64 + 32));
    }
    Ok(())
}

fn ranges_of_rank_two_and_three_cover_an_interior<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn stamp_plane(at: [usize; 2], y: &mut usize) {
        *y += 1000 * at[0] + at[1];
    }

    #[kernel]
    fn stamp_cube(at: [usize; 3], y: &mut usize) {
        *y += 10_000 * at[0] + 100 * at[1] + at[2];
    }

    let plane = exec.view_nd::<usize, 2>("plane", [300, 71])?;
    exec.parallel_for("plane", [1..299, 3..70], stamp_plane(&plane))?;
    for (at, value) in plane.to_vec()?.into_iter().enumerate() {
        let (i, j) = (at / 71, at % 71);
        let is_inside = (1..299).contains(&i) && (3..70).contains(&j);
        assert_eq!(value, if is_inside { 1000 * i + j } else { 0 }, "at {i}, {j}");
    }

    let cube = exec.view_nd::<usize, 3>("cube", [40, 30, 7])?;
    exec.parallel_for("cube", [1..40, 2..29, 1..4], stamp_cube(&cube))?;
    exec.parallel_for("flat", [0..40, 3..3, 0..7], stamp_cube(&cube))?;
    for (at, value) in cube.to_vec()?.into_iter().enumerate() {
        let (i, j, k) = (at / 210, at / 7 % 30, at % 7);
        let is_inside = i >= 1 && (2..29).contains(&j) && (1..4).contains(&k);
        assert_eq!(value, if is_inside { 10_000 * i + 100 * j + k } else { 0 }, "at {i}, {j}, {k}");
    }
    Ok(())
}

fn a_stencil_reads_a_strided_grid<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn above_and_right(at: [usize; 2], y: &mut u32, x: Grid<u32, 2>) {
        *y = 100 * x[[at[0] - 1, at[1]]] + x[[at[0], at[1] + 1]];
    }

    let x = exec.view_from("x", &Vec::from_iter(0..20_u32))?.reshape([4, 5])?;
    let (x, y) = (x.subview([1..4, 1..4])?, exec.view_nd::<u32, 2>("y", [3, 2])?);
    exec.parallel_for("stencil", [1..3, 0..2], above_and_right(&y, &x))?;
    assert_eq!(y.to_vec()?, [0, 0, 612, 713, 1117, 1218]);
    Ok(())
}

fn each_index_writes_its_own_row<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    #[allow(clippy::needless_range_loop)]
    fn powers(i: usize, row: &mut [u64]) {
        let mut power = 1;
        for k in 0..row.len() {
            row[k] = power;
            power *= i as u64;
        }
    }

    let table = exec.view_nd::<u64, 2>("table", [4, 4])?;
    exec.parallel_for("powers", 2..4, powers(&table.subview([0..4, 1..4])?))?;
    exec.parallel_for("no columns", 0..4, powers(&table.subview([0..4, 4..4])?))?;
    assert_eq!(table.to_vec()?, [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 0, 1, 3, 9]);
    Ok(())
}

fn atomics_lose_no_update<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn tally(i: usize, counts: Atomic<u32>, halves: Atomic<f64>, ends: Atomic<i64>) {
        counts.add(i % 7, 1);
        halves.add(i % 3, 0.5);
        ends.min(0, 5 - i as i64);
        ends.max(1, i as i64);
    }

    #[kernel]
    fn take_turns(_i: usize, turn: &mut u32, next: Atomic<u32>) {
        *turn = next.fetch_add(0, 1);
    }

    let (counts, halves) = (exec.view_from("counts", &[1_u32; 7])?, exec.view("halves", 3)?);
    let ends = exec.view("ends", 2)?;
    for _ in 0..3 {
        exec.parallel_for("tally", 0..42_000, tally(&counts, &halves, &ends))?;
    }
    assert_eq!(counts.to_vec()?, [18_001; 7]);
    assert_eq!(halves.to_vec()?, [21_000.0; 3]);
    assert_eq!(ends.to_vec()?, [5 - 41_999, 41_999]);

    let (turns, next) = (exec.view("turns", 50_000)?, exec.view("next", 1)?);
    exec.parallel_for("turns", 0..50_000, take_turns(&turns, &next))?;
    let mut turns = turns.to_vec()?;
    turns.sort_unstable();
    assert!(turns.into_iter().eq(0..50_000));
    Ok(())
}

fn a_scatter_writes_where_it_is_told<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn invert(i: usize, inverse: Scatter<usize>, permutation: &[usize]) {
        inverse.set(permutation[i], i);
    }

    let (permutation, inverse) = (exec.view_from("p", &[2, 0, 3, 1])?, exec.view("inverse", 4)?);
    exec.parallel_for("invert", 0..4, invert(&inverse, &permutation))?;
    assert_eq!(inverse.to_vec()?, [1, 3, 0, 2]);
    Ok(())
}

fn one_thread_runs_a_single_launch<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 2)?;
    exec.single("once", add(&y, 4))?;
    assert_eq!(y.to_vec()?, [4, 0]);
    Ok(())
}

fn dependent_launches_see_each_other_across_batches<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let len = 3000;
    let (a, b) = (exec.view::<u64>("a", len)?, exec.view::<u64>("b", len)?);
    exec.parallel_for("number", 0..len, number(&a))?;
    for _ in 0..300 {
        exec.parallel_for("there", 0..len, reverse_plus_one(&b, &a))?;
        exec.parallel_for("back", 0..len, reverse_plus_one(&a, &b))?;
    }
    assert!(a.to_vec()?.into_iter().eq(600..600 + len as u64));
    Ok(())
}

fn any_workgroup_size_gives_the_same_result<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let len = 5003;
    for threads in [1, 7, 96, 1024] {
        let y = exec.view::<u64>("y", len)?;
        exec.parallel_for("number", 0..len, number(&y).workgroup_size(threads))?;
        let sum = exec.parallel_reduce("sum", 0..len, Sum, element(&y).workgroup_size(threads))?;
        exec.parallel_scan("scan", 0..len, Sum, Inclusive(&y), position().workgroup_size(threads))?;
        assert_eq!(sum, 5003 * 2501, "with {threads} threads");
        assert!(y.to_vec()?.into_iter().eq((0..len as u64).map(|i| i * (i + 1) / 2)));
    }
    Ok(())
}

fn a_kernel_takes_more_arguments_than_can_be_pushed<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn look_up(i: usize, y: &mut i32, table: [i32; 50], is_negated: bool) {
        *y = if is_negated { -table[i] } else { table[i] };
    }

    let (y, table) = (exec.view::<i32>("y", 50)?, std::array::from_fn(|i| i as i32 - 9));
    exec.parallel_for("look up", 0..50, look_up(&y, table, true))?;
    assert_eq!(y.to_vec()?, table.map(|it| -it));
    Ok(())
}

fn polling_sees_a_lone_launch_finish<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 1)?;
    exec.single("once", add(&y, 1))?;
    let start = std::time::Instant::now();
    while !exec.is_idle()? {
        assert!(start.elapsed().as_secs() < 60, "the launch was never submitted");
        std::thread::yield_now();
    }
    assert_eq!(y.to_vec()?, [1]);
    Ok(())
}

#[kernel]
fn add_transpose([plane, i, j]: [usize; 3], y: &mut u32, x: Grid<u32, 3>) {
    *y += x[[plane, j, i]];
}

/// The CPU walks such a range in blocks, which here end short and cross from one plane to the next.
fn a_wide_range_that_reads_across_rows_runs_each_index_once<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (rows, columns) = (420, 1030);
    let x = exec.view_from("x", &Vec::from_iter(1..=(2 * rows * columns) as u32))?;
    let (x, y) = (x.reshape([2, columns, rows])?, exec.view_nd("y", [2, rows, columns])?);
    exec.parallel_for("", [0..2, 1..rows, 2..columns - 1], add_transpose(&y, &x))?;
    for (at, found) in y.to_vec()?.into_iter().enumerate() {
        let (plane, i, j) = (at / (rows * columns), at / columns % rows, at % columns);
        let is_inside = i >= 1 && (2..columns - 1).contains(&j);
        let expected = if is_inside { (plane * columns + j) * rows + i + 1 } else { 0 };
        assert_eq!(found as usize, expected, "at {at}");
    }
    Ok(())
}
