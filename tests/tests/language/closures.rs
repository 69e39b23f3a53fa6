//! Closures: what they capture, and the helpers that take them.

use wakeline::Result;
use wakeline::prelude::*;

use crate::oracle::{agree, combinations};

wakeline_tests::both_spaces!(
    a_closure_borrows_what_it_uses,
    a_move_closure_owns_its_copies,
    helpers_take_closures,
    a_call_through_fn_once_consumes_a_copy,
    a_closure_has_its_own_jumps,
    a_closure_reads_views,
    a_closure_s_types_are_inferred_as_in_rust,
    a_closure_in_a_method_captures_self,
);

fn a_call_through_fn_once_consumes_a_copy<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn copies<F>(f: impl FnOnce() -> u32 + Copy, g: F) -> u32
    where
        F: FnOnce() -> u32 + Copy,
    {
        let again = g;
        f() * 1000 + f() * 100 + again() * 10 + again()
    }

    #[device]
    fn in_place(mut f: impl FnMut() -> u32) -> u32 {
        f() * 10 + f()
    }

    let function = function!(|start: u32| -> [u32; 2] {
        let mut count = start;
        let next = move || {
            count += 1;
            count
        };
        [copies(next, next), in_place(next)]
    });
    agree(exec, [0, 3], function);
}

fn a_closure_borrows_what_it_uses<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [u32; 2]| -> [u32; 4] {
        let (mut total, mut counts) = (a, [0; 3]);
        let flat = |row, column| row * b + column;
        let mut add = |n: u32| {
            total += flat(n, 1);
            counts[n as usize] += 1;
            total
        };
        let b = add(a) + add(1);
        let nested = |n: u32| {
            let inner = |m: u32| m * n + b;
            inner(2) + inner(total)
        };
        [total, counts[1], nested(3), flat(2, 0)]
    });
    agree(exec, combinations(&[0, 1, 2, 3]), function);
}

#[device]
fn twice(mut step: impl FnMut() -> u32) -> u32 {
    step() * 100 + step()
}

fn a_move_closure_owns_its_copies<E: ExecutionSpace>(exec: &E) {
    let function = function!(|start: u32| -> [u32; 7] {
        let mut n = start;
        let frozen = move || n;
        let mut counter = move || {
            n += 1;
            n
        };
        n += 50;
        let first = counter();
        let mut copy = counter;
        [first, twice(counter), twice(&mut counter), counter(), copy(), frozen(), n]
    });
    agree(exec, 0..3, function);
}

fn helpers_take_closures<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn simpson<T: Float>(f: impl Fn(T) -> T, a: T, b: T) -> T {
        (f(a) + f((a + b) / 2.cast()) * 4.cast() + f(b)) * (b - a) / 6.cast()
    }

    #[device]
    fn update<F>(items: &mut [f64], change: F)
    where
        F: Fn(usize, &mut f64),
    {
        for (k, item) in items.iter_mut().enumerate() {
            change(k, item);
        }
    }

    #[device]
    fn at_two(f: &dyn Fn(f64) -> f64) -> f64 {
        f(2.0)
    }

    #[device]
    #[derive(Clone, Copy)]
    struct Span(f64, f64);

    #[device]
    impl Span {
        fn over(&self, f: impl Fn(f64) -> f64) -> f64 {
            simpson(|x| f(x) + self.0, self.0, self.1)
        }
    }

    let function = function!(|x: f64| -> [f64; 5] {
        let square = |y: f64| y * y + x;
        let mut items = [x, 2.0];
        update(&mut items, |k, item| *item = item.abs() + square(k as f64));
        [
            simpson(square, 0.0, x),
            simpson(|y| y.abs().sqrt(), x, 9.0),
            Span(1.0, x).over(|y| y.max(x)),
            items[0] - items[1],
            at_two(&square),
        ]
    });
    agree(exec, [-1.5, 0.0, 3.25], function);
}

fn a_closure_has_its_own_jumps<E: ExecutionSpace>(exec: &E) {
    let function = function!(|limit: u32| -> u32 {
        let mut total = 0;
        for n in 0..5 {
            let root = |square: u32| {
                for k in 0..3 {
                    if k * k >= square {
                        return k;
                    }
                }
                10 / (limit - 1)
            };
            total += root(n * limit);
            if total > 12 {
                return total + 100;
            }
        }
        total
    });
    agree(exec, 0..5, function);
}

fn a_closure_reads_views<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn difference(i: usize, y: &mut u32, x: &[u32], own: &[u32], calls: Atomic<u32>) {
        let at = |i: usize| {
            calls.add(0, 1);
            x[i]
        };
        let mut store = move |value: u32| *y = value + own[i];
        store(at(i + 1) - at(i));
    }

    let (x, y) = (exec.view_from("x", &[1, 4, 9, 16])?, exec.view("y", 3)?);
    let calls = exec.view("calls", 1)?;
    exec.parallel_for("", 0..3, difference(&y, &x, &x, &calls))?;
    assert_eq!((y.to_vec()?, calls.to_vec()?), (vec![4, 9, 16], vec![6]));
    Ok(())
}

fn a_closure_s_types_are_inferred_as_in_rust<E: ExecutionSpace>(exec: &E) {
    let function = function!(|n: u32| -> [u32; 4] {
        let (mut evens, mut odds) = (0, 0);
        let mut tally = |k: u32| {
            if k.is_multiple_of(2) {
                evens += k;
            } else {
                odds += k;
            }
        };
        (0..n).for_each(&mut tally);
        tally(7);
        let pairs = [(n, [1, 2]), (5, [3, n])];
        let inner = pairs.iter().map(|pair| &pair.1).map(|items| items.iter().sum::<u32>()).max();
        assert!(pairs.iter().all(|(first, _)| *first != 3), "three is refused");
        let at_most_four = (n <= 4).then_some(n).unwrap_or_else(|| {
            panic!("too large");
        });
        [evens, odds, inner.unwrap(), at_most_four]
    });
    agree(exec, 0..6, function);
}

fn a_closure_in_a_method_captures_self<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Polynomial([i64; 3]);

    #[device]
    impl Polynomial {
        fn at(&self, x: i64) -> i64 {
            (0..3).rev().fold(0, |sum, k| sum * x + self.0[k])
        }

        fn scale(&mut self, factor: i64) {
            (0..3).for_each(|k| self.0[k] *= factor);
        }
    }

    let function = function!(|x: i64| -> i64 {
        let mut polynomial = Polynomial([1, x, -3]);
        polynomial.scale(x);
        polynomial.at(x + 1)
    });
    agree(exec, [-2, 0, 5, i64::MAX], function);
}
