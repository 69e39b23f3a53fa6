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
async fn a_recorder_follows_a_paused_clock() {
    let start = tokio::time::Instant::now();
    for is_own in [false, true] {
        let recorder = || match is_own {
            true => Recorder::<Order>::new().clock(move || start.elapsed()).timed(),
            false => Recorder::new().timed(),
        };
        let quick = recorder().record_async(close_after(LIMIT / 2)).await;
        contains_in_order!(quick, [Paid, within(LIMIT, [Closed])]);
        let slow = recorder().record_async(close_after(Duration::from_secs(30))).await;
        fails!(contains_in_order!(slow, [Paid, within(LIMIT, [Closed])]));
    }
}

#[wakeline::test]
#[tokio::test]
async fn a_tests_recording_follows_a_clock_that_is_paused_later(events: Recording) {
    tokio::time::pause();
    close_after(Duration::from_secs(30)).await;
    let trace = events.finish();
    contains_in_order!(trace, [Paid, within(Duration::from_secs(31), [Closed])]);
    fails!(contains_in_order!(trace, [Paid, within(LIMIT, [Closed])]));
}

#[wakeline::test]
#[tokio::test(start_paused = true)]
async fn a_thread_outside_the_runtime_has_its_time_too(events: Recording) {
    emit(Paid(1));
    tokio::time::sleep(Duration::from_secs(30)).await;
    std::thread::spawn(|| emit(Closed)).join().unwrap();
    let trace = events.finish();
    contains_in_order!(trace, [Paid, within(Duration::from_secs(31), [Closed])]);
    fails!(contains_in_order!(trace, [Paid, within(LIMIT, [Closed])]));
}

#[test]
fn a_rate_limit_is_decided_however_high_it_is() {
    let steady = || (0..30_000).map(|tick| (tick, Paid(tick as u32 % 2)));
    let second = Duration::from_millis(999);
    let limits = [
        pattern![Paid, within(second, [repeat(1000, [Paid])])].check_none(&at_times(steady())),
        pattern![Paid(?k), within(second, [repeat(500, [Paid(?k)])])]
            .check_none(&at_times(steady())),
    ];
    limits.into_iter().for_each(Result::unwrap);
    let burst = at_times(steady().chain([(29_999, Paid(1))]));
    assert!(
        fails!(contains_none!(burst, [Paid, within(second, [repeat(1000, [Paid])])]))
            .contains("events 29000 to 30000")
    );
    assert!(
        fails!(contains_none!(burst, [Paid(?k), within(second, [repeat(500, [Paid(?k)])])]))
            .contains("events 29001 to 30000")
    );
}
