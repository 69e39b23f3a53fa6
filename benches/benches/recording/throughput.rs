//! Recording, from its start to a finished trace.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use wakeline::prelude::*;
use wakeline::{AnyEvent, EventSet};
use wakeline_benches::{Table, interleaved, time};

use crate::{Step, heap, peer};

/// A debug build takes so many times fewer events for its long runs.
const FEWER: u64 = if cfg!(debug_assertions) { 10 } else { 1 };

/// Runs `work` on the caller if there is one thread, and otherwise on new threads that start together.
fn on_threads(threads: u64, work: impl Fn() + Sync) {
    if threads == 1 {
        return work();
    }
    let together = Barrier::new(threads as usize);
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                together.wait();
                work();
            });
        }
    });
}

fn ours<S: EventSet + ?Sized>(threads: u64, calls: u64, call: impl Fn(u64) + Sync) -> Trace<S> {
    Recorder::new().record(|| {
        let scope = current_scope();
        on_threads(threads, || scope.enter(|| (0..calls / threads).map(black_box).for_each(&call)));
    })
}

fn theirs(threads: u64, calls: u64, call: impl Fn(u64) + Sync) -> (f64, usize) {
    // A subscriber is costly to make and can be used again, so that is not timed.
    let (subscriber, stored) = peer::storing();
    let start = Instant::now();
    on_threads(threads, || {
        let _subscriber = tracing::dispatcher::set_default(&subscriber);
        (0..calls / threads).map(black_box).for_each(&call);
    });
    (start.elapsed().as_secs_f64(), stored.lock().unwrap().len())
}

fn row<S: EventSet + ?Sized>(
    table: &Table,
    (name, threads, calls): (&str, u64, u64),
    our_call: impl Fn(u64) + Sync,
    their_call: impl Fn(u64) + Sync,
) {
    let events = theirs(threads, calls, &their_call).1;
    let mut our_sample = || {
        let start = Instant::now();
        let trace = ours::<S>(threads, calls, &our_call);
        let seconds = start.elapsed().as_secs_f64();
        assert_eq!(trace.len(), events);
        seconds
    };
    let rounds = (4_000_000 / FEWER / calls).clamp(5, 201) as usize;
    let [our_time, their_time] =
        interleaved(rounds, [&mut our_sample, &mut || theirs(threads, calls, &their_call).0]);
    table.row(&[
        name.into(),
        threads.to_string(),
        events.to_string(),
        time(our_time / events as f64),
        time(their_time / events as f64),
        format!("{:.1}x", their_time / our_time),
    ]);
}

#[derive(Event, Debug, Clone)]
struct Other(u64, u64);

fn step(index: u64) {
    emit(Step { index, value: 1 });
}

fn their_step(index: u64) {
    tracing::info!(index, value = 1_u64);
}

pub fn run() {
    let columns = ["wall time per event", "threads", "events", "Wakeline", "tracing", "speed-up"];
    let table = Table::new("Recording", &columns);
    let small = [(1, 37), (1, 1_000), (1, 30_000)];
    let large = [1, 2, 16]
        .into_iter()
        .flat_map(|threads| [320_000, 3_200_000].map(|calls| (threads, calls / FEWER)));
    for (threads, calls) in small.into_iter().chain(large) {
        row::<dyn AnyEvent>(&table, ("two fields", threads, calls), step, their_step);
    }
    for calls in [1_000, 777_777 / FEWER] {
        row::<Step>(&table, ("two fields, typed recorder", 1, calls), step, their_step);
    }
    for (threads, calls) in [(1, 15_000), (1, 1_600_000 / FEWER)] {
        row::<dyn AnyEvent>(
            &table,
            ("two types in turn", threads, calls),
            |index| {
                step(index);
                emit(Other(index, 1));
            },
            |index| {
                tracing::info!(index, value = 1_u64);
                tracing::info!(first = index, second = 1_u64);
            },
        );
    }
    for (threads, calls) in
        [(1, 15_000)].into_iter().chain([1, 2, 16].map(|it| (it, 800_000 / FEWER)))
    {
        row::<dyn AnyEvent>(
            &table,
            ("regions", threads, calls),
            |_| drop(region("solve")),
            |_| drop(tracing::info_span!("solve").entered()),
        );
    }
}

pub fn memory() {
    const EVENTS: u64 = 10_000_000 / FEWER;
    let columns = ["bytes beyond the event's own", "in the trace", "reserved at the peak"];
    let table = Table::new(&format!("Memory of {EVENTS} events"), &columns);
    let extra = |bytes| format!("{:.1}", bytes as f64 / EVENTS as f64 - size_of::<Step>() as f64);
    let two_types = |index| if index % 2 == 0 { step(index) } else { emit(Other(index, 1)) };
    for (types, call) in [(1, &step as &(dyn Fn(u64) + Sync)), (2, &two_types)] {
        for threads in [1, 2, 16] {
            let (held, peak) = heap::measure(|| ours::<dyn AnyEvent>(threads, EVENTS, call));
            table.row(&[format!("{types} type(s), {threads} thread(s)"), extra(held), extra(peak)]);
        }
    }
}

/// `check` and `profile` of a finished trace, at two lengths to show that they are linear.
pub fn analysis() {
    let table = Table::new("Reading a trace", &["time per event", "check", "profile"]);
    for events in [100_000, 10_000_000 / FEWER] {
        let trace = Recorder::all().timed().record(|| {
            for _ in 0..events / 4 {
                let _round = region("round");
                wakeline::__private::launch_events("axpy", 0);
            }
        });
        let per_event = |work: &dyn Fn()| {
            let start = Instant::now();
            work();
            time(start.elapsed().as_secs_f64() / events as f64)
        };
        let check = per_event(&|| trace.check().unwrap());
        let profile = per_event(&|| drop(trace.profile().unwrap()));
        table.row(&[format!("{events} events"), check, profile]);
    }
}
