//! `{ key: pattern }`, on the fields of `tracing`, of untyped events and of JSON.

use serde_json::json;
use tracing::info;
use wakeline::prelude::*;
use wakeline::tracing::{TracingEvent, has_field};
use wakeline::{FieldValue, UntypedEvent};

use crate::{assert_mismatch, text_of};

/// Checks which of a trace's events some `fields` match.
macro_rules! matched {
    ($trace:expr, $($fields:tt => $expected:expr),+ $(,)?) => {$(
        let positions = pattern![TracingEvent { fields: $fields }].positions(&$trace).unwrap();
        let expected: &[usize] = $expected;
        assert_eq!(positions, expected, "{}", stringify!($fields));
    )+};
}

#[wakeline::test]
fn a_number_is_the_same_however_it_was_logged() {
    let (status, ratio) = (500_u16, 0.1_f32);
    let trace = record(|| {
        info!(status, ratio);
        info!(status = 500.0, ratio = 0.1);
        info!(%status, %ratio);
        info!(?status, ?ratio);
        info!(status = 404, ratio = 0.2, big = u64::MAX, price = %"120.50");
        info!("no fields");
    });
    let all = &[0, 1, 2, 3];
    matched!(trace,
        { status: 500 } => all,
        { status: 500.0, ratio: 0.1 } => all,
        { status, ratio } => all,
        { status: ge(500), ratio: near(0.1, 1e-6) } => all,
        { status: 500..600 } => all,
        { status: ne(500) } => &[4],
        { status: 404 | 503 } => &[4],
        { status: |status| *status < 500 } => &[4],
        { status: _ } => &[0, 1, 2, 3, 4],
        { big: 18_446_744_073_709_551_615, price: gt(120) } => &[4],
        { status: 501 } => &[],
        { state: _ } => &[],
    );
    contains_times!(trace, TracingEvent { fields: has_field("status", 500) }, 4);
    contains_times!(
        trace,
        TracingEvent { fields: |fields| fields.float("status") > Some(450.0) },
        4
    );
    contains_times!(trace, TracingEvent { fields: |fields| fields.int("status") == Some(500) }, 4);
}

#[wakeline::test]
fn text_is_the_same_however_it_was_logged() {
    let (user, awkward) = (String::from("root"), "a \"b\"\n\u{1b}\\");
    let trace = record(|| {
        info!(user, awkward, admin = true);
        info!(%user, %awkward, admin = %true);
        info!(?user, ?awkward, admin = ?true);
        info!(
            user = "ada",
            http.method = "GET",
            "not an ident" = 1,
            r#type = 2,
            card = 4111_2222_u64
        );
    });
    let all = &[0, 1, 2];
    matched!(trace,
        { user: "root", admin: true } => all,
        { awkward: awkward } => all,
        { user: starts_with("ro") } => all,
        { user: regex("^a") } => &[3],
        { "http.method": "GET", http.method: len(3), "not an ident": 1, type: 2 } => &[3],
        { card: contains("4111") } => &[3],
        { user: "roo" } => &[],
        { user: 0 } => &[],
    );
    contains_times!(trace, TracingEvent { fields: has_field("user", "root") }, 3);
    contains_times!(trace, TracingEvent { fields: has_element(contains("41112")) }, 1);
}

#[wakeline::test]
fn a_capture_ties_steps_together_and_compares_with_plain_values() {
    let trace = record(|| {
        info!(order = 6, "charging");
        info!(order = 7, user = "ada", "charging");
        info!(order = "007", status = 500);
        info!(order = %7, status = 503);
    });
    let found = contains_in_order!(trace, [
        TracingEvent { message: "charging", fields: { order: ?id, ?user } },
        TracingEvent { fields: { order: ?id, status: ?status @ ge(500) } } if status != 500 && user == "ada",
    ]);
    assert_eq!(found.user, "ada");
    assert!(found.id == 7 && 503 == found.status && found.status > 502.5);
    let unanswered = pattern![TracingEvent { message: "charging", fields: { ?order } } => [TracingEvent { fields: { ?order, status: _ } }]];
    assert_mismatch(unanswered.check(&trace));
}

#[wakeline::test]
fn captures_are_indexed() {
    const COUNT: u64 = 20_000;
    let trace = record(|| {
        (0..COUNT).for_each(|id| info!(id, "request"));
        (0..COUNT).rev().for_each(|id| info!(%id, "response"));
    });
    let answered = pattern![TracingEvent { message: "request", fields: { ?id } } => [TracingEvent { message: "response", fields: { ?id } }]];
    let answered = answered.with_budget(20 * COUNT);
    answered.check(&trace).unwrap();
    assert_mismatch(answered.check(&trace.slice(..trace.len() - 1)));
}

#[wakeline::test]
fn a_near_miss_names_the_key() {
    let trace = record(|| {
        info!(target: "shop", order = 7, status = 404, "refused");
        info!(target: "shop", order_id = 7, status = 500, "failed");
    });
    let failure = pattern![TracingEvent { fields: { order: 7, status: ge(500) } }].check(&trace);
    insta::assert_snapshot!("keys", failure.unwrap_err());
}

#[test]
fn keys_nest_in_an_untyped_event() {
    #[derive(Event, Debug, Clone)]
    struct Grown {
        #[event(nested)]
        block: Allocation,
    }

    let file = text_of(&record(|| {
        emit(Grown { block: Allocation { size: 64, ..Allocation::default() } })
    }));
    let trace = Trace::loader().read(file.as_bytes()).unwrap();
    assert_eq!(contains_in_order!(trace, [UntypedEvent { fields: { block: { ?size } } }]).size, 64);
    assert_mismatch(pattern![UntypedEvent { fields: { block: { size: 65 } } }].check(&trace));
}

#[test]
fn keys_are_a_whole_step_for_json() {
    let log = [
        json!({ "level": "info", "request": { "id": 1, "path": "/pay" } }),
        json!({ "level": "error", "id": 1.0, "cause": null }),
    ];
    contains_in_order!(log, [{ request: { ?id, path: "/pay" } }, { level: "error", ?id }]);
    contains_times!(log, { request: { id: 2 } | { path: ends_with("pay") } }, 1);
    assert_mismatch(pattern![{ request: { ?id } }, { level: "info", ?id }].check(&log));
}

#[test]
fn values_that_are_equal_hash_alike() {
    use std::hash::{BuildHasher, RandomState};

    let groups: [&[FieldValue]; 6] = [
        &[7.into(), 7.0.into(), "7".into(), "7.0".into()],
        &["007".into()],
        &[0.1_f32.into(), 0.1.into(), "0.1".into()],
        &[true.into(), "true".into()],
        &[0.into(), (-0.0).into()],
        &[u128::MAX.into()],
    ];
    let (values, state) = (
        groups.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |it| (at, it))),
        RandomState::new(),
    );
    for ((group, one), (other_group, other)) in
        values.clone().flat_map(|one| values.clone().map(move |other| (one, other)))
    {
        assert_eq!(one == other, group == other_group, "{one:?} and {other:?}");
        assert!(
            one != other || state.hash_one(one) == state.hash_one(other),
            "{one:?} and {other:?}"
        );
    }
}
