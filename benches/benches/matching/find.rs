//! Finds the last event, by name and device.

use std::hint::black_box;
use std::time::Duration;

use googletest::prelude::{assert_that, contains, eq, matches_pattern};
use wakeline::prelude::{Event, contains_in_order, emit, record};
use wakeline_benches::{Table, interleaved, seconds_per_call, time};

#[derive(Event, Debug, Clone)]
enum Call {
    Begin { name: String, dev_id: u32, event_id: u64 },
    End { event_id: u64 },
}

fn calls(count: u64) -> Vec<Call> {
    let begin = |name: &str, event_id| Call::Begin { name: name.into(), dev_id: 1, event_id };
    let names = ["stencil", "axpy", "kernel", "dot product"];
    let call = |index: u64| match (index % 2, index / 2) {
        (0, event_id) => begin(names[event_id as usize % names.len()], event_id),
        (_, event_id) => Call::End { event_id },
    };
    (0..count - 1).map(call).chain([begin("needle", count)]).collect()
}

pub fn run() {
    let columns = [
        "events",
        "slice",
        "Trace",
        "googletest",
        "plain loop",
        "googletest / slice",
        "slice / loop",
    ];
    let table = Table::new("Finding the last event, time per event", &columns);
    let sample = |work: &dyn Fn()| seconds_per_call(Duration::from_millis(20), work);
    for count in [10, 100, 10_000, 1_000_000] {
        let log = calls(count);
        let trace = record(|| log.iter().cloned().for_each(emit));
        let on_slice =
            || contains_in_order!(black_box(&log), [Call::Begin { name: "needle", dev_id: 1 }]);
        let on_trace =
            || contains_in_order!(black_box(&trace), [Call::Begin { name: "needle", dev_id: 1 }]);
        let googletest = || {
            let step = matches_pattern!(Call::Begin { name: eq("needle"), dev_id: eq(&1), .. });
            assert_that!(black_box(&log), contains(step));
        };
        let plain = || {
            let is_needle = |call: &Call| matches!(call, Call::Begin { name, dev_id: 1, .. } if name == "needle");
            assert!(black_box(&log).iter().any(is_needle));
        };
        let [slice, trace, googletest, plain] = interleaved(
            9,
            [
                &mut || sample(&on_slice),
                &mut || sample(&on_trace),
                &mut || sample(&googletest),
                &mut || sample(&plain),
            ],
        );
        let times = [slice, trace, googletest, plain].map(|seconds| time(seconds / count as f64));
        let ratios = [googletest / slice, slice / plain].map(|ratio| format!("{ratio:.2}"));
        table.row(&[&[count.to_string()][..], &times, &ratios].concat());
    }
}
