//! Where a translation of syntax could call another function than Rust does, or in another order.

use std::ops::{AddAssign, Deref};

use wakeline::ErrorKind::Unsupported;
use wakeline::Result;
use wakeline::prelude::*;

use crate::oracle::{agree, combinations};

wakeline_tests::both_spaces!(
    a_plain_function_that_hides_a_helper_is_right_or_an_error,
    a_helper_s_generics_are_inferred_as_in_rust,
    a_deref_of_your_own_is_right_or_an_error,
    references_to_references_are_coerced,
    compound_assignments_keep_rust_s_order,
    a_range_comes_before_what_it_may_contain,
    a_macro_s_labels_are_its_own,
    an_endless_range_overflows,
    a_guard_runs_for_each_alternative_that_matches,
    an_arm_binds_what_an_earlier_guard_assigned,
);

/// The CPU gives `expected`, as a graph too. The GPU may refuse instead, in these words.
#[track_caller]
fn assert_right_or_refused<E: ExecutionSpace, K: Kernel<E, usize, u32>>(
    exec: &E,
    kernel: impl Fn() -> K,
    (expected, words): (u32, &str),
) {
    let graph = exec.graph_scheduler().schedule().parallel_reduce("", 0..1, Sum, kernel());
    for outcome in [exec.parallel_reduce("", 0..1, Sum, kernel()).map(Some), graph.sync_wait()] {
        match outcome {
            Ok(value) => assert_eq!(value, Some(expected)),
            Err(error) => {
                assert!(std::any::type_name::<E>().ends_with("Gpu"), "{error}");
                assert!(
                    error.kind() == Unsupported && error.to_string().contains(words),
                    "{error}"
                );
            }
        }
    }
}

fn a_plain_function_that_hides_a_helper_is_right_or_an_error<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn answer<T: Number>() -> T {
        T::ONE
    }

    fn plain() -> u32 {
        2
    }

    #[kernel]
    fn unhidden(_i: usize) -> u32 {
        answer()
    }

    #[kernel]
    fn by_import(_i: usize) -> u32 {
        mod other {
            pub fn plain() -> u32 {
                2
            }
        }
        use other::plain as answer;
        answer()
    }

    assert_eq!(exec.parallel_reduce("", 0..1, Sum, unhidden()).unwrap(), 1);
    assert_right_or_refused(exec, by_import, (2, "other::plain`, which is not `#[device]`"));
    {
        fn answer<T: Number>() -> T {
            T::ZERO
        }

        #[kernel]
        fn by_namesake(_i: usize) -> u32 {
            answer()
        }
        assert_right_or_refused(exec, by_namesake, (0, "which is not `#[device]`"));
    }
    {
        #[allow(non_upper_case_globals)]
        const answer: fn() -> u32 = plain;

        #[kernel]
        fn by_pointer(_i: usize) -> u32 {
            answer()
        }
        assert_right_or_refused(exec, by_pointer, (2, "`fn() -> u32`"));
    }
}

#[device]
fn bump(state: &mut usize) -> usize {
    *state += 1;
    *state
}

fn a_helper_s_generics_are_inferred_as_in_rust<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[allow(clippy::needless_lifetimes)]
    fn pick<'a, U: Number, const N: usize>(items: &'a [u32; N], at: impl Integer) -> U {
        items[at.cast::<usize>() % N].cast()
    }

    agree(
        exec,
        0..4,
        function!(|n: u32| -> [f32; 2] { [pick(&[5, 6, 7], n), pick::<_, 2>(&[n, 9], 1)] }),
    );
}

fn a_deref_of_your_own_is_right_or_an_error<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Second(u32, u32);

    impl Deref for Second {
        type Target = u32;

        fn deref(&self) -> &u32 {
            &self.1
        }
    }

    #[kernel]
    fn read(_i: usize, pair: Second) -> u32 {
        let second: &u32 = &pair;
        *second
    }

    assert_right_or_refused(exec, || read(Second(1, 2)), (2, "`Deref`"));
}

#[allow(clippy::needless_borrow)]
fn references_to_references_are_coerced<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[device]
    fn add_at(total: &mut u32, items: &[u32], at: &usize) {
        *total += items[*at];
    }

    #[kernel]
    fn add(i: usize, total: &mut u32, x: &[u32]) {
        add_at(total, &x, &&i);
    }

    let (x, y) = (exec.view_from("x", &[3, 4])?, exec.view("y", 2)?);
    let start = exec.graph_scheduler().schedule();
    start.parallel_for("", 0..2, add(&y, &x)).parallel_for("", 0..2, add(&y, &x)).sync_wait()?;
    assert_eq!(y.to_vec()?, [6, 8]);
    Ok(())
}

/// The right side comes first only if both sides are known to be numbers where they are written.
fn compound_assignments_keep_rust_s_order<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Count(usize);

    #[device]
    impl AddAssign<usize> for Count {
        fn add_assign(&mut self, more: usize) {
            self.0 += more;
        }
    }

    #[device]
    fn generic<T: Number>(items: &mut [T], at: &mut usize) {
        items[*at % 3] += bump(at).cast();
    }

    let function = function!(|start: usize| -> [[usize; 3]; 2] {
        let (mut at, mut numbers, mut counts) = (start, [0; 3], [Count(0); 3]);
        numbers[at % 3] += bump(&mut at);
        numbers[at % 3] += &(10 * bump(&mut at));
        numbers[bump(&mut at) % 3] ^= at;
        generic(&mut numbers, &mut at);
        counts[at % 3] += bump(&mut at);
        [numbers, [counts[0].0, counts[1].0, counts[2].0]]
    });
    agree(exec, 0..3, function);
}

fn a_range_comes_before_what_it_may_contain<E: ExecutionSpace>(exec: &E) {
    let function = function!(|start: usize| -> u32 {
        let mut at = start;
        (at..at + 1).contains(&bump(&mut at)).into()
    });
    agree(exec, 0..2, function);
}

fn a_macro_s_labels_are_its_own<E: ExecutionSpace>(exec: &E) {
    macro_rules! nested {
        ($outer:lifetime) => {
            function!(|n: u32| -> u32 {
                let mut turns = 0;
                $outer: for _ in 0..4 {
                    'rows: for j in 0..4 {
                        turns += 1;
                        match j + n {
                            1 => continue $outer,
                            3 => break $outer,
                            5 => break 'rows,
                            _ => {}
                        }
                    }
                }
                turns
            })
        };
    }
    agree(exec, 0..7, nested!('rows));
}

fn an_endless_range_overflows<E: ExecutionSpace>(exec: &E) {
    let function = function!(|start: i32| -> i32 {
        let mut last = 0;
        for k in (start..).take(4) {
            last = k;
        }
        last
    });
    agree(exec, [i32::MIN, -2, i32::MAX - 4, i32::MAX - 3, i32::MAX - 1], function);
}

#[allow(clippy::manual_range_patterns)]
fn a_guard_runs_for_each_alternative_that_matches<E: ExecutionSpace>(exec: &E) {
    let function = function!(|input: [usize; 3]| -> [usize; 3] {
        let ([a, b, enough], mut runs) = (input, [0; 3]);
        match (a, b) {
            (0, _) | (_, 0) if bump(&mut runs[0]) == enough => runs[0] += 100,
            (0 | 0..=1, 1 | 1..) if bump(&mut runs[1]) == enough => runs[1] += 100,
            _ => {}
        }
        if matches!([a, b], [_whole @ (1 | 1..=2), ..] if bump(&mut runs[2]) == enough) {
            runs[2] += 100;
        }
        runs
    });
    agree(exec, combinations(&[0, 1, 2, 3, 5]), function);
}

fn an_arm_binds_what_an_earlier_guard_assigned<E: ExecutionSpace>(exec: &E) {
    let function = function!(|start: usize| -> usize {
        let mut pair = (start, 10);
        match pair {
            (0, _) if bump(&mut pair.1) == 0 => 0,
            (_, second) => {
                pair.1 = 0;
                second + pair.1
            }
        }
    });
    agree(exec, 0..2, function);
}
