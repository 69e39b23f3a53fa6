//! `within`, and the clocks that it counts by.

use std::time::Duration;

use wakeline::FailureKind;
use wakeline::prelude::*;

use crate::support::Order::{self, Closed, Paid, Refunded};
use crate::support::{at_times, fails};

const LIMIT: Duration = Duration::from_millis(50);

#[test]
fn a_deadline_includes_its_end() {
    let answered_at = |time| {
        let trace = at_times([(10, Paid(1)), (time, Refunded(1))]);
        for_every!(trace, Paid(?id) => [within(LIMIT, [Refunded(?id)])]);
        preceded_by!(trace, Refunded(?id), [within(LIMIT, [Paid(?id)])]);
    };
    answered_at(60);
    assert!(fails!(answered_at(61)).contains("in time"));
    let late = at_times([(10, Paid(1)), (61, Refunded(1))]);
    fails!(preceded_by!(late, Refunded(?id), [within(LIMIT, [Paid(?id)])]));
}

#[test]
fn a_deadline_covers_all_of_its_steps_and_no_others() {
    let trace = at_times([(0, Paid(1)), (40, Refunded(1)), (80, Closed)]);
    contains_in_order!(trace, [Paid, within(LIMIT, [Refunded]), Closed]);
    contains_in_order!(trace, [Paid, within(LIMIT, [Refunded]), within(LIMIT, [Closed])]);
    fails!(contains_in_order!(trace, [Paid, within(LIMIT, [Refunded, Closed])]));
    fails!(contains_in_order!(trace, [within(LIMIT, [Paid, Closed])]));
}

#[test]
fn a_trace_with_no_times_is_refused() {
    let trace = Recorder::<Order>::new().record(|| [Paid(1), Closed].into_iter().for_each(emit));
    let quick = pattern![Paid, within(LIMIT, [Closed])];
    for failure in [quick.check(&trace).unwrap_err(), quick.check_none(&trace).unwrap_err()] {
        assert_eq!(failure.kind(), FailureKind::Incomplete);
        assert!(failure.to_string().contains("timed()"), "{failure}");
    }
}

async fn close_after(delay: Duration) {
    emit(Paid(1));
    tokio::time::sleep(delay).await;
    emit(Closed);
}

#[tokio::test(start_paused = true)]
async fn a_recorder_can_follow_a_paused_clock() {
    let start = tokio::time::Instant::now();
    let recorder = || Recorder::<Order>::new().clock(move || start.elapsed());
    let quick = recorder().record_async(close_after(LIMIT / 2)).await;
    contains_in_order!(quick, [Paid, within(LIMIT, [Closed])]);
    let slow = recorder().record_async(close_after(Duration::from_secs(30))).await;
    fails!(contains_in_order!(slow, [Paid, within(LIMIT, [Closed])]));
}

#[wakeline::test]
#[tokio::test(start_paused = true)]
async fn a_tests_recording_follows_a_paused_clock(events: Recording) {
    close_after(Duration::from_secs(30)).await;
    let trace = events.finish();
    contains_in_order!(trace, [Paid, within(Duration::from_secs(31), [Closed])]);
    fails!(contains_in_order!(trace, [Paid, within(LIMIT, [Closed])]));
}
