//! `Trace`: access, parts, printing, and what assertions do when events are missing.

use wakeline::prelude::*;
use wakeline::{FailureKind, Trace};

use crate::support::{Checkpoint, checkpoint, fails, fence, kernel, panic_of};

fn iterations() -> Trace {
    record(|| {
        let _solve = region("solve");
        for step in 0..2 {
            let _iteration = region("iteration");
            kernel("axpy", 700);
            fence("sync", 90 + step);
            emit(checkpoint(step.into()));
        }
    })
}

#[test]
fn events_are_reached_by_index_type_and_iteration() {
    let trace = iterations();
    assert_eq!((trace.len(), trace.iter().len()), (16, 16));
    assert_eq!(trace[0].downcast_ref::<PushRegion>().unwrap().name, "solve");
    assert!(trace.iter().next_back().unwrap().is::<PopRegion>());
    assert!(trace.get(16).is_none());
    assert!(panic_of(|| trace[16].event_name()).contains("no event 16 in a trace of 16"));
    assert_eq!(trace.of::<Checkpoint>().map(|event| event.step).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(trace.only::<Checkpoint>()[1], checkpoint(1));
    assert_eq!(trace.slice(7..).only::<Checkpoint>().to_vec(), [checkpoint(1)]);
    assert!(trace.slice(16..).is_empty());
    panic_of(|| trace.slice(3..17));
}

#[test]
fn only_takes_a_set() {
    #[event_set]
    enum Begins {
        BeginParallelFor,
        BeginFence,
    }
    let begins = iterations().only::<Begins>();
    contains_exactly!(begins, [repeat(2, [BeginParallelFor, BeginFence])]);
    assert_eq!(begins.only::<BeginFence>().len(), 2);
}

#[test]
fn regions_give_the_events_inside() {
    let rounds = iterations().regions("iteration");
    assert_eq!(rounds.len(), 2);
    assert_eq!(iterations().regions(wakeline::matchers::starts_with("iter")).len(), 2);
    for (step, round) in (0..).zip(rounds) {
        contains_exactly!(round, [BeginParallelFor, _, BeginFence, _, Checkpoint { step }]);
    }
}

#[test]
fn a_missing_region_is_a_failure_that_lists_the_others() {
    assert_eq!(
        panic_of(|| iterations().regions("iterations")),
        r#"no region is named "iterations"; the trace has ["solve", "iteration"]"#
    );
}

#[test]
fn a_recursive_region_is_one_part() {
    let trace = record(|| drop((region("f"), region("f"))));
    let [outer] = &trace.regions("f")[..] else { panic!("{trace}") };
    contains_exactly!(outer, [PushRegion, PopRegion]);
}

#[test]
fn a_region_holds_other_threads_work_unless_they_are_in_their_own() {
    let trace = record(|| {
        let (_round, scope) = (region("round"), current_scope());
        let helper = move || {
            scope.enter(|| {
                marker("helping");
                let _round = region("round");
                marker("own");
            });
        };
        std::thread::spawn(helper).join().unwrap();
    });
    let rounds = trace.regions("round");
    contains_exactly!(rounds[0], [ProfileEvent { name: "helping" }]);
    contains_exactly!(rounds[1], [ProfileEvent { name: "own" }]);
    assert_ne!(trace.thread(0), trace.thread(1));
    assert!(
        trace.to_string().contains("\n  [thread 1] ProfileEvent { name: \"own\" }\n"),
        "{trace}"
    );
}

#[test]
fn a_workers_event_goes_to_its_own_region_and_a_file_does_not_guess() {
    let trace = record(|| {
        let (_first, scope) = (region("request"), current_scope());
        let second = || {
            let _second = region("request");
            let scope = current_scope();
            std::thread::spawn(move || scope.enter(|| marker("written"))).join().unwrap();
        };
        std::thread::spawn(move || scope.enter(second)).join().unwrap();
    });
    assert_eq!(Vec::from_iter(trace.regions("request").iter().map(Trace::len)), [0, 1]);

    let mut file = Vec::new();
    trace.write_to(&mut file).unwrap();
    let loaded = Trace::loader().read(&file[..]).unwrap();
    assert!(panic_of(|| loaded.regions("request")).starts_with("cannot tell which region"));
    let parts = loaded.assume_complete().regions("request");
    assert_eq!(Vec::from_iter(parts.iter().map(Trace::len)), [1, 1]);
}

#[test]
fn a_region_holds_what_an_older_pool_emits_meanwhile() {
    let on = |scope: &wakeline::Scope, name| {
        std::thread::scope(|threads| _ = threads.spawn(|| scope.enter(|| marker(name))));
    };
    let work = || {
        let before = current_scope();
        let first = region("round");
        let inside_first = current_scope();
        on(&before, "pooled");
        on(&inside_first, "helping");
        drop(first);
        on(&before, "between");
        let _second = region("round");
        on(&inside_first, "late");
    };
    // A timed recorder stores its events by another route.
    for recorder in [Recorder::all(), Recorder::all().timed()] {
        let rounds = recorder.record(work).regions("round");
        contains_exactly!(
            rounds[0],
            [ProfileEvent { name: "pooled" }, ProfileEvent { name: "helping" }]
        );
        contains_exactly!(rounds[1], [ProfileEvent { name: "late" }]);
        fails!(contains_none!(rounds[0], ProfileEvent { name: "pooled" }));
        fails!(contains_in_order!(rounds[1], [ProfileEvent { name: "between" }]));
    }
}

#[test]
fn a_failure_says_that_the_recorder_had_a_filter() {
    let report = |recorder: Recorder| {
        let trace = recorder.record(|| marker("here"));
        pattern![PushRegion].check(&trace).unwrap_err().to_string()
    };
    assert!(report(Recorder::all().filter(named("here"))).contains("had a filter"));
    assert!(!report(Recorder::all()).contains("had a filter"));
}

#[test]
fn a_trace_prints_the_same_on_every_run() {
    let trace = record(|| {
        let _solve = region("solve");
        let alloc =
            Allocation { space: "Host".into(), label: "x".into(), address: 0xbeef, size: 8 };
        emit(AllocateData { alloc });
        let _inner = region("two\nlines");
        kernel("axpy", 700);
        fence("sync", 90);
        emit(Wait { dev_id: HOST, event_id: 0 });
        emit(Record { dev_id: 700, event_id: 2 });
    });
    insta::assert_snapshot!(trace);
}

fn last_two() -> Trace {
    Recorder::all().keep_last(2).record(|| (0..5).for_each(|step| emit(checkpoint(step))))
}

#[test]
fn a_trace_that_lost_its_start_proves_presence_but_not_absence() {
    let trace = last_two();
    contains_in_order!(trace, [Checkpoint { step: 3 }, Checkpoint { step: 4 }, !BeginFence]);
    let reports = [
        fails!(contains_in_order!(trace, [!BeginFence, Checkpoint])),
        fails!(contains_in_order!(trace, [Checkpoint { step: 0 }])),
        fails!(contains_exactly!(trace, [_, _])),
        fails!(contains_none!(trace.only::<BeginFence>(), BeginFence)),
        fails!(contains_times!(trace, Checkpoint, 2)),
        fails!(for_every!(trace, Checkpoint { step: 3 } => [Checkpoint])),
        fails!(contains_none!(trace.slice(0..), Checkpoint { step: 0 })),
        panic_of(|| trace.regions("any")),
        panic_of(|| trace.only::<Checkpoint>().to_vec()),
    ];
    for report in reports {
        assert!(report.contains("lacks its first 3 events"), "{report}");
    }
    assert_eq!(pattern![Checkpoint].positions(&trace).unwrap_err().kind(), FailureKind::Incomplete);
    contains_exactly!(trace.assume_complete(), [_, _]);
    contains_exactly!(trace.slice(1..), [Checkpoint { step: 4 }]);
}

#[test]
fn an_iterator_lacks_what_its_trace_lacks() {
    let (trace, whole) = (last_two(), last_two().assume_complete());
    let is_early = |event: &&Checkpoint| event.step < 3;
    let reports = [
        fails!(contains_none!(trace.iter(), Checkpoint { step: 0 })),
        fails!(contains_none!(trace.events().rev().skip(1), BeginFence)),
        fails!(contains_none!(trace.events().skip(2).rev(), BeginFence)),
        fails!(contains_times!(trace.of::<Checkpoint>().filter(is_early), _, 0)),
        fails!(contains_none!(trace.of::<BeginFence>(), BeginFence)),
        fails!(contains_in_order!(trace.iter().rev(), [Checkpoint, !BeginFence])),
        fails!(contains_exactly!(whole.iter().chain(&trace), [_, _, _, _])),
    ];
    for report in reports {
        assert!(report.contains("lacks its first 3 events"), "{report}");
    }
    contains_in_order!(trace.iter(), [Checkpoint { step: 3 }]);
    contains_none!(whole.iter(), Checkpoint { step: 0 });
    contains_times!(whole.of::<Checkpoint>().filter(is_early), _, 0);
    assert_eq!(whole.only::<Checkpoint>().to_vec(), [checkpoint(3), checkpoint(4)]);
}

#[test]
fn an_iterator_does_not_widen_the_set_of_its_trace() {
    #[event_set]
    enum Kernels {
        BeginParallelFor,
        BeginParallelScan,
    }
    let kernels = iterations().only::<Kernels>();
    contains_none!(kernels.iter(), BeginParallelScan);
    let refusal = "`BeginFence` cannot occur";
    assert!(fails!(contains_none!(kernels.iter(), BeginFence)).contains(refusal));
    assert!(fails!(contains_none!(kernels.events(), BeginFence)).contains(refusal));
}

#[test]
fn a_region_that_never_ends_is_cut_short() {
    let trace = record(|| {
        emit(PushRegion { name: "open".into() });
        marker("inside");
    });
    let part = &trace.regions("open")[0];
    contains_in_order!(part, [!BeginFence, ProfileEvent]);
    let failure = pattern![ProfileEvent, !BeginFence].check(part).unwrap_err();
    assert_eq!(failure.kind(), FailureKind::Incomplete);
    assert!(fails!(contains_none!(part, BeginFence)).contains("is cut short"));
}
