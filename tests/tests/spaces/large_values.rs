//! Long tables, long local arrays and wide values, which the GPU's shaders treat apart.

use std::array;

use wakeline::ErrorKind::Unsupported;
use wakeline::Result;
use wakeline::prelude::*;

use crate::support::assert_fails_with;

wakeline_tests::both_spaces!(
    long_tables_are_looked_up,
    long_arrays_are_filled_and_copied,
    a_long_array_is_filled_in_each_turn_of_a_loop,
    long_arrays_are_passed_by_value,
    a_very_long_array_works_or_the_error_names_the_limit,
    wide_values_are_reduced_in_order,
    wide_values_are_scanned,
);

const LEN: usize = 4099;

const fn table<const N: usize>() -> [(u32, f64, bool); N] {
    let (mut table, mut at) = ([(0, 0.0, false); N], 0);
    while at < N {
        table[at] = ((at * at) as u32, at as f64 / 4.0, at % 3 == 0);
        at += 1;
    }
    table
}

/// Runs a kernel of one `&mut u64`, and compares with the function itself.
macro_rules! assert_agrees {
    ($exec:expr, $kernel:ident, $indices:expr) => {{
        let y = $exec.view::<u64>("y", $indices.end)?;
        $exec.parallel_for("", $indices, $kernel(&y))?;
        for (i, found) in y.to_vec()?.into_iter().enumerate().skip($indices.start) {
            let mut expected = 0;
            $kernel::call(i, &mut expected);
            assert_eq!(found, expected, "at {i}");
        }
    }};
}

fn long_tables_are_looked_up<E: ExecutionSpace>(exec: &E) -> Result<()> {
    static TABLE: [(u32, f64, bool); LEN] = table();

    #[kernel]
    fn look_up(i: usize, y: &mut u64) {
        let (square, quarter, is_third) = TABLE[i];
        *y = if is_third { square as u64 } else { quarter.to_bits() };
    }

    assert_agrees!(exec, look_up, 0..LEN);
    Ok(())
}

fn long_arrays_are_filled_and_copied<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn scratch(i: usize, y: &mut u64) {
        let (mut filled, mut listed) = ([i as u32; 1027], const { table::<515>() });
        filled[i * 7 % 1027] += 1;
        listed[i % 515].0 += 1;
        let mut copied = listed;
        listed[514 - i].0 = 0;
        copied[i].0 += filled[1026 - i] + filled[i * 7];
        *y = (copied[i].0 + copied[514 - i].0 + listed[i * 12].0 + copied[i].2 as u32) as u64;
    }

    assert_agrees!(exec, scratch, 0..40);
    Ok(())
}

/// The fills must not count towards lavapipe's limit on turns.
fn a_long_array_is_filled_in_each_turn_of_a_loop<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn refill(i: usize, y: &mut u64) {
        for turn in 0..3000 + i {
            let mut marks = [1_u32; 512];
            marks[(turn + i) % 512] += 1;
            *y += marks[turn * 7 % 512] as u64;
        }
    }

    assert_agrees!(exec, refill, 0..8);
    Ok(())
}

fn long_arrays_are_passed_by_value<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[device]
    fn marked(at: usize) -> [u32; 1027] {
        let mut marks = [1; 1027];
        marks[at] = 5;
        marks
    }

    #[device]
    fn pair(marks: [u32; 1027], at: usize) -> u32 {
        marks[at] * 10 + marks[1026 - at]
    }

    #[kernel]
    fn through_helpers(i: usize, y: &mut u64) {
        *y = pair(marked(i * 2), i * 3 % 7) as u64;
    }

    #[kernel]
    fn given(i: usize, weights: [u32; 1027]) -> u32 {
        weights[i] * i as u32
    }

    #[kernel]
    fn changed(i: usize, mut weights: [u32; 40]) -> u32 {
        weights[i % 40] += 1;
        weights[3]
    }

    assert_eq!(exec.parallel_reduce("", 0..400, Sum, changed([2; 40]))?, 810);
    assert_agrees!(exec, through_helpers, 0..40);
    let weights = array::from_fn(|at| at as u32 % 5);
    let expected: u32 = (0..1027).map(|i| given::call(i, weights)).sum();
    assert_eq!(exec.parallel_reduce("", 0..1027, Sum, given(weights))?, expected);
    Ok(())
}

fn a_very_long_array_works_or_the_error_names_the_limit<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn marked(i: usize, y: &mut u32) {
        let mut marks = [1_u32; 4000];
        marks[i * 1000] = 5;
        *y = marks[i * i * 1000];
    }

    let y = exec.view("y", 2)?;
    match exec.parallel_for("", 0..2, marked(&y)) {
        Ok(()) => assert_eq!(y.to_vec()?, [5, 5]),
        refused => {
            let parts = ["local arrays", "take 16000 bytes", "this driver allows a thread"];
            assert_fails_with(refused, Unsupported, &parts);
        }
    }
    Ok(())
}

#[kernel]
fn one_hot(i: usize) -> [f64; 32] {
    let mut counts = [0.0; 32];
    counts[i % 32] = i as f64;
    counts
}

fn wide_values_are_reduced_in_order<E: ExecutionSpace>(exec: &E) -> Result<()> {
    /// Keeps the first number of the first value and the rest of the last.
    struct Ends;

    #[device]
    impl Reducer<[u32; 12]> for Ends {
        fn identity() -> [u32; 12] {
            [0; 12]
        }

        fn join(a: [u32; 12], b: [u32; 12]) -> [u32; 12] {
            let mut ends = if b[1] == 0 { a } else { b };
            ends[0] = if a[0] == 0 { b[0] } else { a[0] };
            ends
        }
    }

    #[kernel]
    fn repeated(i: usize) -> [u32; 12] {
        [i as u32; 12]
    }

    for len in [1, 100, 5000] {
        let expected = array::from_fn(|at| (at..len).step_by(32).sum::<usize>() as f64);
        assert_eq!(exec.parallel_reduce("", 0..len, Sum, one_hot())?, expected);
        let ends = exec.parallel_reduce("", 3..3 + len, Ends, repeated().workgroup_size(37))?;
        assert_eq!(ends[..2], [3, 2 + len as u32]);
    }
    Ok(())
}

fn wide_values_are_scanned<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let sums = exec.view("sums", 700)?;
    for (output, own) in [(Inclusive(&sums), 1), (Exclusive(&sums), 0)] {
        exec.parallel_scan("", 0..700, Sum, output, one_hot())?;
        let expected =
            |i: usize| array::from_fn(|at| (at..i + own).step_by(32).sum::<usize>() as f64);
        assert!(sums.to_vec()?.into_iter().eq((0..700).map(expected)));
    }
    Ok(())
}
