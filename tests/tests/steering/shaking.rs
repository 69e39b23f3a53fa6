//! `shake`.

use std::panic::catch_unwind;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread;

use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;
use wakeline_tests::ran_alone;

use crate::Db::{self, Closed, Read, Write};
use crate::races::{self, Bank, Connection, Loaded, Slot};
use crate::{emit_on_threads, is_child, panics_with, run_in_child};

/// With `WAKELINE_TESTS_RUNS` set, this is the full proof: 20 seeds, and the rate of a plain loop.
#[wakeline::test]
fn each_planted_race_is_found_and_each_fix_passes() {
    let is_full = std::env::var_os("WAKELINE_TESTS_RUNS").is_some();
    let seeds = if is_full { 20 } else { 3 };
    for (name, race) in races::ALL {
        let report = |seed| catch_unwind(|| shake_with_seed(100, seed, || race(false))).err();
        let reports: Vec<String> =
            (0..seeds).filter_map(report).map(|it| *it.downcast().unwrap()).collect();
        let orders: Vec<_> =
            reports.iter().filter_map(|report| report.split_once("force_order!")).collect();
        assert!(orders.len() as u64 + 1 >= seeds, "{name}: {reports:#?}");
        assert!(orders.iter().all(|(_, order)| order.lines().count() <= 8), "{name}: {orders:#?}");
        shake(20, || race(true));
        if is_full {
            let hits = (0..2000).filter(|_| catch_unwind(|| race(false)).is_err()).count();
            println!(
                "{name}: a plain loop hits it {hits} times in 2000, and shake for {} seeds",
                orders.len()
            );
            reports.iter().for_each(|it| {
                println!("  {} {}", &it[..30], it.rsplit("_order = ").next().unwrap())
            });
        }
    }
}

/// The orders are those that `shake` prints.
#[wakeline::test]
fn a_printed_order_reproduces_its_race() {
    let orders: [fn() -> wakeline::ForcedOrder; 5] = [
        || force_order!([Loaded, Loaded]),
        || force_order!([Connection::Closing, Connection::Checked]),
        || force_order!([TracingEvent { message: "storing" }, TracingEvent { message: "fetched" }]),
        || force_order!([Bank::Auditing, Bank::Debited]),
        || force_order!([Slot::Freed, Slot::Reused, Slot::Seen]),
    ];
    for ((name, race), order) in races::ALL.into_iter().zip(orders) {
        let fails = |_: &usize| catch_unwind(|| (order(), race(false))).is_err();
        let runs = crate::orders::runs();
        let failed = (0..runs).filter(fails).count();
        println!("{name}: {failed} of {runs}");
        // Settling is a best effort, which a very busy machine can defeat.
        assert!(failed * 10 >= runs * 9, "{name}: {failed} of {runs}");
    }
}

#[wakeline::test]
fn the_report_has_the_seed_the_trace_and_the_order() {
    let words = [
        "with the seed 7: a closed socket was used",
        "2 events:\n  0  [thread ",
        "WAKELINE_SHAKE_SEED=7",
        "let _order = force_order!([Connection::Closing, Connection::Checked]);",
    ];
    panics_with(&words, || shake_with_seed(100, 7, || races::use_after_close(false)));
}

#[derive(Event, Debug, Clone)]
struct Step<T: std::fmt::Debug + Clone + Send + Sync + 'static> {
    r#type: Option<T>,
    round: u32,
    note: &'static str,
}

#[wakeline::test]
fn steps_name_only_the_fields_that_tell_events_apart() {
    let report = panics_with(&[], || {
        shake(100, || {
            let last = AtomicU32::new(0);
            thread::scope(|threads| {
                for node in [1_u8, 2] {
                    let last = &last;
                    threads.spawn(move || {
                        thread::sleep(std::time::Duration::from_micros(50 * u64::from(node)));
                        emit(Step { r#type: Some(node), round: 1, note: "same" });
                        last.store(node.into(), SeqCst);
                    });
                }
            });
            assert_eq!(last.into_inner(), 2);
        });
    });
    let order = report.split_once("force_order!").unwrap().1;
    assert!(
        order.contains(r#"Step::<u8> { r#type: |it| format!("{it:?}") == "Some(2)" }"#),
        "{report}"
    );
    drop(panics_with(&["never fired"], || {
        drop(force_order!([Step::<u8> { r#type: |it| format!("{it:?}") == "Some(2)" }]))
    }));
}

#[test]
fn a_body_that_always_fails_is_not_blamed_on_an_order() {
    panics_with(&["run 1 of 5", "also fails each time when nothing steers it"], || {
        shake(5, || {
            emit_on_threads([&[Read(1)], &[Write(1)]]);
            panic!("plain wrong");
        });
    });
}

#[test]
fn a_body_whose_threads_are_not_heard_does_not_pass_idly() {
    if ran_alone() {
        return;
    }
    let unscoped = || {
        thread::scope(|threads| [1, 2].map(|key| threads.spawn(move || emit(Read(key)))).map(drop))
            [0]
    };
    panics_with(&["nothing to shake", "#[wakeline::test]"], || shake(3, unscoped));
    panics_with(&["would test nothing"], || shake(0, || ()));
}

#[test]
fn threads_that_poll_do_not_starve_the_one_that_they_wait_for() {
    shake(6, || {
        let (is_done, scope) = (AtomicBool::new(false), current_scope());
        thread::scope(|threads| {
            for key in 0..3 {
                let (is_done, scope) = (&is_done, &scope);
                threads.spawn(move || {
                    while !is_done.load(SeqCst) {
                        scope.enter(|| emit(Read(key)))
                    }
                });
            }
            emit(Closed);
            is_done.store(true, SeqCst);
        });
    });
}

#[test]
fn the_branches_of_a_join_are_shaken_and_one_thread_alone_is_not() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let mut firsts = Vec::new();
    shake(30, || {
        let both = async { _ = tokio::join!(emit_async(Read(1)), emit_async(Write(1))) };
        firsts.push(Recorder::<Db>::new().record(|| runtime.block_on(both))[0].clone());
    });
    assert!(firsts.contains(&Read(1)) && firsts.contains(&Write(1)));
    panics_with(&["nothing to shake"], || {
        shake(3, || (emit(Closed), runtime.block_on(emit_async(Closed))).1)
    });
}

#[wakeline::test]
fn tasks_of_one_thread_are_shaken() {
    let body = || {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let count = std::sync::Arc::new(AtomicU32::new(0));
            let add_one = |node| {
                let count = std::sync::Arc::clone(&count);
                tokio::spawn(async move {
                    let seen = count.load(SeqCst);
                    emit_async(Read(node)).await;
                    count.store(seen + 1, SeqCst);
                })
            };
            for task in [1, 2].map(add_one) {
                task.await.unwrap();
            }
            assert_eq!(count.load(SeqCst), 2);
        });
    };
    body();
    panics_with(&["force_order!([Db::Read"], || shake(100, body));
}

#[test]
fn a_deadlock_is_reported_and_ends_the_process() {
    if is_child() {
        return shake(100, || {
            let (locks, scope) = ([Mutex::new(()), Mutex::new(())], current_scope());
            let lock_both = |first: usize| {
                let _first = locks[first].lock();
                scope.enter(|| emit(Write(first as u32)));
                drop(locks[1 - first].lock());
            };
            thread::scope(|threads| {
                [0, 1].map(|first| threads.spawn(move || lock_both(first))).map(drop)
            });
        });
    }
    let (passed, output) = run_in_child("WAKELINE_TIMEOUT_SCALE", "0.05");
    assert!(
        !passed
            && output.contains("may be in a deadlock")
            && output.contains("force_order!([Db::Write("),
        "{output}"
    );
}

#[test]
fn the_environment_gives_the_seed() {
    if is_child() {
        return shake(1, || panic!("wrong"));
    }
    assert!(run_in_child("WAKELINE_SHAKE_SEED", "12").1.contains("with the seed 12:"));
    assert!(run_in_child("WAKELINE_SHAKE_SEED", "twelve").1.contains("must be a whole number"));
}
