//! What instrumented code pays when nobody listens to it.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::{Step, heap};

const CALLS: u64 = if cfg!(debug_assertions) { 200_000 } else { 2_000_000 };

/// `black_box` keeps each call's checks inside the loop, and its cost is in every figure.
fn per_call(work: impl Fn(u64)) -> f64 {
    let start = Instant::now();
    for index in 0..CALLS {
        work(black_box(index));
    }
    start.elapsed().as_secs_f64() / CALLS as f64
}

fn row(table: &Table, name: &str, ours: impl Fn(u64), theirs: impl Fn(u64)) {
    let [our_time, their_time] =
        interleaved(15, [&mut || per_call(&ours), &mut || per_call(&theirs)]);
    let (_, allocated) = heap::measure(|| per_call(&ours));
    table.row(&[name.into(), time(our_time), time(their_time), allocated.to_string()]);
}

fn rows(title: &str) {
    let table = Table::new(title, &["per call", "Wakeline", "tracing", "bytes allocated"]);
    row(&table, "an empty loop", |_| {}, |_| {});
    row(
        &table,
        "an event",
        |index| emit(Step { index, value: 1 }),
        |index| tracing::info!(index, value = 1_u64),
    );
    row(
        &table,
        "a region, in and out",
        |_| drop(region("solve")),
        |_| drop(tracing::info_span!("solve").entered()),
    );
    row(
        &table,
        "a launch's Begin and End",
        |index| wakeline::__private::launch_events("axpy", index as u32),
        |index| drop(tracing::info_span!("axpy", dev_id = index).entered()),
    );
}

pub fn run() {
    rows("Nobody listens");

    let table = Table::new(
        "An event with no scope, beside a recorded one",
        &["recordings in the process", "events", "with no scope", "recorded", "ratio"],
    );
    for (recordings, events) in [(1, 100), (1, 10_000), (1, CALLS), (8, 10_000), (8, CALLS)] {
        let [unheard, recorded] = interleaved(
            15,
            [&mut || elsewhere(recordings, events, false), &mut || {
                elsewhere(recordings, events, true)
            }],
        );
        let ratio = format!("{:.2}", recorded / unheard);
        table.row(&[
            recordings.to_string(),
            events.to_string(),
            time(unheard),
            time(recorded),
            ratio,
        ]);
    }
}

/// The time of each event of another thread while this one has so many recordings, with their scope or none.
fn elsewhere(recordings: usize, events: u64, has_scope: bool) -> f64 {
    let _running: Vec<_> = (0..recordings).map(|_| Recorder::all().start()).collect();
    let scope = if has_scope { current_scope() } else { wakeline::Scope::default() };
    let emit_all = || {
        emit(Step { index: 0, value: 1 });
        let start = Instant::now();
        (0..events).for_each(|index| emit(Step { index: black_box(index), value: 1 }));
        start.elapsed().as_secs_f64() / events as f64
    };
    thread::scope(|threads| threads.spawn(|| scope.enter(emit_all)).join().unwrap())
}
