//! `Option` and `Result`: their methods, and `?`.

use wakeline::prelude::*;

use crate::oracle::{Mismatches, agree, combinations};

wakeline_tests::both_spaces!(
    the_methods_of_option_are_rust_s,
    the_methods_of_result_are_rust_s,
    a_question_mark_returns_early,
    an_option_changes_in_place,
);

/// `None` for a multiple of three.
#[device]
fn some(n: u32) -> Option<u32> {
    if n.is_multiple_of(3) { None } else { Some(n) }
}

/// `Err` for an even number.
#[device]
fn odd(n: u32) -> Result<u32, i64> {
    if n % 2 == 1 { Ok(n) } else { Err(-i64::from(n)) }
}

#[device]
fn word(option: Option<u32>) -> u32 {
    match option {
        Some(n) => n + 1,
        None => 0,
    }
}

#[device]
fn code(result: Result<u32, i64>) -> i64 {
    match result {
        Ok(n) => i64::from(n) + 1000,
        Err(error) => error,
    }
}

// Each closure divides, so that it faults if it runs where Rust does not run it.
#[allow(clippy::unnecessary_lazy_evaluations)]
fn the_methods_of_option_are_rust_s<E: ExecutionSpace>(exec: &E) {
    let table = table!(
        |a, b: u32| some(a).is_some(),
        some(a).is_none(),
        some(a).unwrap(),
        some(a).expect("it is there"),
        some(a).unwrap_or(b),
        some(a).unwrap_or_else(|| 9 / b),
        some(a).unwrap_or_default(),
        some(a).is_some_and(|n| 9 / n > b),
        some(a).is_none_or(|n| 9 / n > b),
        word(some(a).map(|n| 9 / n)),
        some(a).map_or(b, |n| 9 / n),
        some(a).map_or_else(|| 9 / b, |n| 9 / n),
        word(some(a).and(some(b))),
        word(some(a).and_then(|n| some(9 / n))),
        word(some(a).filter(|n| 9 / n > b)),
        word(some(a).or(some(b))),
        word(some(a).or_else(|| some(8 / b))),
        word(some(a).zip(some(b)).map(|(x, y)| x * 10 + y)),
        code(some(a).ok_or(-5)),
        code(some(a).ok_or_else(|| (9 / b).into())),
        word((a < b).then_some(a)),
        word((a < b).then(|| 9 / b)),
        some(a) == some(b),
    );
    Mismatches::default().compare_table(exec, &combinations::<u32, 2>(&[0, 1, 2, 3, 4]), table);
}

fn the_methods_of_result_are_rust_s<E: ExecutionSpace>(exec: &E) {
    let table = table!(
        |a, b: u32| odd(a).is_ok(),
        odd(a).is_err(),
        odd(a).is_ok_and(|n| 9 / n > b),
        odd(a).is_err_and(|error| error < -1),
        word(odd(a).ok()),
        odd(a).err().unwrap_or(7),
        odd(a).unwrap(),
        odd(a).expect("it is odd"),
        odd(a).unwrap_err(),
        odd(a).unwrap_or(b),
        odd(a).unwrap_or_else(|error| error as u32 / b),
        odd(a).unwrap_or_default(),
        code(odd(a).map(|n| 9 / n)),
        code(odd(a).map_err(|error| error / i64::from(b))),
        odd(a).map_or(b, |n| 9 / n),
        code(odd(a).and_then(|n| odd(b / n))),
        code(odd(a).or_else(|error| odd(error.unsigned_abs() as u32 / b))),
        odd(a) != odd(b),
    );
    Mismatches::default().compare_table(exec, &combinations::<u32, 2>(&[0, 1, 2, 3, 4]), table);
}

fn a_question_mark_returns_early<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn total(from: u32, count: u32, steps: &mut u32) -> Option<u32> {
        let mut sum = 0;
        for n in from..from + count {
            sum += 12 / some(n)?;
            *steps += 1;
        }
        Some(sum)
    }

    #[device]
    fn product(a: u32, b: u32) -> Result<u32, i64> {
        let inner = |n: u32| -> Option<u32> { Some(some(n)? + 1) };
        Ok(odd(a)? * odd(b)? + inner(b).ok_or(77)?)
    }

    let function = function!(|[a, b]: [u32; 2]| -> [i64; 3] {
        let mut steps = 0;
        [word(total(a, b, &mut steps)).into(), steps.into(), code(product(a, b))]
    });
    agree(exec, combinations(&[0, 1, 2, 3, 5]), function);
}

fn an_option_changes_in_place<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [u32; 2]| -> [u32; 4] {
        let (mut slot, mut best) = (some(a), None);
        let old = slot.replace(b);
        if let Some(held) = &mut slot {
            *held += 5;
        }
        let mut sum = 0;
        while let Some(n) = slot.take() {
            best = Some((n, sum));
            sum += n;
            slot = some(n + 1);
        }
        let Some((last, before)) = best else { unreachable!() };
        [word(old), sum, last, before]
    });
    agree(exec, combinations(&[0, 1, 2, 3]), function);
}
