//! What depends on the state of the whole process. These tests take turns.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::{Arc, Barrier, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use wakeline::prelude::*;

fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn on_a_bare_thread(work: impl FnOnce() + Send) {
    thread::scope(|threads| threads.spawn(work).join().unwrap());
}

fn names(trace: &Trace) -> Vec<&str> {
    trace.of::<ProfileEvent>().map(|marker| marker.name.as_str()).collect()
}

#[test]
fn record_all_hears_threads_with_any_scope_or_none() {
    let _alone = alone();
    let trace = record_all(|| {
        marker("own");
        on_a_bare_thread(|| marker("bare"));
        on_a_bare_thread(|| assert_eq!(record(|| marker("scoped")).len(), 1));
    });
    marker("after");
    assert_eq!((names(&trace), trace.unscoped()), (vec!["own", "bare", "scoped"], 0));
}

#[test]
fn a_running_thread_notices_a_process_wide_recording_come_and_go() {
    let _alone = alone();
    for scoped in [false, true] {
        let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
        let worker = thread::spawn(move || {
            let _own = scoped.then(|| Recorder::all().start());
            asked.iter().for_each(|name: &str| {
                marker(name);
                answer.send(()).unwrap();
            });
        });
        let mark = move |name| ask.send(name).map(|()| answered.recv()).unwrap().unwrap();
        mark("before");
        let first = record_all(|| mark("first"));
        mark("between");
        let second = record_all(|| mark("second"));
        assert_eq!((names(&first), names(&second)), (vec!["first"], vec!["second"]));
        drop(mark);
        worker.join().unwrap();
    }
}

#[test]
fn scoped_and_process_wide_listeners_share_one_order() {
    let _alone = alone();
    let (sender, calls) = mpsc::channel();
    let named = |name| {
        let sender = sender.clone();
        move |_: &ProfileEvent| sender.send(name).unwrap()
    };
    let _guards = [listen(named("a")), listen_all(named("b")), listen(named("c"))];
    marker("here");
    on_a_bare_thread(|| marker("there"));
    assert_eq!(calls.try_iter().collect::<String>(), "abcb");
}

#[test]
fn a_process_wide_listener_sees_no_id_twice() {
    let _alone = alone();
    let ids = Mutex::new(HashSet::new());
    let _listening = listen_all(|_: &BeginFence| {});
    thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| {
                record(|| {
                    let drawn: Vec<_> = (0..500).map(|_| next_event_id()).collect();
                    ids.lock().unwrap().extend(drawn);
                })
            });
        }
    });
    assert_eq!(ids.into_inner().unwrap().len(), 2_000);
}

#[test]
fn a_listener_that_joins_late_causes_no_repeated_id_and_hears_no_lone_pop() {
    let _alone = alone();
    record(|| {
        let open = region("open");
        assert_eq!(next_event_id(), 0);
        let late = record_all(|| {
            assert_eq!(next_event_id(), 1);
            drop(open);
        });
        assert!(late.is_empty());
        assert_eq!(next_event_id(), 2);
    });
}

#[test]
fn a_process_wide_listener_hears_a_thread_locals_destructor() {
    struct Last;

    impl Drop for Last {
        fn drop(&mut self) {
            marker("last");
        }
    }

    thread_local!(static LAST: Last = const { Last });
    let _alone = alone();
    let run = || LAST.with(|_| marker("first"));
    assert_eq!(names(&record_all(|| on_a_bare_thread(run))), ["first", "last"]);
    assert_eq!(record(|| on_a_bare_thread(run)).unscoped(), 2);
}

#[test]
fn events_with_no_scope_are_counted_exactly() {
    let _alone = alone();
    let stray = || {
        let _region = region("two events");
        marker("one");
        let four = section("four");
        four.start();
        four.stop();
    };
    stray();
    assert_eq!(record(|| on_a_bare_thread(stray)).unscoped(), 7);
    assert_eq!(record(|| on_a_bare_thread(|| _ = record(stray))).unscoped(), 0);
    let _listening = listen_all(|_: &ProfileEvent| {});
    assert_eq!(record(|| on_a_bare_thread(stray)).unscoped(), 7);
}

#[test]
fn over_a_thousand_threads_at_once_are_counted_and_recorded() {
    const THREADS: usize = 1_100;
    let _alone = alone();
    let trace = record(|| {
        let (scope, all_alive) = (current_scope(), Barrier::new(THREADS));
        let run = || {
            marker("stray");
            all_alive.wait();
            scope.enter(|| marker("scoped"));
        };
        thread::scope(|threads| {
            for _ in 0..THREADS {
                thread::Builder::new().stack_size(128 << 10).spawn_scoped(threads, run).unwrap();
            }
        });
    });
    assert_eq!((trace.len(), trace.unscoped()), (THREADS, THREADS as u64));
}

#[test]
fn a_strict_recording_accepts_threads_that_have_its_scope() {
    let _alone = alone();
    let trace = Recorder::all().strict().record(|| {
        let scope = current_scope();
        on_a_bare_thread(|| scope.enter(|| marker("carried")));
    });
    assert_eq!(names(&trace), ["carried"]);
}

#[test]
#[should_panic = "a strict recording missed 1 event(s) from threads with no scope"]
fn a_strict_recording_fails_for_a_thread_that_lacks_it() {
    let _alone = alone();
    Recorder::all().strict().record(|| on_a_bare_thread(|| marker("lost")));
}

#[test]
#[should_panic = "a strict recording missed 3 event(s) from threads with no scope or an older one"]
fn a_strict_recording_fails_for_a_running_thread_with_an_older_scope() {
    let _alone = alone();
    let (_outer, turn) = (Recorder::all().start(), Barrier::new(2));
    let older = current_scope();
    let work = || {
        marker("before");
        (0..2).for_each(|_| _ = turn.wait());
        marker("lost");
        drop(region("lost too"));
        turn.wait();
    };
    thread::scope(|threads| {
        threads.spawn(|| older.enter(work));
        turn.wait();
        Recorder::all().strict().record(|| (0..2).for_each(|_| _ = turn.wait()));
    });
}

#[test]
fn a_nested_strict_recording_accepts_its_own_scope_and_other_recordings() {
    let _alone = alone();
    let _outer = Recorder::all().start();
    let older = current_scope();
    let trace = Recorder::all().strict().record(|| {
        let scope = current_scope();
        marker("own");
        on_a_bare_thread(|| scope.enter(|| marker("carried")));
        on_a_bare_thread(|| _ = record(|| marker("another test")));
        on_a_bare_thread(|| _ = older.enter(|| record(|| marker("a sibling"))));
    });
    assert_eq!(names(&trace), ["own", "carried"]);
}

#[test]
#[should_panic = "no scope"]
fn a_failure_points_to_events_with_no_scope() {
    let _alone = alone();
    contains_in_order!(record(|| on_a_bare_thread(|| marker("lost"))), [ProfileEvent]);
}

#[test]
fn one_global_tracing_subscriber_serves_every_scope_and_both_directions() {
    use tracing_subscriber::layer::SubscriberExt;
    use wakeline::tracing::{TracingEvent, TracingLayer, forward};

    let _alone = alone();
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(TracingLayer))
        .unwrap();
    let _forwarding = forward();
    let trace = record(|| {
        marker("ours");
        on_a_bare_thread(|| assert_eq!(record(|| tracing::info!("elsewhere")).len(), 1));
        tracing::info!("theirs");
    });
    contains_exactly!(trace, [ProfileEvent, TracingEvent { message: "theirs" }]);
}

struct Counting;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

#[global_allocator]
static HEAP: Counting = Counting;

// SAFETY: every call is passed on to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn allocations(work: impl FnOnce()) -> u64 {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

fn instrumented() {
    let _short = region("short");
    let _long = region("a name that is too long to be stored in place");
    marker("marker");
    wakeline::__private::launch_events("a label that is too long to be stored in place", 0);
}

#[test]
fn nothing_is_allocated_while_nothing_records() {
    let _alone = alone();
    record(instrumented);
    assert_eq!(allocations(instrumented), 0);
    on_a_bare_thread(|| assert_eq!(allocations(instrumented), 0));
}

#[test]
fn what_a_recording_keeps_aside_is_bounded() {
    let _alone = alone();
    let flood = || (0..20_000).for_each(|_| instrumented());
    let trace = record(|| {
        on_a_bare_thread(|| {
            flood();
            assert_eq!(allocations(flood), 0);
        });
    });
    contains_none!(trace, BeginFence);
    let refusal = pattern![ProfileEvent { name: "never" }].check_none(&trace).unwrap_err();
    assert!(
        refusal.to_string().contains("more `ProfileEvent` events than could be kept"),
        "{refusal}"
    );
}

#[test]
fn a_literal_name_allocates_nothing_when_it_is_heard() {
    let _alone = alone();
    let heard = Arc::new(Mutex::new(0));
    let count = Arc::clone(&heard);
    let _listening = listen(move |_: &dyn wakeline::AnyEvent| *count.lock().unwrap() += 1);
    instrumented();
    assert_eq!(allocations(instrumented), 0);
    assert_eq!(*heard.lock().unwrap(), 14);
    // Only the trace grows, by doubling.
    record(|| assert!(allocations(|| (0..10_000).for_each(|_| instrumented())) < 100));
}
