//! What each way of observing adds to a region.

use std::hint::black_box;
use std::time::Instant;

use wakeline::prelude::*;
use wakeline_benches::{Table, median, time};

const REGIONS: u32 = if cfg!(debug_assertions) { 5_000 } else { 50_000 };

fn row<T>(table: &Table, name: &str, observe: impl Fn() -> T) {
    let sample = |_| {
        let _observer = observe();
        let start = Instant::now();
        for _ in 0..REGIONS {
            drop(region(black_box("solve")));
        }
        start.elapsed().as_secs_f64() / f64::from(2 * REGIONS)
    };
    table.row(&[name.into(), time(median((0..15).map(sample).collect()))]);
}

pub fn run() {
    let table = Table::new("Observers of regions", &["observer of a push or a pop", "per event"]);
    let names = ["a", "b", "c", "d"];
    row(&table, "a recorder", || Recorder::all().start());
    row(&table, "a recorder of another type", || Recorder::<BeginFence>::new().start());
    row(&table, "two recorders", || [Recorder::all().start(), Recorder::all().start()]);
    row(&table, "keep_last(1000)", || Recorder::all().keep_last(1000).start());
    row(&table, "timed()", || Recorder::all().timed().start());
    row(&table, "filter(in_region(..))", || Recorder::all().filter(in_region("solve")).start());
    row(&table, "a closure", || listen(|event: &dyn wakeline::AnyEvent| _ = black_box(event)));
    row(&table, "four timers, no match", || names.map(|name| TimerListener::first(named(name))));
    row(&table, "a sequence of four, no match", || TimerListener::sequence(names.map(named)));
    row(&table, "a timer of every match", || TimerListener::every(named("solve")));
    row(&table, "a profile", wakeline::Profiler::start);
    row(&table, "a filter that drops all", || Recorder::all().filter(named("other")).start());

    let table = Table::new(
        "Many listeners",
        &["registered, called once and dropped", "for each", "process-wide"],
    );
    for count in [1_000, 10_000, 100_000] {
        let each = |register: fn() -> Box<dyn std::any::Any>| {
            let start = Instant::now();
            let guards: Vec<_> = (0..count).map(|_| register()).collect();
            marker("to all");
            drop(guards);
            time(start.elapsed().as_secs_f64() / f64::from(count))
        };
        let scoped = each(|| Box::new(listen(|_: &ProfileEvent| {})));
        table.row(&[
            count.to_string(),
            scoped,
            each(|| Box::new(listen_all(|_: &ProfileEvent| {}))),
        ]);
    }
}
