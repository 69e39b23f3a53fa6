//! Sums and products of integers: right if they fit, and otherwise a fault where Rust checks overflow.

use std::fmt::Debug;
use std::num::Wrapping;

use wakeline::ErrorKind::KernelFault;
use wakeline::Result;
use wakeline::kernel::Element;
use wakeline::prelude::*;

use crate::oracle::{Random, combinations};

wakeline_tests::both_spaces!(
    a_long_sum_overflows_only_if_its_total_does,
    short_sums_and_products_match_wide_arithmetic,
    a_scan_overflows_only_in_an_element_that_it_writes,
    each_place_of_an_array_or_a_tuple_is_checked,
    a_fused_reduction_overflows_under_its_own_label,
);

#[kernel]
fn item<T: Element>(i: usize, x: &[T]) -> T {
    x[i]
}

#[track_caller]
fn assert_overflows<T: Debug + PartialEq>(outcome: Result<T>, wrapped: T) {
    if cfg!(debug_assertions) {
        let error = outcome.unwrap_err();
        assert!(error.kind() == KernelFault && error.to_string().contains("overflow"), "{error}");
    } else {
        assert_eq!(outcome.unwrap(), wrapped);
    }
}

fn a_long_sum_overflows_only_if_its_total_does<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = exec.view_from("x", &vec![1_i32 << 20; 4096])?;
    assert_overflows(exec.parallel_reduce("", 0..4096, Sum, item(&x)), 0);
    assert_overflows(exec.parallel_reduce("", 0..2048, Sum, item(&x)), i32::MIN);
    assert_eq!(exec.parallel_reduce("", 0..2047, Sum, item(&x))?, 2047 << 20);
    assert_eq!(exec.parallel_reduce("", 0..4096, Wrapping(Sum), item(&x))?, 0);

    let total = exec.view("total", 1)?;
    let stored = exec.parallel_reduce_into("", 0..4096, Sum, &total, item(&x));
    assert_overflows(stored.and_then(|()| total.to_vec()), vec![0]);

    let halves = Vec::from_iter((0..60_000).map(|i| if i < 30_000 { i64::MAX } else { -i64::MAX }));
    assert_eq!(exec.parallel_reduce("", 0..60_000, Sum, item(&exec.view_from("x", &halves)?))?, 0);
    Ok(())
}

fn short_sums_and_products_match_wide_arithmetic<E: ExecutionSpace>(exec: &E) -> Result<()> {
    fn check<T: Integer + Into<i128> + TryFrom<i128>>(exec: &impl ExecutionSpace) -> Result<()> {
        let root = 1_i64 << (T::BITS / 2);
        let small = [0, 1, -1, 2, root, root / 2, -root].map(Number::cast::<T>);
        let cases = combinations::<T, 3>(&[&small[..], &[T::LEAST, T::GREATEST]].concat());
        let (x, mut random) = (exec.view_from("x", cases.as_flattened())?, Random(1));
        for at in (0..cases.len()).filter(|_| random.word() % 4 == 0) {
            let (case, range) = (cases[at], 3 * at..3 * at + 3);
            let wide = case.map(Into::<i128>::into);
            let sum = exec.parallel_reduce("", range.clone(), Sum, item(&x));
            let product = exec.parallel_reduce("", range, Product, item(&x));
            for (outcome, exact, wrapping) in [
                (sum, wide.into_iter().sum(), T::wrapping_add as fn(T, T) -> T),
                (product, wide.into_iter().fold(1, i128::saturating_mul), T::wrapping_mul),
            ] {
                match T::try_from(exact) {
                    Ok(exact) => assert_eq!(outcome.ok(), Some(exact), "{case:?}"),
                    Err(_) => assert_overflows(outcome, case.into_iter().reduce(wrapping).unwrap()),
                }
            }
        }
        Ok(())
    }

    check::<i32>(exec)?;
    check::<u32>(exec)?;
    check::<i64>(exec)?;
    check::<u64>(exec)
}

fn a_scan_overflows_only_in_an_element_that_it_writes<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in [2, 40_000] {
        let (mut values, out) = (vec![0; len], exec.view::<i32>("out", len)?);
        (values[0], values[len - 1]) = (i32::MAX, 1);
        let x = exec.view_from("x", &values)?;
        let last = |output| {
            exec.parallel_scan("", 0..len, Sum, output, item(&x))?;
            Ok(out.to_vec()?[len - 1])
        };
        assert_eq!(last(Exclusive(&out))?, i32::MAX);
        assert_overflows(last(Inclusive(&out)), i32::MIN);
    }

    // Every prefix fits, though the sum of two neighbours does not.
    let swings = [-i32::MAX, i32::MAX, i32::MAX, -i32::MAX].repeat(5000);
    let (x, out) = (exec.view_from("x", &swings)?, exec.view("out", swings.len())?);
    exec.parallel_scan("", 0..swings.len(), Sum, Inclusive(&out), item(&x))?;
    assert!(out.to_vec()? == [-i32::MAX, 0, i32::MAX, 0].repeat(5000));
    Ok(())
}

fn each_place_of_an_array_or_a_tuple_is_checked<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn mixed(i: usize, step: u32) -> (f32, [u32; 2], (u32, usize)) {
        (0.5, [1, step], (step, i))
    }

    let all = |step| exec.parallel_reduce("", 0..4, (Sum, Sum, MaxLoc), mixed(step));
    assert_eq!(all(7)?, (2.0, [4, 28], (7, 0)));
    assert_overflows(all(1 << 30), (2.0, [4, 0], (1 << 30, 0)));
    Ok(())
}

fn a_fused_reduction_overflows_under_its_own_label<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let x = exec.view::<u32>("x", 1 << 16)?;
    let work = exec.graph_scheduler().schedule().fill(&x, 1 << 16);
    let outcome = work.parallel_reduce("total", 0..1 << 16, Sum, item(&x)).sync_wait();
    assert!(outcome.as_ref().err().is_none_or(|it| it.to_string().contains("\"total\" failed")));
    assert_overflows(outcome, Some(0));
    Ok(())
}

#[test]
fn a_closure_s_sum_overflows_as_a_kernel_s_does() {
    assert_overflows(Cpu::new().parallel_reduce("", 0..4096, Sum, |_: usize| 1_i32 << 20), 0);
}
