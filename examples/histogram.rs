//! A histogram, through atomic adds.

mod common;

use wakeline::prelude::*;

const BINS: usize = 10;

#[kernel]
fn count(_i: usize, sample: &f32, bins: Atomic<u32>) {
    bins.add((*sample * bins.len() as f32) as usize, 1);
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let samples: Vec<_> = (0..500_000).map(|i| (i as f32 * 0.618_034).fract().powi(2)).collect();
    let (x, bins) = (exec.view_from("samples", &samples)?, exec.shared_view("bins", BINS)?);

    let (counts, trace) = record_with(|| {
        exec.parallel_for("count", 0..samples.len(), count(&x, &bins))?;
        bins.on_host()
    });

    let mut expected = [0; BINS];
    samples.iter().for_each(|sample| expected[(sample * BINS as f32) as usize] += 1);
    assert_eq!(*counts?, expected);
    // The host reads shared memory in place, so there is no copy.
    contains_exactly!(
        trace,
        [
            BeginParallelFor { name: "count" },
            EndParallelFor,
            BeginFence { name: "bins", cause: FenceCause::ReadBack },
            EndFence,
        ]
    );
    println!("{expected:?}");
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_exactly! failed", BeginParallelFor::clone);
}
