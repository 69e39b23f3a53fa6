//! Installs the layer and the bridge for `log`, once for the process.

use std::sync::OnceLock;
use std::thread;

use tracing::{Dispatch, dispatcher};
use tracing_subscriber::layer::SubscriberExt;

use super::layer::{OwnSubscriberMarker, TracingLayer};
use super::log_bridge;

/// Makes the events and spans of `tracing`, and the records of `log`, events of Wakeline on every
/// thread of the process. Every test may call it. `#[wakeline::test]` does so by itself.
///
/// ```
/// use wakeline::{prelude::*, tracing::TracingEvent};
///
/// wakeline::tracing::init();
/// let trace = record(|| tracing::warn!(attempt = 2, "retrying"));
/// contains_exactly!(trace, [TracingEvent { message: "retrying", fields: { attempt: gt(1) } }]);
/// ```
///
/// # Panics
///
/// If the process has a global subscriber without [`TracingLayer`].
#[track_caller]
pub fn init() {
    assert!(
        install().is::<TracingLayer>(),
        "cannot hear `tracing`: another global subscriber is installed; remove it, or add \
         `wakeline::tracing::TracingLayer` to it"
    );
}

/// The global subscriber, which is Wakeline's own unless another came first.
pub(crate) fn install() -> &'static Dispatch {
    static GLOBAL: OnceLock<Dispatch> = OnceLock::new();
    GLOBAL.get_or_init(|| {
        // Even if it is no thread's default, it stays alive to learn of new subscribers.
        let own = tracing_subscriber::registry().with(TracingLayer).with(OwnSubscriberMarker);
        let own: &Dispatch = Box::leak(Box::new(Dispatch::new(own)));
        let global = match dispatcher::set_global_default(own.clone()) {
            Ok(()) => own.clone(),
            // Only a thread with no default of its own can ask for the global one.
            Err(_) => thread::spawn(|| dispatcher::get_default(Dispatch::clone))
                .join()
                .unwrap_or_default(),
        };
        if global.is::<TracingLayer>() {
            log_bridge::install();
        }
        global
    })
}
