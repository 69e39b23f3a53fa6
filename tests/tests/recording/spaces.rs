//! Recorders, listeners, timers and profiles round real launches, on both spaces.

use std::time::{Duration, Instant};

use wakeline::matchers::regex;
use wakeline::prelude::*;
use wakeline::{Activity, ErrorKind, Flaw};

use crate::{Log, outline, panic_message};

wakeline_tests::both_spaces!(
    a_section_filter_keeps_what_is_inside_and_another_recorder_keeps_all,
    a_kernel_carries_its_label_and_its_instance,
    a_fence_is_found_by_a_regex,
    ids_go_only_to_what_is_listened_to,
    a_recorder_of_a_custom_event_hears_nothing_else,
    a_pair_on_one_instance_has_its_ends,
    every_run_gives_the_same_trace,
    observing_changes_no_event,
    check_passes_a_clean_program_and_finds_what_is_not,
    a_free_reaches_the_recordings_of_both_its_ends,
    an_end_is_emitted_when_a_listener_panics,
    a_listener_may_launch_and_fence,
    a_timer_takes_the_first_kernel_on_its_instance,
    a_region_has_the_time_of_its_kernels_without_a_fence,
    copies_fences_and_sequences_are_timed,
    a_profile_counts_launches_bytes_and_memory,
);

#[derive(Event, Debug, Clone, PartialEq)]
struct Ping {
    event_id: u64,
}

#[derive(Event, Debug, Clone, PartialEq)]
struct Note {
    text: String,
    event_id: u64,
}

#[kernel]
fn nothing(_i: usize) {}

#[kernel]
fn one(_i: usize) -> f32 {
    1.0
}

#[kernel]
fn grind(_i: usize, y: &mut f32, rounds: u32) {
    for _ in 0..rounds {
        *y = *y * 0.5 + 1.0;
    }
}

/// Two nested regions in a section, with a kernel on `exec` and a reduction on another instance.
fn workload<E: ExecutionSpace>(exec: &E) {
    let [other] = exec.partition().unwrap();
    let measured = section("measured");
    measured.start();
    {
        let _outer = region("outer");
        exec.parallel_for("update", 0..1, nothing()).unwrap();
        exec.fence("after update").unwrap();
        marker("halfway");
        let _inner = region("inner");
        other.parallel_reduce("count", 0..1, Sum, one()).unwrap();
    }
    measured.stop();
    exec.fence("after the section").unwrap();
}

/// A launch that takes long enough to measure.
fn heavy<E: ExecutionSpace>(exec: &E) -> impl Fn(&str) {
    let y = exec.view::<f32>("y", 4096).unwrap();
    let launch = move |label: &str| exec.parallel_for(label, 0..4096, grind(&y, 200)).unwrap();
    launch("warm up");
    exec.fence("warm").unwrap();
    launch
}

fn a_section_filter_keeps_what_is_inside_and_another_recorder_keeps_all(
    exec: &impl ExecutionSpace,
) {
    let inside = Recorder::all().filter(in_section(regex("measure"))).start();
    let all = record(|| workload(exec));
    let inside = inside.finish();
    contains_exactly!(inside, [
        PushRegion { name: "outer" },
        BeginParallelFor { name: "update", event_id: ?kernel },
        EndParallelFor { event_id: ?kernel },
        BeginFence { name: "after update", cause: FenceCause::Explicit },
        EndFence,
        ProfileEvent { name: "halfway" },
        PushRegion { name: "inner" },
        BeginParallelReduce { name: "count", dev_id: ne(exec.id()) },
        EndParallelReduce,
        BeginFence { cause: FenceCause::ReductionResult },
        EndFence,
        PopRegion,
        PopRegion,
    ]);
    assert!(all.len() > inside.len());
    contains_times!(all, BeginFence { name: "after the section" }, 1);
    let report = inside.report();
    assert!(report.contains("\"update\"") && report.contains("\"after update\""), "{report}");
    assert!(!report.contains("after the section"));
}

fn a_kernel_carries_its_label_and_its_instance(exec: &impl ExecutionSpace) {
    let trace = record(|| workload(exec));
    contains_in_order!(
        trace,
        [BeginParallelFor { name: "update", dev_id: exec.id(), event_id: _ }]
    );
    contains_in_order!(trace, [BeginParallelFor::matcher().name("update").dev_id(exec.id())]);
    panic_message(|| contains_in_order!(trace, [BeginParallelFor { dev_id: ne(exec.id()) }]));
}

fn a_fence_is_found_by_a_regex(exec: &impl ExecutionSpace) {
    let fences =
        Recorder::<BeginFence>::new().filter(named(regex("r up"))).record(|| workload(exec));
    contains_exactly!(fences, [BeginFence { name: "after update", dev_id: exec.id() }]);
}

fn ids_go_only_to_what_is_listened_to(exec: &impl ExecutionSpace) {
    #[event_set]
    enum Mixed {
        BeginParallelFor,
        Ping,
        Note,
    }

    let trace = Recorder::<Mixed>::new().record(|| {
        workload(exec);
        emit(Note { text: "solved".into(), event_id: next_event_id() });
        emit(Ping { event_id: next_event_id() });
    });
    contains_exactly!(
        trace,
        [
            BeginParallelFor { name: "update", dev_id: exec.id(), event_id: 0 },
            Note { text: "solved", event_id: 1 },
            Ping { event_id: 2 },
        ]
    );
}

fn a_recorder_of_a_custom_event_hears_nothing_else(exec: &impl ExecutionSpace) {
    let notes = Recorder::<Note>::new().record(|| {
        workload(exec);
        emit(Note { text: "solved".into(), event_id: next_event_id() });
        emit(Ping { event_id: next_event_id() });
    });
    assert_eq!(notes.to_vec(), [Note { text: "solved".into(), event_id: 0 }]);
}

fn a_pair_on_one_instance_has_its_ends(exec: &impl ExecutionSpace) {
    let filter = pair(on_space(exec.id()) & in_region("outer"));
    let trace = Recorder::all().filter(filter).record(|| workload(exec));
    assert_eq!(outline(&trace), "BeginParallelFor EndParallelFor BeginFence EndFence");
}

fn every_run_gives_the_same_trace(exec: &impl ExecutionSpace) {
    let on_the_cpu = record(|| workload(&Cpu::new())).to_string();
    for _ in 0..50 {
        assert_eq!(record(|| workload(exec)).to_string(), on_the_cpu);
    }
}

fn observing_changes_no_event(exec: &impl ExecutionSpace) {
    let observed = record(|| {
        let timer = TimerListener::every(named("update"));
        let ((), report) = profile(|| workload(exec));
        assert_eq!(timer.timing().unwrap().count(), report.kernel("update").unwrap().count());
    });
    assert_eq!(observed.to_string(), record(|| workload(exec)).to_string());
}

fn check_passes_a_clean_program_and_finds_what_is_not(exec: &impl ExecutionSpace) {
    let program = || {
        let y = exec.view_from("y", &[1.0_f32; 8]).unwrap();
        exec.parallel_for("grind", 0..8, grind(&y, 1)).unwrap();
        exec.fence("needed").unwrap();
        y.to_vec().unwrap();
        y
    };
    record(|| drop(program())).check().unwrap();
    let (_kept, trace) = record_with(|| (program(), exec.fence("needless").unwrap()));
    let flaws: Vec<_> = trace.findings().iter().map(|finding| finding.flaw).collect();
    assert_eq!(flaws, [Flaw::Leak, Flaw::IdleFence]);
}

fn a_free_reaches_the_recordings_of_both_its_ends(exec: &impl ExecutionSpace) {
    let older = exec.view::<f32>("older", 4).unwrap();
    let trace = record(|| {
        let moved = exec.view::<f32>("moved", 4).unwrap();
        wakeline::Scope::default().enter(|| assert_eq!(record(|| drop(moved)).len(), 1));
        drop(older);
    });
    contains_exactly!(
        trace.only::<DeallocateData>(),
        [
            DeallocateData { alloc: Allocation { label: "moved" } },
            DeallocateData { alloc: Allocation { label: "older" } },
        ]
    );
}

fn an_end_is_emitted_when_a_listener_panics(exec: &impl ExecutionSpace) {
    let y = exec.view::<f32>("y", 4).unwrap();
    let launch = || exec.parallel_for("grind", 0..4, grind(&y, 1)).unwrap();
    let trace = record(|| {
        let on_end = listen(|_: &EndParallelFor| panic!("end"));
        let on_begin = listen(|_: &BeginParallelFor| panic!("begin"));
        assert_eq!(panic_message(launch), "begin");
        drop(on_begin);
        assert_eq!(panic_message(launch), "end");
        drop(on_end);
        launch();
    });
    trace.check().unwrap();
    assert_eq!(y.to_vec().unwrap(), [1.5; 4]);
}

fn a_listener_may_launch_and_fence<E: ExecutionSpace>(exec: &E) {
    let (log, same) = (Log::default(), exec.clone());
    let _launching = listen(move |_: &BeginParallelFor| {
        same.parallel_for("inner", 0..1, nothing()).unwrap();
        same.fence("inner").unwrap();
    });
    let _log = listen(log.of_all_events());
    exec.parallel_for("outer", 0..1, nothing()).unwrap();
    let inner = "BeginParallelFor EndParallelFor BeginFence EndFence";
    assert_eq!(log.text(), format!("BeginParallelFor {inner} EndParallelFor"));
}

fn a_timer_takes_the_first_kernel_on_its_instance<E: ExecutionSpace>(exec: &E) {
    let (launch, [other]) = (heavy(exec), exec.partition().unwrap());
    let timer = TimerListener::first(named("k") & on_space(exec.id()));
    other.parallel_for("k", 0..1, nothing()).unwrap();
    assert_eq!(timer.elapsed().unwrap_err().kind(), ErrorKind::NotMeasured);
    let start = Instant::now();
    launch("k");
    let launching = start.elapsed();
    exec.fence("done").unwrap();
    let outer = start.elapsed();
    launch("k");
    let timing = timer.timing().unwrap();
    assert_eq!(timing.count(), 1);
    assert!(Duration::ZERO < timing.total() && timing.total() <= outer, "{timing:?} {outer:?}");
    assert!(Duration::ZERO < timing.launch() && timing.launch() <= launching, "{timing:?}");
}

fn a_region_has_the_time_of_its_kernels_without_a_fence(exec: &impl ExecutionSpace) {
    let launch = heavy(exec);
    let start = Instant::now();
    let trace = record(|| {
        let [whole, parts] = ["solve", "k"].map(|name| TimerListener::every(named(name)));
        let solve = region("solve");
        (0..3).for_each(|_| launch("k"));
        drop(solve);
        let (whole, parts) = (whole.elapsed().unwrap(), parts.timing().unwrap());
        let times = [Duration::from_nanos(1), parts.min(), parts.total(), whole, start.elapsed()];
        assert!(parts.count() == 3 && times.is_sorted(), "{times:?}");
    });
    contains_none!(trace, BeginFence);
}

fn copies_fences_and_sequences_are_timed(exec: &impl ExecutionSpace) {
    let [x, y] = ["x", "y"].map(|label| exec.view::<f32>(label, 1 << 18).unwrap());
    let timer = TimerListener::sequence(["y", "outer", "after the section"].map(named));
    exec.deep_copy(&y, &x).unwrap();
    workload(exec);
    let samples = timer.samples().unwrap();
    let activities: Vec<_> = samples.iter().map(|sample| sample.activity).collect();
    assert_eq!(activities, [Activity::Copy, Activity::Region, Activity::Fence]);
    assert!(samples.iter().all(|sample| sample.elapsed > Duration::ZERO), "{samples:?}");
}

fn a_profile_counts_launches_bytes_and_memory(exec: &impl ExecutionSpace) {
    let ((), report) = profile(|| {
        let _solve = region("solve");
        let y = exec.view_from("y", &[0.0_f32; 256]).unwrap();
        for _ in 0..1_000 {
            let _scratch = exec.view::<f32>("scratch", 64).unwrap();
            exec.parallel_for("grind", 0..256, grind(&y, 1)).unwrap();
        }
        y.to_vec().unwrap();
    });
    let grind = report.kernel("grind").unwrap();
    assert_eq!((grind.count(), report.bytes_copied()), (1_000, 2 * 1024));
    assert_eq!(report.peaks().map(|(_, bytes)| bytes).collect::<Vec<_>>(), [1024 + 256]);
    let times = [grind.total(), report.region("solve").unwrap().total(), report.total()];
    assert!(grind.total() > Duration::ZERO && times.is_sorted(), "{report}");
}
