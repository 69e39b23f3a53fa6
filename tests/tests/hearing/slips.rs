//! Patterns that would pass only because of a common slip.

use serde_json::json;
use tracing::{Span, field::Empty, info, info_span};
use wakeline::prelude::*;
use wakeline::tracing::{TracingEvent, TracingSpan, TracingSpanEnd};

use crate::assert_refused;

#[test]
fn a_key_that_is_only_further_in_proves_no_absence() {
    let served = |status| json!({ "level": "INFO", "record": { "fields": { "status": status } } });
    let failed = pattern![{ status: ge(500) }];
    failed.check_none(&[served(200)]).unwrap();
    assert_refused(failed.check_none(&[served(200), served(503)]), r#""record.fields.status""#);
    let report = failed.check(&[served(503)]).unwrap_err().to_string();
    assert!(report.contains(r#"but there is "record.fields.status""#), "{report}");
}

#[test]
fn a_key_that_some_event_has_is_taken_at_its_word() {
    let (own, upstream) = (json!({ "status": 200 }), json!({ "upstream": { "status": 503 } }));
    let failed = pattern![{ status: ge(500) }];
    failed.check_none(&[own.clone(), upstream.clone()]).unwrap();
    failed.check_none(&[upstream.clone(), own]).unwrap();
    assert!(failed.check_none(&[upstream, json!({ "status": 500 })]).is_err());
}

#[wakeline::test]
fn some_words_of_a_message_prove_no_absence() {
    let trace = record(|| {
        info!("connection failed: refused");
        info!("disconnected");
    });
    let failed = pattern![TracingEvent { message: "connection failed" }];
    assert_refused(failed.check_none(&trace), r#"`contains("connection failed")`"#);
    contains_none!(trace, TracingEvent { message: text("connection failed") });
    contains_none!(trace, TracingEvent { message: "connected" | "" });
}

#[wakeline::test]
fn a_message_that_was_logged_whole_is_taken_at_its_word() {
    let trace = record(|| {
        info!("charging the card");
        info!("charging");
    });
    let charging = pattern![TracingEvent { message: "charging" }];
    charging.check_times(&trace, 1).unwrap();
    assert!(charging.check_times(&trace, 2).is_err());
}

#[wakeline::test]
fn a_report_explains_the_second_event_of_a_span() {
    let trace = record(|| {
        info_span!("request", status = Empty)
            .in_scope(|| Span::current().record("status", 200).id());
    });
    let open = pattern![TracingSpan { ?id } => [TracingSpanEnd { ?id }]];
    for verdict in [
        open.check_at_most_open(&trace, 1).err(),
        open.check(&trace).err(),
        pattern![TracingSpan].check_times(&trace, 1).err(),
    ] {
        let report = verdict.unwrap().to_string();
        assert!(report.contains("each time that `record` adds a field"), "{report}");
    }
    at_most_open!(trace, 1, PushRegion { ?name } => TracingSpanEnd { ?name });
}
