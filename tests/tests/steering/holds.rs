//! `hold`.

use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;
use wakeline_tests::ran_alone;

use crate::Db::{Closed, Commit, Read, Write};
use crate::{BRIEFLY, panics_with, spawn};

#[test]
fn a_hold_stops_each_matching_thread_after_its_event_is_recorded() {
    let mut events = Recorder::all().start();
    let gate = hold(step!(Commit { txn: 1 | 2 }));
    let [first, second, free] =
        [1, 2, 3].map(|txn| spawn(move || [Commit { txn }, Write(txn)].into_iter().for_each(emit)));
    gate.reached();
    eventually!(events, [any_order([Commit { txn: 1 }, Commit { txn: 2 }, Write(3)])]);
    free.join().unwrap();
    emit(Closed);
    gate.release();
    [first, second].into_iter().for_each(|thread| thread.join().unwrap());
    contains_in_order!(events.finish(), [!Write(1 | 2), Closed, any_order([Write(1), Write(2)])]);
}

#[test]
fn a_hold_that_never_fires_fails() {
    let words = [
        "the hold at tests/tests/steering/holds.rs:",
        "never fired: no later event matches `Closed`",
        "seen 1 event",
    ];
    panics_with(&words, || {
        let _gate = hold(step!(Closed));
        emit(Read(1));
    });
    let gate = hold(step!(Closed)).timeout(BRIEFLY);
    panics_with(&["was not reached within 30ms", "current_scope()"], || gate.reached());
}

#[test]
fn a_hold_that_is_never_released_fails_and_says_who_waits() {
    let gate = hold(step!(Commit)).timeout(BRIEFLY);
    let scope = current_scope();
    let named = thread::Builder::new().name("the committer".into());
    named.spawn(move || scope.enter(|| emit(Commit { txn: 7 }))).unwrap().join().unwrap();
    let words = [
        "has timed out after 30ms",
        r#"the thread "the committer" is stopped at Db::Commit { txn: 7 }"#,
        "`release()`",
    ];
    panics_with(&words, || drop(gate));
}

#[test]
fn a_panic_releases_the_threads() {
    let (sender, held) = channel();
    panics_with(&["the test's own"], || {
        let gate = hold(step!(Closed)).timeout(Duration::MAX);
        sender.send(spawn(|| emit(Closed))).unwrap();
        gate.reached();
        panic!("the test's own");
    });
    held.recv().unwrap().join().unwrap();
}

#[test]
fn so_does_a_panic_that_must_join_them_before_it_can_drop_the_hold() {
    panics_with(&["the test's own"], || {
        let (gate, scope) = (hold(step!(Closed)).timeout(Duration::MAX), current_scope());
        thread::scope(|threads| {
            threads.spawn(|| scope.enter(|| emit(Closed)));
            gate.reached();
            panic!("the test's own");
        });
    });
}

#[test]
fn a_hold_stops_no_thread_outside_its_scope() {
    if ran_alone() {
        return;
    }
    let gate = hold(step!(Closed));
    thread::spawn(|| emit(Closed)).join().unwrap();
    panics_with(&["never fired", "seen 0 events", "#[wakeline::test]"], || drop(gate));
}

#[test]
fn a_hold_reaches_a_thread_that_was_started_earlier_in_the_recording() {
    let (events, (sender, requests)) = (Recorder::all().start(), channel());
    let server = spawn(move || {
        requests.iter().for_each(|key| [Read(key), Write(key)].into_iter().for_each(emit))
    });
    let gate = hold(step!(Read(1)));
    sender.send(1).unwrap();
    gate.reached();
    contains_exactly!(events.snapshot(), [Read(1)]);
    drop((gate, sender));
    server.join().unwrap();
}

#[wakeline::test]
fn built_in_events_and_those_of_tracing_can_be_held(events: Recording) {
    let gates = [
        hold(named("solve")),
        hold(step!(TracingEvent { fields: { txn: 1 } })),
        hold(named("request")),
    ];
    let worker = thread::spawn(|| {
        drop(region("solve"));
        (0..2).for_each(|txn| tracing::info!(txn, "committing"));
        drop(tracing::info_span!("request"));
    });
    for (gate, so_far) in gates.into_iter().zip([1, 4, 5]) {
        gate.reached();
        assert_eq!(events.snapshot().len(), so_far);
    }
    worker.join().unwrap();
}

#[wakeline::test]
#[tokio::test]
async fn a_task_is_held_without_its_thread(events: Recording) {
    let gate = hold(step!(Commit));
    let task = tokio::spawn(async {
        emit_async(Commit { txn: 1 }).await;
        emit_async(Write(1)).await;
    });
    gate.reached_async().await;
    tokio::spawn(emit_async(Read(1))).await.unwrap();
    gate.release();
    task.await.unwrap();
    contains_exactly!(events.finish(), [Commit, Read, Write]);
}

#[wakeline::test]
#[tokio::test]
async fn blocking_the_only_thread_of_a_runtime_is_reported_with_its_cure() {
    let gate = hold(step!(Commit)).timeout(BRIEFLY);
    assert!(tokio::spawn(async { emit(Commit { txn: 1 }) }).await.is_err());
    panics_with(
        &["the test's own thread is stopped", "emit_async(..).await", "multi_thread"],
        || drop(gate),
    );

    let gate = hold(step!(Commit)).timeout(BRIEFLY);
    tokio::spawn(emit_async(Commit { txn: 2 }));
    panics_with(&["reached_async().await"], || gate.reached());
}

#[test]
fn what_a_listener_emits_is_not_steered() {
    let _echo = listen(|_: &PushRegion| emit(Closed));
    let gate = hold(step!(Closed));
    contains_in_order!(record(|| drop(region("solve"))), [PushRegion, Closed]);
    panics_with(&["never fired"], || drop(gate));
}

#[test]
fn a_panic_that_the_test_has_survived_releases_nobody() {
    let (mut events, gate) = (Recorder::all().start(), hold(step!(Commit)));
    assert!(spawn(|| panic!("a worker dies")).join().is_err());
    let committer = spawn(|| [Commit { txn: 1 }, Closed].into_iter().for_each(emit));
    gate.reached();
    let mut wait = || eventually!(events, [Closed], timeout = Duration::from_millis(1400));
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(
            || wakeline::Scope::default().enter(&mut wait)
        ))
        .is_err()
    );
    gate.release();
    committer.join().unwrap();
}
