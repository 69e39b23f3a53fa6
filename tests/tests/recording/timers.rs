use std::thread::sleep;
use std::time::{Duration, Instant};

use wakeline::prelude::*;
use wakeline::{Activity, ErrorKind};

use crate::{copy, fence, kernel, on_another_thread};

const NAP: Duration = Duration::from_millis(5);

fn labels(timer: &TimerListener) -> Vec<String> {
    timer.samples().unwrap().iter().map(|sample| sample.label.to_string()).collect()
}

fn refusal(timer: &TimerListener) -> String {
    let error = timer.elapsed().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotMeasured);
    error.to_string()
}

#[test]
fn the_first_match_is_timed_and_nothing_round_it() {
    let timer = TimerListener::first(named("axpy"));
    kernel("other", 0, || sleep(NAP));
    let start = Instant::now();
    kernel("axpy", 0, || sleep(NAP));
    let outer = start.elapsed();
    kernel("axpy", 0, || sleep(NAP));
    assert!((NAP..=outer).contains(&timer.elapsed().unwrap()));
    assert_eq!(timer.elapsed().unwrap(), timer.timing().unwrap().launch());
}

#[test]
fn a_second_begin_does_not_stop_the_timer() {
    let timer = TimerListener::first(named("r"));
    let outer = region("r");
    drop(region("r"));
    assert_eq!(refusal(&timer), "named(\"r\") matched region \"r\", which has not ended");
    sleep(NAP);
    drop(outer);
    assert!(timer.elapsed().unwrap() >= NAP);
}

#[test]
fn every_kind_of_activity_can_be_timed() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let timer = TimerListener::every(named("x"));
    kernel("x", 0, || ());
    copy("x", "source", 8);
    marker("x");
    fence("x", 0, FenceCause::Explicit);
    on_another_thread(|| drop(region("x")));
    let activities: Vec<_> = timer.samples().unwrap().iter().map(|it| it.activity).collect();
    assert_eq!(
        activities,
        [Activity::ParallelFor, Activity::Copy, Activity::Fence, Activity::Region]
    );
}

#[test]
fn statistics_follow_from_the_samples() {
    let timer = TimerListener::every(on_space(1));
    (1..=3).for_each(|naps| kernel("k", 1, || sleep(NAP * naps)));
    kernel("elsewhere", 2, || ());
    let mut times: Vec<_> = timer.samples().unwrap().iter().map(|it| it.elapsed).collect();
    times.sort();
    let (timing, total) = (timer.timing().unwrap(), times.iter().sum::<Duration>());
    assert_eq!((timing.count(), timing.total(), timing.mean()), (3, total, total / 3));
    assert_eq!((timing.min(), timing.max()), (times[0], times[2]));
}

#[test]
fn a_trigger_may_be_stateful() {
    let timer = TimerListener::every(in_region("solve") & in_section("on"));
    let on = section("on");
    on.start();
    kernel("before", 0, || ());
    let _solve = region("solve");
    kernel("inside", 0, || ());
    on.stop();
    kernel("off", 0, || ());
    assert_eq!(labels(&timer), ["inside"]);
}

#[test]
fn never_matched_is_an_error() {
    for timer in [TimerListener::first(named("axpy")), TimerListener::every(named("axpy"))] {
        kernel("dot", 0, || marker("axpy"));
        assert_eq!(
            refusal(&timer),
            "named(\"axpy\") never matched a kernel, copy, fence or region"
        );
    }
    assert!(refusal(&TimerListener::sequence(Vec::<wakeline::Filter>::new())).contains("empty"));
}

#[test]
fn a_sequence_takes_its_regions_in_order_and_without_overlap() {
    let timer = TimerListener::sequence(["a", "b", "a"].map(region_boundary));
    drop(region("b"));
    {
        let _a = region("a");
        drop(region("b"));
    }
    drop(region("a"));
    assert!(refusal(&timer).starts_with("step 2 of 3: region_boundary(\"b\") never matched"));
    ["other", "b", "b", "a", "a"].into_iter().for_each(|name| drop(region(name)));
    assert_eq!(labels(&timer), ["a", "b", "a"]);
}

#[test]
fn a_reset_starts_again() {
    let timer = TimerListener::first(of_type::<PushRegion>());
    let outer = region("first");
    timer.reset();
    assert!(refusal(&timer).contains("never matched"));
    drop(region("second"));
    drop(outer);
    assert_eq!(labels(&timer), ["second"]);
}

#[test]
fn overlapping_copies_that_end_elsewhere_pair_by_id() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let timer = TimerListener::every(of_type::<BeginDeepCopy>());
    let start = Instant::now();
    (0..2).for_each(|event_id| emit(BeginDeepCopy { event_id, ..Default::default() }));
    on_another_thread(|| emit(EndDeepCopy { event_id: 0 }));
    let first_ended = start.elapsed();
    sleep(NAP);
    on_another_thread(|| emit(EndDeepCopy { event_id: 1 }));
    let samples = timer.samples().unwrap();
    assert!(samples[0].elapsed <= first_ended && samples[1].elapsed >= NAP);
}
