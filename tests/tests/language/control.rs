//! Branches, loops and jumps.

use wakeline::prelude::*;

use crate::oracle::{agree, combinations};

wakeline_tests::both_spaces!(
    jumps_leave_nested_loops,
    loops_and_blocks_have_values,
    a_return_leaves_only_its_own_function,
    match_takes_the_first_arm_that_fits,
    logical_operators_skip_their_right_side,
    operands_are_evaluated_in_order,
    ranges_reach_the_ends_of_their_type,
    iterator_adaptors_compose,
    unrolled_loops_take_every_turn,
    long_chains_of_branches_do_not_nest,
);

fn jumps_leave_nested_loops<E: ExecutionSpace>(exec: &E) {
    let function = function!(|n: u32| -> u32 {
        let mut path = 0_u32;
        'rows: for i in 0..6 {
            'columns: for j in 0..6 {
                let mut k = 0;
                while k < 4 {
                    k += 1;
                    path = path.wrapping_mul(31).wrapping_add(i * 100 + j * 10 + k);
                    match (path ^ n) % 23 {
                        0 => continue 'rows,
                        1 => break 'columns,
                        2 | 3 => continue 'columns,
                        4 | 5 => continue,
                        6 => break,
                        7 if i > 2 => break 'rows,
                        8 if i > 1 => return !path,
                        _ => {}
                    }
                    path ^= 1;
                }
                path ^= 2;
            }
            path ^= 4;
        }
        path
    });
    agree(exec, 0..300, function);
}

fn loops_and_blocks_have_values<E: ExecutionSpace>(exec: &E) {
    let function = function!(|start: u64| -> [u64; 3] {
        let (mut n, mut steps, mut peak) = (start, 0, start);
        let (steps, peak) = loop {
            if n == 1 {
                break (steps, peak);
            }
            n = if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 };
            (steps, peak) = (steps + 1, u64::max(peak, n));
        };
        let size = 'classify: {
            if steps < 10 {
                break 'classify 0;
            }
            let late;
            if peak > 1000 {
                late = 2;
            } else if peak > 100 {
                return [0; 3];
            } else {
                late = 1;
            }
            late
        };
        [steps, peak, size]
    });
    agree(exec, 1..200, function);
}

fn a_return_leaves_only_its_own_function<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn least_factor(n: u32) -> u32 {
        for factor in 2.. {
            if factor * factor > n {
                return n;
            } else if n.is_multiple_of(factor) {
                return factor;
            }
        }
        unreachable!()
    }

    #[kernel]
    fn count_factors(i: usize, count: &mut u32) -> u32 {
        if i < 2 {
            return 100;
        }
        let mut rest = i as u32;
        while rest > 1 {
            rest /= least_factor(rest);
            *count += 1;
        }
        *count
    }

    let counts = exec.view("counts", 1000).unwrap();
    let total = exec.parallel_reduce("", 0..1000, Sum, count_factors(&counts)).unwrap();
    let mut expected = vec![0; 1000];
    let returned = expected.iter_mut().enumerate().map(|(i, count)| count_factors::call(i, count));
    assert_eq!(total, returned.sum::<u32>());
    assert_eq!(counts.to_vec().unwrap(), expected);
    assert_eq!(expected[..9], [0, 0, 1, 1, 2, 1, 2, 1, 3]);
}

#[allow(clippy::match_overlapping_arm, overlapping_range_endpoints)]
fn match_takes_the_first_arm_that_fits<E: ExecutionSpace>(exec: &E) {
    const LIMIT: i32 = 9;
    let function = function!(|[a, b]: [i32; 2]| -> [i32; 3] {
        let one = match a {
            i32::MIN => 0,
            ..-3 => 1,
            -3 | -1 => 2,
            small @ 0..3 if small != b => small + 10,
            LIMIT => 3,
            b @ 2..=LIMIT => b * 100,
            _ => b,
        };
        let both = match (a > 0, [a, b]) {
            (true, [_, 0 | 2]) => 1,
            (false, [first, ..]) if first == b => 2,
            (_, [.., last]) => last,
        };
        [one, both, i32::from(matches!(b, 1 | 3..5 if (-2..=2).contains(&a)))]
    });
    agree(exec, combinations(&[i32::MIN, -4, -3, -2, -1, 0, 1, 2, 3, 5, 9, 10]), function);
}

fn logical_operators_skip_their_right_side<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [usize; 2]| -> [u32; 2] {
        let table = [3, 0, 5];
        [(a < 3 && table[a] > 0 && b / table[a] > 0) as u32, (b == 0 || a / b > 1) as u32]
    });
    agree(exec, combinations(&[0, 1, 2, 3, 7]), function);
}

fn operands_are_evaluated_in_order<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn bump(state: &mut u32) -> u32 {
        *state += 1;
        *state
    }

    let function = function!(|start: u32| -> [u32; 7] {
        let (mut state, mut slots) = (start, [0; 3]);
        let before = state;
        let sum = state * 100 + bump(&mut state);
        let method = state.wrapping_sub(bump(&mut state));
        slots[bump(&mut state) as usize % 3] = bump(&mut state) * 7;
        state += bump(&mut state);
        [before, sum, method, slots[0], slots[1], slots[2], state]
    });
    agree(exec, 0..6, function);
}

fn ranges_reach_the_ends_of_their_type<E: ExecutionSpace>(exec: &E) {
    macro_rules! check {
        ($($T:ty)*) => {$(
            let function = function!(|[from, to]: [$T; 2]| -> [$T; 4] {
                let mut digests: [$T; 4] = [0; 4];
                for k in (from..to).take(5) {
                    digests[0] = digests[0].wrapping_mul(3) ^ k;
                }
                for k in (from..=to).take(5) {
                    digests[1] = digests[1].wrapping_mul(3) ^ k;
                }
                for k in (from..=to).rev().take(5) {
                    digests[2] = digests[2].wrapping_mul(3) ^ k;
                }
                for k in (from..to).step_by(1 << (<$T>::BITS - 2)) {
                    digests[3] = digests[3].wrapping_mul(3) ^ k;
                }
                digests
            });
            agree(exec, combinations(&[<$T>::MIN, <$T>::MIN + 2, 3, <$T>::MAX - 2, <$T>::MAX]), function);
        )*};
    }
    check!(i32 u32 i64 usize);
}

fn iterator_adaptors_compose<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[skip, step]: [usize; 2]| -> [usize; 6] {
        let mut out = [1; 6];
        let primes = [2, 3, 5, 7, 11, 13, 17];
        for (k, (slot, &prime)) in out.iter_mut().zip(primes.iter().rev()).enumerate().skip(skip) {
            *slot += k * prime;
        }
        for (prime, k) in primes.iter().copied().step_by(step).zip(0..6).rev() {
            out[k] *= prime;
        }
        for slot in &mut out[..skip.min(6)] {
            *slot += 1000;
        }
        for prime in &primes {
            out[0] += prime * 2;
        }
        out
    });
    agree(exec, combinations(&[0, 1, 2, 5, 6, 9]), function);
}

fn unrolled_loops_take_every_turn<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn prefix(i: usize, out: &mut u32, x: &[u32]) {
        for &item in &x[..i] {
            *out = out.wrapping_mul(31).wrapping_add(item);
        }
    }

    let x: Vec<u32> = (1..20).collect();
    let out = exec.view("out", 20).unwrap();
    exec.parallel_for("", 0..20, prefix(&out, &exec.view_from("x", &x).unwrap())).unwrap();
    let digest =
        |i| x[..i].iter().fold(0_u32, |sum, &item| sum.wrapping_mul(31).wrapping_add(item));
    assert_eq!(out.to_vec().unwrap(), (0..20).map(digest).collect::<Vec<_>>());
}

/// Lavapipe ignores conditions that nest more than 80 deep.
fn long_chains_of_branches_do_not_nest<E: ExecutionSpace>(exec: &E) {
    macro_rules! check {
        ($($k:literal)*) => {
            agree(exec, 0..92, function!(|n: u32| -> [u32; 3] {
                let by_match = match n { $($k => n * $k,)* _ => 1 };
                let by_else = $(if n == $k { n + $k } else)* { 1 };
                let mut product = n;
                $(
                    let product_so_far = product.wrapping_mul($k | 1);
                    if n == $k {
                        return [by_match, by_else, product];
                    }
                    product = product_so_far;
                )*
                [by_match, by_else, !product]
            }));
        };
    }
    check!(2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90);
}
