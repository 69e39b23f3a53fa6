//! Iterators, with the items and the calls of closures that Rust has.

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::oracle::{Mismatches, agree, combinations, run};

wakeline_tests::both_spaces!(
    a_closure_runs_for_the_items_that_skip_and_zip_drop,
    adaptors_call_closures_as_rust_does,
    consumers_stop_where_rust_does,
    items_may_hold_references,
    sums_overflow_and_keep_the_sign_of_zero,
    an_iterator_in_a_variable_resumes,
    arrays_are_built_with_closures,
    functions_are_passed_by_name,
    views_are_iterated_and_probed,
    an_order_that_has_no_single_loop_is_right_or_an_error,
);

/// Adds a number to a digest that depends on the order.
#[device]
fn note(digest: &mut u64, n: usize) -> usize {
    *digest = digest.wrapping_mul(1_000_003).wrapping_add(n as u64 + 1);
    n
}

/// A table whose rows are digests of the value of an expression, and of the calls of `note` in it.
macro_rules! noted {
    (|$a:ident, $b:ident, $log:ident| $($expression:expr),* $(,)?) => {
        table!(|$a, $b: usize| $({
            let mut digest = 0;
            let $log = &mut digest;
            let value: usize = $expression;
            note($log, value);
            digest
        }),*)
    };
}

#[device]
fn hash(total: usize, n: usize) -> usize {
    total.wrapping_mul(31).wrapping_add(n + 1)
}

fn adaptors_call_closures_as_rust_does<E: ExecutionSpace>(exec: &E) {
    let table = noted!(
        |a, b, log| (a..7).map(|n| note(log, n) * 2).rev().fold(0, hash),
        (a..7).map(|n| note(log, n)).skip(b).fold(0, hash),
        (a..7).map(|n| note(log, n)).take(b).fold(0, hash),
        (a..7).map(|n| note(log, n)).step_by(b).take(2).fold(0, hash),
        (a..12).map(|n| note(log, n)).skip(2).take(b).fold(0, hash),
        (a..7).map(|n| note(log, n)).enumerate().rev().fold(0, |sum, (k, n)| hash(sum, k * n)),
        (a..9).filter(|&n| note(log, n) % 3 != b).rev().skip(1).step_by(2).fold(0, hash),
        (a..).filter(|&n| note(log, n) % 3 == 1).take(b).fold(0, hash),
        (a..9).filter(|n| n % 2 == 0).enumerate().map(|(k, n)| note(log, k) + n).sum(),
        (a..9).filter(|&n| note(log, n) > 2).zip(b..5).fold(0, |sum, (x, y)| hash(sum, x * y)),
        (a..5).zip((b..9).map(|n| note(log, n))).fold(0, |sum, pair| hash(sum, pair.0 * pair.1)),
        (0..=a).filter_map(|n| note(log, n).checked_sub(b)).fold(0, hash),
        (a..9).take_while(|&n| note(log, n) != b).fold(0, hash),
        (a..9).skip_while(|&n| note(log, n) != b).fold(0, hash),
        {
            let mut sum = 0;
            for (k, n) in (a..9).filter(|n| n % 2 == 1).map(|n| note(log, n)).enumerate() {
                match n.cmp(&b) {
                    std::cmp::Ordering::Equal => continue,
                    _ if k == 3 => break,
                    _ => sum = hash(sum, n),
                }
            }
            sum
        },
    );
    Mismatches::default().compare_table(exec, &combinations::<usize, 2>(&[0, 1, 3, 5, 9]), table);
}

fn consumers_stop_where_rust_does<E: ExecutionSpace>(exec: &E) {
    let table = noted!(
        |a, b, log| (a..7).any(|n| note(log, n) == b).into(),
        (a..7).all(|n| note(log, n) != b).into(),
        (a..7).filter(|n| n % 2 == 1).position(|n| note(log, n) >= b).unwrap_or(99),
        (a..7).find(|&n| note(log, n) > b).unwrap_or(99),
        (a..7).find_map(|n| note(log, n).checked_sub(b)).unwrap_or(99),
        (a..7).filter(|&n| note(log, n) > b).count(),
        (a..7).map(|n| note(log, n) + b).product(),
        (a..7).take_while(|&n| note(log, n) != b).last().unwrap_or(99),
        (a..7).reduce(|x, y| hash(note(log, x), y)).unwrap_or(99),
        (a..7).map(|n| n * b % 5).max().unwrap(),
        (a..7).map(|n| (n * b % 3, 9 - n)).min().map_or(99, |(x, y)| x * 10 + y),
        (a..7).max_by_key(|&n| note(log, n) * b % 3).unwrap_or(99),
        (a..7).min_by_key(|&n| note(log, n) * b % 3).unwrap_or(99),
        (a..7).max_by(|&x, &y| (note(log, x) * b % 3).cmp(&(note(log, y) % 3))).unwrap_or(99),
        (a..7).min_by(|&x, &y| (note(log, x) * b % 3).cmp(&(note(log, y) % 3))).unwrap_or(99),
        {
            (a..b).for_each(|n| _ = note(log, n));
            0
        },
    );
    Mismatches::default().compare_table(exec, &combinations::<usize, 2>(&[0, 1, 3, 5, 9]), table);
}

fn items_may_hold_references<E: ExecutionSpace>(exec: &E) {
    let function = function!(|x: [f64; 4]| -> [f64; 8] {
        let mut y = [1.0, -2.0, 3.0, 0.5];
        y.iter_mut().zip(&x).skip(1).for_each(|(y, x)| *y *= x + 1.0);
        for pair in y.iter_mut().enumerate() {
            *pair.1 += pair.0 as f64;
        }
        let (at, peak) = x.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        let keys = x.map(|x| x as i32);
        let (from, to) = match (x.first(), y.get(at + 1)) {
            (Some(first), Some(&next)) if *first > 0.0 => (*first, next),
            (_, None) | (None, _) => (0.0, 1.0),
            (Some(first), _) => (first * 2.0, 5.0),
        };
        [
            x.iter().zip(y).map(|(x, y)| x * y).sum(),
            at as f64 + peak,
            f64::from(*keys.iter().min().unwrap() + keys.iter().max().unwrap_or(&7)),
            x.iter()
                .filter(|x| **x > 0.0)
                .copied()
                .min_by(|a, b| a.partial_cmp(b).unwrap())
                .unwrap_or(9.0),
            y.into_iter().rev().position(|y| y < 0.0).map_or(-1.0, |k| k as f64),
            x[1..].iter().find(|&&x| x < 0.0).map_or(0.25, |x| x - 1.0),
            from + to,
            x[..at].last().copied().unwrap_or_default() + x.iter().cloned().product::<f64>(),
        ]
    });
    agree(exec, combinations(&[-1.5, 0.0, 2.0]), function);
}

fn sums_overflow_and_keep_the_sign_of_zero<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn total<T: Number>(items: &[T]) -> T {
        items.iter().sum()
    }

    let function = function!(|[a, b, len]: [u8; 3]| -> [u32; 3] {
        let len = usize::from(len.min(2));
        let zeros = [-0.0_f32; 2];
        [
            total(&[a, b][..len]).into(),
            (1..b).product::<u8>().into(),
            total(&zeros[..len]).to_bits(),
        ]
    });
    agree(exec, combinations(&[0, 1, 6, 255]), function);
}

fn an_iterator_in_a_variable_resumes<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [usize; 2]| -> [usize; 5] {
        let items = [3, 1, 4, 1, 5, 9, 2, 6];
        let mut rest = items.iter().enumerate().filter(|&(k, _)| k != a);
        let first = rest.next().map_or(0, |(_, item)| *item);
        let gap = rest.position(|(_, &item)| item > b).unwrap_or(99);
        let mut numbers = a..b;
        let mut sum = 0;
        while let Some(n) = numbers.next()
            && n < 4
        {
            sum += n;
        }
        [first, gap, rest.map(|(k, item)| k * item).sum(), sum, numbers.rev().fold(0, hash)]
    });
    agree(exec, combinations(&[0, 1, 3, 7, 9]), function);
}

fn arrays_are_built_with_closures<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn add<T: Number, const N: usize>(a: [T; N], b: &[T; N]) -> [T; N] {
        std::array::from_fn(|k| a[k] + b[k])
    }

    let function = function!(|at: usize| -> [u64; 4] {
        let mut log = 0;
        let long: [usize; 40] = std::array::from_fn(|k| note(&mut log, k * at));
        let pairs = long.map(|n| (note(&mut log, n + 1), n as u64));
        let square: [[usize; 3]; 2] = core::array::from_fn(|i| [1, 2, at].map(|j| i * j));
        let empty = [0_u32; 0].map(|n| n + 1);
        [log, pairs[at].1, add(square[1], &[5, 6, 7])[at % 3] as u64, empty.iter().count() as u64]
    });
    agree(exec, [0, 1, 5, 39, 40], function);
}

fn functions_are_passed_by_name<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn half(x: f64) -> f64 {
        x / 2.0
    }

    let function = function!(|x: [f64; 3]| -> [f64; 4] {
        let twice = |x: f64| x * 2.0;
        [
            x.map(f64::abs).into_iter().map(half).fold(f64::NEG_INFINITY, f64::max),
            x.into_iter().map(twice).max_by(f64::total_cmp).unwrap(),
            x.into_iter().map(Some).last().unwrap().unwrap(),
            f64::next_up(x[0] + 9.0),
        ]
    });
    agree(exec, combinations(&[-3.0, 1.0, 2.5]), function);
}

fn views_are_iterated_and_probed<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn probe(i: usize, row: &mut [u32], x: &[u32]) {
        let before = i.checked_sub(1).and_then(|at| x.get(at).copied()).unwrap_or(100);
        let after = if let Some(&next) = x.get(i + 1) { next } else { 200 };
        let (sum, peak) = (x.iter().take(i).sum(), *x.iter().skip(i).max().unwrap_or(&0));
        let found = [before, after, sum, peak, x.last().map_or(300, |last| last + 1)];
        row.iter_mut().zip(found).for_each(|(place, value)| *place = value);
    }

    for items in [vec![], vec![5], Vec::from_iter((0..23).map(|n| n * 7 % 11))] {
        let (x, rows) = (exec.view_from("x", &items)?, exec.view_nd("rows", [25, 5])?);
        exec.parallel_for("", 0..25, probe(&rows, &x))?;
        let mut expected = vec![0; 125];
        expected.chunks_mut(5).enumerate().for_each(|(i, row)| probe::call(i, row, &items));
        assert_eq!(rows.to_vec()?, expected);
    }
    Ok(())
}

fn an_order_that_has_no_single_loop_is_right_or_an_error<E: ExecutionSpace>(exec: &E) {
    fn check<F>(exec: &impl ExecutionSpace, advice: &str, _: F)
    where
        F: wakeline_test_kernels::Function<Input = usize, Output = usize>,
    {
        match run::<F>(exec, &[5]) {
            Ok(found) => assert_eq!(found, [F::apply(5)]),
            Err(error) => assert!(
                error.kind() == ErrorKind::Unsupported && error.to_string().contains(advice),
                "{error}"
            ),
        }
    }

    let reversed =
        function!(|n: usize| -> usize { (0..n).map(|k| k + 1).skip(1).rev().fold(0, hash) });
    check(exec, "put the closure later", reversed);
    let zipped = function!(|n: usize| -> usize {
        (0..n).zip((0..n).filter(|k| k % 2 == 1)).map(|(a, b)| a * b).sum()
    });
    check(exec, "make it the first", zipped);
}

fn a_closure_runs_for_the_items_that_skip_and_zip_drop<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [usize; 2]| -> [usize; 12] {
        let (items, mut calls) = ([1, 2, 3, 4, 5, 6], [0; 6]);
        let mut count = |which: usize, item: usize| {
            calls[which] += 1;
            item
        };
        let lengths = [
            items[..a].iter().map(|&n| count(0, n)).zip(0..b).count(),
            (0..a).map(|n| count(1, n)).skip(b).take(2).count(),
            (0..a).map(|n| count(2, n)).skip(b).zip(0..2).count(),
            (0..b).zip((0..a).map(|n| count(3, n))).zip(0..2).count(),
            (0..a).map(|n| count(4, n)).zip(0..4).skip(b).count(),
            (0..a).map(|n| count(5, n)).skip(b).take(0).count(),
        ];
        std::array::from_fn(|at| if at < 6 { calls[at] } else { lengths[at - 6] })
    });
    agree(exec, combinations(&[0, 1, 3, 6]), function);
}
