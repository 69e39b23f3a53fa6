//! Bridges to the `tracing` crate, in both directions. Needs the feature `tracing`.
//!
//! [`TracingLayer`] lets patterns, timers and profiles work on code that is instrumented with
//! `tracing`. [`forward`] shows Wakeline's events to a `tracing` subscriber. With both in use,
//! nothing comes back to where it started.
//!
//! ```
//! use tracing_subscriber::layer::SubscriberExt;
//! use wakeline::prelude::*;
//! use wakeline::tracing::{TracingEvent, TracingLayer, has_field};
//!
//! let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer));
//! let trace = record(|| {
//!     let _checkout = tracing::info_span!("checkout").entered();
//!     tracing::info!(order = 7, "paid");
//! });
//! contains_in_order!(trace, [
//!     PushRegion { name: "checkout" },
//!     TracingEvent { message: "paid", fields: has_field("order", 7) },
//!     PopRegion,
//! ]);
//! ```

mod fields;
mod forward;
mod layer;

pub use super::fields::{FieldValue, Fields, has_field};
pub use forward::{Forwarder, forward};
pub use layer::{TracingEvent, TracingLayer, TracingSpan};

/// The `tracing` target of all that is forwarded.
const TARGET: &str = "wakeline";
