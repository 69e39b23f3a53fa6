//! Each way to take a view.

use wakeline::prelude::*;

wakeline_tests::both_spaces!(
    own_elements_may_be_arrays,
    each_index_has_its_own_row,
    a_grid_follows_the_strides_of_a_subview,
    a_slice_may_be_shorter_than_the_range,
    a_raw_identifier_shadows_the_index,
    a_name_may_be_raw_in_one_place_and_plain_in_another,
    atomics_update_every_type,
    float_atomics_show_nan_unless_told_to_ignore_it,
    histograms_of_every_size_add_up,
    fetch_add_hands_out_each_place_once,
);

fn own_elements_may_be_arrays<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn mix(i: usize, out: &mut [f32; 3], own: &[f32; 3], all: &[[f32; 3]]) {
        *out = *own;
        out[i % 3] += all[(i + 1) % all.len()][2 - i % 3];
    }

    let x = exec.view_from("x", &[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]).unwrap();
    let out = exec.view("out", 2).unwrap();
    exec.parallel_for("", 0..2, mix(&out, &x, &x)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [[7.0, 2.0, 3.0], [4.0, 7.0, 6.0]]);
}

fn each_index_has_its_own_row<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn running_sums([i, j]: [usize; 2], row: &mut [usize]) {
        row.fill(10 * i + j);
        for k in 1..row.len() {
            row[k] += row[k - 1];
        }
    }

    #[kernel]
    fn diagonal(i: usize, row: &mut [usize]) {
        row[i] = 1;
    }

    let cube = exec.view_nd("cube", [2, 2, 3]).unwrap();
    exec.parallel_for("", [0..2, 1..2], running_sums(&cube)).unwrap();
    assert_eq!(cube.to_vec().unwrap(), [0, 0, 0, 1, 2, 3, 0, 0, 0, 11, 22, 33]);
    let square = exec.view_nd("square", [2, 2]).unwrap();
    exec.parallel_for("", 0..2, diagonal(&square)).unwrap();
    assert_eq!(square.to_vec().unwrap(), [1, 0, 0, 1]);
}

fn a_raw_identifier_shadows_the_index<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn next(i: usize, x: &[u32]) -> u32 {
        let r#i = i + 1;
        x[i]
    }

    let x = exec.view_from("x", &[1, 20, 300]).unwrap();
    assert_eq!(exec.parallel_reduce("", 0..2, Sum, next(&x)).unwrap(), 320);
}

fn a_name_may_be_raw_in_one_place_and_plain_in_another<E: ExecutionSpace>(exec: &E) {
    const LARGE: u32 = 300;

    #[kernel]
    fn mixed(r#i: usize, r#y: &mut u32, r#x: &[u32], offset: u32) {
        assert!(x[i] > 0, "{x:?} has a zero");
        let mut r#sum = r#offset;
        'r#outer: for term in 1..10 {
            sum += r#term;
            if term == 2 {
                break 'outer;
            }
        }
        *y = match x[i] {
            r#LARGE => 0,
            r#other => other + sum,
        };
    }

    let (x, y) = (exec.view_from("x", &[1, 20, 300]).unwrap(), exec.view("y", 3).unwrap());
    exec.parallel_for("", 0..3, mixed(&y, &x, 1000)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [1004, 1023, 0]);
}

fn a_grid_follows_the_strides_of_a_subview<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn opposite(grid: &Grid<u32, 3>, [i, j, k]: [usize; 3]) -> u32 {
        let [planes, rows, columns] = grid.extents();
        grid[[planes - 1 - i, rows - 1 - j, columns - 1 - k]]
    }

    #[kernel]
    fn mirror(at: [usize; 3], out: &mut u32, grid: Grid<u32, 3>) {
        *out = 100 * grid[at] + opposite(&grid, at);
    }

    let whole = exec.view_from("whole", &(0..36).collect::<Vec<_>>()).unwrap();
    let part = whole.reshape([3, 3, 4]).unwrap().subview([1..3, 1..2, 1..3]).unwrap();
    let out = exec.view_nd("out", [2, 1, 2]).unwrap();
    exec.parallel_for("", [0..2, 0..1, 0..2], mirror(&out, &part)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [1730, 1829, 2918, 3017]);
}

fn a_slice_may_be_shorter_than_the_range<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn pad(i: usize, out: &mut i32, x: &[i32]) {
        *out = if i < x.len() { x[i] } else { -1 };
    }

    let (out, x) = (exec.view("out", 4).unwrap(), exec.view_from("x", &[5, 6]).unwrap());
    exec.parallel_for("", 0..4, pad(&out, &x)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [5, 6, -1, -1]);
}

#[kernel]
fn tally<T: Number>(i: usize, totals: Atomic<T>, x: &[T]) {
    totals.add(0, x[i]);
    totals.min(1, x[i]);
    totals.max(2, x[i]);
}

fn atomics_update_every_type<E: ExecutionSpace>(exec: &E) {
    fn check<T: Number>(exec: &impl ExecutionSpace) {
        // Negative numbers show whether a comparison is signed.
        let x: Vec<T> = (0..20_000).map(|i| (i * 7919 % 401 - 100).cast()).collect();
        let totals = exec.view_from("totals", &[T::ZERO, T::GREATEST, T::LEAST]).unwrap();
        exec.parallel_for("", 0..x.len(), tally(&totals, &exec.view_from("x", &x).unwrap()))
            .unwrap();
        let fold = |join: fn(T, T) -> T| x.iter().copied().reduce(join).unwrap();
        assert_eq!(totals.to_vec().unwrap(), [fold(Sum::join), fold(T::lesser), fold(T::greater)]);
    }

    check::<i32>(exec);
    check::<u32>(exec);
    check::<i64>(exec);
    check::<usize>(exec);
    check::<f32>(exec);
    check::<f64>(exec);
}

fn float_atomics_show_nan_unless_told_to_ignore_it<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn bounds(i: usize, totals: Atomic<f64>, x: &[f64]) {
        totals.min_ignoring_nan(0, x[i]);
        totals.max_ignoring_nan(1, x[i]);
    }

    let x = exec.view_from("x", &[-2.0, f64::NAN, 3.0, 1.0]).unwrap();
    let totals = exec.view("totals", 3).unwrap();
    exec.parallel_for("", 0..4, tally(&totals, &x)).unwrap();
    assert_eq!(format!("{:?}", totals.to_vec().unwrap()), "[NaN, NaN, NaN]");
    exec.parallel_for("", 0..4, bounds(&totals, &x)).unwrap();
    assert_eq!(totals.to_vec().unwrap()[..2], [-2.0, 3.0]);
}

fn fetch_add_hands_out_each_place_once<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn append_multiples(i: usize, out: Scatter<usize>, count: Atomic<u32>) {
        if i.is_multiple_of(3) {
            out.set(count.fetch_add(0, 1) as usize, i);
        }
    }

    let (out, count) = (exec.view("out", 10_000).unwrap(), exec.view("count", 1).unwrap());
    exec.parallel_for("", 0..30_000, append_multiples(&out, &count)).unwrap();
    let mut appended = out.to_vec().unwrap();
    appended.sort_unstable();
    assert_eq!(appended, (0..10_000).map(|k| 3 * k).collect::<Vec<_>>());
    assert_eq!(count.to_vec().unwrap(), [10_000]);
}

/// Small views that are only added to get a copy for each workgroup or thread; large ones do not.
fn histograms_of_every_size_add_up<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn count<T: Integer>(i: usize, sums: Atomic<T>, counts: Atomic<u32>, x: &[T]) {
        sums.add(i * 7 % sums.len(), x[i]);
        counts.add(i % counts.len(), 1);
    }

    fn check<T: Integer>(exec: &impl ExecutionSpace, bins: usize, n: usize) {
        let x: Vec<T> =
            (0..n as u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15).cast()).collect();
        // The neighbours show a write past either end.
        let mut expected = vec![T::ONE; bins + 2];
        let (all, counts) =
            (exec.view_from("all", &expected).unwrap(), exec.view("counts", 2).unwrap());
        let kernel =
            count(&all.subview(1..bins + 1).unwrap(), &counts, &exec.view_from("x", &x).unwrap());
        exec.parallel_for("", 1..n, kernel).unwrap();
        for (i, &item) in x.iter().enumerate().skip(1) {
            let sum = &mut expected[1 + i * 7 % bins];
            *sum = sum.wrapping_add(item);
        }
        assert!(all.to_vec().unwrap() == expected, "{bins} bins, {n} items");
        assert_eq!(counts.to_vec().unwrap(), [(n as u32 - 1) / 2, n as u32 / 2]);
    }

    for (bins, n) in
        [(1, 5000), (256, 100), (256, 70_001), (257, 9000), (4000, 70_001), (20_000, 70_001)]
    {
        check::<u32>(exec, bins, n);
        check::<i64>(exec, bins, n);
    }
}
