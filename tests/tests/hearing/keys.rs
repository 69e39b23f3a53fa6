//! `{ key: pattern }`, on the fields of `tracing`, of untyped events and of JSON.

use serde_json::json;
use tracing::info;
use wakeline::prelude::*;
use wakeline::tracing::{TracingEvent, has_field};
use wakeline::{FieldValue, UntypedEvent};

use crate::{assert_mismatch, assert_refused, text_of};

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
fn a_value_that_cannot_be_compared_proves_no_absence() {
    let trace = record(|| {
        let (took, user) = (std::time::Duration::from_millis(1500), Some("ada"));
        info!(status = %"503 Service Unavailable", ?took, ?user, tries = ?Some(3), state = "down");
        info!(status = 500);
    });
    macro_rules! refused {
        ($($fields:tt),+) => {$(
            let verdict = pattern![TracingEvent { fields: $fields }].check_none(&trace);
            assert_refused(verdict, "cannot be compared");
        )+};
    }
    refused!({ status: 503 }, { status: gt(500) }, { status: 501..600 }, { took: gt(100) });
    refused!({ user: "ada" }, { user: starts_with("a") }, { tries: 3 }, { took: near(1.5, 0.1) });
    let guarded = pattern![TracingEvent { fields: { ?status } } if status > 500];
    assert_refused(guarded.check_none(&trace), r#""503 Service Unavailable""#);
    let errors = pattern![TracingEvent { fields: { status: ge(500) } }];
    assert_refused(errors.check_times(&trace, 1), "cannot be compared with 500");

    contains_none!(trace, TracingEvent { fields: { status: 404 } | { user: "bob" } | { state: gt(0) } });
    contains_none!(trace, TracingEvent { fields: { status: gt(500), state: "up" } });
    contains_times!(trace, TracingEvent { fields: { status: starts_with("5") } }, 2);
    let found = contains_in_order!(trace, [TracingEvent { fields: { status: ?status @ ge(500) } }]);
    assert_eq!(found.status.as_int(), Some(500));
    assert_mismatch(pattern![TracingEvent { fields: { status: 503 } }].check(&trace));
}

#[wakeline::test]
fn nor_does_such_a_value_prove_an_order(events: Recording) {
    info!(status = 500);
    info!("alert");
    info!(status = %"503 Service Unavailable");
    let trace = events.finish();
    let errors = pattern![TracingEvent { fields: { status: ge(500) } }];
    assert_refused(errors.positions(&trace).map(drop), "cannot be compared");
    crate::assert_panics(
        "cannot be compared",
        || happens_before!(trace, TracingEvent { fields: { status: ge(500) } }, TracingEvent { message: "alert" }),
    );
    happens_before!(trace, TracingEvent { fields: { status: 500 } }, TracingEvent { message: "alert" });
}

#[wakeline::test]
fn the_key_values_of_a_log_record_are_fields(events: Recording) {
    log::info!(password = "hunter2", tries = 3, user:? = "ada"; "login");
    log::info!("plain");
    let trace = events.finish();
    contains_exactly!(trace, [
        TracingEvent { fields: { password: "hunter2", tries: ge(3), user: "ada" } },
        TracingEvent { fields: len(0) },
    ]);
    assert_mismatch(pattern![TracingEvent { fields: { password: _ } }].check_none(&trace));
}

#[wakeline::test]
fn an_error_comes_with_its_sources(events: Recording) {
    #[derive(Debug)]
    struct Refused(std::io::Error);

    impl std::fmt::Display for Refused {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("refused")
        }
    }

    impl std::error::Error for Refused {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(&self.0)
        }
    }

    info!(cause = &Refused(std::io::Error::other("password=1")) as &dyn std::error::Error);
    let trace = events.finish();
    contains_exactly!(trace, [TracingEvent { fields: { cause: "refused", cause.sources: "password=1" } }]);
    assert_mismatch(
        pattern![TracingEvent { fields: has_element(contains("password")) }].check_none(&trace),
    );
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

/// Checks which of some JSON values each step matches.
macro_rules! json_matched {
    ($log:expr, $($step:tt => $expected:expr),+ $(,)?) => {$(
        let expected: &[usize] = $expected;
        assert_eq!(pattern![$step].positions(&$log).unwrap(), expected, "{}", stringify!($step));
    )+};
}

#[test]
fn json_has_arrays_objects_and_null() {
    let log = [
        json!({ "tags": ["new", "paid"], "items": [{ "sku": 7 }, { "sku": 8 }], "cause": null }),
        json!({ "tags": [], "http": { "status": 500 }, "cause": "None left" }),
        json!({ "tags": "paid", "http.status": 500, "cause": "null" }),
        json!([1, 2]),
    ];
    json_matched!(log,
        { tags: has_element("paid") } => &[0],
        { tags: has_element("pai") } => &[],
        { tags: each(len(gt(2))) } => &[0, 1],
        { tags: elements(("new", starts_with("p"))) } => &[0],
        { tags: len(2) } => &[0],
        { tags: is_empty() } => &[1],
        { tags: { "1": "paid" } } => &[0],
        { "items.1.sku": 8 } => &[0],
        { items: has_element(has_field("sku", 8)) } => &[0],
        { items: each(has_field("sku", 8)) } => &[],
        { http.status: 500 } => &[1, 2],
        { http.status: 404 } => &[],
        { cause: null } => &[0],
        { cause: None | "null" } => &[0, 2],
        { cause: not(is_null()) } => &[1, 2],
        { http: null } => &[],
    );
}

#[test]
fn a_capture_ties_arrays_and_objects_by_value() {
    let twice = pattern![{ ?key }, { ?key }];
    let ties = |one, other| twice.check(&[json!({ "key": one }), json!({ "key": other })]).is_ok();
    assert!(ties(json!([1, { "n": -2 }]), json!([1.0, { "n": -2.0 }])));
    assert!(ties(json!({ "a": 1, "b": 2 }), json!({ "b": 2, "a": 1 })));
    assert!(!ties(json!([1, { "n": -2 }]), json!([1.0, { "n": -2.5 }])));
    assert!(!ties(json!([1, 2]), json!([2, 1])));
}

#[test]
fn no_verdict_rests_on_whether_a_json_string_none_is_null() {
    let log = [json!({ "cause": "None" })];
    assert!(pattern![{ cause: null }].check(&log).is_err());
    assert!(pattern![{ cause: not(is_null()) }].check(&log).is_err());
    assert_refused(pattern![{ cause: null }].check_none(&log), "cannot be compared with null");
    json_matched!(log,
        { cause: "None" } => &[0],
        { cause: starts_with("No") } => &[0],
        { cause: "Some" } => &[],
    );
}

#[wakeline::test]
fn what_debug_printed_has_elements_and_keys() {
    #[derive(Debug)]
    #[expect(dead_code, reason = "the fields are printed")]
    struct User {
        id: u32,
        roles: Vec<&'static str>,
    }

    let trace = record(|| {
        info!(user = ?User { id: 7, roles: vec!["admin", "a, b"] }, ports = ?[80, 443], parent = ?None::<u8>);
        info!(user = ?Some(User { id: 8, roles: vec![] }), ports = 80, parent = ?Some(1));
    });
    matched!(trace,
        { ports: has_element(443) } => &[0],
        { ports: has_element(44) } => &[],
        { ports: each(lt(1024)) } => &[0],
        { user: { id: 7 } } => &[0],
        { user.id: gt(7) } => &[1],
        { user.roles: len(2) } => &[0],
        { user: { roles: has_element("a, b") } } => &[0],
        { user: { name: _ } } => &[],
        { parent: None } => &[0],
    );
    let garbled = record(|| info!(ports = %"[80 443]"));
    assert_refused(
        pattern![TracingEvent { fields: { ports: has_element(443) } }].check_none(&garbled),
        "cannot be compared",
    );
}

#[test]
fn a_near_miss_in_json_names_the_key() {
    let log = [
        json!({ "event": "request", "id": 7, "http": { "path": "/pay" } }),
        json!({ "event": "response", "id": 7, "http": { "status": 503 } }),
        json!({ "event": "response", "request_id": 7, "http": { "status": 200 } }),
    ];
    let answered =
        pattern![{ event: "request", ?id } => [{ event: "response", ?id, http: { status: 200 } }]];
    insta::assert_snapshot!("json", answered.check(&log).unwrap_err());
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

#[test]
fn a_misspelt_key_does_not_make_a_claim_pass() {
    use serde_json::json;
    let log = [8, 7].map(|id| json!({ "event": "charge", "order_id": id }));
    contains_none!(log, [{ event: "charge", order_id: ?o }, { event: "charge", order_id: ?o }]);
    contains_none!(log, [{ event: "refund", order: ?o }, { event: "charge", order_id: ?o }]);
    contains_none!(log, [{ cancelled: ?o }, { order_id: ?o }]);
    contains_none!(log.iter(), { order: _ } | { orderId: 9 });
    crate::assert_refused(pattern![{ orderId: 7 }].check_none(&log), "has the key `order_id`");
    crate::assert_panics("have `order_id`", || {
        contains_none!(log, [{ event: "charge", order: ?o }, { event: "charge", order: ?o }]);
    });
    crate::assert_panics("have `order_id`", || {
        contains_in_order!(log, [{ order_id: ?o @ 8 }, !{ event: "charge", order_ids: ?o }]);
    });
}

#[test]
fn a_type_of_ones_own_may_have_the_name_of_an_event_of_tracing() {
    #[derive(Debug)]
    struct TracingEvent {
        order: u32,
    }
    contains_times!([TracingEvent { order: 7 }], TracingEvent { order: 7 }, 1);
}

#[test]
fn two_captured_values_are_ordered_by_their_meaning() {
    use serde_json::json;
    let falls = pattern![{ v: ?a }, { v: ?b } if b < a];
    let in_order = [
        ["9.50", "10.00"],
        ["099", "100"],
        ["9ms", "10ms"],
        ["Seq(9)", "Seq(10)"],
        ["Heat(-5)", "Heat(-3)"],
        ["2027-01-02T10:00:01Z", "2027-01-02T10:00:01.25Z"],
        ["2027-01-09T23:00:00Z", "2027-01-10T01:00:00Z"],
        ["01HZX3J9ZZZZZZZZZZ", "01HZX3JA0000000000"],
        ["ada", "bob"],
    ];
    for [less, greater] in in_order.map(|pair| pair.map(|v| json!({ "v": v }))) {
        falls.check_none(&[less.clone(), greater.clone()]).unwrap();
        crate::assert_mismatch(falls.check_none(&[greater, less]));
    }
    for unsure in [
        [json!("1.5s"), json!("200ms")],
        [json!(7), json!("Some(9)")],
        [json!("1.9.0"), json!("1.10.0")],
    ] {
        crate::assert_refused(
            falls.check_none(&unsure.map(|v| json!({ "v": v }))),
            "cannot be compared",
        );
    }
}

#[test]
fn times_and_nulls_do_not_slow_a_comparison_down() {
    use serde_json::json;
    let mut log = Vec::from_iter((0..20_000).map(|k| json!({ "v": 1.7e9 + 0.001 * f64::from(k) })));
    log[77] = json!({ "v": null });
    let falls = pattern![{ v: ?a }, { v: ?b } if b < a];
    falls.check_none(&log).unwrap();
    log.swap(9000, 9001);
    crate::assert_mismatch(falls.check_none(&log));
}

#[test]
fn ambiguous_comparisons_may_go_different_ways() {
    use serde_json::json;
    let log = ["503 Service Unavailable", "502 Bad Gateway"].map(|status| json!({ "st": status }));
    let words = "cannot be compared";
    crate::assert_refused(
        pattern![{ st: 500..600 }, { st: not(200..300) }].check_none(&log),
        words,
    );
    crate::assert_refused(
        pattern![{ st: all_of((ge(400), not(400..500))) }].check_none(&log),
        words,
    );
    crate::assert_refused(pattern![{ st: ?s } if s >= 500 && !s.ge(&600)].check_none(&log), words);
    crate::assert_refused(pattern![{ st: gt(1) }, { st: not(gt(1)) }].check_none(&log), words);
    contains_none!(log, [{ st: 500..600 }, { st: contains("200") }]);

    let users = ["ada", "Some(\"ada\")"].map(|user| json!({ "user": user }));
    crate::assert_refused(pattern![{ ?user }, { ?user }].check_none(&users), words);
}

#[test]
fn null_is_no_text_and_nested_text_is_not_hidden_by_its_escapes() {
    let log = [serde_json::json!({ "z": null, "body": { "password": "hun\"ter" } })];
    contains_none!(log, { z: not(is_empty()) } | { z: regex("^[a-z]+$") } | { z: "null" });
    contains_times!(log, { z: null }, 1);
    contains_none!(log, { body: contains("secret") });
    assert!(pattern![{ body: contains("hun\"ter") }].check_none(&log).is_err());
}

#[test]
fn captured_values_can_be_summed() {
    let log = [serde_json::json!({ "n": 2, "t": 0.5 }), serde_json::json!({ "n": "3", "t": 1 })];
    assert_eq!(find_all!(log, { ?n }).iter().map(|it| it.n.clone()).sum::<u64>(), 5);
    crate::assert_panics("0.5 is no `u64`", || {
        find_all!(log, { ?t }).into_iter().map(|it| it.captures.t).sum::<u64>()
    });
}

#[test]
fn a_guard_computes_with_dynamic_values() {
    let took = pattern![{ start: ?start, end: ?end } if end - start > 50];
    let line = |start, end| [json!({ "start": start, "end": end })];
    assert!(took.check(&line(json!("10"), json!(60.5))).is_ok());
    assert!(took.check(&line(json!(u64::MAX - 50), json!(u64::MAX))).is_err());
    assert!(took.check(&line(json!(null), json!(99))).is_err());
    let unsure = std::panic::AssertUnwindSafe(|| took.check_none(&line(json!(0), json!("1.5s"))));
    assert!(std::panic::catch_unwind(unsure).is_err());
}
