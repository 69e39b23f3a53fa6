//! Views of structs, subword numbers and `bool`s hold the same values on both spaces.

use std::fmt::Debug;

use wakeline::Result;
use wakeline::kernel::{Data, Element};
use wakeline::prelude::*;

use crate::oracle::Random;

wakeline_tests::both_spaces!(
    each_layout_survives_each_way_to_read_and_write_it,
    fields_are_read_and_written_in_place,
    enums_with_no_fields_are_elements,
    neighbouring_bytes_do_not_race,
    long_passes_move_every_element,
    subword_values_are_reduced_and_scanned,
    structs_are_reduced_and_scanned_into_views,
    a_subword_sum_that_wraps_to_zero_still_overflows,
    subword_arguments_and_tables_keep_their_signs,
);

#[device]
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
struct Particle {
    position: [f32; 3],
    charge: f32,
    cell: u32,
}

/// It has padding within it and at its end.
#[device]
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
struct Mixed {
    alive: bool,
    level: i16,
    weight: f16,
    energy: f64,
    tags: [i8; 3],
}

#[device]
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
struct Pair<A, B>(A, B);

#[device]
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C, align(32))]
struct Aligned(u8);

/// A struct that cannot be an element is still `Data`.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(dead_code)]
struct WithTuple((u32, u32));

/// Random values. No float among them is NaN or subnormal, so they compare as their bits do.
fn random<T: Data>(len: usize) -> Vec<T> {
    let mut random = Random(len as u64);
    let mut scalar = |ty: wakeline::__private::twin::Type| match ty.is_float() {
        true => random.word() & !(1 << (ty.bits() - 2)) | 1 << (ty.bits() - 3),
        false => random.word(),
    };
    (0..len).map(|_| T::from_bits(&mut scalar)).collect()
}

fn survives<T: Element + PartialEq + Debug>(exec: &impl ExecutionSpace) -> Result<()> {
    #[kernel]
    fn reverse<T: Element>(i: usize, out: &mut T, x: &[T]) {
        *out = x[x.len() - 1 - i];
    }

    #[kernel]
    fn rotate_row<T: Element>(_i: usize, row: &mut [T]) {
        (row[0], row[1], row[2]) = (row[1], row[2], row[0]);
    }

    let mut expected = random::<T>(999);
    let (x, y) = (exec.view_from("x", &expected)?, exec.view::<T>("y", 999)?);
    let name = std::any::type_name::<T>();
    assert_eq!(y.to_vec()?, vec![T::from_bits(&mut |_| 0); 999], "{name}");

    exec.parallel_for("", 0..999, reverse(&y, &x))?;
    expected.reverse();
    exec.parallel_for("", 0..333, rotate_row(&y.reshape([333, 3])?))?;
    expected.chunks_mut(3).for_each(|row| row.rotate_left(1));
    let value = expected[0];
    exec.fill(&y.subview(5..18)?, value)?;
    expected[5..18].fill(value);
    exec.deep_copy(&y.subview(101..200)?, &y.subview(302..401)?)?;
    expected.copy_within(302..401, 101);
    y.subview(777..780)?.copy_from(&[value; 3])?;
    expected[777..780].fill(value);
    assert!(y.to_vec()? == expected, "{name}");
    assert_eq!(y.subview(3..6)?.to_vec()?, expected[3..6], "{name}");
    Ok(())
}

fn each_layout_survives_each_way_to_read_and_write_it<E: ExecutionSpace>(exec: &E) -> Result<()> {
    macro_rules! check {
        ($($T:ty),*) => {$(survives::<$T>(exec)?;)*};
    }
    check!(bool, i8, u16, f16, [u8; 2], [u8; 3], [i16; 4], Particle, Mixed, Aligned);
    check!(Pair<u8, i16>, Pair<u32, i64>, Pair<[Mixed; 2], Pair<bool, Particle>>);
    Ok(())
}

fn fields_are_read_and_written_in_place<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn update(i: usize, own: &mut Mixed, row: &mut [Mixed], others: &[Pair<u8, [Mixed; 2]>]) {
        let other = &others[(i * 7) % others.len()];
        let chosen = other.1[other.0 as usize % 2];
        own.alive ^= chosen.alive;
        own.tags[i % 3] = other.1[i % 2].tags[other.0 as usize % 3];
        row[i % 2].level = own.level.wrapping_add(chosen.tags[0].into());
        row[1].tags[i % 3] /= 3;
        row[0].energy += f64::from(chosen.weight);
    }

    let (mut own, mut rows, others) = (random::<Mixed>(300), random::<Mixed>(600), random(41));
    let (own_view, row_view) = (exec.view_from("own", &own)?, exec.view_from("rows", &rows)?);
    let kernel = update(&own_view, &row_view.reshape([300, 2])?, &exec.view_from("", &others)?);
    exec.parallel_for("", 0..300, kernel)?;
    for (i, (own, row)) in own.iter_mut().zip(rows.chunks_mut(2)).enumerate() {
        update::call(i, own, row, &others);
    }
    assert_eq!((own_view.to_vec()?, row_view.to_vec()?), (own, rows));
    Ok(())
}

fn enums_with_no_fields_are_elements<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[device]
    #[derive(Debug, Clone, Copy, PartialEq)]
    #[repr(u8)]
    enum Cell {
        Empty = 0,
        Tree,
        Fire = 2,
    }

    #[kernel]
    fn burn(i: usize, next: &mut Pair<Cell, i16>, cells: &[Cell]) {
        next.0 = match cells[i] {
            Cell::Tree if cells[i.saturating_sub(1)] == Cell::Fire => Cell::Fire,
            Cell::Fire => Cell::Empty,
            other => other,
        };
        next.1 = Some(cells[i]).map_or(0, |cell| cell as i16 - 1);
    }

    survives::<Cell>(exec)?;
    let cells = exec.view_from("cells", &[Cell::Tree, Cell::Fire, Cell::Tree, Cell::Empty])?;
    let next = exec.view("next", 4)?;
    exec.parallel_for("", 0..4, burn(&next, &cells))?;
    let expected = [(Cell::Tree, 0), (Cell::Empty, 1), (Cell::Fire, 0), (Cell::Empty, -1)];
    assert_eq!(next.to_vec()?, expected.map(|(cell, number)| Pair(cell, number)));
    Ok(())
}

fn neighbouring_bytes_do_not_race<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn mix(i: usize, byte: &mut u8, odd: &mut bool, colour: &mut [u8; 3], wide: &[i16]) {
        *byte = byte.wrapping_mul(31).wrapping_add(wide[i] as u8);
        *odd ^= wide[i] < 0;
        colour[i % 3] = *byte;
    }

    // The long range is moved in whole words where it is aligned.
    let long = (1 << 20) + 4099;
    for (len, range) in [(5000, 1..4999), (long, 0..long), (long, 16..long - 1), (long, 3..long)] {
        let (mut bytes, mut odd) = (random::<u8>(len), random::<bool>(len));
        let (mut colours, wide) = (random::<[u8; 3]>(len), random::<i16>(len));
        let (b, o) = (exec.view_from("bytes", &bytes)?, exec.view_from("odd", &odd)?);
        let (c, w) = (exec.view_from("colours", &colours)?, exec.view_from("wide", &wide)?);
        exec.parallel_for("", range.clone(), mix(&b, &o, &c, &w))?;
        range
            .clone()
            .for_each(|i| mix::call(i, &mut bytes[i], &mut odd[i], &mut colours[i], &wide));
        assert!(b.to_vec()? == bytes && o.to_vec()? == odd && c.to_vec()? == colours, "{range:?}");
    }
    Ok(())
}

/// A long pass moves runs of small elements, and stages large ones, where they are unbroken.
fn long_passes_move_every_element<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn exchange<T: Element>(_at: [usize; 2], a: &mut T, b: &mut T) {
        (*a, *b) = (*b, *a);
    }

    #[kernel]
    fn count(i: usize, counts: Atomic<u32>, x: &[u8]) {
        counts.add(x[i] as usize, 1);
    }

    fn check<T: Element + PartialEq>(exec: &impl ExecutionSpace) -> Result<()> {
        let (rows, width) = (1030, 1028);
        let (mut a, mut b) = (random::<T>(rows * width), random::<T>(rows * width + 1));
        b.pop();
        let views = [exec.view_from("a", &a)?, exec.view_from("b", &b)?];
        let [x, y] = views.map(|view| view.reshape([rows, width]).unwrap());
        for [rows, columns] in [[0..rows, 0..width], [4..rows - 1, 0..width], [0..rows, 1..width]] {
            exec.parallel_for("", [rows.clone(), columns.clone()], exchange(&x, &y))?;
            for row in rows {
                a[row * width..][columns.clone()]
                    .swap_with_slice(&mut b[row * width..][columns.clone()]);
            }
        }
        assert!(x.to_vec()? == a && y.to_vec()? == b, "{}", std::any::type_name::<T>());
        Ok(())
    }
    check::<u8>(exec).and(check::<[i16; 3]>(exec)).and(check::<Particle>(exec))?;
    check::<Pair<f64, bool>>(exec).and(check::<[u64; 4]>(exec))?;

    let (bytes, mut expected) = (random::<u8>((1 << 20) + 333), [0; 256]);
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    let counts = exec.view("counts", 256)?;
    exec.parallel_for("", 0..bytes.len(), count(&counts, &exec.view_from("x", &bytes)?))?;
    assert_eq!(counts.to_vec()?, expected);
    Ok(())
}

#[kernel]
fn each<T: Element>(_i: usize, x: &T) -> T {
    *x
}

fn subword_values_are_reduced_and_scanned<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn three(i: usize, x: &[i8]) -> (i8, u16, i64) {
        (x[i] / 2, x[i] as u16 / 2, x[i].into())
    }

    for len in [1, 1027, (1 << 20) + 77] {
        let values = random::<i8>(len);
        let x = exec.view_from("x", &values)?;
        let all = values.iter().map(|&it| three::call(0, &[it]));
        let expected = all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1), a.2 + b.2)).unwrap();
        assert_eq!(exec.parallel_reduce("", 0..len, (Min, Max, Sum), three(&x))?, expected);

        let results = exec.view_from("results", &[7_i8; 3])?;
        let wrapping = std::num::Wrapping(Sum);
        exec.parallel_reduce_into("", 0..len, wrapping, &results.subview(1..2)?, each(&x))?;
        let sums = exec.view("sums", len)?;
        exec.parallel_scan("", 0..len, wrapping, Inclusive(&sums), each(&x))?;
        let mut total = 0_i8;
        let running = values.iter().map(|&it| (total = total.wrapping_add(it), total).1);
        assert!(sums.to_vec()? == running.collect::<Vec<_>>());
        assert_eq!(results.to_vec()?, [7, total, 7]);
    }
    Ok(())
}

fn structs_are_reduced_and_scanned_into_views<E: ExecutionSpace>(exec: &E) -> Result<()> {
    type Tally = Pair<bool, Pair<u64, i16>>;
    struct Join;

    #[device]
    impl Reducer<Tally> for Join {
        fn identity() -> Tally {
            Pair(false, Pair(0, i16::MAX))
        }

        fn join(a: Tally, b: Tally) -> Tally {
            Pair(a.0 ^ b.0, Pair(a.1.0.wrapping_add(b.1.0), a.1.1.min(b.1.1)))
        }
    }

    let values = random::<Tally>(70_001);
    let (x, running) = (exec.view_from("x", &values)?, exec.view("running", values.len())?);
    let result = exec.view("result", 1)?;
    exec.parallel_scan("", 0..values.len(), Join, Exclusive(&running), each(&x))?;
    exec.parallel_reduce_into("", 0..values.len(), Join, &result, each(&x))?;
    let mut total = Join::identity();
    let before = values.iter().map(|&it| (total, total = Join::join(total, it)).0);
    assert!(running.to_vec()? == before.collect::<Vec<_>>());
    assert_eq!(result.to_vec()?, [total]);
    Ok(())
}

fn a_subword_sum_that_wraps_to_zero_still_overflows<E: ExecutionSpace>(exec: &E) -> Result<()> {
    // 65,536 wraps a `u8` 256 times.
    let x = exec.view_from("x", &[128_u8; 512])?;
    assert_eq!(exec.parallel_reduce("", 0..1, Sum, each(&x))?, 128);
    let sum = exec.parallel_reduce("", 0..512, Sum, each(&x));
    assert_eq!(sum.ok(), (!cfg!(debug_assertions)).then_some(0));
    let x = exec.view_from("x", &[100_i8, 100, 100, -100, -100])?;
    assert_eq!(exec.parallel_reduce("", 0..5, Sum, each(&x))?, 100);
    Ok(())
}

fn subword_arguments_and_tables_keep_their_signs<E: ExecutionSpace>(exec: &E) -> Result<()> {
    const LONG: [i8; 300] = {
        let (mut table, mut at) = ([0; 300], 0);
        while at < 300 {
            table[at] = (at * 37) as i8;
            at += 1;
        }
        table
    };
    const SHORT: [i16; 12] = [-1, 2, -3, 4, -5, 6, -7, 8, -9, 10, i16::MIN, i16::MAX];

    #[kernel]
    fn read<const N: usize>(i: usize, out: &mut [i32; 5], one: Mixed, many: [i8; N]) {
        let mut local = [-2_i16; 40];
        local[i % 40] = SHORT[i % 12];
        *out = [
            LONG[i].into(),
            local[i * 3 % 40].into(),
            one.level.into(),
            many[i % N].into(),
            one.alive.into(),
        ];
    }

    fn check<const N: usize>(exec: &impl ExecutionSpace) -> Result<()> {
        let (one, many) = (Mixed { level: -9, ..random(1)[0] }, random::<[i8; N]>(1)[0]);
        let (out, mut expected) = (exec.view("out", 300)?, vec![[0; 5]; 300]);
        exec.parallel_for("", 0..300, read(&out, one, many))?;
        expected.iter_mut().enumerate().for_each(|(i, out)| read::call(i, out, one, many));
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    }
    check::<2>(exec).and(check::<200>(exec))
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn what_a_faulted_thread_stored_never_reaches_the_host() -> Result<()> {
    /// With no item, `last` leaves the array undefined.
    #[kernel]
    fn pick_last(i: usize, out: &mut [u8; 96], items: &[[u8; 96]]) {
        *out = items.iter().copied().last().unwrap();
        out[i] = 77;
    }

    let exec = Gpu::new()?;
    let (out, mut host) = (exec.view("out", 2)?, [[1; 96]; 2]);
    exec.parallel_for("", 0..2, pick_last(&out, &exec.view("items", 0)?))?;
    assert_eq!(out.copy_to(&mut host).unwrap_err().kind(), wakeline::ErrorKind::KernelFault);
    assert_eq!(host, [[0; 96]; 2]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn elements_are_right_on_a_device_that_cannot_address_bytes() {
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "elements::gpu::"])
        .env("WAKELINE_HIDE", "bytes")
        .output()
        .unwrap();
    let [report, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let has_run = report.contains("neighbouring_bytes_do_not_race ... ok");
    assert!(output.status.success() && has_run, "{report}{errors}");
}
