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

/// Events, and the rounds to time.
const SIZES: &[(u64, usize)] = match cfg!(debug_assertions) {
    true => &[(1_024, 9), (128_000, 3), (1_000_064, 1)],
    false => &[(1_024, 99), (128_000, 9), (1_000_064, 5), (10_000_000, 1)],
};

/// Each Begin is followed by the End of the operation that `ending` gives.
fn fences(pairs: u64, id: fn(u64) -> u64, ending: impl Fn(u64) -> u64) -> Trace {
    record(|| {
        for pair in 0..pairs {
            emit(BeginFence { event_id: id(pair), ..BeginFence::default() });
            emit(EndFence { event_id: id(ending(pair)) });
        }
    })
}

/// Operations begin 64 at a time, and end in another order.
fn overlapping_fences(pairs: u64, id: fn(u64) -> u64) -> Trace {
    record(|| {
        for first in (0..pairs).step_by(64) {
            let begin = |pair| BeginFence { event_id: id(pair), ..BeginFence::default() };
            (first..first + 64).map(begin).for_each(emit);
            (0..64).for_each(|place| emit(EndFence { event_id: id(first + place * 27 % 64) }));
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
        for &(events, rounds) in SIZES {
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

fn every_begin_ends(trace: &Trace) {
    for_every!(trace, BeginFence { event_id: ?f } => [EndFence { event_id: ?f }]);
}

pub fn run() {
    compare(
        "A Begin and its End, failing on near misses, with the report",
        |pairs, id| fences(pairs, id, |pair| pair + pairs),
        |trace| {
            let pair = pattern![BeginFence { event_id: ?f }, EndFence { event_id: ?f }];
            let failure = pair.check(trace).unwrap_err();
            assert_eq!(failure.kind(), FailureKind::Mismatch);
            black_box(failure.to_string());
        },
    );
    compare(
        "`for_every!` Begin has its End",
        |pairs, id| fences(pairs, id, |pair| pair),
        every_begin_ends,
    );
    compare(
        "The same, with 64 in flight that end out of order",
        overlapping_fences,
        every_begin_ends,
    );
    compare(
        "`for_every!` failing at the last Begin, with the report",
        |pairs, id| fences(pairs, id, |pair| pair).slice(..2 * pairs as usize - 1),
        |trace| {
            let every = pattern![BeginFence { event_id: ?f } => [EndFence { event_id: ?f }]];
            black_box(every.check(trace).unwrap_err().to_string());
        },
    );
}
