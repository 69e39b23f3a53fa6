//! Atomic operations, at each rank and for each type of number.

use std::fmt::Debug;

use wakeline::ErrorKind::KernelFault;
use wakeline::Result;
use wakeline::prelude::*;

use crate::support::{any_layout, assert_fails_with, position_of};

wakeline_tests::both_spaces!(
    random_programs_on_integers_agree_with_a_plain_variable,
    random_programs_on_floats_agree_with_a_plain_variable,
    contended_updates_lose_nothing,
    exactly_one_exchange_wins,
    floats_are_exchanged_by_their_bits,
    a_histogram_of_any_rank_and_layout_counts_each_key,
    a_kernel_that_adds_and_loads_sees_the_view_and_no_copy,
    scattered_bytes_never_mix,
    each_coordinate_is_bounds_checked,
);

const CELLS: [usize; 2] = [7, 9];
const STEPS: usize = 24;

/// Each index applies its own list of operations to its own cell, and logs what they return.
#[kernel]
fn run_integers<T: Integer>(
    at: [usize; 2],
    log: &mut [T],
    cells: Atomic<T, 2>,
    codes: Row<u32>,
    operands: Row<T>,
) {
    for step in 0..log.len() {
        let value = operands[step];
        log[step] = match codes[step] {
            0 => cells.fetch_and(at, value),
            1 => cells.fetch_or(at, value),
            2 => cells.fetch_xor(at, value),
            code => apply(cells, at, code, value),
        };
    }
}

#[kernel]
fn run_floats<T: Float>(
    at: [usize; 2],
    log: &mut [T],
    cells: Atomic<T, 2>,
    codes: Row<u32>,
    operands: Row<T>,
) {
    for step in 0..log.len() {
        log[step] = apply(cells, at, codes[step], operands[step]);
    }
}

#[device]
fn apply<T: Number>(cells: Atomic<T, 2>, at: [usize; 2], code: u32, value: T) -> T {
    match code {
        3 => cells.swap(at, value),
        4 => cells.fetch_add(at, value),
        5 => cells.fetch_sub(at, value),
        6 => cells.fetch_min(at, value),
        7 => cells.fetch_max(at, value),
        8 => {
            cells.store(at, value);
            value
        }
        9 => cells.load(at),
        // The first always succeeds, and the second does if the cell has the operand.
        10 => cells.compare_exchange(at, cells.load(at), value).unwrap(),
        _ => match cells.compare_exchange(at, value, T::ONE) {
            Ok(_) => T::ZERO,
            Err(old) => old,
        },
    }
}

const CODES: u32 = 12;

/// Runs seeded programs of the codes from `first_code`, and compares with `model`, which gives a
/// cell's new value.
fn compare<T: Number + Debug, E: ExecutionSpace, K: Kernel<E, [usize; 2]>>(
    exec: &E,
    first_code: u32,
    operand: impl Fn(&mut fastrand::Rng) -> T,
    model: impl Fn(u32, T, T) -> T,
    kernel: impl Fn(&View<T, E, 3>, &View<T, E, 2>, &View<u32, E, 3>, &View<T, E, 3>) -> K,
) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(size_of::<T>() as u64);
    let (shape, len) = ([CELLS[0], CELLS[1], STEPS], CELLS[0] * CELLS[1] * STEPS);
    let codes = Vec::from_iter((0..len).map(|_| random.u32(first_code..CODES)));
    // Operands repeat, so that exchanges succeed too. Those get no NaN, whose bits are unspecified.
    let few = [(); 6].map(|()| operand(&mut random));
    let pick = |&code: &u32| match (code, random.u32(..4)) {
        (..11, 0) => operand(&mut random),
        _ => random.choice(few).filter(|it| T::LEAST <= *it).unwrap_or(T::ONE),
    };
    let operands = Vec::from_iter(codes.iter().map(pick));
    let (mut expected_log, mut expected_cells) = (Vec::new(), Vec::new());
    for (codes, operands) in codes.chunks(STEPS).zip(operands.chunks(STEPS)) {
        expected_cells.push(codes.iter().zip(operands).fold(T::ZERO, |old, (&code, &value)| {
            let (logged, new) = match code {
                3 | 10 => (old, value),
                8 => (value, value),
                11 if old == value => (T::ZERO, T::ONE),
                9 | 11 => (old, old),
                _ => (old, model(code, old, value)),
            };
            expected_log.push(logged);
            new
        }));
    }
    let (log, cells) = (exec.view_nd("log", shape)?, any_layout(exec, &mut random, CELLS)?);
    let codes = exec.view_from("codes", &codes)?.reshape(shape)?;
    let operands = exec.view_from("operands", &operands)?.reshape(shape)?;
    exec.parallel_for("", CELLS.map(|len| 0..len), kernel(&log, &cells, &codes, &operands))?;
    // As text, so that one NaN equals another.
    let found = format!("{:?}", (log.to_vec()?, cells.to_vec()?));
    assert_eq!(found, format!("{:?}", (expected_log, expected_cells)));
    Ok(())
}

fn random_programs_on_integers_agree_with_a_plain_variable<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    fn check<T: Integer, E: ExecutionSpace>(exec: &E) -> Result<()> {
        let model = |code, old: T, value: T| match code {
            0 => old & value,
            1 => old | value,
            2 => old ^ value,
            4 => old.wrapping_add(value),
            5 => old.wrapping_sub(value),
            6 => old.min(value),
            _ => old.max(value),
        };
        compare(exec, 0, |random| random.u64(..).cast(), model, run_integers)
    }
    check::<u8, E>(exec)?;
    check::<i16, E>(exec)?;
    check::<i32, E>(exec)?;
    check::<u32, E>(exec)?;
    check::<i64, E>(exec)?;
    check::<usize, E>(exec)
}

fn random_programs_on_floats_agree_with_a_plain_variable<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    fn check<T: Float, E: ExecutionSpace>(exec: &E) -> Result<()> {
        let operand = |random: &mut fastrand::Rng| match random.u32(..12) {
            0 => T::NAN,
            _ => (random.f64() * 200.0 - 100.0).cast(),
        };
        let model = |code, old: T, value: T| match code {
            4 => old + value,
            5 => old - value,
            _ if old.is_nan() || value.is_nan() => T::NAN,
            6 => old.lesser(value),
            _ => old.greater(value),
        };
        compare(exec, 3, operand, model, run_floats)
    }
    check::<f32, E>(exec)?;
    check::<f64, E>(exec)
}

fn contended_updates_lose_nothing<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn contend(i: usize, taken: &mut u32, words: Atomic<u32>, bytes: Atomic<u8>) {
        *taken = words.swap(0, i as u32 + 1);
        words.fetch_sub(1, 3);
        words.fetch_or(2, 1 << (i % 31));
        words.fetch_xor(3, i as u32);
        words.fetch_and(4, !(1 << (i % 7)));
        bytes.add(i % 3, 1);
    }

    const LEN: usize = 100_001;
    let (taken, bytes) = (exec.view("taken", LEN)?, exec.view("bytes", 4)?);
    let words = exec.view_from("words", &[0, 0, 0, 0, u32::MAX])?;
    exec.parallel_for("", 0..LEN, contend(&taken, &words, &bytes))?;
    let (words, mut taken) = (words.to_vec()?, taken.to_vec()?);
    let xor = (0..LEN as u32).fold(0, |all, i| all ^ i);
    assert_eq!(words[1..], [(3 * LEN as u32).wrapping_neg(), u32::MAX >> 1, xor, !127]);
    assert_eq!(bytes.to_vec()?, [33_334, 33_334, 33_333, 0].map(|count: u32| count as u8));
    taken.push(words[0]);
    taken.sort_unstable();
    assert!(taken.into_iter().eq(0..=LEN as u32), "each number is swapped out once");
    Ok(())
}

fn exactly_one_exchange_wins<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn claim<T: Integer>(i: usize, owners: Atomic<T>) -> u32 {
        let me = (1 + i / owners.len()).cast();
        owners.compare_exchange(i % owners.len(), T::ZERO, me).is_ok() as u32
    }

    let (words, bytes) = (exec.view::<u64>("words", 1001)?, exec.view::<u8>("bytes", 1001)?);
    assert_eq!(exec.parallel_reduce("", 0..200_200, Sum, claim(&words))?, 1001);
    assert_eq!(exec.parallel_reduce("", 0..200_200, Sum, claim(&bytes))?, 1001);
    assert!(bytes.to_vec()?.iter().all(|owner| (1..=200).contains(owner)));
    Ok(())
}

fn floats_are_exchanged_by_their_bits<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn exchange(i: usize, cells: Atomic<f32>, current: &f32) {
        let _ = cells.compare_exchange(i, *current, 1.0);
    }

    let cells = exec.view_from("cells", &[f32::NAN, -0.0, 0.0])?;
    let current = exec.view_from("current", &[f32::NAN, 0.0, 0.0])?;
    exec.parallel_for("", 0..3, exchange(&cells, &current))?;
    assert_eq!(cells.to_vec()?, [1.0, 0.0, 1.0]);
    Ok(())
}

fn a_histogram_of_any_rank_and_layout_counts_each_key<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn count(_i: usize, key: &[usize; 3], counts: Atomic<u32, 3>) {
        let [planes, rows, columns] = counts.extents();
        assert!(counts.len() == planes * rows * columns && !counts.is_empty());
        counts.add(*key, 1);
    }

    // There are enough keys for both spaces to count in private copies, if the view has no gaps.
    let (mut random, extents) = (fastrand::Rng::with_seed(1), [3, 4, 5]);
    let keys = Vec::from_iter((0..300_000).map(|_| extents.map(|extent| random.usize(..extent))));
    let mut expected = vec![1; 60];
    keys.iter().for_each(|&key| expected[position_of(key, extents)] += 1);
    let keys = exec.view_from("keys", &keys)?;
    let padded = exec.view_nd("padded", [4, 5, 6])?;
    for counts in [
        exec.view_nd("rows", extents)?,
        exec.view_column_major("columns", extents)?,
        padded.subview([1..4, 0..4, 1..6])?,
    ] {
        exec.fill(&counts, 1)?;
        exec.parallel_for("", 0..keys.len(), count(&keys, &counts))?;
        assert_eq!(counts.to_vec()?, expected, "{counts:?}");
    }
    assert_eq!(padded.to_vec()?.iter().sum::<u32>(), 300_060);
    Ok(())
}

fn a_kernel_that_adds_and_loads_sees_the_view_and_no_copy<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    #[kernel]
    fn add_weight(_i: usize, cells: Atomic<u32>) {
        cells.add(0, cells.load(1));
    }

    let cells = exec.view_from("cells", &[0, 5])?;
    exec.parallel_for("", 0..300_000, add_weight(&cells))?;
    assert_eq!(cells.to_vec()?, [1_500_000, 5]);
    Ok(())
}

fn scattered_bytes_never_mix<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn mark(i: usize, bytes: Scatter<u8>) {
        bytes.set(1 + i % 2, if i.is_multiple_of(3) { 0x0f } else { 0xf0 });
    }

    let bytes = exec.view_from("bytes", &[1, 2, 3, 4])?;
    exec.parallel_for("", 0..50_000, mark(&bytes))?;
    let bytes = bytes.to_vec()?;
    assert!(matches!(bytes[..], [1, 0x0f | 0xf0, 0x0f | 0xf0, 4]), "{bytes:?}");
    Ok(())
}

fn each_coordinate_is_bounds_checked<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn peek(_i: usize, cells: Atomic<u32, 2>, at: [usize; 2]) -> u32 {
        cells.load(at)
    }

    for at in [[0, 3], [2, 0], [1, 1 << 32]] {
        let outcome =
            exec.parallel_reduce("", 0..1, Sum, peek(&exec.view_nd("cells", [2, 3])?, at));
        assert_fails_with(outcome, KernelFault, &["index out of bounds"]);
    }
    Ok(())
}
