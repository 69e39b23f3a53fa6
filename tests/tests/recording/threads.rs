use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Barrier, mpsc};
use std::thread;

use wakeline::Scope;
use wakeline::prelude::*;

use crate::{Tick, on_another_thread, outline, panic_message, ticks};

fn on_threads(count: u64, work: impl Fn(u64) + Sync) {
    let (scope, together) = (current_scope(), Barrier::new(count as usize));
    thread::scope(|threads| {
        for index in 0..count {
            let (scope, together, work) = (&scope, &together, &work);
            threads.spawn(move || {
                together.wait();
                scope.enter(|| work(index));
            });
        }
    });
}

#[test]
fn recordings_on_different_threads_do_not_hear_each_other() {
    on_threads(32, |index| {
        let trace = record(|| (0..200).for_each(|_| emit(Tick(index))));
        assert_eq!(ticks(&trace), [index; 200]);
    });
}

#[test]
fn every_event_of_every_thread_arrives_once_and_in_its_threads_order() {
    const EACH: u64 = 5_000;
    let trace =
        record(|| on_threads(16, |index| (0..EACH).for_each(|i| emit(Tick(index * EACH + i)))));
    let mut next = [0; 16];
    let mut pairs = HashSet::new();
    for (position, tick) in ticks(&trace).into_iter().enumerate() {
        let index = (tick / EACH) as usize;
        assert_eq!(tick % EACH, next[index]);
        next[index] += 1;
        pairs.insert((index, trace.thread(position)));
    }
    assert_eq!(next, [EACH; 16]);
    let threads: HashSet<_> = pairs.iter().map(|(_, thread)| thread).collect();
    assert_eq!((pairs.len(), threads.len()), (16, 16));
}

#[test]
fn the_order_respects_a_relay_among_noisy_threads() {
    const LAST: u64 = 2_000;
    let trace = record(|| {
        let scope = &current_scope();
        let (mut senders, receivers): (Vec<_>, Vec<_>) = (0..6).map(|_| mpsc::channel()).unzip();
        senders[0].send(0).unwrap();
        senders.rotate_left(1);
        thread::scope(|threads| {
            for (baton, next) in receivers.into_iter().zip(senders) {
                let run = move || {
                    for count in baton.iter().take_while(|&count| count <= LAST) {
                        emit(Tick(count));
                        _ = next.send(count + 1);
                        (0..count % 7).for_each(|_| marker("noise"));
                    }
                };
                threads.spawn(move || scope.enter(run));
            }
        });
    });
    assert_eq!(ticks(&trace), (0..=LAST).collect::<Vec<_>>());
}

#[test]
fn threads_never_draw_the_same_id() {
    let trace = record(|| {
        on_threads(8, |index| {
            let _inner = (index % 2 == 0).then(|| Recorder::all().start());
            (0..1_000).for_each(|_| emit(Tick(next_event_id())));
        });
    });
    assert_eq!(ticks(&trace).into_iter().collect::<HashSet<_>>().len(), 8_000);
}

#[test]
fn threads_that_share_a_scope_keep_their_inner_recordings_apart() {
    let outer = record(|| {
        on_threads(8, |index| assert_eq!(ticks(&record(|| emit(Tick(index)))), [index]));
    });
    assert_eq!(outer.len(), 8);
}

#[test]
fn a_thread_that_outlives_its_recording_leaves_a_prefix() {
    if wakeline_tests::ran_alone() {
        return;
    }
    for _ in 0..20 {
        let stop = AtomicBool::new(false);
        thread::scope(|threads| {
            let trace = record(|| {
                let (scope, stop, (running, started)) = (current_scope(), &stop, mpsc::channel());
                let run = move || {
                    emit(Tick(0));
                    running.send(()).unwrap();
                    (1..).take_while(|_| !stop.load(Relaxed)).for_each(|index| emit(Tick(index)));
                };
                threads.spawn(move || scope.enter(run));
                started.recv().unwrap();
            });
            let next = record(thread::yield_now);
            stop.store(true, Relaxed);
            assert!(!trace.is_empty() && next.is_empty());
            assert!(ticks(&trace).into_iter().eq(0..trace.len() as u64));
        });
    }
}

#[test]
fn entering_a_scope_replaces_the_threads_own_until_it_returns_or_panics() {
    let other = Scope::default();
    let trace = record(|| {
        other.enter(|| marker("elsewhere"));
        panic_message(|| other.enter(|| panic!("failed")));
        marker("back");
    });
    assert_eq!(outline(&trace), "back");
}

#[test]
fn a_region_that_ends_elsewhere_still_belongs_to_its_thread() {
    let trace = record(|| {
        let moved = region("moved");
        on_another_thread(|| drop(moved));
    });
    assert_eq!(outline(&trace), "(moved )");
    assert_eq!(trace.thread(0), trace.thread(1));
}

#[test]
fn a_thread_locals_destructor_may_emit_and_record() {
    if wakeline_tests::ran_alone() {
        return;
    }
    struct Last(Scope);

    impl Drop for Last {
        fn drop(&mut self) {
            marker("with no scope");
            let inner = record(|| marker("inner"));
            self.0.enter(|| drop(region(outline(&inner))));
        }
    }

    thread_local! {
        static OLDER: RefCell<Option<Last>> = const { RefCell::new(None) };
        static YOUNGER: RefCell<Option<Last>> = const { RefCell::new(None) };
    }
    let trace = record(|| {
        let scope = current_scope();
        // One is destroyed before Wakeline's own thread-locals, and one after them.
        let run = move || {
            OLDER.set(Some(Last(scope.clone())));
            scope.enter(|| marker("running"));
            YOUNGER.set(Some(Last(scope)));
        };
        thread::spawn(run).join().unwrap();
    });
    assert_eq!(outline(&trace), "running (inner ) (inner )");
}
