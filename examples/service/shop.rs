//! A shop that charges cards. It is instrumented with `tracing`, and knows nothing of Wakeline.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use tokio::sync::watch;
use tower_http::timeout::TimeoutLayer;
use tower_http::trace::{DefaultMakeSpan, TraceLayer};
use tracing::{debug, info, instrument, warn};

const MOST_ATTEMPTS: u32 = 3;

/// A mistake that a test can plant, to show that it is caught.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(test), allow(dead_code))]
pub enum Bug {
    RetriesADeclinedCard,
    ChargesAfterTheTimeOut,
    LogsTheHeaders,
    LogsTheCardInTheLedger,
    LosesTheReceipt,
}

/// What the bank says to one attempt.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(test), allow(dead_code))]
pub enum Reply {
    Approved,
    Busy,
    Declined,
    /// It approves, but only once the shop is closing.
    Late,
}

pub struct Shop {
    pub bug: Option<Bug>,
    /// The bank's replies, in order. After the last it approves.
    pub replies: Mutex<VecDeque<Reply>>,
    pub is_closing: watch::Receiver<bool>,
}

pub fn router(shop: Shop, time_out: Duration) -> Router {
    let spans = DefaultMakeSpan::new().include_headers(shop.bug == Some(Bug::LogsTheHeaders));
    Router::new()
        .route("/orders/{order}", post(place_order))
        .with_state(Arc::new(shop))
        .layer(TimeoutLayer::with_status_code(StatusCode::GATEWAY_TIMEOUT, time_out))
        .layer(TraceLayer::new_for_http().make_span_with(spans))
}

#[instrument(skip(shop, headers))]
async fn place_order(
    State(shop): State<Arc<Shop>>,
    Path(order): Path<u32>,
    headers: HeaderMap,
) -> StatusCode {
    let Some(card) = headers.get("x-card").and_then(|card| card.to_str().ok()).map(String::from)
    else {
        return StatusCode::BAD_REQUEST;
    };
    let is_paid = if shop.bug == Some(Bug::ChargesAfterTheTimeOut) {
        // A time-out drops the handler, but does not stop a task that the handler has spawned.
        tokio::spawn(charge(Arc::clone(&shop))).await.unwrap_or(false)
    } else {
        charge(Arc::clone(&shop)).await
    };
    if !is_paid {
        return StatusCode::PAYMENT_REQUIRED;
    }
    tokio::task::spawn_blocking(move || write_ledger(&shop, order, &card));
    StatusCode::CREATED
}

async fn charge(shop: Arc<Shop>) -> bool {
    for attempt in 1..=MOST_ATTEMPTS {
        info!(attempt, "charging");
        let reply = shop.replies.lock().unwrap().pop_front().unwrap_or(Reply::Approved);
        if let Reply::Late = reply {
            let _ = shop.is_closing.clone().wait_for(|&is_closing| is_closing).await;
        }
        match reply {
            Reply::Approved | Reply::Late => {
                info!(attempt, "charged");
                return true;
            }
            Reply::Busy => warn!(attempt, ?reply, "refused"),
            Reply::Declined => {
                warn!(attempt, ?reply, "refused");
                if shop.bug != Some(Bug::RetriesADeclinedCard) {
                    return false;
                }
            }
        }
    }
    false
}

/// It runs after the response, so no client sees it fail.
fn write_ledger(shop: &Shop, order: u32, card: &str) {
    let last_digits = card.get(card.len().saturating_sub(4)..).unwrap_or_default();
    let shown = if shop.bug == Some(Bug::LogsTheCardInTheLedger) { card } else { last_digits };
    debug!(order, card = shown, "writing the ledger");
    if shop.bug == Some(Bug::LosesTheReceipt) {
        tracing::error!(order, "cannot write the receipt");
    }
}
