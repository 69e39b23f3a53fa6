//! The GPU beside CUB. Each side copies the input before every sort, and the time of its copies alone
//! is taken off.

use std::time::{Duration, Instant};

use wakeline::Result;
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::ROUNDS;
use crate::choice::Choice;
use crate::inputs::{Case, input, sort};
use crate::peer::Peer;

const SIZES: [usize; 6] = [1000, 10_000, 100_000, 1_000_003, 12_345_678, 1 << 26];
const SPAN: Duration = Duration::from_millis(10);

pub fn run(choice: &Choice, exec: &Gpu, peer: &mut Peer) -> Result<()> {
    let title = format!("Sorts on {}", exec.device_name());
    let table = Table::new(&title, &["case", "Wakeline", "CUB", "CUB / Wakeline"]);
    for case in Case::all(choice, &SIZES, 1 << 26) {
        let [ours, theirs] = match case.key {
            "u32" => measure::<u32>(exec, peer, case)?,
            "u64" => measure::<u64>(exec, peer, case)?,
            _ => measure::<f32>(exec, peer, case)?,
        };
        table.row(&[case.to_string(), time(ours), time(theirs), format!("{:.2}", theirs / ours)]);
    }
    Ok(())
}

#[kernel]
fn weighted<T: Number>(i: usize, item: &T) -> u64 {
    (item.cast::<i64>() as u64).wrapping_mul(2 * i as u64 + 1)
}

fn digest<T: Number>(exec: &Gpu, view: &View<T, Gpu>) -> Result<u64> {
    exec.parallel_reduce("", 0..view.len(), std::num::Wrapping(Sum), weighted(view))
}

fn measure<K: Number>(exec: &Gpu, peer: &mut Peer, case: Case) -> Result<[f64; 2]> {
    let Case { what, key, spread, len } = case;
    let (given, views) = (input::<K, _>(exec, len, spread)?, input::<K, _>(exec, len, spread)?);
    let copy = || {
        exec.deep_copy(&views.0, &given.0).unwrap();
        if case.has_values() {
            exec.deep_copy(&views.1, &given.1).unwrap();
        }
    };
    let copy_and_sort = || {
        copy();
        sort(exec, case, &views);
    };
    let mut race = |what: &str, ours: &dyn Fn()| {
        let (checksum, ()) = peer.set(&format!("{what},{key},{spread}"), "f32", len, ours);
        (checksum, interleaved(ROUNDS, [&mut || seconds(exec, ours), &mut || peer.time(SPAN)]))
    };
    let (_, copies) = race(&format!("copy_{what}"), &copy);
    let (checksum, sorts) = race(what, &copy_and_sort);

    let of_values = if case.has_values() { digest(exec, &views.1)? } else { 0 };
    let sum = digest(exec, &views.0)?.wrapping_add(of_values);
    assert_eq!(f64::from((sum ^ sum >> 32) as u32), checksum, "{case}");
    Ok([0, 1].map(|side| sorts[side] - copies[side]))
}

/// The seconds for each call, over a batch with one fence that lasts at least `SPAN`, as the peer does.
fn seconds(exec: &Gpu, work: &dyn Fn()) -> f64 {
    let batch = |calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| work());
        exec.fence("").unwrap();
        (start.elapsed(), calls)
    };
    batch(1);
    let mut batches = (0..).map(|doublings| batch(1 << doublings));
    let (elapsed, calls) = batches.find(|it| it.0 >= SPAN).expect("there is no last batch");
    elapsed.as_secs_f64() / f64::from(calls)
}
