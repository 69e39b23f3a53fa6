//! `eventually!` on recordings.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;
use wakeline_tests::ran_alone;

use crate::Db::{self, Closed, Commit, Read, Write};
use crate::{BRIEFLY, emit_on_threads, is_child, panics_with, run_in_child, spawn};

#[test]
fn a_wait_ends_at_an_event_of_another_thread_and_gives_its_captures() {
    let mut events = Recorder::all().start();
    spawn(|| [Read(1), Read(2), Commit { txn: 2 }].map(emit));
    assert_eq!(eventually!(events, [Read(?key), Commit { txn: ?key }]).key, 2);
    panics_with(&["eventually! failed: after 30ms, step 1 of 1"], || {
        eventually!(events, Closed, timeout = BRIEFLY)
    });
}

#[test]
fn one_event_never_ends_two_waits() {
    let mut events = Recorder::<Db>::new().start();
    [Read(1), Write(1), Read(2), Write(2)].into_iter().for_each(emit);
    assert_eq!(eventually!(events, [Write(?key)]).key, 1);
    assert_eq!(eventually!(events, [Read(?key)]).key, 2);
    panics_with(&["A wait starts after"], || eventually!(events, [Read], timeout = Duration::ZERO));
    // A wait that fails takes nothing.
    eventually!(events, [Write(2)], timeout = Duration::ZERO);
    contains_exactly!(events.finish(), [Read(1), Write(1), Read(2), Write(2)]);
}

#[test]
fn every_form_of_step_can_be_waited_for() {
    let wait = |log: &[Db]| {
        let mut events = Recorder::all().start();
        emit_on_threads([log]);
        eventually!(events, [
            any_order([Read(?a), [Write(1), Write(2)]]),
            !Closed,
            repeat(2, [Commit { txn: ?t } | Write(?t) if t > a]),
            _,
        ], timeout = Duration::ZERO)
        .a
    };
    assert_eq!(wait(&[Write(1), Read(4), Write(2), Write(5), Commit { txn: 6 }, Closed]), 4);
    panics_with(&["forbids"], || {
        wait(&[Write(1), Read(4), Write(2), Closed, Write(5), Write(6), Closed])
    });
    panics_with(&["round 2"], || wait(&[Write(1), Read(4), Write(2), Write(5), Write(4), Closed]));
}

#[test]
fn a_time_out_gives_the_usual_report() {
    let mut events = Recorder::all().start();
    [Read(1), Write(2)].into_iter().for_each(emit);
    let report = panics_with(
        &[],
        || eventually!(events, [Read(?k), Write(?k)], timeout = BRIEFLY, "key {}", 1),
    );
    insta::assert_snapshot!(report);
}

#[test]
fn a_wait_that_nothing_can_end_fails_at_once() {
    let mut events = Recorder::all().start();
    emit(Closed);
    let forever = Duration::MAX;
    panics_with(&["no later event can help, since step 1 of 2 forbids"], || {
        eventually!(events, [!Closed, Read], timeout = forever);
    });
    panics_with(&["does not end with a step"], || {
        eventually!(events, [Closed, !Read, repeat(0, [Write])])
    });
}

#[test]
fn an_event_that_was_not_heard_still_breaks_a_gap() {
    if ran_alone() {
        return;
    }
    let mut events = Recorder::all().start();
    emit(Read(1));
    std::thread::spawn(|| emit(Closed)).join().unwrap();
    emit(Write(1));
    panics_with(&["missing", "#[wakeline::test]"], || {
        eventually!(events, [Read, !Closed, Write], timeout = BRIEFLY)
    });
    panics_with(&["lacks Db::Closed"], || eventually!(events, [Closed], timeout = BRIEFLY));
    [Read(2), Write(2), Read(3), Write(3)].into_iter().for_each(emit);
    assert_eq!(eventually!(events, [Read, !Closed, Write(?key)]).key, 2);
    assert_eq!(eventually!(events, [!Closed, Write(?key)]).key, 3);
}

#[test]
fn a_flood_of_other_events_neither_hides_a_match_nor_holds_off_the_time_out() {
    let (mut events, stop) =
        (Recorder::all().keep_last(100_000).start(), Arc::new(AtomicBool::new(false)));
    let is_stopped = Arc::clone(&stop);
    let flood = spawn(move || {
        while !is_stopped.load(SeqCst) {
            emit(Read(0));
        }
        emit(Closed);
    });
    panics_with(&["after 30ms"], || eventually!(events, [Closed], timeout = BRIEFLY));
    stop.store(true, SeqCst);
    eventually!(events, [Read, Closed]);
    flood.join().unwrap();
    assert!(events.finish().len() <= 100_000);
}

#[test]
fn a_bounded_recording_does_not_vouch_for_a_gap_that_it_has_dropped() {
    let mut events = Recorder::all().keep_last(2).start();
    [Closed, Read(1), Read(2), Read(3), Read(4), Read(5), Write(1)].into_iter().for_each(emit);
    panics_with(&["missing"], || eventually!(events, [!Closed, Write], timeout = BRIEFLY));
    eventually!(events, [Read(5), !Closed, Write]);
}

#[test]
fn many_near_misses_and_many_waits_take_no_quadratic_time() {
    let mut events = Recorder::all().start();
    for key in 0..100_000 {
        [Read(key), Write(key + 1_000_000), Commit { txn: key }].into_iter().for_each(emit);
    }
    [Write(7), Commit { txn: 7 }].into_iter().for_each(emit);
    let found = eventually!(events, [Read(?key), Write(?key), Commit { txn: ?key }], timeout = Duration::ZERO);
    assert_eq!(found.key, 7);
    (0..20_000).for_each(|key| emit(Read(key)));
    (0..20_000).for_each(|key| eventually!(events, [Read({ key }) | Closed]));
}

#[test]
fn no_wake_up_is_lost() {
    let (mut events, (next, asked)) = (Recorder::all().start(), std::sync::mpsc::channel());
    spawn(move || asked.iter().for_each(|key| emit(Read(key))));
    for key in 0..5000 {
        next.send(key).unwrap();
        assert_eq!(eventually!(events, [Read(?read)], timeout = Duration::MAX).read, key);
    }
    assert_eq!(events.finish().len(), 5000);
}

#[wakeline::test]
#[tokio::test(start_paused = true)]
async fn an_async_wait_lets_the_tasks_of_its_thread_run(events: Recording) {
    tokio::spawn(async {
        tokio::time::sleep(Duration::from_secs(3600)).await;
        tracing::info!(port = 8080, "listening");
    });
    let found =
        eventually_async!(events, [TracingEvent { message: "listening", fields: { port: ?port } }])
            .await;
    assert_eq!(found.port, 8080);
}

#[tokio::test]
#[should_panic = "eventually_async! failed: after 30ms"]
async fn an_async_wait_times_out() {
    let mut events = Recorder::all().start();
    eventually_async!(events, [Closed], timeout = BRIEFLY).await;
}

#[tokio::test]
async fn a_blocking_wait_in_a_runtime_names_its_cure() {
    let mut events = Recorder::all().start();
    tokio::spawn(current_scope().wrap(async { emit(Closed) }));
    panics_with(&["eventually_async!"], || eventually!(events, [Closed], timeout = BRIEFLY));
    eventually_async!(events, [Closed]).await;
}

#[test]
fn the_environment_scales_time_outs() {
    if is_child() {
        return eventually!(Recorder::all().start(), [Closed]);
    }
    for (scale, words) in
        [("0.001", "after 10ms,"), ("slow", "must be a number above 0"), ("-1", "above 0")]
    {
        let (passed, output) = run_in_child("WAKELINE_TIMEOUT_SCALE", scale);
        assert!(!passed && output.contains(words) && !output.contains("async"), "{output}");
    }
}

#[wakeline::test]
fn an_ambiguous_event_in_a_gap_counts_however_the_events_were_cut(events: Recording) {
    for step in [
        || emit(Read(1)),
        || tracing::error!(status = %"503 Service Unavailable"),
        || emit(Write(1)),
    ] {
        step();
        drop(events.snapshot());
    }
    panics_with(&["cannot be compared"], || {
        eventually!(events, [Read, !TracingEvent { fields: { status: 503 } }, Write], timeout = BRIEFLY);
    });
}

#[test]
fn a_time_out_of_zero_sees_all_that_was_recorded_before() {
    let mut events = Recorder::all().start();
    emit(Read(0));
    drop(events.snapshot());
    emit(Read(1));
    let is_one_slowly =
        |key: &u32| *key == 1 || (std::thread::sleep(Duration::from_millis(110)), false).1;
    eventually!(events, [Read(is_one_slowly)], timeout = Duration::ZERO);
}

#[test]
fn a_wait_that_is_never_awaited_fails() {
    let mut events = Recorder::all().start();
    crate::panics_with(&["add `.await`"], || drop(eventually_async!(events, [ProfileEvent])));
}
