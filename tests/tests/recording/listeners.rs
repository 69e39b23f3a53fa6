use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

use wakeline::prelude::*;
use wakeline::{Listener, Origin, Subscription};

use crate::{Log, Tick, on_another_thread, outline, panic_message, ticks};

#[event_set]
enum Marks {
    Tick,
    ProfileEvent,
}

#[test]
fn the_type_of_a_closures_argument_chooses_its_events() {
    let (one, set, all) = (Log::default(), Log::default(), Log::default());
    let (to_one, to_set) = (one.clone(), set.clone());
    let _one = listen(move |tick: &Tick| to_one.add(tick.0));
    let _set = listen(move |mark: &Marks| match mark {
        Marks::Tick(tick) => to_set.add(tick.0),
        Marks::ProfileEvent(marker) => to_set.add(&marker.name),
    });
    let _all = listen(all.of_all_events());
    drop(region("r"));
    emit(Tick(7));
    marker("m");
    assert_eq!([one.text(), set.text(), all.text()], ["7", "7 m", "(r ) Tick m"]);
}

#[test]
fn a_listener_type_learns_the_thread_and_the_time() {
    #[derive(Default)]
    struct Origins(Mutex<Vec<(u32, Instant)>>);

    impl Listener for Origins {
        type Events = Tick;

        fn on_event(&self, _: &Tick, origin: &Origin) {
            self.0.lock().unwrap().push((origin.thread(), origin.time()));
        }
    }

    let origins = Subscription::new(Origins::default()).start();
    let trace = Recorder::all().timed().record(|| {
        emit(Tick(0));
        on_another_thread(|| emit(Tick(1)));
    });
    let recorded = [0, 1].map(|index| (trace.thread(index), trace.time(index).unwrap()));
    assert_eq!(*origins.0.lock().unwrap(), recorded);
    assert_ne!(recorded[0].0, recorded[1].0);
}

#[test]
fn listeners_are_called_in_the_order_of_registration_until_their_guards_drop() {
    let log = Log::default();
    let [_a, b, _c] = ["a", "b", "c"].map(|name| {
        let log = log.clone();
        listen(move |tick: &Tick| log.add(format!("{name}{}", tick.0)))
    });
    emit(Tick(1));
    on_another_thread(|| drop(b));
    emit(Tick(2));
    assert_eq!(log.text(), "a1 b1 c1 a2 c2");
}

#[test]
fn a_listener_is_dropped_with_its_guard_though_a_scope_is_kept() {
    let (sender, heard) = mpsc::channel();
    let listening = listen(move |tick: &Tick| sender.send(tick.0).unwrap());
    let scope = current_scope();
    scope.enter(|| emit(Tick(1)));
    drop(listening);
    scope.enter(|| emit(Tick(2)));
    assert_eq!(heard.try_recv(), Ok(1));
    assert_eq!(heard.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[test]
fn a_listener_takes_a_filter() {
    let log = Log::default();
    let _listening = Subscription::from_fn(log.of_all_events()).filter(in_region("r")).start();
    marker("outside");
    let _region = region("r");
    marker("inside");
    assert_eq!(log.text(), "inside");
}

#[test]
fn everyone_hears_a_cause_before_its_echo() {
    let (earlier, later) = (Log::default(), Log::default());
    let _earlier = listen(earlier.of_all_events());
    let _echo = listen(|_: &Tick| drop(region("echo")));
    let _later = listen(later.of_all_events());
    let trace = record(|| emit(Tick(0)));
    assert_eq!([earlier.text(), later.text(), outline(&trace)], ["Tick (echo )"; 3]);
}

#[test]
fn listeners_that_answer_each_other_come_to_an_end() {
    let _tens = listen(|tick: &Tick| emit(Tick(tick.0 * 10 + 1)));
    let _twos = listen(|tick: &Tick| emit(Tick(tick.0 * 10 + 2)));
    assert_eq!(ticks(&record(|| emit(Tick(9)))), [9, 91, 92, 912, 921]);
}

#[test]
fn a_listener_does_not_hear_the_threads_that_work_for_it() {
    let _spawning = listen(|tick: &Tick| on_another_thread(|| emit(Tick(tick.0 + 1))));
    assert_eq!(ticks(&record(|| emit(Tick(0)))), [0, 1]);
}

#[test]
fn a_listener_does_not_hear_itself_switch_a_section() {
    let io = Arc::new(section("io"));
    let (log, switched) = (Log::default(), Arc::clone(&io));
    let _log = listen(log.of_all_events());
    let _again = listen(move |_: &StartProfileSection| switched.start());
    io.start();
    assert_eq!(log.text(), "CreateProfileSection StartProfileSection StartProfileSection");
}

#[test]
fn a_listener_may_record_and_listen() {
    let (log, inner) = (Log::default(), Log::default());
    let (to_log, to_inner) = (log.clone(), inner.clone());
    let _listening = listen(move |_: &Tick| {
        let _inner = listen(to_inner.of_all_events());
        to_log.add(outline(&record(|| marker("m"))));
    });
    emit(Tick(0));
    marker("later");
    assert_eq!([log.text(), inner.text()], ["m", "m"]);
}

#[test]
fn a_listener_may_unregister_itself_and_a_later_one() {
    let (log, guards) = (Log::default(), Arc::new(Mutex::new(Vec::new())));
    let (to_first, to_second, held) = (log.clone(), log.clone(), Arc::clone(&guards));
    let first = listen(move |_: &Tick| {
        held.lock().unwrap().clear();
        to_first.add("first");
    });
    guards.lock().unwrap().extend([first, listen(move |_: &Tick| to_second.add("second"))]);
    let trace = record(|| (0..2).for_each(|index| emit(Tick(index))));
    assert_eq!((log.text(), trace.len()), ("first".into(), 2));
    assert_eq!(Arc::strong_count(&guards), 1);
}

#[test]
fn a_panic_in_a_listener_reaches_the_emitter_after_the_others_have_the_event() {
    let log = Log::default();
    let _failing = listen(|tick: &Tick| {
        marker("echo");
        assert!(tick.0 > 0, "first");
    });
    let _also_failing = listen(|tick: &Tick| assert!(tick.0 > 0, "second"));
    let _later = listen(log.of_all_events());
    let trace = record(|| {
        assert_eq!(panic_message(|| emit(Tick(0))), "first");
        emit(Tick(1));
    });
    assert_eq!([log.text(), outline(&trace)], ["Tick echo Tick echo"; 2]);
}

#[test]
fn panics_at_both_ends_of_a_region_neither_abort_nor_leave_it_open() {
    let _on_push = listen(|_: &PushRegion| panic!("push"));
    let _on_pop = listen(|_: &PopRegion| panic!("pop"));
    let trace = record(|| assert_eq!(panic_message(|| drop(region("r"))), "push"));
    assert_eq!(outline(&trace), "(r )");
}

#[test]
fn a_filter_may_emit_and_panic() {
    let picky = |tick: &Tick| {
        marker("asked");
        assert!(tick.0 > 0, "zero");
        true
    };
    let (picked, all) = record_with(|| {
        Recorder::all().filter(picky).record(|| {
            assert_eq!(panic_message(|| emit(Tick(0))), "zero");
            emit(Tick(1));
        })
    });
    assert_eq!((ticks(&picked), outline(&all)), (vec![1], "Tick asked Tick asked".into()));
}

#[test]
fn emitting_listeners_on_many_threads_miss_nothing() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let markers = Arc::new(AtomicU64::new(0));
    let counted = Arc::clone(&markers);
    let _counting = listen(move |_: &ProfileEvent| _ = counted.fetch_add(1, Relaxed));
    let _echo = listen(|_: &Tick| marker("echo"));
    let scope = current_scope();
    std::thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| scope.enter(|| (0..1_000).for_each(|index| emit(Tick(index)))));
        }
    });
    assert_eq!(markers.load(Relaxed), 8_000);
}

#[test]
fn among_many_listeners_only_those_that_are_kept_are_called() {
    let log = Log::default();
    let register = |number: u32| {
        let log = log.clone();
        Some(listen(move |_: &Tick| log.add(number)))
    };
    let mut guards: Vec<_> = (0..20_000).map(register).collect();
    guards[7] = None;
    emit(Tick(0));
    assert_eq!(log.0.lock().unwrap().drain(..).count(), 19_999);
    guards.drain(2..19_999);
    emit(Tick(1));
    assert_eq!(log.text(), "0 1 19999");
    drop(guards);
    assert_eq!(format!("{:?}", current_scope()), "Scope { listeners: 0 }");
}
