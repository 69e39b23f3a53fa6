//! A claim that something was not logged needs a subscriber that would have heard it.

use tracing::level_filters::LevelFilter;
use tracing::subscriber::{set_default, set_global_default, with_default};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{Layer, registry};
use wakeline::prelude::*;
use wakeline::tracing::{Level, TracingEvent, TracingLayer, TracingSpan, init};
use wakeline_tests::ran_alone;

use crate::{assert_mismatch, assert_panics, assert_refused, on_a_bare_thread};

fn no_errors(trace: &Trace) -> Result<(), wakeline::Failure> {
    pattern![TracingEvent { level: Level::ERROR }].check_none(trace)
}

#[test]
fn with_no_layer_only_claims_about_tracing_are_refused() {
    if ran_alone() {
        return;
    }
    let trace = record(|| tracing::error!("lost"));
    assert_refused(no_errors(&trace), "wakeline::tracing::init()");
    assert_refused(pattern![TracingSpan].check_times(&trace, 0), "lacks `TracingLayer`");
    assert_refused(pattern![TracingEvent].check(&trace), "lacks `TracingLayer`");
    assert_panics("lacks `TracingLayer`", || contains_exactly!(trace.only::<TracingEvent>(), []));
    contains_exactly!(trace, []);

    assert_refused(no_errors(&record(init)), "before the recording starts");
    init();
    no_errors(&record(|| tracing::warn!("heard"))).unwrap();
    assert_mismatch(no_errors(&record(|| tracing::error!("heard"))));
}

#[test]
fn another_global_subscriber_is_an_error() {
    if ran_alone() {
        return;
    }
    set_global_default(registry()).unwrap();
    assert_panics("another global subscriber", init);
    assert_refused(no_errors(&record(|| tracing::error!("lost"))), "lacks `TracingLayer`");
    let _own = set_default(registry().with(TracingLayer));
    let trace = record(|| on_a_bare_thread(|| tracing::error!("lost")));
    assert_refused(no_errors(&trace), "on other threads");
    assert_panics("on other threads", || contains_exactly!(trace, []));
}

#[test]
fn a_threads_own_subscriber_brings_one_for_the_other_threads() {
    if ran_alone() {
        return;
    }
    let _own = set_default(registry().with(TracingLayer));
    no_errors(&record(|| ())).unwrap();
    let complain = || tracing::error!("from one call site");
    let trace = record(|| {
        let scope = current_scope();
        on_a_bare_thread(|| scope.enter(complain));
        complain();
    });
    contains_times!(trace, TracingEvent, 2);
}

#[test]
fn a_level_filter_leaves_only_the_levels_that_it_lets_through() {
    if ran_alone() {
        return;
    }
    set_global_default(registry().with(LevelFilter::WARN).with(TracingLayer)).unwrap();
    let trace = record(|| tracing::debug!("secret"));
    no_errors(&trace).unwrap();
    contains_none!(trace, TracingEvent { level: Level::WARN | Level::ERROR, fields: { id: ?id } } if id == 1);
    assert_refused(
        pattern![TracingEvent { level: Level::DEBUG }].check_none(&trace),
        "Level(Debug)",
    );
    assert_refused(
        pattern![TracingEvent { message: "secret" }].check_none(&trace),
        "subscriber hides",
    );
    assert_mismatch(no_errors(&record(|| log::error!("the bridge was installed too"))));
}

#[test]
fn a_filter_on_the_layer_or_by_target_is_seen_too() {
    if ran_alone() {
        return;
    }
    let targets = Targets::new().with_default(Level::INFO).with_target("db", LevelFilter::OFF);
    let printing = tracing_subscriber::fmt::layer().with_test_writer();
    set_global_default(registry().with(printing).with(TracingLayer.with_filter(targets))).unwrap();
    let trace = record(|| {
        tracing::error!(target: "db", "hidden");
        tracing::info!("heard");
    });
    contains_exactly!(trace, [TracingEvent { message: "heard" }]);
    assert_refused(no_errors(&trace), r#"target: "db""#);
    contains_none!(trace, TracingEvent { level: Level::ERROR, target: "shop" });
    contains_none!(trace, TracingEvent { level: Level::WARN });
    let logged = record(|| log::warn!(target: "db", "hidden"));
    assert_refused(
        pattern![TracingEvent { level: Level::WARN }].check_none(&logged),
        r#"target: "db""#,
    );
    assert_refused(
        pattern![TracingEvent { target: "shop" }].check_none(&trace),
        "subscriber hides",
    );
}

#[test]
fn a_filter_on_another_layer_does_no_harm() {
    if ran_alone() {
        return;
    }
    let printing =
        tracing_subscriber::fmt::layer().with_test_writer().with_filter(LevelFilter::ERROR);
    set_global_default(registry().with(printing).with(TracingLayer)).unwrap();
    init();
    contains_none!(record(|| ()), TracingEvent);
    assert_mismatch(pattern![TracingEvent].check_none(&record(|| tracing::trace!("heard"))));
    let trace = record(|| with_default(registry(), || tracing::error!("lost")));
    assert_refused(no_errors(&trace), "without `TracingLayer` was made");
}

#[test]
fn another_logger_or_a_lower_limit_for_log_is_seen() {
    struct Deaf;

    impl log::Log for Deaf {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, _: &log::Record<'_>) {}

        fn flush(&self) {}
    }

    if ran_alone() {
        return;
    }
    log::set_logger(&Deaf).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    init();
    let trace = record(|| log::error!("lost"));
    assert_refused(no_errors(&trace), "did not hear `log`");
    contains_none!(trace, TracingSpan);
}

#[wakeline::test]
fn a_lower_limit_for_log_hides_levels() {
    log::set_max_level(log::LevelFilter::Warn);
    let trace = record(|| log::info!("lost"));
    no_errors(&trace).unwrap();
    assert_refused(pattern![TracingEvent].check_none(&trace), "Level(Info)");
}

#[wakeline::test]
fn a_subscriber_that_is_used_for_a_while_is_no_try_init() {
    no_errors(&record(|| ())).unwrap();
    let trace = record(|| with_default(registry(), || tracing::error!("lost")));
    assert_refused(no_errors(&trace), "without `TracingLayer` was made");
}

#[wakeline::test]
fn so_is_a_filter_that_is_used_for_a_while() {
    let quiet = || registry().with(LevelFilter::WARN).with(TracingLayer);
    let trace = record(|| with_default(quiet(), || tracing::info!("secret")));
    no_errors(&trace).unwrap();
    assert_refused(
        pattern![TracingEvent { message: "secret" }].check_none(&trace),
        "subscriber hides",
    );
    contains_none!(record(|| ()), TracingEvent);
    let printing =
        tracing_subscriber::fmt::layer().with_test_writer().with_filter(LevelFilter::WARN);
    contains_none!(
        record(|| with_default(registry().with(printing).with(TracingLayer), || ())),
        TracingEvent
    );
}

#[wakeline::test]
fn a_helper_may_try_to_install_its_own(events: Recording) {
    tracing_subscriber::fmt().with_test_writer().try_init().unwrap_err();
    set_global_default(registry()).unwrap_err();
    tracing_subscriber::util::SubscriberInitExt::try_init(registry()).unwrap_err();
    tracing::warn!("heard");
    let trace = events.finish();
    no_errors(&trace).unwrap();
    assert_mismatch(pattern![TracingEvent].check_none(&trace));
}

#[wakeline::test]
fn a_log_record_keeps_its_target_and_level_and_sees_its_span(events: Recording) {
    tracing::info_span!("query", table = "orders")
        .in_scope(|| log::warn!(target: "db", "slow: {} ms", 70));
    let trace = events.finish().only::<TracingEvent>();
    contains_exactly!(
        trace,
        [TracingEvent { level: Level::WARN, target: "db", message: "slow: 70 ms" }]
    );
    contains_none!(trace, TracingEvent { target: "log" });
    assert_eq!(format!("{:?}", trace[0].fields), r#"{"table": "orders"}"#);
}
