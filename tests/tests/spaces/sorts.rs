//! Sorts, against the standard library's stable sort.

use std::cmp::Ordering;
use std::fmt::Debug;

use fastrand::Rng;
use wakeline::Result;
use wakeline::kernel::{Element, Scalar};
use wakeline::prelude::*;

wakeline_tests::both_spaces!(
    lengths_around_every_boundary_are_sorted_stably,
    every_spread_of_keys_is_sorted_stably,
    unsigned_keys_are_sorted,
    signed_keys_are_sorted,
    floats_are_in_total_order_and_keep_their_bits,
    values_of_every_size_move_with_their_keys,
    subviews_are_sorted_and_their_neighbours_left_alone,
);

trait Key: Scalar + Element {
    /// The key with the low bits of these.
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
    fn order(&self, other: &Self) -> Ordering;
}

macro_rules! keys {
    ($($T:ty: $of:expr, $bits:expr, $order:ident;)*) => {$(
        impl Key for $T {
            fn of(bits: u64) -> Self {
                $of(bits)
            }

            fn bits(self) -> u64 {
                $bits(self)
            }

            fn order(&self, other: &Self) -> Ordering {
                self.$order(other)
            }
        }
    )*};
    ($($T:ty)*) => { keys! { $($T: |bits| bits as $T, |key| key as u64, cmp;)* } };
}
keys!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
keys! {
    bool: |bits| bits % 2 == 1, u64::from, cmp;
    f16: |bits| f16::from_bits(bits as u16), |key: f16| key.to_bits().into(), total_cmp;
    f32: |bits| f32::from_bits(bits as u32), |key: f32| key.to_bits().into(), total_cmp;
    f64: f64::from_bits, f64::to_bits, total_cmp;
}

/// One length that a workgroup sorts alone, and one that takes several workgroups or threads.
const SHORT_AND_LONG: [usize; 2] = [300, 20_011];

/// Keys with any bits, about half of which are repeats.
fn random_keys<K: Key>(random: &mut Rng, len: usize) -> Vec<K> {
    let pool = Vec::from_iter((0..len.div_ceil(2)).map(|_| K::of(random.u64(..))));
    (0..len).map(|_| pool[random.usize(..pool.len())]).collect()
}

#[track_caller]
fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T], case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}");
    if let Some(at) = (0..found.len()).find(|&at| found[at] != expected[at]) {
        panic!("{case}: at {at} of {}, {:?} is not {:?}", found.len(), found[at], expected[at]);
    }
}

fn bits_of<K: Key>(keys: &[K]) -> Vec<u64> {
    keys.iter().map(|key| key.bits()).collect()
}

fn check_keys<K: Key>(exec: &impl ExecutionSpace, keys: &[K], case: &str) -> Result<()> {
    let (view, mut expected) = (exec.view_from("keys", keys)?, keys.to_vec());
    exec.sort("", &view)?;
    expected.sort_by(K::order);
    assert_same(&bits_of(&view.to_vec()?), &bits_of(&expected), case);
    Ok(())
}

/// `value` gives the value at each position.
fn check_pairs<K: Key, V: Element + PartialEq + Debug>(
    exec: &impl ExecutionSpace,
    keys: &[K],
    value: impl Fn(usize) -> V,
    case: &str,
) -> Result<()> {
    let mut order = Vec::from_iter(0..keys.len());
    let values = exec.view_from("values", &Vec::from_iter((0..keys.len()).map(&value)))?;
    let view = exec.view_from("keys", keys)?;
    exec.sort_by_key("", &view, &values)?;
    order.sort_by(|&a, &b| keys[a].order(&keys[b]));
    let expected = Vec::from_iter(order.iter().map(|&at| keys[at].bits()));
    assert_same(&bits_of(&view.to_vec()?), &expected, case);
    assert_same(&values.to_vec()?, &Vec::from_iter(order.into_iter().map(value)), case);
    Ok(())
}

fn check<K: Key>(exec: &impl ExecutionSpace, keys: &[K], case: &str) -> Result<()> {
    check_keys(exec, keys, case)?;
    check_pairs(exec, keys, |at| at as u32, case)
}

/// Sorts random keys of a type, among which are those with these bits.
fn check_type<K: Key>(exec: &impl ExecutionSpace, special: &[u64]) -> Result<()> {
    let mut random = Rng::with_seed(size_of::<K>() as u64);
    let sign = 1 << (8 * size_of::<K>() - 1);
    for len in SHORT_AND_LONG {
        let mut keys = random_keys::<K>(&mut random, len);
        for bits in [special, &[0, 1, sign - 1]].concat().repeat(3) {
            keys.extend([K::of(bits), K::of(bits | sign)]);
        }
        random.shuffle(&mut keys);
        check_pairs(exec, &keys, |at| at as u32, std::any::type_name::<K>())?;
    }
    Ok(())
}

fn lengths_around_every_boundary_are_sorted_stably<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut random = Rng::with_seed(1);
    let powers = (1..=14).flat_map(|bits| [1 << bits, 3 << (bits - 1)]);
    for len in powers.flat_map(|len| len - 1..=len + 1).chain([0, 131_073, 300_007]) {
        check::<u32>(exec, &random_keys(&mut random, len), "random")?;
    }
    Ok(())
}

fn every_spread_of_keys_is_sorted_stably<E: ExecutionSpace>(exec: &E) -> Result<()> {
    type Spread = fn(u64, u64) -> u64;
    let spreads: [(&str, Spread); 11] = [
        ("constant", |_, _| 7),
        ("greatest", |_, _| u64::MAX),
        ("ascending", |at, _| at * 3),
        ("descending", |at, _| !at),
        ("descending with repeats", |at, _| !(at / 2)),
        ("one descent", |at, _| at % 10_006),
        ("two values", |_, bits| (bits % 2) << 63),
        ("a narrow range", |_, bits| (1 << 40) - 100 + bits % 200),
        ("every size", |_, bits| bits >> (bits % 64)),
        ("one far away", |at, bits| if at == 99 { u64::MAX } else { bits % 5000 }),
        ("clusters", |_, bits| bits & 0x0300_0070_0000_1f01),
    ];
    let mut random = Rng::with_seed(2);
    for (name, spread) in spreads {
        for len in [300, 20_012, 70_001] {
            check(exec, &Vec::from_iter((0..len).map(|at| spread(at, random.u64(..)))), name)?;
        }
    }
    Ok(())
}

fn unsigned_keys_are_sorted<E: ExecutionSpace>(exec: &E) -> Result<()> {
    check_type::<bool>(exec, &[])?;
    check_type::<u8>(exec, &[])?;
    check_type::<u16>(exec, &[])?;
    check_type::<u32>(exec, &[])?;
    check_type::<u64>(exec, &[])?;
    check_type::<usize>(exec, &[])?;
    check_keys::<u8>(exec, &random_keys(&mut Rng::with_seed(3), 20_011), "bytes alone")
}

fn signed_keys_are_sorted<E: ExecutionSpace>(exec: &E) -> Result<()> {
    check_type::<i8>(exec, &[])?;
    check_type::<i16>(exec, &[])?;
    check_type::<i32>(exec, &[])?;
    check_type::<i64>(exec, &[])?;
    check_type::<isize>(exec, &[])
}

fn floats_are_in_total_order_and_keep_their_bits<E: ExecutionSpace>(exec: &E) -> Result<()> {
    // The greatest number, infinity, a signalling NaN and a quiet one.
    let special = |infinity: u64, nan: u64| [infinity - 1, infinity, infinity + 1, nan];
    check_type::<f16>(exec, &special(f16::INFINITY.bits(), f16::NAN.bits()))?;
    check_type::<f32>(exec, &special(f32::INFINITY.bits(), f32::NAN.bits()))?;
    check_type::<f64>(exec, &special(f64::INFINITY.bits(), f64::NAN.bits()))?;
    check_keys(exec, &[f32::NAN, 0.0, -0.0, -f32::NAN, f32::NEG_INFINITY, 0.0, -1.0], "alone")
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Padded {
    mass: f64,
    is_fixed: bool,
    cell: u32,
    kind: u16,
}

fn values_of_every_size_move_with_their_keys<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut random = Rng::with_seed(4);
    for len in SHORT_AND_LONG {
        let keys = random_keys::<u32>(&mut random, len);
        check_pairs(exec, &keys, |at| at % 3 == 0, "bool")?;
        check_pairs(exec, &keys, |at| at as i16, "i16")?;
        check_pairs(exec, &keys, |at| [at as f32, -1.0], "[f32; 2]")?;
        check_pairs(exec, &keys, |at| [at as u8, (at >> 8) as u8, 9], "[u8; 3]")?;
        check_pairs(exec, &keys, |at| [at as u16; 3], "[u16; 3]")?;
        check_pairs(exec, &keys, |at| [at as u32, 1, !at as u32], "[u32; 3]")?;
        check_pairs(exec, &keys, |at| [at, 1, 2, !at], "[usize; 4]")?;
        let padded = |at| Padded { mass: at as f64, is_fixed: at % 2 == 0, cell: at as u32, kind: 5 };
        check_pairs(exec, &keys, padded, "a struct")?;
        // Keys of one byte take an odd number of rounds on the GPU.
        check_pairs(exec, &random_keys::<u8>(&mut random, len), padded, "a struct by a byte")?;
    }
    Ok(())
}

fn subviews_are_sorted_and_their_neighbours_left_alone<E: ExecutionSpace>(exec: &E) -> Result<()> {
    fn check_within_one_view<K: Key + Ord>(exec: &impl ExecutionSpace, len: usize) -> Result<()> {
        let mut expected = random_keys::<K>(&mut Rng::with_seed(5), 2 * len + 5);
        let (whole, keys, values) = (exec.view_from("whole", &expected)?, 3..len + 3, len + 3..2 * len + 3);
        exec.sort_by_key("", &whole.subview(keys.clone())?, &whole.subview(values.clone())?)?;
        let mut pairs = Vec::from_iter(keys.clone().map(|at| (expected[at], expected[at + len])));
        pairs.sort_by_key(|pair| pair.0);
        keys.zip(pairs).for_each(|(at, pair)| (expected[at], expected[at + len]) = pair);
        assert_same(&whole.to_vec()?, &expected, "subviews");
        Ok(())
    }

    for len in SHORT_AND_LONG {
        check_within_one_view::<u8>(exec, len)?;
        check_within_one_view::<u32>(exec, len)?;
    }
    Ok(())
}
