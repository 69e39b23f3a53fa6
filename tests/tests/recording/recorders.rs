use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use wakeline::Scope;
use wakeline::prelude::*;

use crate::{Tick, outline, panic_message, ticks};

#[event_set]
enum Marks {
    Tick,
    ProfileEvent,
}

fn mixed() {
    let _region = region("r");
    emit(Tick(1));
    marker("m");
    emit(Tick(2));
}

#[test]
fn an_erased_recorder_takes_every_type_in_order() {
    emit(Tick(0));
    let trace = record(mixed);
    emit(Tick(3));
    assert_eq!(outline(&trace), "(r Tick m Tick )");
    assert_eq!(ticks(&trace), [1, 2]);
}

#[test]
fn a_typed_recorder_takes_only_its_types() {
    assert_eq!(Recorder::<Tick>::new().record(mixed).to_vec(), [Tick(1), Tick(2)]);
    assert_eq!(outline(&Recorder::<Marks>::new().record(mixed)), "Tick m Tick");
}

#[test]
fn a_recorder_of_any_one_built_in_type_starts_empty_and_takes_that_type() {
    macro_rules! each {
        ($($event:ident),+) => {{
            let all = || { $(emit($event::default());)+ };
            $(
                assert!(Recorder::<$event>::new().start().finish().is_empty());
                assert_eq!(Recorder::<$event>::new().record(all).to_vec(), [$event::default()]);
            )+
        }};
    }
    each!(
        BeginParallelFor,
        EndParallelFor,
        BeginParallelReduce,
        EndParallelReduce,
        BeginParallelScan,
        EndParallelScan,
        BeginFence,
        EndFence,
        AllocateData,
        DeallocateData,
        BeginDeepCopy,
        EndDeepCopy,
        CreateProfileSection,
        StartProfileSection,
        StopProfileSection,
        DestroyProfileSection,
        PushRegion,
        PopRegion,
        ProfileEvent,
        Record,
        Wait
    );
}

#[test]
fn record_with_returns_the_value() {
    let (parsed, trace) = record_with(|| {
        emit(Tick(1));
        "x".parse::<u8>()
    });
    assert!(parsed.is_err());
    assert_eq!(ticks(&trace), [1]);
}

#[test]
fn recordings_nest() {
    let (inner, outer) = record_with(|| {
        emit(Tick(0));
        let inner = record(|| emit(Tick(1)));
        emit(Tick(2));
        inner
    });
    assert_eq!((ticks(&inner), ticks(&outer)), (vec![1], vec![0, 1, 2]));
}

#[test]
fn recordings_overlap() {
    let first = Recorder::all().start();
    emit(Tick(0));
    let second = Recorder::all().start();
    emit(Tick(1));
    let first = first.finish();
    emit(Tick(2));
    assert_eq!((ticks(&first), ticks(&second.finish())), (vec![0, 1], vec![1, 2]));
}

#[test]
fn a_panic_ends_the_recording_and_closes_its_regions() {
    let outer = record(|| {
        panic_message(|| {
            record(|| {
                let _region = region("r");
                panic!("failed");
            });
        });
    });
    assert_eq!(outline(&outer), "(r )");
    assert_eq!(next_event_id(), u64::MAX);
}

#[test]
fn a_dropped_recording_frees_its_events_though_a_scope_is_kept() {
    if wakeline_tests::ran_alone() {
        return;
    }
    #[derive(Event, Debug, Clone)]
    struct Holding(Arc<()>);

    let shared = Arc::new(());
    let recording = Recorder::all().start();
    let scope = current_scope();
    emit(Holding(Arc::clone(&shared)));
    crate::on_another_thread(|| emit(Holding(Arc::clone(&shared))));
    assert_eq!(Arc::strong_count(&shared), 3);
    drop(recording);
    scope.enter(|| emit(Holding(Arc::clone(&shared))));
    assert_eq!(Arc::strong_count(&shared), 1);
}

#[test]
fn emit_with_builds_only_what_is_listened_to() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let built = Cell::new(0);
    let count = || emit_with(|| Tick(built.replace(built.get() + 1)));
    count();
    Recorder::<PushRegion>::new().record(count);
    assert_eq!(built.get(), 0);
    assert_eq!(ticks(&record(count)), [0]);
}

#[test]
fn ids_count_from_zero_in_each_outermost_recording() {
    for _ in 0..2 {
        record(|| {
            assert_eq!(next_event_id(), 0);
            record(|| assert_eq!(next_event_id(), 1));
            assert_eq!(next_event_id(), 2);
        });
    }
}

#[test]
fn a_recording_that_outlasts_an_older_one_repeats_no_id() {
    let first = Recorder::all().start();
    assert_eq!(next_event_id(), 0);
    let _second = Recorder::all().start();
    assert_eq!(next_event_id(), 1);
    drop(first);
    assert_eq!(next_event_id(), 2);
}

#[test]
fn a_pop_goes_to_those_who_got_the_push() {
    let unheard = region("unheard");
    let early = Recorder::all().start();
    let heard = region("heard");
    let late = Recorder::all().start();
    Scope::default().enter(|| drop(heard));
    drop(unheard);
    assert_eq!(outline(&early.finish()), "(heard )");
    assert_eq!(outline(&late.finish()), "");
}

#[test]
fn sections_have_ids_of_their_own() {
    let trace = record(|| {
        assert_eq!(next_event_id(), 0);
        let (first, second) = (section("first"), section("second"));
        second.start();
        second.stop();
        drop(first);
    });
    contains_exactly!(
        trace,
        [
            CreateProfileSection { name: "first", section_id: 0 },
            CreateProfileSection { name: "second", section_id: 1 },
            StartProfileSection { section_id: 1 },
            StopProfileSection { section_id: 1 },
            DestroyProfileSection { section_id: 0 },
            DestroyProfileSection { section_id: 1 },
        ]
    );
}

#[test]
fn an_older_section_is_introduced_once_to_each_recording() {
    let io = section("io");
    for _ in 0..2 {
        let trace = record(|| {
            io.start();
            io.stop();
            io.start();
        });
        contains_exactly!(
            trace,
            [
                CreateProfileSection { name: "io", section_id: 0 },
                StartProfileSection { section_id: 0 },
                StopProfileSection { section_id: 0 },
                StartProfileSection { section_id: 0 },
            ]
        );
    }
}

#[test]
fn times_are_taken_only_on_request() {
    assert_eq!(record(mixed).time(0), None);
    let before = Instant::now();
    let trace = Recorder::all().timed().record(mixed);
    let mut times: Vec<_> = (0..5).map(|index| trace.time(index).unwrap()).collect();
    times.insert(0, before);
    times.push(Instant::now());
    assert!(times.is_sorted());
}

#[test]
fn a_report_counts_and_lists() {
    let report = Recorder::<Marks>::new().record(mixed).report();
    let expected = "3 events recorded\n- Tick(1)\n- ProfileEvent { name: \"m\" }\n- Tick(2)\n";
    assert_eq!(report, expected);
}
