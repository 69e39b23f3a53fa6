//! Helper functions that return steps: the shorthands that Kokkos projects write as C macros.

use wakeline::matchers::{self, IntoMatcher, Matcher};
use wakeline::prelude::*;
use wakeline::{Label, Trace};

use crate::support::{fails, fence, kernel, panic_of};

fn fence_on<K>(dev_id: u32, name: impl IntoMatcher<Label, K>) -> impl Matcher<BeginFence> {
    step!(BeginFence { dev_id, name })
}

fn for_on(dev_id: u32, name: &str) -> impl Matcher<BeginParallelFor> {
    step!(BeginParallelFor { dev_id, name })
}

fn reduce_on(dev_id: u32, name: &str) -> impl Matcher<BeginParallelReduce> {
    BeginParallelReduce::matcher().dev_id(dev_id).name(name)
}

fn push(name: &str) -> impl Matcher<PushRegion> {
    step!(PushRegion { name })
}

fn copy(dst: &Allocation, src: &Allocation) -> impl Matcher<BeginDeepCopy> {
    step!(BeginDeepCopy { dst: dst.partial(), src: src.partial() })
}

fn record_on(dev_id: u32, event_id: Capture<u64>) -> impl Matcher<Record> {
    step!(Record { dev_id, event_id })
}

fn wait_on(dev_id: u32, event_id: Capture<u64>) -> impl Matcher<Wait> {
    step!(Wait { dev_id, event_id })
}

fn block(label: &str, address: u64) -> Allocation {
    Allocation { space: "Host".into(), label: label.into(), address, size: 64 }
}

#[derive(Event, Debug, Clone)]
struct Note {
    text: String,
    event_id: u64,
}

/// Two nested regions in a section, with work on two instances, and a fence after the section.
fn workload() -> Trace {
    record(|| {
        emit(StartProfileSection { section_id: 0 });
        let outer = region("outer");
        kernel("fill", 1);
        fence("after fill", 1);
        marker("halfway");
        let inner = region("inner");
        emit(BeginParallelReduce { name: "sum".into(), dev_id: 0, event_id: 9 });
        emit(EndParallelReduce { event_id: 9 });
        emit(BeginFence { cause: FenceCause::ReductionResult, ..BeginFence::default() });
        emit(EndFence::default());
        drop((inner, outer));
        emit(StopProfileSection { section_id: 0 });
        fence("at the end", 1);
        emit(Note { text: "done".into(), event_id: next_event_id() });
    })
}

#[test]
fn a_workload_is_described_by_names_and_instances() {
    let trace = workload();
    contains_in_order!(
        trace,
        [
            push("outer"),
            for_on(1, "fill"),
            EndParallelFor,
            fence_on(1, "after fill"),
            EndFence,
            ProfileEvent { name: "halfway" },
            push("inner"),
            reduce_on(0, "sum"),
            EndParallelReduce,
            BeginFence { cause: FenceCause::ReductionResult },
            EndFence,
            PopRegion,
            PopRegion,
        ]
    );
    contains_in_order!(trace, [BeginParallelFor { name: "fill", dev_id: 1, event_id: _ }]);
    fails!(contains_in_order!(trace, [for_on(0, "fill")]));
    fails!(contains_in_order!(trace, [reduce_on(0, "fill")]));
    fails!(contains_in_order!(trace, [push("inner"), push("outer")]));
}

#[test]
fn a_fence_is_absent_from_a_part_and_present_in_the_whole() {
    let trace = workload();
    contains_none!(trace.regions("outer")[0], fence_on(1, ends_with("end")));
    fails!(contains_none!(trace, fence_on(1, ends_with("end"))));
}

#[test]
fn own_events_mix_with_built_in_ones() {
    let trace = workload();
    contains_in_order!(
        trace,
        [BeginParallelFor { event_id: 0 }, Note { text: "done", event_id: 3 }]
    );
    contains_exactly!(trace.only::<Note>(), [Note { text: "done" }]);
    fails!(contains_exactly!(trace.only::<Note>(), [Note { event_id: 0 }]));
}

#[test]
fn noise_is_discarded_by_its_label() {
    let (trace, noise) = (workload(), step!(BeginFence { name: contains("after") | "" }));
    let kept = || trace.of::<BeginFence>().filter(|fence| !noise.matches(fence));
    contains_exactly!(kept(), [BeginFence { name: "at the end" }]);
    fails!(contains_in_order!(kept(), [noise]));
}

#[test]
fn a_copy_is_known_by_space_label_and_size_but_not_by_address() {
    let event = BeginDeepCopy { dst: block("y", 1), src: block("x", 2), dev_id: 5, event_id: 6 };
    let example = BeginDeepCopy { dst: block("y", 8), src: block("x", 9), ..Default::default() };
    contains_exactly!([&event], [example.partial()]);
    contains_exactly!([&event], [copy(&example.dst, &example.src)]);
    let others = [
        block("z", 1),
        Allocation { size: 8, ..block("y", 1) },
        Allocation { space: "Device".into(), ..block("y", 1) },
    ];
    for other in others {
        contains_none!([&event], copy(&other, &event.src));
        contains_none!([&event], BeginDeepCopy { dst: other.clone(), ..event.clone() }.partial());
        contains_none!([&event], BeginDeepCopy { src: other.clone(), ..event.clone() }.partial());
    }
}

#[test]
fn helpers_tie_a_wait_to_its_record() {
    let trace = record(|| {
        emit(Record { dev_id: 1, event_id: 4 });
        emit(Record { dev_id: 1, event_id: 5 });
        emit(Wait { dev_id: 2, event_id: 5 });
        emit(Wait { dev_id: HOST, event_id: 4 });
    });
    assert_eq!(contains_in_order!(trace, [record_on(1, ?r), wait_on(2, ?r)]).r, 5);
    assert_eq!(contains_in_order!(trace, [record_on(1, ?r), wait_on(HOST, ?r)]).r, 4);
    for_every!(trace, record_on(1, ?r) => [Wait { event_id: ?r }]);
    fails!(contains_in_order!(trace, [wait_on(2, ?r), wait_on(HOST, ?r)]));
}

#[test]
fn a_helper_that_misuses_a_capture_panics_rather_than_passes() {
    let log = [Wait { dev_id: 0, event_id: 1 }];
    let negating = |id: Capture<u64>| Wait::matcher().event_id(matchers::not(id));
    assert!(
        panic_of(|| contains_none!(log, negating(?id))).contains("`?id` must be a whole field")
    );
    let ignoring = |_: Capture<u64>| Wait::matcher();
    assert!(panic_of(|| contains_in_order!(log, [ignoring(?id)])).contains("matches no field"));
}
