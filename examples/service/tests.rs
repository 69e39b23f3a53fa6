//! Each promise of the shop is tested on the right code, and then on code with a bug that breaks it.

use wakeline::prelude::*;
use wakeline::tracing::{Level, TracingEvent, TracingSpan};

use crate::client::{CARD, order_once};
use crate::shop::{Bug, Reply};

async fn only_a_busy_bank_is_asked_again(events: Recording, bug: Option<Bug>) {
    order_once(bug, &[Reply::Busy, Reply::Declined]).await.unwrap();
    for order in events.finish().regions("place_order") {
        for_every!(order, TracingEvent { fields: { reply: "Busy", ?attempt } } => [
            TracingEvent { message: "charging", fields: { order: 7, attempt: ?next } } if next > attempt,
        ]);
        contains_none!(order, [
            TracingEvent { fields: { reply: "Declined" } },
            TracingEvent { message: "charging" },
        ]);
    }
}

async fn a_time_out_ends_the_charge(events: Recording, bug: Option<Bug>) {
    assert_eq!(order_once(bug, &[Reply::Late]).await.unwrap(), 504);
    contains_in_order!(events.finish(), [
        TracingEvent { target: starts_with("tower_http"), fields: { status: 504, uri: "/orders/7" } },
        !TracingEvent { message: "charged" },
    ]);
}

async fn no_log_line_has_the_card(events: Recording, bug: Option<Bug>) {
    assert_eq!(order_once(bug, &[Reply::Busy]).await.unwrap(), 201);
    contains_none!(
        events.finish(),
        TracingEvent { message: contains(CARD) }
            | TracingEvent { fields: has_element(contains(CARD)) }
            | TracingSpan { fields: has_element(contains(CARD)) }
    );
}

async fn a_good_order_logs_no_error(events: Recording, bug: Option<Bug>) {
    assert_eq!(order_once(bug, &[]).await.unwrap(), 201);
    contains_none!(events.finish(), TracingEvent { level: Level::ERROR });
}

/// Makes a test of each promise, and one for each bug, which must fail with these words in its report.
macro_rules! tests {
    ($($promise:ident: $($name:ident, $bug:ident, $words:literal);+.)+) => {$(
        mod $promise {
            use super::*;

            #[wakeline::test]
            #[tokio::test(flavor = "multi_thread")]
            async fn holds(events: Recording) {
                $promise(events, None).await;
            }

            $(
                #[wakeline::test]
                #[tokio::test(flavor = "multi_thread")]
                #[should_panic(expected = $words)]
                async fn $name(events: Recording) {
                    $promise(events, Some(Bug::$bug)).await;
                }
            )+
        }
    )+};
}

tests! {
    only_a_busy_bank_is_asked_again:
        catches_a_third_attempt, RetriesADeclinedCard, "contains_none! failed: events".
    a_time_out_ends_the_charge:
        catches_a_spawned_task, ChargesAfterTheTimeOut, "step 2 of 2 forbids event".
    no_log_line_has_the_card:
        catches_a_span, LogsTheHeaders, "contains_none! failed: event";
        catches_a_blocking_task, LogsTheCardInTheLedger, "contains_none! failed: event".
    a_good_order_logs_no_error:
        catches_a_failure_after_the_response, LosesTheReceipt, "cannot write the receipt".
}

/// Plain `record_async` does not hear the server's tasks, but it does not pass either.
#[tokio::test(flavor = "multi_thread")]
#[should_panic(expected = "mark the test `#[wakeline::test]`")]
async fn a_scoped_recording_refuses_to_vouch_for_the_server() {
    wakeline::tracing::init();
    let trace = record_async(async { _ = order_once(Some(Bug::LosesTheReceipt), &[]).await }).await;
    contains_none!(trace, TracingEvent { level: Level::ERROR });
}
