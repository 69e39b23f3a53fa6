//! A filter must not make a claim true by dropping the events that it is about.

use wakeline::prelude::*;
use wakeline_tests::ran_alone;

use crate::Job::{self, Done, Failed, Take};
use crate::{assert_mismatch, assert_panics, assert_refused, on_a_bare_thread, stray};

const DROPPED: &str = "which the recorder's filter dropped";

fn work() {
    marker("before");
    let _solve = region("solve");
    [Take(1), Failed(1), Done(1)].into_iter().for_each(emit);
}

#[test]
fn a_claim_about_dropped_events_is_refused() {
    let trace = Recorder::all().filter(of_type::<PushRegion>()).record(work);
    assert_refused(pattern![ProfileEvent].check_none(&trace), DROPPED);
    assert_refused(pattern![Failed(_)].check_times(&trace, 0), DROPPED);
    assert_refused(pattern![PushRegion, !Failed(_)].check(&trace), DROPPED);
    assert_panics(DROPPED, || contains_none!(trace.iter(), ProfileEvent));
    contains_none!(trace, BeginFence | Failed(2));
    contains_in_order!(trace, [!Failed(_), PushRegion]);
    contains_exactly!(trace, [PushRegion]);
    contains_none!(trace.assume_complete(), ProfileEvent);
}

#[test]
fn a_filter_that_let_nothing_in_proves_no_empty_list() {
    let trace = Recorder::all().filter(named("befroe")).record(work);
    assert_refused(pattern![ProfileEvent].check_none(&trace), r#"ProfileEvent { name: "before" }"#);
    assert_panics(DROPPED, || contains_exactly!(trace, []));
    assert_panics(DROPPED, || contains_none!(trace, _));
    assert_panics(DROPPED, || trace.only::<Job>().to_vec());
    contains_exactly!(Recorder::all().filter(named("befroe")).record(|| ()), []);
}

#[test]
fn what_lies_outside_a_region_or_a_section_is_not_what_a_claim_is_about() {
    let trace = Recorder::all().filter(in_region("solve") & discard(step!(Failed(_)))).record(work);
    contains_none!(trace, ProfileEvent);
    assert_refused(pattern![Failed(_)].check_none(&trace), DROPPED);

    let trace = Recorder::all().filter(in_region("solve") | region_boundary("solve")).record(work);
    contains_none!(trace, ProfileEvent);
    assert_mismatch(pattern![Failed(_)].check_none(&trace));

    let trace = Recorder::all().filter(in_section("io")).record(|| {
        let io = section("io");
        emit(Failed(1));
        io.start();
        emit(Done(1));
    });
    contains_none!(trace, Failed(_));
    assert_mismatch(pattern![Done(_)].check_none(&trace));
}

#[test]
fn a_pool_that_is_older_than_a_region_may_work_for_it() {
    let trace = Recorder::<Job>::new().filter(in_region("solve")).record(|| {
        let older = current_scope();
        let in_pool = |job| on_a_bare_thread(|| older.enter(|| emit(job)));
        in_pool(Failed(1));
        let _solve = region("solve");
        in_pool(Failed(2));
    });
    contains_none!(trace, Failed(1));
    assert_refused(pattern![Failed(2)].check_none(&trace), "while the region was open");
}

#[test]
fn an_unheard_event_that_the_filter_would_drop_spoils_no_list() {
    if ran_alone() {
        return;
    }
    let with = |job| {
        Recorder::all().filter(step!(Take(_))).record(|| {
            emit(Take(1));
            stray(job);
        })
    };
    contains_exactly!(with(Done(2)), [Take(1)]);
    assert_refused(pattern![Take(1)].check_exactly(&with(Take(2))), "no scope");
}

#[test]
fn past_what_can_be_kept_the_whole_type_is_in_doubt() {
    let flood = |count| {
        Recorder::all().filter(named("kept")).record(|| (0..count).for_each(|it| emit(Done(it))))
    };
    contains_none!(flood(16_384), Failed(_));
    assert_refused(pattern![Failed(_)].check_none(&flood(16_385)), "than could be kept");
    contains_none!(flood(16_385), ProfileEvent);
}

#[test]
fn a_collection_knows_what_its_trace_lost() {
    let bounded = Recorder::<Job>::new().keep_last(1).record(work);
    let copies: Vec<Job> = bounded.iter().cloned().collect();
    assert_refused(pattern![Failed(_)].check_none(&copies), "lacks its first 2 events");
    contains_in_order!(copies, [Done(1)]);
    contains_none!(bounded.assume_complete().to_vec(), Failed(_));
}
