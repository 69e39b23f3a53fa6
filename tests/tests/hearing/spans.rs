//! A span is one lifetime, however often it is entered and on whichever threads.

use tokio::task::yield_now;
use tracing::{Instrument, error, info, info_span, instrument};
use wakeline::prelude::*;
use wakeline::tracing::{TracingEvent, TracingSpan, TracingSpanEnd, has_field};
use wakeline_tests::ran_alone;

use crate::Job::{Done, Failed};
use crate::{assert_mismatch, assert_refused, on_a_bare_thread, reloaded};

fn messages(trace: &Trace) -> String {
    Vec::from_iter(trace.of::<TracingEvent>().map(|event| event.message.as_str())).join(" ")
}

fn parts(trace: &Trace, name: &str) -> Vec<String> {
    trace.regions(name).iter().map(messages).collect()
}

#[wakeline::test]
fn a_span_has_a_start_a_region_and_an_end(events: Recording) {
    let outer = info_span!("checkout", user = "ada", total = tracing::field::Empty).entered();
    info_span!("charge").in_scope(|| info!(rush = true, "paid {}", 3));
    outer.record("total", -1);
    drop(outer);
    let trace = events.finish();
    let found = contains_exactly!(trace, [
        TracingSpan { name: "checkout", fields: has_field("user", "ada"), id: ?outer, parent: None },
        PushRegion { name: "checkout" },
        TracingSpan { name: "charge", id: ?inner, parent: Some(?outer) },
        PushRegion { name: "charge" },
        TracingEvent { message: "paid 3", span: Some(?inner) },
        PopRegion,
        TracingSpanEnd { id: ?inner },
        TracingSpan { fields: { total: -1 }, id: ?outer },
        PopRegion,
        TracingSpanEnd { fields: { user: "ada", total: -1 }, id: ?outer },
    ]);
    assert_ne!(found.outer, found.inner);
    trace.check().unwrap();
    happens_before!(trace, PushRegion { name: "charge" }, TracingEvent);
    assert_mismatch(
        pattern![TracingEvent, PushRegion { name: "charge" }].check_happens_before(&trace),
    );
    insta::assert_snapshot!("spans", trace);
    for trace in [reloaded(&trace), trace] {
        let rows = trace
            .profile()
            .unwrap()
            .rows()
            .iter()
            .map(|it| (it.depth, it.label.to_string()))
            .collect::<Vec<_>>();
        assert_eq!(rows, [(0, "checkout".into()), (1, "charge".into())]);
    }
}

#[instrument]
async fn request(order: u32) {
    for _ in 0..order {
        yield_now().await;
        info!("charge");
    }
    tokio::spawn(async { info!("receipt") }.in_current_span()).await.unwrap();
}

async fn each_request_is_one_part(events: Recording) {
    let requests: Vec<_> = (1..=8).map(|order| tokio::spawn(request(order))).collect();
    for request in requests {
        request.await.unwrap();
    }
    let trace = events.finish();
    assert_eq!(trace.regions("request").len(), 8);
    for part in trace.regions("request") {
        let order = contains_in_order!(part, [TracingEvent { fields: { ?order } }]).order;
        contains_none!(part, TracingEvent { fields: { order: ne(order.clone()) } });
        contains_times!(part, TracingEvent { message: "receipt" }, 1);
        let charged_once = pattern![TracingEvent { message: "charge" }].check_times(&part, 1);
        assert_eq!(charged_once.is_ok(), order == 1);
    }
    let lens = |trace: &Trace| Vec::from_iter(trace.regions("request").iter().map(Trace::len));
    assert_eq!(lens(&reloaded(&trace)), lens(&trace));
    assert_eq!(trace.profile().unwrap().region("request").unwrap().count(), 8);
}

#[wakeline::test]
#[tokio::test]
async fn requests_that_interleave_on_one_thread_are_kept_apart(events: Recording) {
    each_request_is_one_part(events).await;
}

#[wakeline::test]
#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn requests_that_move_between_threads_are_kept_together(events: Recording) {
    each_request_is_one_part(events).await;
}

#[wakeline::test]
fn an_event_belongs_to_the_parent_that_it_names_and_spans_need_not_nest() {
    let trace = record(|| {
        let (a, b) = (info_span!("a"), info_span!("b"));
        error!(parent: &a, "named");
        let (in_a, in_b) = (a.enter(), b.enter());
        drop(in_a);
        info!("next");
        info!(parent: None, "root");
        info_span!(parent: &a, "child").in_scope(|| info!("adopted"));
        drop(in_b);
        info!("outside");
    });
    assert_eq!(
        (parts(&trace, "a"), parts(&trace, "b")),
        (vec!["named adopted".into()], vec!["next".into()])
    );
    contains_none!(trace.regions("a")[0], TracingEvent { message: "next" | "root" | "outside" });
    assert_mismatch(pattern![TracingEvent { message: "named" }].check_none(&trace.regions("a")[0]));
}

#[wakeline::test]
fn a_span_in_one_of_the_same_name_is_a_part_and_is_in_its_parents() {
    let trace = record(|| {
        let _outer = info_span!("walk").entered();
        info!("outer");
        info_span!("walk").in_scope(|| info!("inner"));
    });
    assert_eq!(parts(&trace, "walk"), ["outer inner", "inner"]);
}

#[wakeline::test]
#[tokio::test]
async fn a_task_that_was_not_given_the_span_is_a_doubt_for_its_part(events: Recording) {
    let span = info_span!("request");
    async { tokio::spawn(async { emit(Failed(1)) }).await.unwrap() }.instrument(span.clone()).await;
    emit(Failed(2));
    drop(span);
    tokio::spawn(async { emit(Failed(3)) }).await.unwrap();
    let trace = events.finish();
    for part in [&trace.regions("request")[0], &reloaded(&trace).regions("request")[0]] {
        assert_refused(pattern![Failed(1)].check_none(part), "while the region was open");
        contains_none!(part, Failed(2 | 3));
    }
}

#[wakeline::test]
fn so_is_one_that_has_made_a_span_of_its_own(events: Recording) {
    let (inside, request) =
        (Recorder::all().filter(in_region("request")).start(), info_span!("request"));
    request.in_scope(|| on_a_bare_thread(|| info_span!("charge").in_scope(|| emit(Failed(1)))));
    on_a_bare_thread(|| {
        let _connection = info_span!("connection").entered();
        info_span!("request").in_scope(|| emit(Failed(2)));
        emit(Failed(3));
    });
    let background = info_span!("background");
    on_a_bare_thread(|| background.in_scope(|| emit(Failed(4))));
    drop(request);
    let part = &events.finish().regions("request")[0];
    assert_refused(pattern![Failed(1)].check_none(part), "while the region was open");
    assert_refused(
        pattern![PushRegion { name: "charge" }].check_none(part),
        "while the region was open",
    );
    contains_none!(part, Failed(2..=4));
    assert_refused(pattern![Failed(1)].check_none(&inside.finish()), "while the region was open");
}

#[wakeline::test]
fn a_span_that_is_still_open_proves_no_absence(events: Recording) {
    let _open = info_span!("request");
    assert_refused(
        pattern![Failed(_)].check_none(&events.finish().regions("request")[0]),
        "cut short",
    );
}

#[wakeline::test]
fn an_event_sees_the_fields_of_its_spans_as_they_are_now() {
    let outer = info_span!("server", tenant = 7, port = 80, user = tracing::field::Empty).entered();
    let _inner = info_span!("request", port = 443).entered();
    let trace = record(|| {
        info!("anonymous");
        outer.record("user", "ada");
        info!(tenant = 8, "known");
    });
    contains_in_order!(trace, [
        TracingEvent { message: "anonymous", fields: { tenant: 7, port: 443 } },
        TracingEvent { message: "known", fields: { tenant: 8, user: "ada" } },
    ]);
    contains_none!(trace, TracingEvent { message: "anonymous", fields: { user: _ } });
    contains_none!(trace, TracingEvent { fields: { port: 80 } });
    assert_mismatch(pattern![TracingEvent { fields: has_field("tenant", 7) }].check_none(&trace));
}

#[test]
fn a_span_carries_its_scope_and_its_region() {
    if ran_alone() {
        return;
    }
    wakeline::tracing::init();
    let inside = Recorder::all().filter(in_region("request")).start();
    let trace = record(|| {
        let _batch = region("batch");
        let span = info_span!("request");
        on_a_bare_thread(|| span.in_scope(|| emit(Done(1))));
        on_a_bare_thread(|| error!(parent: &span, "named"));
        drop(span);
        emit(Done(2));
    });
    assert_eq!(trace.unscoped(), 0);
    contains_exactly!(trace.regions("request")[0], [Done(1), TracingEvent]);
    contains_exactly!(inside.finish(), [Done(1), TracingEvent]);
    contains_times!(trace.regions("batch")[0], Done(_), 2);
}

#[cfg(feature = "spaces")]
#[wakeline::test]
fn the_workers_of_a_kernel_are_in_the_span_that_launched_it(events: Recording) {
    let slow = |_: usize| {
        std::thread::sleep(std::time::Duration::from_micros(100));
        info!("index");
    };
    info_span!("step", number = 3)
        .in_scope(|| Cpu::new().parallel_for("slow", 0..32, slow))
        .unwrap();
    contains_times!(events.finish().regions("step")[0], TracingEvent { fields: { number: 3 } }, 32);
}
