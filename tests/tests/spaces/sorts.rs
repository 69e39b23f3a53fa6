//! Sorts, against the standard library's stable sort.

use std::cmp::Ordering;
use std::fmt::Debug;

use fastrand::Rng;
use wakeline::ErrorKind::{Conflict, InvalidArgument, KernelFault, OutOfMemory};
use wakeline::kernel::{Element, Scalar};
use wakeline::prelude::*;
use wakeline::{Error, Result};

use crate::support::{assert_fails, assert_fails_with, holds_only_for};

wakeline_tests::both_spaces!(
    lengths_around_every_boundary_are_sorted_stably,
    every_spread_of_keys_is_sorted_stably,
    unsigned_keys_are_sorted,
    signed_keys_are_sorted,
    floats_are_in_total_order_and_keep_their_bits,
    values_of_every_size_move_with_their_keys,
    subviews_are_sorted_and_their_neighbours_left_alone,
    views_that_do_not_pair_up_are_refused,
    a_sort_is_one_launch_with_no_fence,
    a_sort_waits_for_other_instances_and_they_for_it,
    an_injected_fault_changes_nothing,
    invalid_keys_make_the_values_invalid,
    pipelines_and_replayed_graphs_sort,
    threads_sort_on_one_instance,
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

/// Lengths that one workgroup sorts alone, on lavapipe and on hardware, and one that takes several
/// workgroups or threads.
const SHORT_AND_LONG: [usize; 3] = [230, 700, 20_011];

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
    // The CPU leaves up to 80 keys to the standard library, and the GPU has tiles of 17 * 256.
    let around = powers.chain([80, 17 * 256]).flat_map(|len| len - 1..=len + 1);
    for len in around.chain([0, 131_073, 17 * 256 * 121 + 1]) {
        check::<u32>(exec, &random_keys(&mut random, len), "random")?;
    }
    Ok(())
}

fn every_spread_of_keys_is_sorted_stably<E: ExecutionSpace>(exec: &E) -> Result<()> {
    type Spread = fn(u64, u64) -> u64;
    let spreads: [(&str, Spread); 12] = [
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
        ("the last differs", |at, _| u64::from(at == 20_011) << 24 ^ 1 << 24),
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
        let wide = |at| std::array::from_fn::<_, 1025, _>(|k| (at + 7 * k) as u8);
        check_pairs(exec, &keys[..len / 20], wide, "more pieces than a workgroup copies")?;
        let padded =
            |at| Padded { mass: at as f64, is_fixed: at % 2 == 0, cell: at as u32, kind: 5 };
        check_pairs(exec, &keys, padded, "a struct")?;
        // Keys of one byte take an odd number of rounds on the GPU.
        check_pairs(exec, &random_keys::<u8>(&mut random, len), padded, "a struct by a byte")?;
    }
    Ok(())
}

fn subviews_are_sorted_and_their_neighbours_left_alone<E: ExecutionSpace>(exec: &E) -> Result<()> {
    fn check_within_one_view<K: Key + Ord>(exec: &impl ExecutionSpace, len: usize) -> Result<()> {
        let mut expected = random_keys::<K>(&mut Rng::with_seed(5), 2 * len + 5);
        let (whole, keys, values) =
            (exec.view_from("whole", &expected)?, 3..len + 3, len + 3..2 * len + 3);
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

fn views_that_do_not_pair_up_are_refused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view_from("x", &[3, 2, 1])?, exec.view::<f32>("y", 2)?);
    let (front, back) = (x.subview(0..2)?, x.subview(1..3)?);
    let trace = record(|| {
        let lengths = r#"cannot launch "uneven": each key needs one value, but view "x" has 3 keys and view "y" has 2 values"#;
        assert_fails(exec.sort_by_key("uneven", &x, &y), InvalidArgument, lengths);
        let overlap = r#"cannot launch "sort_by_key": the keys and the values overlap in view "x""#;
        assert_fails(exec.sort_by_key("", &x, &x), Conflict, overlap);
        assert_fails(exec.sort_by_key("", &front, &back), Conflict, overlap);
        let stages = exec.scheduler().schedule().sort("", &x).sort_by_key("uneven", &x, &y);
        assert_fails(stages.sync_wait(), InvalidArgument, lengths);
    });
    contains_none!(trace, BeginParallelFor);
    assert_eq!(x.to_vec()?, [3, 2, 1]);
    Ok(())
}

fn a_sort_is_one_launch_with_no_fence<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for len in [0, 1, 300, 20_011] {
        let (keys, values) = (exec.view::<u32>("keys", len)?, exec.view::<u32>("values", len)?);
        let sort = || {
            exec.sort("", &keys).and_then(|()| exec.sort_by_key("by cell", &keys, &values)).unwrap()
        };
        let trace = record(sort);
        holds_only_for("by cell", "sort_by_key", |name| {
            contains_exactly!(trace, [
                BeginParallelFor { name: "sort", dev_id: exec.id(), event_id: ?first },
                EndParallelFor { event_id: ?first },
                BeginParallelFor { name, event_id: ?second },
                EndParallelFor { event_id: ?second },
            ])
        });
        trace.check()?;
        assert_eq!(profile(sort).1.kernel("by cell")?.count(), 1);
    }
    Ok(())
}

fn a_sort_waits_for_other_instances_and_they_for_it<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let mut keys = random_keys::<u32>(&mut Rng::with_seed(6), 20_011);
    let [sorter] = exec.partition()?;
    let (view, copy) = (exec.view_from("keys", &keys)?, exec.view("copy", keys.len())?);
    let trace =
        record(|| sorter.sort("", &view).and_then(|()| exec.deep_copy(&copy, &view)).unwrap());
    holds_only_for(sorter.id(), exec.id(), |dev_id| {
        contains_in_order!(
            trace,
            [
                Wait { dev_id },
                BeginParallelFor { dev_id },
                Wait { dev_id: exec.id() },
                BeginDeepCopy,
            ]
        )
    });
    keys.sort();
    assert_same(&copy.to_vec()?, &keys, "copied");
    Ok(())
}

fn an_injected_fault_changes_nothing<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let keys = exec.view_from("keys", &[2_u32, 1])?;
    let _fault =
        inject(step!(BeginParallelFor { name: "sort" }), || Error::new(OutOfMemory, "no room"))
            .times(1);
    assert_fails(exec.sort("", &keys), OutOfMemory, r#"cannot launch "sort": no room"#);
    assert_eq!(keys.to_vec()?, [2, 1]);
    exec.sort("", &keys)?;
    assert_eq!(keys.to_vec()?, [1, 2]);
    Ok(())
}

fn invalid_keys_make_the_values_invalid<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn next(i: usize, y: &mut u32, x: &[u32]) {
        *y = x[i + 1];
    }

    let (keys, values) = (exec.view("keys", 4)?, exec.view("values", 4)?);
    let fenced = |launched: Result<()>| launched.and_then(|()| exec.fence(""));
    let culprit = [r#"kernel "culprit" failed"#];
    assert_fails_with(
        fenced(exec.parallel_for("culprit", 0..4, next(&keys, &values))),
        KernelFault,
        &culprit,
    );
    assert_fails_with(fenced(exec.sort_by_key("", &keys, &values)), KernelFault, &culprit);
    assert_fails_with(values.to_vec(), KernelFault, &culprit);
    Ok(())
}

#[kernel]
fn scramble(i: usize, key: &mut u32, value: &mut u32, factor: u32) {
    (*key, *value) = ((i as u32).wrapping_mul(factor) >> 12, i as u32);
}

/// The keys that `scramble` gives, in order, and their values.
fn scrambled(len: usize, factor: u32) -> (Vec<u32>, Vec<u32>) {
    let mut pairs = Vec::from_iter((0..len as u32).map(|i| (i.wrapping_mul(factor) >> 12, i)));
    pairs.sort();
    pairs.into_iter().unzip()
}

fn pipelines_and_replayed_graphs_sort<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (keys, values, len) = (exec.view("keys", 9001)?, exec.view("values", 9001)?, 9001);
    let (others, unused) = (exec.view("others", 2 * len)?, exec.view("unused", 2 * len)?);
    let direct =
        exec.scheduler().schedule().parallel_for("", 0..len, scramble(&keys, &values, 99_991));
    direct.sort_by_key("", &keys, &values).sync_wait()?;
    assert!((keys.to_vec()?, values.to_vec()?) == scrambled(len, 99_991));

    // The two sorts have no order between them, and share their temporary storage.
    let start = || exec.graph_scheduler().schedule();
    let pairs = start().parallel_for("scramble", 0..len, scramble(&keys, &values, 1));
    let alone = start().parallel_for("scramble", 0..2 * len, scramble(&others, &unused, 1));
    let mut graph = when_all((pairs.sort_by_key("pairs", &keys, &values), alone.sort("", &others)))
        .instantiate()?;
    for run in 0..12_u32 {
        let factor = 0x9e37_79b9_u32.wrapping_mul(run) >> run;
        graph.set_argument("scramble", "factor", factor)?;
        graph.submit()?;
        if run % 4 == 0 {
            assert_eq!(profile(|| graph.submit().unwrap()).1.kernel("pairs")?.count(), 1);
        }
        let trace = record(|| graph.submit().unwrap());
        holds_only_for(exec.id(), u32::MAX, |dev_id| {
            contains_exactly!(trace, [GraphSubmit { dev_id }])
        });
        assert!((keys.to_vec()?, values.to_vec()?) == scrambled(len, factor), "run {run}");
        assert!(others.to_vec()? == scrambled(2 * len, factor).0, "run {run}");
    }
    Ok(())
}

fn threads_sort_on_one_instance<E: ExecutionSpace>(exec: &E) -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let sort_some = |seed: u64| {
        let mut random = Rng::with_seed(seed);
        [9000, 30_000, 5000]
            .into_iter()
            .try_for_each(|len| check::<u32>(exec, &random_keys(&mut random, len), "threads"))
    };
    std::thread::scope(|scope| {
        let threads = [1, 2, 3].map(|seed| scope.spawn(move || sort_some(seed)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn every_number_of_threads_sorts_alike_even_from_a_busy_pool() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let mut random = Rng::with_seed(7);
    let skewed = Vec::from_iter((0..150_000).map(|_| random.u64(..) >> random.u32(..64)));
    for threads in [1, 3, 16] {
        let pool = std::sync::Arc::new(
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(),
        );
        let exec = Cpu::in_pool(pool.clone());
        check(&exec, &skewed, "from outside").unwrap();
        if threads == 3 {
            pool.broadcast(|_| check_keys(&exec, &skewed, "from every worker").unwrap());
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_cpu_with_no_room_for_the_storage_loses_nothing() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let exec = Cpu::new();
    // The pages of the values are never touched, so they take only address space.
    let (keys, values) =
        (exec.view::<u8>("keys", 1 << 20)?, exec.view::<[u64; 32]>("values", 1 << 20)?);
    keys.subview(0..3)?.copy_from(&[3, 2, 1])?;
    let statistics = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = statistics.split(' ').next().unwrap().parse().unwrap();
    // SAFETY: the calls only read a setting and lower a limit of this process, which runs one test.
    unsafe {
        let bytes = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + (128 << 20);
        assert_eq!(
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }),
            0
        );
    }
    let message = r#"cannot launch "large": a sort needs 269484032 bytes of temporary storage: the host is out of memory"#;
    let trace =
        record(|| assert_fails(exec.sort_by_key("large", &keys, &values), OutOfMemory, message));
    assert_eq!(trace.len(), 0);
    let graph = exec.graph_scheduler().schedule().sort_by_key("large", &keys, &values);
    assert_fails(graph.sync_wait(), OutOfMemory, message);
    assert_eq!(keys.subview(0..3)?.to_vec()?, [3, 2, 1]);
    Ok(())
}
