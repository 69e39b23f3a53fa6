//! `force_order!`.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread;
use std::time::Duration;

use wakeline::Capture;
use wakeline::matchers::Matcher;
use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;

use crate::Db::{self, Closed, Commit, Read, Write};
use crate::{BRIEFLY, emit_on_threads, panics_with, spawn};

/// How often each forced race is run. `WAKELINE_TESTS_RUNS=10000` gives the full proof.
pub fn runs() -> usize {
    std::env::var("WAKELINE_TESTS_RUNS").map_or(50, |runs| runs.parse().unwrap())
}

/// Runs `race` again and again, while other threads keep all processors busy.
fn under_load(race: impl Fn()) {
    let is_over = AtomicBool::new(false);
    thread::scope(|threads| {
        for _ in 0..thread::available_parallelism().map_or(2, |count| count.get().min(16)) {
            threads.spawn(|| {
                while !is_over.load(SeqCst) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            (0..runs()).for_each(|_| race())
        }));
        is_over.store(true, SeqCst);
        outcome.unwrap();
    });
}

/// Two threads add one to a count, with an event after the read and one before the write.
fn count_twice() -> u32 {
    let count = Arc::new(AtomicU32::new(0));
    let threads = [1, 2].map(|node| {
        let count = Arc::clone(&count);
        spawn(move || {
            marker(format!("start {node}"));
            let seen = count.load(SeqCst);
            emit(Read(node));
            emit(Write(node));
            count.store(seen + 1, SeqCst);
            emit(Commit { txn: node });
        })
    });
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    count.load(SeqCst)
}

#[test]
fn a_forced_race_always_loses_the_update() {
    under_load(|| {
        let _order = force_order!([Read(?a), Read(?b) if b != a, Write(?a)]);
        assert_eq!(count_twice(), 1);
    });
}

#[test]
fn a_forced_sequence_never_does() {
    under_load(|| {
        let _order = force_order!([Commit { txn: 2 }, ProfileEvent { name: "start 1" }]);
        assert_eq!(count_twice(), 2);
    });
}

#[test]
fn the_trace_has_the_forced_order() {
    under_load(|| {
        let _order = force_order!([repeat(3, [Write(?key), Read(?key)]), Closed]);
        let trace = record(|| {
            emit_on_threads([
                &[Closed],
                &[Read(0), Read(1), Read(2)],
                &[Write(0), Write(1), Write(2)],
            ])
        });
        contains_exactly!(trace, [Write(0), Read(0), Write(1), Read(1), Write(2), Read(2), Closed]);
    });
}

#[test]
fn groups_gaps_and_helpers_work_as_in_an_assertion() {
    fn commit(txn: Capture<u32>) -> impl Matcher<Db> {
        step!(Commit { txn })
    }
    for _ in 0..20 {
        let order = force_order!([any_order([Read(?key), [Write(1), Write(2)]]), commit(?key)]);
        let trace = record(|| {
            emit_on_threads([&[Commit { txn: 5 }], &[Write(2)], &[Write(1)], &[Read(5)]])
        });
        contains_exactly!(trace, [any_order([Read(5), [Write(1), Write(2)]]), Commit]);
        drop(order);

        let _order = force_order!([!Closed, Read(1) | Read(2), !Closed, Write]);
        let trace = record(|| emit_on_threads([&[Closed], &[Write(1)], &[Read(2)]]));
        contains_exactly!(trace, [Read, Write, Closed]);
    }
}

#[test]
fn an_event_with_other_captured_values_passes_freely() {
    let _order = force_order!([Read(?key), Closed, Write(?key)]);
    contains_times!(
        record(|| [Read(1), Write(2), Closed, Write(1)].into_iter().for_each(emit)),
        Write,
        2
    );
}

#[test]
fn two_orders_hold_at_once() {
    for _ in 0..20 {
        let _orders = (force_order!([Read(1), Closed]), force_order!([Write(1), Closed, Commit]));
        let trace =
            record(|| emit_on_threads([&[Commit { txn: 1 }], &[Closed], &[Read(1)], &[Write(1)]]));
        contains_exactly!(trace, [any_order([Read, Write]), Closed, Commit]);
    }
}

#[test]
fn an_order_that_cannot_be_met_fails_and_says_who_waits_for_what() {
    let order = force_order!([Read(?key), Write(?key), Closed], timeout = BRIEFLY);
    emit_on_threads([&[Read(1), Closed, Write(1)]]);
    let words = [
        "has timed out after 30ms",
        "is stopped at Db::Closed",
        "waits for step 2, `Write(?key)` with key = 1",
    ];
    panics_with(&words, || drop(order));
}

#[test]
fn an_order_that_has_not_run_to_its_end_fails() {
    panics_with(&["never fired: no event has come for step 1, `Read`"], || {
        drop(force_order!([Read, Write]))
    });
    panics_with(&["has not run to its end", "step 2, `Write`"], || {
        let _order = force_order!([Read, Write]);
        emit(Read(1));
    });
}

#[test]
fn the_panic_of_a_thread_releases_those_that_wait_for_its_step() {
    let order = force_order!([Read, Write], timeout = Duration::MAX);
    let writer = spawn(|| emit(Write(1)));
    assert!(spawn(|| panic!("no read")).join().is_err());
    writer.join().unwrap();
    panics_with(&["since a thread has panicked"], || drop(order));
}

#[test]
fn steering_changes_no_id() {
    let _order = force_order!([Closed]);
    assert_eq!([next_event_id(), next_event_id()], [0, 1]);
    assert_eq!(record_with(next_event_id).0, 0);
    emit(Closed);
}

#[wakeline::test]
fn code_that_only_logs_is_steered_unchanged(events: Recording) {
    let _order = force_order!([
        TracingEvent { message: "read", fields: { node: 2, key: ?key } },
        TracingEvent { message: "read", fields: { node: 1, key: ?key } },
        TracingEvent { message: "done" },
    ]);
    thread::scope(|threads| {
        threads.spawn(|| log::info!("done"));
        for node in [1, 2] {
            threads.spawn(move || tracing::info!(node, key = "k", "read"));
        }
    });
    contains_exactly!(events.finish(), [
        TracingEvent { fields: { node: 2 } },
        TracingEvent { fields: { node: 1 } },
        TracingEvent { message: "done" },
    ]);
}

#[wakeline::test]
#[tokio::test]
async fn tasks_of_one_thread_take_turns(events: Recording) {
    let _order = force_order!([Write(2), Write(1), Write(0)]);
    let cancelled = tokio::spawn(emit_async(Write(1)));
    tokio::task::yield_now().await;
    cancelled.abort();
    for task in [0, 1, 2].map(|key| tokio::spawn(emit_async(Write(key)))) {
        task.await.unwrap();
    }
    contains_exactly!(events.finish(), [Write(2), Write(1), Write(0)]);
}

#[test]
fn no_event_slips_into_a_gap_as_it_begins() {
    for _ in 0..30 {
        let (_order, is_over) =
            (force_order!([Read, !Closed, Write]), Arc::new(AtomicBool::new(false)));
        let trace = record(|| {
            let flag = Arc::clone(&is_over);
            let flood = spawn(move || {
                while !flag.load(SeqCst) {
                    emit(Closed)
                }
            });
            emit_on_threads([&[Read(1), Write(1)]]);
            is_over.store(true, SeqCst);
            flood.join().unwrap();
        });
        contains_in_order!(trace, [Read, !Closed, Write]);
    }
}

#[test]
fn a_gap_that_a_thread_with_no_scope_has_broken_fails() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let run = |stray: Db| {
        let _order = force_order!([Read, !Closed, Write]);
        emit(Read(1));
        thread::spawn(|| emit(stray)).join().unwrap();
        emit(Write(1));
    };
    run(Commit { txn: 1 });
    panics_with(&["could not keep Db::Closed out of its gap", "#[wakeline::test]"], || run(Closed));
}

#[test]
fn an_event_that_waits_in_one_order_has_no_turn_in_another() {
    let _orders = (force_order!([any_order([Read, Write])]), force_order!([Write, Read]));
    contains_exactly!(record(|| emit_on_threads([&[Read(1)], &[Write(1)]])), [Write, Read]);
}

#[test]
fn an_event_that_is_cancelled_takes_no_step() {
    let (first, second) = (force_order!([Read]), force_order!([Closed, Read]));
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let mut emitting = Box::pin(emit_async(Read(1)));
    assert!((0..200).all(|_| emitting.as_mut().poll(&mut context).is_pending()));
    drop(emitting);
    panics_with(&["never fired"], || drop(first));
    panics_with(&["never fired"], || drop(second));
}
