//! Events that a scoped recording did not hear count against an assertion, and only where they matter.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use wakeline::prelude::*;
use wakeline_tests::ran_alone;

use crate::Job::{self, Done, Failed, Take};
use crate::{assert_mismatch, assert_panics, assert_refused, on_a_bare_thread, stray};

#[test]
fn the_report_shows_the_event_its_thread_and_both_cures() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        stray(Failed(1));
        let worker = thread::Builder::new().name("disk writer".into());
        worker.spawn(|| emit(Failed(2))).unwrap().join().unwrap();
    });
    insta::assert_snapshot!("stray", pattern![Failed(2)].check_none(&trace).unwrap_err());
    assert_eq!((trace.len(), trace.unscoped()), (0, 2));
}

#[test]
fn an_event_that_no_step_matches_does_no_harm() {
    if ran_alone() {
        return;
    }
    let trace = record(|| stray(Failed(1)));
    contains_none!(trace, Failed(2) | Done(_) | BeginFence);
    contains_none!(trace, Failed(?n) if n > 1);
    assert_refused(pattern![Failed(?n) if n > 0].check_none(&trace), "Failed(1)");
    contains_none!(trace.assume_complete(), Failed(1));
}

#[test]
fn it_counts_only_in_the_gap_where_it_was() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        stray(Failed(0));
        emit(Take(1));
        stray(Failed(1));
        emit(Done(1));
        emit(Take(2));
        stray(Failed(3));
        emit(Done(2));
    });
    contains_in_order!(trace, [Done(1), !Failed(_), Take(2)]);
    assert_refused(pattern![Take(1), !Failed(_), Done(1)].check(&trace), "Failed(1)");
    assert_refused(pattern![Take(2), !Failed(_), Done(2)].check(&trace), "Failed(3)");
    contains_in_order!(trace, [Take(?n @ 2), !Failed(?n), Done(?n)]);
    assert_refused(pattern![Take(?n) => [!Failed(?n), Done(?n)]].check(&trace), "Failed(1)");
    contains_none!(trace, [Take(_), Failed(0)]);
    assert_refused(pattern![Failed(0), Take(_)].check_none(&trace), "Failed(0)");
    contains_none!(trace.slice(2..2), Failed(_));
    assert_refused(pattern![Failed(_)].check_none(&trace.slice(1..1)), "Failed(1)");
}

#[test]
fn it_never_helps_an_assertion_to_pass() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        emit(Take(1));
        stray(Done(1));
    });
    assert_refused(pattern![Take(1), Done(1)].check(&trace), "Done(1)");
    assert_refused(pattern![Take(?n) => [Done(?n)]].check(&trace), "Done(1)");
    assert_refused(pattern![Done(_)].check_times(&trace, 1), "Done(1)");
    assert_mismatch(pattern![Take(_), !Done(_)].check_none(&trace));
    assert_mismatch(pattern![Take(1), Failed(1)].check(&trace));
}

#[test]
fn a_count_must_hold_with_and_without_each_of_them() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        emit(Take(1));
        (2..4).for_each(|it| stray(Take(it)));
    });
    contains_times!(trace, Take(_), 1..=3);
    assert_refused(pattern![Take(_)].check_times(&trace, 1..=2), "Take(3)");
    assert_refused(pattern![Take(_)].check_times(&trace, wakeline::matchers::ne(2)), "Take(2)");
}

#[test]
fn a_trigger_that_was_not_heard_needs_its_answer_too() {
    if ran_alone() {
        return;
    }
    let served = |jobs: &'static [Job]| {
        record(|| {
            [Take(1), Done(1)].into_iter().for_each(emit);
            on_a_bare_thread(|| jobs.iter().cloned().for_each(emit));
        })
    };
    for_every!(served(&[Take(2), Done(2)]), Take(?n) => [Done(?n)]);
    assert_refused(pattern![Take(?n) => [Done(?n)]].check(&served(&[Take(2), Done(3)])), "Take(2)");
}

#[test]
fn such_a_trigger_is_not_its_own_answer() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        [Take(1), Done(1)].into_iter().for_each(emit);
        stray(Take(2));
    });
    assert_refused(pattern![Take(?n) => [Take(?n) | Done(?n)]].check(&trace), "Take(2)");
}

#[test]
fn a_part_counts_those_of_its_own_stretch_and_types() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        for round in 0..3 {
            let _round = region("round");
            (round == 1).then(|| stray(Failed(round)));
        }
    });
    let verdicts = trace.regions("round").into_iter().map(|it| pattern![_].check_none(&it).is_ok());
    assert_eq!(Vec::from_iter(verdicts), [true, false, true]);
    contains_exactly!(trace.only::<PopRegion>(), [repeat(3, [PopRegion])]);
    assert_panics("Failed(1)", || trace.only::<Job>().to_vec());
    assert!(trace.has_all::<PopRegion>().is_ok() && trace.has_all::<Job>().is_err());
}

#[test]
fn regions_check_and_order_ask_too() {
    if ran_alone() {
        return;
    }
    let with = |work: fn()| {
        record(|| {
            drop(region("a"));
            on_a_bare_thread(work);
            marker("end");
        })
    };
    let (harmless, region_b) = (with(|| emit(Done(1))), with(|| drop(region("b"))));
    harmless.check().unwrap();
    assert!(region_b.check().unwrap_err().to_string().contains("no scope"));
    assert_eq!(region_b.regions("a").len(), 1);
    assert_panics("no scope", || with(|| drop(region("a"))).regions("a"));
    happens_before!(harmless, PushRegion, ProfileEvent);
    assert_refused(pattern![PushRegion, ProfileEvent].check_happens_before(&region_b), "no scope");
    assert!(harmless.graphs().is_ok() && with(|| emit(GraphCreate::default())).graphs().is_err());
}

#[test]
fn every_kind_of_emit_is_kept_aside() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        on_a_bare_thread(|| {
            emit_with(|| Done(1));
            let io = section("io");
            io.start();
            io.stop();
            wakeline::__private::launch_events("axpy", 0);
        })
    });
    assert_refused(pattern![Done(1)].check_none(&trace), "no scope");
    assert_refused(pattern![CreateProfileSection { name: "io" }].check_none(&trace), "no scope");
    assert_refused(pattern![DestroyProfileSection].check_none(&trace), "no scope");
    assert_refused(pattern![BeginParallelFor { name: "axpy" }].check_none(&trace), "no scope");
    assert_refused(pattern![EndParallelFor].check_none(&trace), "no scope");
}

#[test]
fn a_guard_that_ends_on_a_bare_thread_is_heard_once() {
    if ran_alone() {
        return;
    }
    let trace = record(|| {
        let (moved, io) = (region("moved"), section("io"));
        on_a_bare_thread(|| drop((io, moved)));
    });
    contains_exactly!(trace, [PushRegion, CreateProfileSection, DestroyProfileSection, PopRegion]);
    assert_eq!(trace.unscoped(), 0);
}

#[test]
fn another_recordings_scope_never_counts() {
    if ran_alone() {
        return;
    }
    let trace = record(|| on_a_bare_thread(|| drop(record(|| emit(Failed(1))))));
    contains_exactly!(trace, []);
    assert_refused(pattern![_].check_none(&record(|| stray(Failed(1)))), "no scope");
}

#[test]
fn a_recording_on_a_spawned_thread_counts_its_parent() {
    if ran_alone() {
        return;
    }
    let turn = std::sync::Barrier::new(2);
    let record_meanwhile = || record(|| (0..2).for_each(|_| _ = turn.wait()));
    let by_a_child = || thread::scope(|threads| threads.spawn(record_meanwhile).join().unwrap());
    for name in [None, Some("server")] {
        let trace = thread::scope(|threads| {
            let middle =
                name.into_iter().fold(thread::Builder::new(), |it, name| it.name(name.into()));
            let recording = middle.spawn_scoped(threads, by_a_child).unwrap();
            turn.wait();
            emit(Failed(1));
            turn.wait();
            recording.join().unwrap()
        });
        assert_refused(pattern![Failed(_)].check_none(&trace), "a_recording_on_a_spawned_thread");
    }
}

#[test]
fn a_strict_recording_ends_with_the_first_that_it_missed() {
    if ran_alone() {
        return;
    }
    Recorder::<ProfileEvent>::new().strict().record(|| stray(Failed(1)));
    assert_panics("Failed(1)", || Recorder::<Job>::new().strict().record(|| stray(Failed(1))));
}

/// The tests of the crowd run together in a process that `beside_200_other_tests` starts.
mod crowd {
    use super::*;

    pub const SIZE: usize = 200;
    static ARRIVED: AtomicUsize = AtomicUsize::new(0);
    static IS_OVER: AtomicBool = AtomicBool::new(false);
    static EMITTED: AtomicUsize = AtomicUsize::new(0);

    fn is_gathered() -> bool {
        std::env::var_os("CROWD").is_some()
    }

    fn make_noise(number: usize) {
        ARRIVED.fetch_add(1, Relaxed);
        while is_gathered() && !IS_OVER.load(Relaxed) {
            match number % 4 {
                0 => emit(Failed(1)),
                1 => assert_eq!(record(|| emit(Failed(1))).len(), 1),
                2 => drop(record(|| {
                    let scope = current_scope();
                    on_a_bare_thread(|| scope.enter(|| emit(Failed(1))));
                })),
                #[cfg(feature = "spaces")]
                3 if number < 16 => {
                    let slow = |_: usize| {
                        thread::sleep(std::time::Duration::from_micros(100));
                        emit(Failed(1));
                    };
                    Cpu::new().parallel_for("noise", 0..4, slow).unwrap();
                }
                _ => emit_with(|| Failed(1)),
            }
            EMITTED.fetch_add(1, Relaxed);
            thread::sleep(std::time::Duration::from_millis(10));
        }
    }

    #[rstest::rstest]
    #[ignore = "it is noise for another test"]
    fn noise(
        #[values(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)] low: usize,
        #[values(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)] middle: usize,
        #[values(0, 1)] high: usize,
    ) {
        make_noise(100 * high + 10 * middle + low);
    }

    #[test]
    #[ignore = "it needs the crowd"]
    fn judge() {
        struct End;

        impl Drop for End {
            fn drop(&mut self) {
                IS_OVER.store(true, Relaxed);
            }
        }

        let _end = End;
        while is_gathered() && ARRIVED.load(Relaxed) < SIZE {
            thread::sleep(std::time::Duration::from_micros(100));
        }
        // Each recording lasts until some other tests have emitted.
        let recorded = || {
            record(|| {
                let before = EMITTED.load(Relaxed);
                emit(Take(1));
                while is_gathered() && EMITTED.load(Relaxed) < before + 8 {
                    thread::sleep(std::time::Duration::from_micros(100));
                }
            })
        };
        for _ in 0..if is_gathered() { 1_000 } else { 0 } {
            let trace = recorded();
            contains_none!(trace, Failed(_));
            contains_exactly!(trace, [Take(1)]);
        }
        if is_gathered() {
            assert_refused(
                pattern![Failed(_)].check_none(&record(|| stray(Failed(2)))),
                "Failed(2)",
            );
        }
    }
}

#[test]
fn a_true_claim_of_absence_passes_1000_times_beside_200_other_tests() {
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    let threads = format!("--test-threads={}", crowd::SIZE + 1);
    let output =
        tests.args(["strays::crowd::", "--ignored", &threads]).env("CROWD", "1").output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(stdout.contains("201 passed; 0 failed"), "{stdout}");
}
