//! Waiting through many events that do not match, beside one search of the same events.

use std::hint::black_box;
use std::sync::mpsc::channel;
use std::thread;

use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::Net::{self, Acked, Closed, Sent};
use crate::thread_time;

fn cost(work: impl FnOnce()) -> f64 {
    let start = thread_time();
    work();
    thread_time() - start
}

/// One row for each source. Only the last of the events completes the pattern.
macro_rules! rows {
    ($table:ident, $name:literal, $events:expr, $steps:tt) => {{
        let events: &[Net] = &$events;
        let emit_all = || events.iter().copied().for_each(emit);
        let filled = || {
            let (sender, receiver) = channel();
            events.iter().for_each(|&event| sender.send(event).unwrap());
            receiver
        };
        let [search, backlog, live, drained, received] = interleaved(
            9,
            [
                &mut || {
                    let trace = record(emit_all);
                    cost(|| _ = black_box(contains_in_order!(trace, $steps)))
                },
                &mut || {
                    let mut recording = Recorder::all().start();
                    emit_all();
                    cost(|| _ = black_box(eventually!(recording, $steps)))
                },
                &mut || {
                    let (mut recording, scope) = (Recorder::all().start(), current_scope());
                    thread::scope(|threads| {
                        threads.spawn(|| scope.enter(emit_all));
                        cost(|| _ = black_box(eventually!(recording, $steps)))
                    })
                },
                &mut || {
                    let receiver = filled();
                    cost(|| _ = black_box(contains_in_order!(Vec::from_iter(receiver), $steps)))
                },
                &mut || {
                    let receiver = filled();
                    cost(|| _ = black_box(eventually!(receiver, $steps)))
                },
            ],
        );
        let ratio = |ours: f64, theirs: f64| format!("{:.2}", ours / theirs);
        $table.row(&[
            format!("{}, {}", $name, events.len()),
            time(search),
            ratio(backlog, search),
            ratio(live, search),
            time(drained),
            ratio(received, drained),
        ]);
    }};
}

pub fn run() {
    let columns = [
        "pattern, events",
        "one search",
        "a backlog",
        "as they come",
        "draining a channel and a search",
        "a channel",
    ];
    let table = Table::new("Processor time of a wait, over that of a search", &columns);
    for count in [100_000, 1_000_000, 4_000_000] {
        let sent = || (0..count - 1).map(Sent);
        let near_misses = (0..count / 2).flat_map(|n| [Sent(n), Acked(n + count)]);
        rows!(table, "one step", Vec::from_iter(sent().chain([Closed])), [Closed]);
        rows!(table, "first and last", Vec::from_iter(sent().chain([Closed])), [Sent(0), Closed]);
        rows!(table, "a gap", Vec::from_iter(sent().chain([Closed])), [Sent(0), !Acked, Closed]);
        if count <= 1_000_000 {
            rows!(table, "a capture", Vec::from_iter(near_misses.chain([Acked(count / 2 - 1)])), [Sent(?n), Acked(?n)]);
        }
    }
}
