//! The CPU beside rayon and the standard library. Keys alone go to their unstable sorts, and pairs to
//! their stable ones.
//!
//! A sample sorts different inputs in turn, so that no branch predictor learns a short one.

use std::cmp::Ordering;
use std::time::Instant;

use rayon::prelude::*;
use wakeline::Result;
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::ROUNDS;
use crate::choice::Choice;
use crate::inputs::{Case, input, sort};

const SIZES: [usize; 7] = [10, 100, 1000, 10_000, 100_000, 1_000_003, 10_000_000];

/// A sample sorts at least about this many keys.
const KEYS_PER_SAMPLE: usize = 2_000_000;

pub fn run(choice: &Choice) -> Result<()> {
    let exec = Cpu::new();
    let title = format!("Sorts on {} threads", exec.threads());
    let columns = ["case", "Wakeline", "rayon", "std", "rayon / Wakeline", "std / Wakeline"];
    let table = Table::new(&title, &columns);
    for case in Case::all(choice, &SIZES, 1_000_003) {
        let [ours, rayon, std] = match case.key {
            "u32" => measure(&exec, case, u32::cmp)?,
            "u64" => measure(&exec, case, u64::cmp)?,
            _ => measure(&exec, case, f32::total_cmp)?,
        };
        let [by_rayon, by_std] = [rayon, std].map(|theirs| format!("{:.2}", theirs / ours));
        table.row(&[case.to_string(), time(ours), time(rayon), time(std), by_rayon, by_std]);
    }
    Ok(())
}

fn measure<K: Number>(
    exec: &Cpu,
    case: Case,
    order: impl Fn(&K, &K) -> Ordering + Sync,
) -> Result<[f64; 3]> {
    let (len, inputs) = (case.len, KEYS_PER_SAMPLE.div_ceil(case.len).min(500));
    let given = input::<K, _>(exec, inputs * len, case.spread)?;
    let (given_keys, given_values) = (given.0.to_vec()?, given.1.to_vec()?);
    let views: Vec<_> = (0..inputs).map(|_| input::<K, _>(exec, len, 0)).collect::<Result<_>>()?;
    let mut ours = || {
        let given = given_keys.chunks(len).zip(given_values.chunks(len));
        for ((keys, values), given) in views.iter().zip(given) {
            keys.copy_from(given.0).and_then(|()| values.copy_from(given.1)).unwrap();
        }
        seconds_each(inputs, || views.iter().for_each(|views| sort(exec, case, views)))
    };
    let keys = || views.iter().flat_map(|(keys, _)| keys.to_vec().unwrap());

    if !case.has_values() {
        let mut rayon = Rival::new(&given_keys, len, |it| it.par_sort_unstable_by(&order));
        let mut std = Rival::new(&given_keys, len, |it| it.sort_unstable_by(&order));
        let times = interleaved(ROUNDS, [&mut ours, &mut || rayon.time(), &mut || std.time()]);
        assert!(keys().eq(rayon.items.iter().copied()) && rayon.items == std.items, "{case}");
        return Ok(times);
    }
    let pairs = Vec::from_iter(given_keys.iter().copied().zip(given_values.iter().copied()));
    let by_key = |a: &(K, u32), b: &(K, u32)| order(&a.0, &b.0);
    let mut rayon = Rival::new(&pairs, len, |it| it.par_sort_by(by_key));
    let mut std = Rival::new(&pairs, len, |it| it.sort_by(by_key));
    let times = interleaved(ROUNDS, [&mut ours, &mut || rayon.time(), &mut || std.time()]);
    let sorted = keys().zip(views.iter().flat_map(|(_, values)| values.to_vec().unwrap()));
    assert!(sorted.eq(rayon.items.iter().copied()) && rayon.items == std.items, "{case}");
    Ok(times)
}

fn seconds_each(calls: usize, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() / calls as f64
}

/// A sort of slices, which sorts each `len` of the given items.
struct Rival<'a, T, F> {
    given: &'a [T],
    items: Vec<T>,
    len: usize,
    sort: F,
}

impl<'a, T: Copy, F: Fn(&mut [T])> Rival<'a, T, F> {
    fn new(given: &'a [T], len: usize, sort: F) -> Self {
        Self { given, items: given.to_vec(), len, sort }
    }

    fn time(&mut self) -> f64 {
        self.items.copy_from_slice(self.given);
        let calls = self.items.len() / self.len;
        seconds_each(calls, || self.items.chunks_mut(self.len).for_each(&self.sort))
    }
}
