//! Installs the layer and the bridge for `log`, once for the process.

use std::backtrace::Backtrace;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use tracing::level_filters::LevelFilter;
use tracing::{Dispatch, Subscriber, dispatcher};
use tracing_log::LogTracer;
use tracing_subscriber::layer::{Layer, SubscriberExt};

use super::layer::{TracingLayer, WAS_ADDED};
use crate::listen::{lock, this_thread};
use crate::trace::evidence::ThreadInfo;

/// Past so many, the others stand for the rest.
const MOST_RIVALS: usize = 1024;

/// Makes the events and spans of `tracing`, and the records of `log`, events of Wakeline on every
/// thread of the process. Every test may call it. [`#[wakeline::test]`](crate::test) does so by itself.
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
        let own = Dispatch::new(tracing_subscriber::registry().with(TracingLayer).with(Installed));
        let global = match dispatcher::set_global_default(own.clone()) {
            Ok(()) => own,
            // Only a thread with no default of its own can ask for the global one.
            Err(_) => thread::spawn(|| dispatcher::get_default(Dispatch::clone))
                .join()
                .unwrap_or_default(),
        };
        if global.is::<TracingLayer>() {
            OWNS_LOGGER.get_or_init(|| LogTracer::init().is_ok());
        }
        global
    })
}

/// Whether the logger of `log` is the bridge that `install` made, which passes everything on.
pub(super) static OWNS_LOGGER: OnceLock<bool> = OnceLock::new();

/// A subscriber without the layer that was made after Wakeline's own. A thread that sets it as its
/// default is no longer heard, and `tracing` does not say when that happens.
pub(super) struct Rival {
    pub maker: Arc<ThreadInfo>,
    stack: Backtrace,
    was_meant_as_global: OnceLock<bool>,
}

pub(super) static RIVALS: Mutex<Vec<Arc<Rival>>> = Mutex::new(Vec::new());

impl Rival {
    /// Whether it was only offered as the global subscriber, which failed. Test helpers often do that.
    pub fn was_meant_as_global(&self) -> bool {
        *self.was_meant_as_global.get_or_init(|| {
            let stack = self.stack.to_string();
            ["try_init", "set_global_default"].iter().any(|function| stack.contains(function))
        })
    }
}

/// Marks Wakeline's own subscriber, which has no filter.
pub(super) struct Installed;

impl<S: Subscriber> Layer<S> for Installed {
    /// `tracing` asks every subscriber this whenever a new one is made, on the thread that makes it.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        if !WAS_ADDED.replace(false) && lock(&RIVALS).len() < MOST_RIVALS {
            let (maker, stack) = (this_thread(), Backtrace::force_capture());
            lock(&RIVALS).push(Arc::new(Rival {
                maker,
                stack,
                was_meant_as_global: OnceLock::new(),
            }));
        }
        None
    }
}
