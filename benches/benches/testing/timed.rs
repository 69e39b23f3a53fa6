//! The tests that `main.rs` times. Each that logs prints the seconds from its first event to its verdict.

use std::time::Instant;

use tracing::{info, info_span};
use tracing_test::traced_test;
use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;

macro_rules! empty_tests {
    ($($name:ident)+) => {
        mod plain {$(
            #[test]
            fn $name() {}
        )+}

        mod isolated {$(
            #[wakeline::test]
            fn $name(_events: wakeline::Recording) {}
        )+}
    };
}

empty_tests!(a b c d e f g h i j k l m n o p q r s t);

/// Logs `EVENTS` events, with a span around each `EVENTS_PER_SPAN` of them, and then runs `search`.
fn log_and_search(search: impl FnOnce(u64)) {
    let [events, per_span] =
        ["EVENTS", "EVENTS_PER_SPAN"].map(|it| std::env::var(it).unwrap().parse().unwrap());
    let start = Instant::now();
    for first in (0..events).step_by(per_span as usize) {
        let _request = info_span!("request", tenant = 7).entered();
        (first..events.min(first + per_span))
            .for_each(|order| info!(order, user = "ada", "charged"));
    }
    search(events - 1);
    std::fs::write(
        std::env::var("SECONDS_GO_TO").unwrap(),
        start.elapsed().as_secs_f64().to_string(),
    )
    .unwrap();
}

fn search(trace: Trace, last: u64) {
    contains_in_order!(trace, [TracingEvent { message: "charged", fields: { order: last } }]);
    contains_none!(trace, TracingEvent { message: "refunded" });
}

#[wakeline::test]
fn logs_isolated(events: Recording) {
    log_and_search(|last| search(events.finish(), last));
}

#[test]
fn logs_scoped() {
    wakeline::tracing::init();
    let events = Recorder::all().start();
    log_and_search(|last| search(events.finish(), last));
}

#[traced_test]
#[test]
fn logs_peer() {
    log_and_search(|last| {
        assert!(logs_contain(&format!("charged order={last} ")));
        assert!(!logs_contain("refunded"));
    });
}
