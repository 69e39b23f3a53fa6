//! `Recording::snapshot`.

use std::sync::{Arc, Mutex};

use wakeline::FailureKind;
use wakeline::prelude::*;
use wakeline_tests::ran_alone;

use crate::Db::{self, Closed, Read, Write};
use crate::spawn;

#[test]
fn a_snapshot_changes_nothing_in_the_finished_trace() {
    let run = |between: &dyn Fn(&Recording)| {
        let events = Recorder::all().timed().start();
        for key in 0..3 {
            let _step = region("step");
            between(&events);
            spawn(move || emit(Read(key))).join().unwrap();
            between(&events);
            emit(Write(key));
        }
        events.finish()
    };
    let (plain, cut) = (run(&|_| ()), run(&|events| drop(events.snapshot())));
    assert_eq!(cut.to_string(), plain.to_string());
    assert!((1..cut.len()).all(|index| cut.time(index - 1).unwrap() <= cut.time(index).unwrap()));
    cut.check().unwrap();
    for (part, key) in cut.regions("step").iter().zip(0..) {
        contains_exactly!(part, [Read({ key }), Write({ key })]);
    }
}

#[test]
fn a_snapshot_has_no_event_without_those_before_it() {
    let (events, next) = (Recorder::<Db>::new().start(), Arc::new(Mutex::new(0..20_000)));
    let threads = [(); 3].map(|()| {
        let next = Arc::clone(&next);
        spawn(move || while next.lock().unwrap().next().map(|key| emit(Read(key))).is_some() {})
    });
    let is_whole = |trace: Trace<Db>| trace.iter().zip(0..).all(|(event, key)| *event == Read(key));
    while !threads.iter().all(|thread| thread.is_finished()) {
        assert!(is_whole(events.snapshot()));
    }
    let trace = events.finish();
    assert!(trace.len() == 20_000 && is_whole(trace));
}

#[test]
fn a_snapshot_knows_what_it_lacks_and_where() {
    if ran_alone() {
        return;
    }
    let events = Recorder::all().start();
    emit(Read(1));
    contains_none!(events.snapshot(), Closed);
    emit(Read(2));
    std::thread::spawn(|| emit(Closed)).join().unwrap();
    assert_eq!(
        pattern![Closed].check_none(&events.snapshot()).unwrap_err().kind(),
        FailureKind::Incomplete
    );
    [Read(3), Read(4)].into_iter().for_each(emit);
    let trace = events.finish();
    contains_in_order!(trace, [Read(1), !Closed, Read(2), Read(3), !Closed, Read(4)]);
    assert!(pattern![Read(2), !Closed, Read(3)].check(&trace).is_err());
    assert_eq!(trace.unscoped(), 1);
}

#[test]
fn a_bounded_recording_counts_what_it_drops_between_snapshots() {
    let events = Recorder::<Db>::new().keep_last(3).start();
    for key in 0..50 {
        emit(Read(key));
        if key % 11 < 4 {
            let so_far = events.snapshot();
            assert_eq!(so_far.loss().before + so_far.len() as u64, u64::from(key) + 1);
        }
    }
    let trace = events.finish();
    assert_eq!(trace.loss().before, 47);
    contains_exactly!(trace.assume_complete(), [Read(47), Read(48), Read(49)]);
}
