//! How the time of `Trace::merge` grows with the ranks and with their events.

use std::time::Instant;

use wakeline::prelude::*;
use wakeline_benches::{Table, median, time};

/// A rank whose launches are spread unevenly over one second, so that the ranks interleave at random.
fn rank(rank: u64, events: u64) -> Trace {
    let process = format!(r#"{{"name":"solver","id":{rank},"rank":{rank}}}"#);
    let mut text =
        format!(r#"{{"format":"wakeline-trace","version":2,"process":{process},"start":0}}"#);
    let (mut random, mut time) = (fastrand::Rng::with_seed(rank), 0);
    for event in 0..events {
        time += random.u64(0..2_000_000_000 / events);
        let (kind, rest) =
            if event % 2 == 0 { ("Begin", r#""name":"axpy","dev_id":1,"#) } else { ("End", "") };
        text += &format!(
            "\n{{\"time\":{time},\"thread\":0,\"{kind}ParallelFor\":{{{rest}\"event_id\":{}}}}}",
            event / 2
        );
    }
    text += &format!("\n{{\"end\":{{\"events\":{events}}}}}\n");
    Trace::loader().read(text.as_bytes()).unwrap()
}

fn seconds(work: impl Fn()) -> f64 {
    let sample = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    median((0..3).map(sample).collect())
}

pub fn run() {
    let table = Table::new(
        "Merging ranks",
        &["ranks x events", "merge", "an event", "then a count", "then a pairing"],
    );
    for (ranks, events) in
        [(256, 1_000), (256, 10_000), (256, 100_000), (16, 100_000), (64, 100_000)]
    {
        let traces = Vec::from_iter((0..ranks).map(|number| rank(number, events)));
        let merge = seconds(|| drop(Trace::merge(traces.clone()).unwrap()));
        let (job, total) = (Trace::merge(traces).unwrap(), (ranks * events) as usize);
        let count = seconds(|| contains_times!(job, BeginParallelFor { name: "axpy" }, total / 2));
        let pairing = seconds(|| {
            for_every!(job, BeginParallelFor { ?event_id } in Process { ?rank } => [EndParallelFor { ?event_id } in Process { ?rank }]);
        });
        table.row(&[
            format!("{ranks} x {events}"),
            time(merge),
            time(merge / total as f64),
            time(count),
            time(pairing),
        ]);
    }
}
