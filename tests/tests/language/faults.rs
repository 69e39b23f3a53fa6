//! What would panic in Rust is an error, never a wrong value or a hang.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::oracle::agree;

wakeline_tests::both_spaces!(
    an_index_is_checked_at_full_width,
    a_search_that_runs_off_the_end_stops,
    a_bad_index_writes_nothing,
    each_axis_of_a_grid_is_checked,
    an_index_near_the_kernel_s_own_is_checked,
    a_histogram_s_bins_are_checked,
    an_empty_view_cannot_be_read,
    a_fault_in_an_untaken_branch_is_none,
    the_first_fault_is_the_one_reported,
    assertions_and_panics_fault,
    long_loops_are_right_or_an_error,
    recursion_is_right_or_an_error,
    deep_nesting_is_right_or_an_error,
);

#[track_caller]
fn assert_faults(exec: &impl ExecutionSpace, launch: Result<()>, words: &str) {
    let error = launch.and_then(|()| exec.fence("")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    assert!(error.to_string().contains("culprit") && error.to_string().contains(words), "{error}");
    exec.fence("the space still works").unwrap();
}

#[kernel]
fn shifted(i: usize, out: &mut f64, x: &[f64], by: usize) {
    *out = x[i + by];
}

fn an_index_is_checked_at_full_width<E: ExecutionSpace>(exec: &E) {
    let (out, x) = (exec.view("out", 4).unwrap(), exec.view("x", 5).unwrap());
    exec.parallel_for("fine", 0..4, shifted(&out, &x, 1)).unwrap();
    exec.fence("").unwrap();
    for by in [2, 1 << 32, 1 << 61] {
        assert_faults(
            exec,
            exec.parallel_for("culprit", 0..4, shifted(&out, &x, by)),
            "out of bounds",
        );
    }
}

fn a_search_that_runs_off_the_end_stops<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn search(i: usize, out: &mut usize, x: &[u32]) {
        *out = i;
        while x[*out] != 7 {
            *out += 1;
        }
    }

    #[kernel]
    fn add_all(_i: usize, out: &mut usize, x: &[u32], end: usize) {
        for k in 0..end {
            *out += x[k / 2] as usize;
        }
    }

    let (out, x) = (exec.view("out", 3).unwrap(), exec.view_from("x", &[0, 7, 0]).unwrap());
    exec.parallel_for("fine", 0..2, search(&out, &x)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [1, 1, 0]);
    assert_faults(exec, exec.parallel_for("culprit", 0..3, search(&out, &x)), "out of bounds");
    assert_faults(exec, exec.single("culprit", add_all(&out, &x, usize::MAX)), "out of bounds");
}

fn a_bad_index_writes_nothing<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn scatter(_i: usize, out: Scatter<u32>) {
        out.set(out.len(), 1);
    }

    #[kernel]
    fn count(_i: usize, out: Atomic<u32>) {
        out.add(out.len(), 1);
    }

    #[kernel]
    fn overrun(_i: usize, row: &mut [u32]) {
        row[row.len()] = 1;
    }

    let all = exec.view::<u32>("all", 6).unwrap();
    let (part, rows) = (all.subview(1..3).unwrap(), all.reshape([2, 3]).unwrap());
    let neighbour = || all.subview(3..6).unwrap().to_vec().unwrap();
    assert_faults(exec, exec.single("culprit", scatter(&part)), "out of bounds");
    assert_eq!(neighbour(), [0; 3]);
    exec.fill(&part, 0).unwrap();
    assert_faults(exec, exec.single("culprit", count(&part)), "out of bounds");
    assert_eq!(neighbour(), [0; 3]);
    exec.fill(&part, 0).unwrap();
    assert_faults(exec, exec.single("culprit", overrun(&rows)), "out of bounds");
    assert_eq!(neighbour(), [0; 3]);
}

fn each_axis_of_a_grid_is_checked<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn read(_i: usize, out: &mut f32, grid: Grid<f32, 2>, at: [usize; 2]) {
        *out = grid[at];
    }

    let (out, grid) = (exec.view("out", 1).unwrap(), exec.view_nd("grid", [3, 4]).unwrap());
    exec.single("fine", read(&out, &grid, [2, 3])).unwrap();
    exec.fence("").unwrap();
    for at in [[0, 4], [3, 0], [1 << 62, 0]] {
        assert_faults(exec, exec.single("culprit", read(&out, &grid, at)), "out of bounds");
    }
}

fn an_empty_view_cannot_be_read<E: ExecutionSpace>(exec: &E) {
    let (out, x) = (exec.view("out", 1).unwrap(), exec.view("x", 0).unwrap());
    assert_faults(exec, exec.single("culprit", shifted(&out, &x, 0)), "out of bounds");
}

#[allow(unconditional_panic, arithmetic_overflow, clippy::manual_checked_ops)]
fn a_fault_in_an_untaken_branch_is_none<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn guarded<const N: usize>(x: usize) -> usize {
        let items = [x; N];
        if N > 0 { x / N + items[N - 1] + (x >> (64 - N)) } else { 1 }
    }

    agree(exec, 0..3, function!(|x: usize| -> [usize; 2] { [guarded::<0>(x), guarded::<2>(x)] }));
    let when_asked = function!(|x: usize| -> usize {
        let (none, zero): ([usize; 0], usize) = ([], 0);
        match x {
            0 => x / zero,
            1 => x << (zero + 70),
            2 => none[zero],
            3 => [x, x][zero + 2],
            _ => x,
        }
    });
    agree(exec, 0..5, when_asked);
}

fn the_first_fault_is_the_one_reported<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[at, divisor]: [usize; 2]| -> usize {
        let items = [0, 4];
        8 / divisor + 8 % items[at] + 8 / (divisor & 1)
    });
    agree(exec, [[1, 1], [2, 0], [2, 2], [0, 2], [1, 2]], function);
}

fn assertions_and_panics_fault<E: ExecutionSpace>(exec: &E) {
    let function = function!(|x: u32| -> u32 {
        assert!(x != 1, "one is \"odd\" \\ unwelcome");
        assert!(x != 2);
        debug_assert!(x != 3);
        if x == 4 { panic!("four") } else { x + u32::from(cfg!(debug_assertions)) }
    });
    agree(exec, 0..6, function);

    #[kernel]
    fn same(i: usize) {
        assert_eq!(i, 0, "they differ");
        assert_ne!(i, 1);
    }

    exec.single("fine", same()).unwrap();
    exec.fence("").unwrap();
    assert_faults(exec, exec.parallel_for("culprit", 0..2, same()), "they differ");
}

/// Lavapipe ends every loop of a thread once they have taken 65,535 turns between them.
fn long_loops_are_right_or_an_error<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn spin(_i: usize, out: &mut u32, outer: u32, inner: u32, after: u32) {
        *out = 0;
        for _ in 0..outer {
            for k in 0..inner {
                *out = out.wrapping_mul(31) ^ k;
            }
        }
        let mut k = 0;
        while k < after {
            k += 1;
            *out = out.wrapping_mul(33) ^ k;
        }
    }

    let out = exec.view("out", 1).unwrap();
    let near_the_limit = (65_525..65_540).map(|turns| (0, 0, turns));
    let long =
        [(1, 70_000, 0), (1, 40_000, 40_000), (300, 300, 0)].into_iter().chain(near_the_limit);
    for (outer, inner, after) in long.chain([(200, 200, 20_000)]) {
        let mut expected = 0;
        spin::call(0, &mut expected, outer, inner, after);
        match exec.single("spin", spin(&out, outer, inner, after)).and_then(|()| out.to_vec()) {
            Ok(result) => assert_eq!(result, [expected], "{outer} x {inner} + {after}"),
            Err(error) => {
                assert!(error.to_string().contains("65,535 turns"), "{error}");
                assert!(outer * inner + after > 65_000, "{outer} x {inner} + {after} is short");
            }
        }
    }
}

fn recursion_is_right_or_an_error<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn fibonacci(n: u32) -> u32 {
        if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
    }

    #[kernel]
    fn tenth(_i: usize) -> u32 {
        fibonacci(10)
    }

    match exec.parallel_reduce("", 0..1, Sum, tenth()) {
        Ok(number) => assert_eq!(number, 55),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.to_string().contains("`fibonacci` is recursive"), "{error}");
        }
    }
}

fn deep_nesting_is_right_or_an_error<E: ExecutionSpace>(exec: &E) {
    macro_rules! ten_deep {
        ($($outer:ident $inner:ident,)*) => {$(
            #[device]
            #[allow(clippy::collapsible_if)]
            fn $outer(n: usize) -> usize {
                let mut depth = n;
                if n > 0 { if n > 1 { if n > 2 { if n > 3 { if n > 4 {
                    if n > 5 { if n > 6 { if n > 7 { if n > 8 { if n > 9 {
                        depth = 1000 + $inner(n - 10);
                    }}}}}
                }}}}}
                depth
            }
        )*};
    }
    ten_deep!(d9 d8, d8 d7, d7 d6, d6 d5, d5 d4, d4 d3, d3 d2, d2 d1, d1 d0,);

    #[device]
    fn d0(n: usize) -> usize {
        n
    }

    #[kernel]
    fn ninety_deep(i: usize) -> usize {
        d9(i)
    }

    agree(exec, 0..60, function!(|n: usize| -> usize { d5(n) }));
    match exec.parallel_reduce("", 0..100, Sum, ninety_deep()) {
        Ok(sum) => assert_eq!(sum, (0..100).map(d9).sum::<usize>()),
        Err(error) => assert!(error.to_string().contains("nest more than 64 deep"), "{error}"),
    }
}

/// The GPU checks such an index in 32 bits, if that gives the same answer.
fn an_index_near_the_kernel_s_own_is_checked<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn near<const BY: usize>(i: usize, x: &[u32]) -> u32 {
        x[i.wrapping_add(BY)]
    }

    #[kernel]
    fn beyond(i: usize, x: &[u32]) -> u32 {
        x[x[i] as usize + 1]
    }

    let x = exec.view_from("x", &[u32::MAX, 1, 2]).unwrap();
    assert_eq!(exec.parallel_reduce("", 2..4, Sum, near::<{ usize::MAX }, _>(&x)).unwrap(), 3);
    for launch in [
        exec.parallel_reduce("culprit", 0..1, Sum, near::<{ usize::MAX }, _>(&x)),
        exec.parallel_reduce("culprit", 0..1, Sum, near::<{ 1 << 32 }, _>(&x)),
        exec.parallel_reduce("culprit", 0..1, Sum, near::<{ usize::MAX << 32 }, _>(&x)),
        exec.parallel_reduce("culprit", 1 << 32..(1 << 32) + 1, Sum, near::<0, _>(&x)),
        exec.parallel_reduce("culprit", 0..1, Sum, beyond(&x)),
    ] {
        assert_faults(exec, launch.map(drop), "out of bounds");
    }
}

fn a_histogram_s_bins_are_checked<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn count(i: usize, bins: Atomic<u32>) {
        bins.add(i / 1000, 1);
    }

    let bins = exec.view("bins", 10).unwrap();
    assert_faults(exec, exec.parallel_for("culprit", 0..10_001, count(&bins)), "out of bounds");
}
