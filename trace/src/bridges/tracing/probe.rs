//! Asks a subscriber what it would keep from the layer. A filter leaves no other sign of what it hides.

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
    /// Set just before this thread registers a subscriber that cannot hide anything from the layer
    /// unnoticed.
    pub(super) static IS_EXPECTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs questions on a thread of their own. A filter on one layer remembers its last answer on the
/// thread, and would apply it to the next real event.
pub(super) fn on_scratch_thread<R: Send>(ask: impl FnOnce() -> R + Send) -> R {
    thread::scope(|threads| threads.spawn(ask).join()).unwrap_or_else(|it| panic::resume_unwind(it))
}

/// Whether asking `is_enabled` gets as far as the layer, and is answered with yes.
pub(super) fn reaches_layer(is_enabled: impl FnOnce() -> bool) -> bool {
    WAS_ASKED.set(false);
    is_enabled() && WAS_ASKED.get()
}

/// Describes an event or a span that is made at no place in the program.
pub(super) fn metadata(level: Level, target: &str, kind: Kind) -> Metadata<'_> {
    Metadata::new(
        "",
        target,
        level,
        None,
        None,
        None,
        FieldSet::new(&[], Identifier(&NoCallsite)),
        kind,
    )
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
        static METADATA: Metadata<'static> = Metadata::new(
            "",
            ANY_TARGET,
            Level::TRACE,
            None,
            None,
            None,
            FieldSet::new(&[], Identifier(&NoCallsite)),
            Kind::HINT,
        );
        &METADATA
    }
}

/// Every place in the program that has made an event or a span so far. `tracing` lists them only to a
/// new subscriber.
pub(super) fn callsites() -> Vec<&'static Metadata<'static>> {
    let sites = Arc::new(Mutex::new(Vec::new()));
    IS_EXPECTED.set(true);
    drop(Dispatch::new(Lister(Arc::clone(&sites))));
    IS_EXPECTED.set(true);
    tracing::callsite::rebuild_interest_cache();
    std::mem::take(&mut lock(&sites))
}

struct Lister(Arc<Mutex<Vec<&'static Metadata<'static>>>>);

impl Subscriber for Lister {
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
