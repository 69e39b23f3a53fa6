//! Bridges to the `tracing` and `log` crates. Needs the feature `tracing`.
//!
//! After [`init`], or in a `#[wakeline::test]`, patterns, timers and profiles work on
//! code that is instrumented with either crate. [`forward()`] goes the other way, and shows Wakeline's
//! events to a `tracing` subscriber. With both in use, nothing comes back to where it started.
//!
//! ```
//! use wakeline::prelude::*;
//! use wakeline::tracing::{Level, TracingEvent};
//!
//! wakeline::tracing::init();
//! let trace = record(|| {
//!     let _checkout = tracing::info_span!("checkout", user = "ada").entered();
//!     tracing::info!(order = 7, "paid");
//! });
//! for checkout in trace.regions("checkout") {
//!     contains_exactly!(checkout, [TracingEvent { message: "paid", fields: { order: 7, user: "ada" } }]);
//! }
//! contains_none!(trace, TracingEvent { level: Level::ERROR });
//! ```

// From `tracing` and `log` to Wakeline: `install` sets up the `layer` and the `log_bridge`, which emit
// the types in `events`. The other way: `forward`. `direction` keeps events from going round.
// `audit` works out what a recording may have missed, with `probe` and `subscribers`.
mod audit;
mod direction;
mod events;
mod fields;
mod forward;
mod install;
mod layer;
mod log_bridge;
mod log_line;
mod probe;
mod subscribers;

pub use crate::dynamic::{FieldValue, Fields};
pub use crate::matchers::keyed::has_field;
pub(crate) use audit::audit;
pub use events::{TracingEvent, TracingSpan, TracingSpanEnd};
pub use forward::{Forwarder, forward};
pub use install::init;
pub(crate) use install::install;
pub use layer::TracingLayer;
pub(crate) use log_line::write_log_line;
pub use tracing::Level;
