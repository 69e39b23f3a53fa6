//! Finds the last event, by name and device.

use std::hint::black_box;
use std::time::Duration;

use googletest::prelude::{assert_that, contains, eq, matches_pattern};
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, seconds_per_call, time};

const COUNTS: [u64; 3] = [100, 10_000, 1_000_000];

/// A user's own enum.
#[derive(Event, Debug, Clone)]
enum Call {
    Begin { name: String, dev_id: u32, event_id: u64 },
    End { event_id: u64 },
}

/// One type for each event, as a recording of kernels has.
#[event_set]
enum Kernel {
    BeginParallelFor,
    EndParallelFor,
}

/// Begins and Ends in turn. Only the last is named "needle".
fn events<T>(count: u64, begin: fn(&str, u64) -> T, end: fn(u64) -> T) -> Vec<T> {
    let names = ["stencil", "axpy", "kernel", "dot product"];
    let event = |index: u64| match (index % 2, index / 2) {
        (0, event_id) => begin(names[event_id as usize % names.len()], event_id),
        (_, event_id) => end(event_id),
    };
    (0..count - 1).map(event).chain([begin("needle", count)]).collect()
}

fn table(title: &str) -> Table {
    let ratios = ["googletest / slice", "googletest / Trace", "slice / loop"];
    let columns = [&["events", "slice", "Trace", "googletest", "plain loop"][..], &ratios].concat();
    Table::new(&format!("Finding the last event, time per event: {title}"), &columns)
}

fn row(table: &Table, count: u64, rivals: [&dyn Fn(); 4]) {
    let mut samplers = rivals.map(|work| move || seconds_per_call(Duration::from_millis(10), work));
    let times = interleaved(11, samplers.each_mut().map(|sampler| sampler as _));
    let [slice, trace, googletest, plain] = times;
    let ratios = [googletest / slice, googletest / trace, slice / plain].map(|r| format!("{r:.2}"));
    let times = times.map(|seconds| time(seconds / count as f64));
    table.row(&[&[count.to_string()][..], &times, &ratios].concat());
}

fn own_enum() {
    let table = table("one enum");
    for count in COUNTS {
        let begin = |name: &str, event_id| Call::Begin { name: name.into(), dev_id: 1, event_id };
        let log = events(count, begin, |event_id| Call::End { event_id });
        let trace = record(|| log.iter().cloned().for_each(emit));
        let is_needle =
            |call: &Call| matches!(call, Call::Begin { name, dev_id: 1, .. } if name == "needle");
        let googletest = || {
            let step = matches_pattern!(Call::Begin { name: eq("needle"), dev_id: eq(&1), .. });
            assert_that!(black_box(&log), contains(step));
        };
        row(
            &table,
            count,
            [
                &|| {
                    contains_in_order!(black_box(&log), [Call::Begin { name: "needle", dev_id: 1 }])
                },
                &|| {
                    contains_in_order!(
                        black_box(&trace),
                        [Call::Begin { name: "needle", dev_id: 1 }]
                    )
                },
                &googletest,
                &|| assert!(black_box(&log).iter().any(is_needle)),
            ],
        );
    }
}

fn built_in_events() {
    let table = table("built-in events");
    for count in COUNTS {
        let begin = |name: &str, event_id| {
            BeginParallelFor { name: name.into(), dev_id: 1, event_id }.into()
        };
        let log: Vec<Kernel> = events(count, begin, |event_id| EndParallelFor { event_id }.into());
        let trace = record(|| {
            log.iter().cloned().for_each(|event| match event {
                Kernel::BeginParallelFor(begin) => emit(begin),
                Kernel::EndParallelFor(end) => emit(end),
            });
        });
        let is_needle = |event: &Kernel| matches!(event, Kernel::BeginParallelFor(begin) if begin.name == "needle" && begin.dev_id == 1);
        let googletest = || {
            let begin =
                matches_pattern!(BeginParallelFor { name: eq("needle"), dev_id: eq(&1), .. });
            assert_that!(
                black_box(&log),
                contains(matches_pattern!(Kernel::BeginParallelFor(begin)))
            );
        };
        row(
            &table,
            count,
            [
                &|| {
                    contains_in_order!(
                        black_box(&log),
                        [BeginParallelFor { name: "needle", dev_id: 1 }]
                    )
                },
                &|| {
                    contains_in_order!(
                        black_box(&trace),
                        [BeginParallelFor { name: "needle", dev_id: 1 }]
                    )
                },
                &googletest,
                &|| assert!(black_box(&log).iter().any(is_needle)),
            ],
        );
    }
}

pub fn run() {
    own_enum();
    built_in_events();
}
