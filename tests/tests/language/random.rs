//! `Rng` gives Philox's words, the right distributions, and the same bits everywhere.

use std::sync::Arc;

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::oracle::{Random, agree, combinations, run};

wakeline_tests::both_spaces!(
    the_first_block_is_the_published_one,
    f32s_have_the_hosts_bits,
    f64s_have_the_hosts_bits,
    any_order_of_calls_has_the_hosts_bits,
    ranges_have_the_hosts_numbers,
    an_empty_range_is_a_fault,
);

const DRAWS: usize = 60_000;

fn seeds_and_streams(count: usize) -> Vec<[u64; 2]> {
    let mut random = Random(5);
    let edges = combinations(&[0, 1, u32::MAX.into(), 1 << 32, u64::MAX]);
    edges.into_iter().chain((0..count).map(|_| [random.word(), random.word()])).collect()
}

fn the_first_block_is_the_published_one<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn first_block(i: usize, words: &mut [u32; 4], seed: u64) {
        let mut rng = Rng::new(seed, i as u64);
        *words = [rng.next_u32(), rng.next_u32(), rng.next_u32(), rng.next_u32()];
    }
    let words = exec.view("words", 1)?;
    exec.single("", first_block(&words, 0))?;
    assert_eq!(words.to_vec()?, [[0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]]);
    Ok(())
}

fn f32s_have_the_hosts_bits<E: ExecutionSpace>(exec: &E) {
    let singles = function!(|input: [u64; 2]| -> [u32; 3] {
        let mut rng = Rng::new(input[0], input[1]);
        let [a, b, c]: [f32; 3] = [rng.uniform(), rng.normal(), rng.normal()];
        [a.to_bits(), b.to_bits(), c.to_bits()]
    });
    agree(exec, seeds_and_streams(20_000), singles);
}

fn f64s_have_the_hosts_bits<E: ExecutionSpace>(exec: &E) {
    let doubles = function!(|input: [u64; 2]| -> [u64; 3] {
        let mut rng = Rng::new(input[0], input[1]);
        let [a, b, c]: [f64; 3] = [rng.uniform(), rng.normal(), rng.normal()];
        [a.to_bits(), b.to_bits(), c.to_bits()]
    });
    agree(exec, seeds_and_streams(20_000), doubles);
}

fn any_order_of_calls_has_the_hosts_bits<E: ExecutionSpace>(exec: &E) {
    let calls = function!(|input: [u64; 2]| -> [u64; 20] {
        let (mut rng, mut drawn) = (Rng::new(input[0], input[1]), [0; 20]);
        for (turn, bits) in drawn.iter_mut().enumerate() {
            *bits = match input[0] >> (3 * turn) & 7 {
                0 => rng.next_u32() as u64,
                1 => rng.next_u64(),
                2 => rng.uniform::<f32>().to_bits() as u64,
                3 => rng.uniform::<f64>().to_bits(),
                4 | 5 => rng.normal::<f32>().to_bits() as u64,
                6 => rng.normal::<f64>().to_bits(),
                _ => rng.range(0, 3 << 30),
            };
        }
        drawn
    });
    agree(exec, seeds_and_streams(500), calls);
}

fn ranges_have_the_hosts_numbers<E: ExecutionSpace>(exec: &E) {
    let bounds = [i64::MIN, i32::MIN.into(), -7, 0, 1, 6, i32::MAX.into(), 1 << 32, i64::MAX];
    let pairs = combinations::<_, 2>(&bounds).into_iter().filter(|[low, high]| low < high);
    let inputs = pairs.flat_map(|[low, high]| (0..20).map(move |stream| [low, high, stream]));
    let draw = function!(|input: [i64; 3]| -> [i64; 3] {
        let [low, high, stream] = input;
        let mut rng = Rng::new(3, stream as u64);
        let wide = rng.range(low, high);
        assert!(low <= wide && wide < high);
        let narrow = rng.range((low >> 33) as i32, (high >> 33) as i32 + 1);
        [wide, narrow as i64, rng.range(0, high.abs_diff(low)) as i64]
    });
    agree(exec, inputs, draw);
}

fn an_empty_range_is_a_fault<E: ExecutionSpace>(exec: &E) {
    struct Between;

    #[device]
    impl wakeline_test_kernels::Function for Between {
        type Input = [i32; 2];
        type Output = i32;

        fn apply([low, high]: [i32; 2]) -> i32 {
            Rng::new(0, 0).range(low, high)
        }
    }
    assert_eq!(run::<Between>(exec, &[[4, 5]]).unwrap(), [4]);
    for bounds in [[4, 4], [5, 4]] {
        let error = run::<Between>(exec, &[bounds]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::KernelFault);
        assert!(error.to_string().contains("`Rng::range` needs `low < high`"), "{error}");
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn f32s_need_neither_f64_nor_exact_division() {
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.args(["random::gpu::f32s_have_the_hosts_bits", "--exact", "--ignored"]);
    let output = again.env("WAKELINE_HIDE", "f64,arithmetic").output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(stdout.contains(" 1 passed"), "{stdout}");
}

#[test]
fn the_thread_count_changes_nothing() -> Result<()> {
    #[kernel]
    fn noise(i: usize, x: &mut f32) {
        *x = Rng::new(9, i as u64).normal();
    }
    let expected: Vec<f32> = (0..DRAWS).map(|i| Rng::new(9, i as u64).normal()).collect();
    for threads in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let exec = Cpu::in_pool(Arc::new(pool));
        let x = exec.view("x", DRAWS)?;
        exec.parallel_for("", 0..DRAWS, noise(&x))?;
        assert!(x.to_vec()? == expected);
    }
    Ok(())
}

/// A program's results must not change with a new release.
#[test]
fn the_numbers_stay_as_they_are() {
    let mut rng = Rng::new(0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3210);
    let singles: [f32; 3] = [rng.uniform(), rng.normal(), rng.normal()];
    let doubles: [f64; 3] = [rng.uniform(), rng.normal(), rng.normal()];
    let integers = [rng.range(-5, 1000), rng.range(0, 3_i64 << 60)];
    assert_eq!(singles, [0.683_390_44, 0.020_656_75, 0.272_649_32]);
    assert_eq!(
        doubles,
        [0.275_176_854_320_458_7, -0.172_722_424_378_038_5, 0.787_510_293_235_640_5]
    );
    assert_eq!(integers, [575, 490_463_644_226_620_712]);
}

/// Pearson's test of draws along one stream, across streams and across seeds. `bin` draws a
/// position in `chances`.
fn fits(chances: &[f64], bin: impl Fn(&mut Rng) -> usize) -> bool {
    let mut one_stream = Rng::new(1, 2);
    let sources: [&mut dyn FnMut(u64) -> usize; 3] =
        [&mut |_| bin(&mut one_stream), &mut |k| bin(&mut Rng::new(1, k)), &mut |k| {
            bin(&mut Rng::new(k, 1))
        }];
    sources.into_iter().all(|draw| {
        let mut counts = vec![0.0; chances.len()];
        (0..DRAWS as u64).for_each(|k| counts[draw(k)] += 1.0);
        let expected = chances.iter().map(|chance| chance * DRAWS as f64);
        let statistic: f64 = expected.zip(counts).map(|(e, count)| (count - e).powi(2) / e).sum();
        let freedom = (chances.len() - 1) as f64;
        statistic < freedom + 5.0 * (2.0 * freedom).sqrt()
    })
}

#[test]
fn successive_uniform_numbers_fill_the_square() {
    fn cell<T: Float>(rng: &mut Rng) -> usize {
        let mut eighth = || (rng.uniform::<T>().cast::<f64>() * 8.0) as usize;
        8 * eighth() + eighth()
    }
    assert!(fits(&[1.0 / 64.0; 64], cell::<f32>));
    assert!(fits(&[1.0 / 64.0; 64], cell::<f64>));
    assert!(!fits(&[1.0 / 64.0; 64], |rng| 8 * (cell::<f32>(&mut rng.clone()) / 8)
        + cell::<f32>(rng) / 8));
}

#[test]
fn successive_normal_numbers_are_normal_and_independent() {
    /// The chances of the six parts that -2, -1, 0, 1 and 2 cut the line into.
    const PARTS: [f64; 6] = [0.022_750, 0.135_905, 0.341_345, 0.341_345, 0.135_905, 0.022_750];
    fn cell<T: Float>(rng: &mut Rng, spread: f64) -> usize {
        let mut part = || ((spread * rng.normal::<T>().cast::<f64>() + 3.0) as usize).min(5);
        6 * part() + part()
    }
    let chances: Vec<_> = PARTS.iter().flat_map(|a| PARTS.map(|b| a * b)).collect();
    assert!(fits(&chances, |rng| cell::<f32>(rng, 1.0)));
    assert!(fits(&chances, |rng| cell::<f64>(rng, 1.0)));
    assert!(!fits(&chances, |rng| cell::<f64>(rng, 1.03)));
}

/// With three quarters of a type's numbers, a remainder favours the lowest third, and a product
/// with no rejection favours each third number.
#[test]
fn ranges_have_no_bias() {
    let cell = |number: u64, third: u64| (number / third * 3 + number % 3) as usize;
    let fair = [1.0 / 9.0; 9];
    assert!(fits(&fair, |rng| cell(rng.range(0, 3_u32 << 30).into(), 1 << 30)));
    assert!(fits(&fair, |rng| cell(rng.range(0, 3 << 62), 1 << 62)));
    assert!(fits(&fair, |rng| (rng.range(-4, 5) + 4) as usize));
    assert!(!fits(&fair, |rng| cell(rng.next_u64() % (3 << 62), 1 << 62)));
    assert!(!fits(&fair, |rng| cell((u64::from(rng.next_u32()) * 3) >> 2, 1 << 30)));
}

#[test]
fn a_range_does_not_depend_on_the_type() {
    for stream in 0..100 {
        let rng = Rng::new(4, stream);
        let expected = { rng }.range(3_u32, 1000);
        assert_eq!({ rng }.range(3_i64, 1000), i64::from(expected));
        assert_eq!({ rng }.range(3_usize, 1000), expected as usize);
    }
}
