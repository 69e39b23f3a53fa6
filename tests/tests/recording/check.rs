use wakeline::prelude::*;
use wakeline::{ErrorKind, Flaw};

use crate::{block, copy, fence, kernel, on_another_thread};

fn flaws(work: impl FnOnce()) -> Vec<(usize, Flaw)> {
    let trace = record(work);
    let findings = trace.findings();
    assert_eq!(trace.check().is_ok(), findings.is_empty());
    findings.iter().map(|finding| (finding.index, finding.flaw)).collect()
}

fn wait(dev_id: u32) {
    fence("wait", dev_id, FenceCause::Explicit);
}

#[test]
fn a_balanced_trace_passes() {
    let work = || {
        let _solve = region("solve");
        emit(AllocateData { alloc: block("Host", "x", 8) });
        kernel("k", 0, || on_another_thread(|| drop(region("chunk"))));
        wait(0);
        copy("y", "x", 8);
        wait(0);
        on_another_thread(|| emit(DeallocateData { alloc: block("Host", "x", 8) }));
    };
    assert_eq!(flaws(work), []);
}

#[test]
fn an_end_must_have_the_kind_and_the_id_of_its_begin() {
    let work = || {
        emit(BeginParallelFor { event_id: 1, ..Default::default() });
        emit(EndParallelScan { event_id: 1 });
        emit(EndParallelFor { event_id: 2 });
    };
    let expected = [(0, Flaw::UnmatchedBegin), (1, Flaw::UnmatchedEnd), (2, Flaw::UnmatchedEnd)];
    assert_eq!(flaws(work), expected);
}

#[test]
fn one_end_does_not_close_two_begins() {
    let work = || {
        (0..2).for_each(|_| emit(BeginDeepCopy::default()));
        emit(EndDeepCopy::default());
    };
    assert_eq!(flaws(work), [(0, Flaw::UnmatchedBegin)]);
}

#[test]
fn a_pop_on_another_thread_closes_nothing() {
    let work = || {
        emit(PushRegion::default());
        on_another_thread(|| emit(PopRegion));
    };
    assert_eq!(flaws(work), [(0, Flaw::UnmatchedPush), (1, Flaw::UnmatchedPop)]);
}

#[test]
fn an_unmatched_pop_or_push_names_the_region_that_closed_last() {
    let findings =
        |work: fn()| Vec::from_iter(record(work).findings().iter().map(|it| it.to_string()));
    let popped_twice = findings(|| {
        ["mesh", "assemble"].into_iter().for_each(|name| drop(region(name)));
        on_another_thread(|| drop(region("elsewhere")));
        emit(PopRegion);
    });
    let expected = r#"event 6: PopRegion has no open region on its thread; the last pop there closed "assemble""#;
    assert_eq!(popped_twice, [expected]);
    let returned_early = findings(|| {
        let _step = region("step");
        std::mem::forget(region("exchange"));
    });
    let expected = r#"event 0: PushRegion { name: "step" } is never popped on its thread; the last pop inside it closed "exchange""#;
    assert_eq!(returned_early, [expected]);
    let never_popped = findings(|| {
        drop(region("earlier"));
        std::mem::forget(region("step"));
    });
    assert!(never_popped[0].ends_with("on its thread"));
}

#[test]
fn outside_kokkos_a_free_must_repeat_its_allocation() {
    let at_64 = |label| Allocation { address: 64, ..block("Host", label, 8) };
    let work = || {
        emit(AllocateData { alloc: at_64("Kokkos::scratch") });
        kernel("k", 0, || emit(DeallocateData { alloc: at_64("[unlabeled]") }));
    };
    assert_eq!(flaws(work), [(0, Flaw::Leak), (2, Flaw::UnknownFree)]);
}

#[test]
fn leaks_and_unknown_frees() {
    let work = || {
        ["x", "empty", "empty"]
            .iter()
            .for_each(|it| emit(AllocateData { alloc: block("Host", it, 0) }));
        ["x", "x", "empty"]
            .iter()
            .for_each(|it| emit(DeallocateData { alloc: block("Host", it, 0) }));
    };
    assert_eq!(flaws(work), [(1, Flaw::Leak), (4, Flaw::UnknownFree)]);
}

#[test]
fn a_fence_needs_work_on_its_own_instance_since_the_last() {
    assert_eq!(flaws(|| wait(0)), [(0, Flaw::IdleFence)]);
    let work = || {
        kernel("k", 1, || ());
        [2, 1, 1].into_iter().for_each(wait);
    };
    assert_eq!(flaws(work), [(2, Flaw::IdleFence), (6, Flaw::IdleFence)]);
}

#[test]
fn fences_that_the_program_cannot_avoid_are_not_flaws() {
    let read_back = || fence("read", 0, FenceCause::ReadBack);
    assert_eq!(flaws(read_back), []);
    let after_a_partial_wait = || {
        kernel("k", 0, || ());
        fence("timer", 0, FenceCause::Timer);
        wait(0);
    };
    assert_eq!(flaws(after_a_partial_wait), []);
    let after_a_wait_for_another = || {
        emit(Wait { dev_id: 0, event_id: 0 });
        wait(0);
    };
    assert_eq!(flaws(after_a_wait_for_another), []);
    let after_a_race = || {
        kernel("k", 0, || on_another_thread(|| wait(0)));
        wait(0);
    };
    assert_eq!(flaws(after_a_race), []);
}

#[test]
fn the_error_gives_each_place_and_is_bounded() {
    let error = record(|| (0..100).for_each(|_| emit(PopRegion))).check().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    let message = error.to_string();
    let start = "the trace does not pass its check:\n  event 0: PopRegion has no open region on its thread\n";
    assert!(message.starts_with(start) && message.ends_with("\n  and 80 more"), "{message}");
}

#[test]
fn a_trace_that_lost_events_is_not_cleared_and_not_blamed_for_them() {
    let trace = Recorder::all().keep_last(3).record(|| {
        kernel("k", 0, || ());
        let _region = region("r");
        wait(0);
    });
    assert_eq!(trace.findings(), []);
    assert!(trace.check().unwrap_err().to_string().contains("lacks its first 3 events"));
}

#[test]
fn a_filtered_trace_is_not_cleared() {
    let trace = Recorder::all().filter(named("kept")).record(|| emit(PopRegion));
    assert!(trace.check().unwrap_err().to_string().contains("its recorder had a filter"));
    trace.assume_complete().check().unwrap();
}
