//! Ties Ends to Begins by id. No other matcher library can, so the peer is a loop with a `HashSet`.

use std::collections::HashSet;
use std::hint::black_box;
use std::time::Instant;

use wakeline::prelude::*;
use wakeline::{FailureKind, Trace};
use wakeline_benches::{Table, interleaved, time};

/// How the ids of `pairs` operations are drawn.
type Ids = (&'static str, fn(u64) -> u64);

const IDS: [Ids; 2] = [
    ("counted", |n| n),
    ("scattered", |n| (n ^ (n << 13)).wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(29)),
];

fn fences(pairs: u64, id: fn(u64) -> u64, end_offset: u64) -> Trace {
    record(|| {
        for pair in 0..pairs {
            emit(BeginFence { event_id: id(pair), ..BeginFence::default() });
            emit(EndFence { event_id: id(pair + end_offset) });
        }
    })
}

/// How many Ends close an open Begin, and how many Begins stay open.
fn by_hand(trace: &Trace) -> (usize, usize) {
    let (mut open, mut closed) = (HashSet::new(), 0);
    for event in trace {
        if let Some(begin) = event.downcast_ref::<BeginFence>() {
            open.insert(begin.event_id);
        } else if let Some(end) = event.downcast_ref::<EndFence>() {
            closed += usize::from(open.remove(&end.event_id));
        }
    }
    (closed, open.len())
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn compare(title: &str, trace_of: fn(u64, fn(u64) -> u64) -> Trace, ours: fn(&Trace)) {
    let table = Table::new(title, &["events", "ids", "Wakeline", "per event", "HashSet loop"]);
    for (name, id) in IDS {
        for (events, rounds) in [(100_000, 9), (1_000_000, 5), (10_000_000, 3)] {
            let trace = trace_of(events / 2, id);
            let [ours, by_hand] = interleaved(
                rounds,
                [&mut || seconds(|| ours(&trace)), &mut || {
                    seconds(|| _ = black_box(by_hand(&trace)))
                }],
            );
            let per_event = time(ours / events as f64);
            table.row(&[events.to_string(), name.into(), time(ours), per_event, time(by_hand)]);
        }
    }
}

pub fn run() {
    compare(
        "A Begin and its End, failing on near misses, with the report",
        |pairs, id| fences(pairs, id, pairs),
        |trace| {
            let pair = pattern![BeginFence { event_id: ?f }, EndFence { event_id: ?f }];
            let failure = pair.check(trace).unwrap_err();
            assert_eq!(failure.kind(), FailureKind::Mismatch);
            black_box(failure.to_string());
        },
    );
    compare(
        "`for_every!` Begin has its End",
        |pairs, id| fences(pairs, id, 0),
        |trace| for_every!(trace, BeginFence { event_id: ?f } => [EndFence { event_id: ?f }]),
    );
    compare(
        "`for_every!` failing at the last Begin, with the report",
        |pairs, id| fences(pairs, id, 0).slice(..2 * pairs as usize - 1),
        |trace| {
            let every = pattern![BeginFence { event_id: ?f } => [EndFence { event_id: ?f }]];
            black_box(every.check(trace).unwrap_err().to_string());
        },
    );
}
