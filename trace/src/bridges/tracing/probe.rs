//! Asks a `tracing` subscriber which levels and call sites it would keep from the layer.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::{panic, thread};

use tracing::callsite::{Callsite, Identifier};
use tracing::field::FieldSet;
use tracing::level_filters::LevelFilter;
use tracing::metadata::Kind;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Dispatch, Level, Metadata, Subscriber};
use wakeline_core::internal::lock;

/// A target that no filter names.
pub(super) const ANY_TARGET: &str = "<any target>";

thread_local! {
    /// Set whenever a subscriber asks the layer whether it wants something.
    pub(super) static WAS_ASKED: Cell<bool> = const { Cell::new(false) };
    /// Set just before this thread registers a subscriber that has the layer, or that Wakeline
    /// itself makes. Any other subscriber is noted as one without the layer.
    pub(super) static IS_NEXT_SUBSCRIBER_KNOWN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `ask` on a new thread. A per-layer filter remembers its last answer for each thread, and on
/// the caller's thread it would apply that answer to the next real event.
pub(super) fn on_scratch_thread<R: Send>(ask: impl FnOnce() -> R + Send) -> R {
    thread::scope(|threads| threads.spawn(ask).join()).unwrap_or_else(|it| panic::resume_unwind(it))
}

/// Whether `is_enabled` returns true, and the question that it asks a subscriber reaches the layer.
pub(super) fn reaches_layer(is_enabled: impl FnOnce() -> bool) -> bool {
    WAS_ASKED.set(false);
    is_enabled() && WAS_ASKED.get()
}

/// The metadata of a made-up event or span, to ask a filter about.
pub(super) const fn metadata(level: Level, target: &str, kind: Kind) -> Metadata<'_> {
    let fields = FieldSet::new(&[], Identifier(&NoCallsite));
    Metadata::new("", target, level, None, None, None, fields, kind)
}

/// An event and a span of each level.
pub(super) fn each_level() -> impl Iterator<Item = Metadata<'static>> {
    let levels = [Level::ERROR, Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE].into_iter();
    levels.flat_map(|level| [Kind::EVENT, Kind::SPAN].map(|kind| metadata(level, ANY_TARGET, kind)))
}

struct NoCallsite;

impl Callsite for NoCallsite {
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        static METADATA: Metadata<'static> = metadata(Level::TRACE, ANY_TARGET, Kind::HINT);
        &METADATA
    }
}

/// Every call site that has made an event or a span so far. `tracing` lists call sites only to a
/// new subscriber, so this creates one and drops it.
pub(super) fn callsites() -> Vec<&'static Metadata<'static>> {
    let sites = Arc::new(Mutex::new(Vec::new()));
    IS_NEXT_SUBSCRIBER_KNOWN.set(true);
    drop(Dispatch::new(CallsiteLister(Arc::clone(&sites))));
    IS_NEXT_SUBSCRIBER_KNOWN.set(true);
    tracing::callsite::rebuild_interest_cache();
    std::mem::take(&mut lock(&sites))
}

struct CallsiteLister(Arc<Mutex<Vec<&'static Metadata<'static>>>>);

impl Subscriber for CallsiteLister {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        lock(&self.0).push(metadata);
        Interest::never()
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::OFF)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        false
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        unreachable!("it is no thread's default")
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &tracing::Event<'_>) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
