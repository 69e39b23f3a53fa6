//! From `tracing` to Wakeline.

use std::cell::Cell;
use std::thread::{self, ThreadId};

use tracing::span::{Attributes, Id, Record};
use tracing::{Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;
use wakeline_macros::Event;

use super::{Fields, TARGET};
use crate::event::Label;
use crate::listen::{Region, emit_with, region};

/// A `tracing` event.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct TracingEvent {
    /// Its level.
    pub level: Level,
    /// Its target: the module's path, unless it names another.
    pub target: Label,
    /// Its formatted text, which is empty if it has none.
    pub message: String,
    /// Its other fields.
    pub fields: Fields,
}

/// A `tracing` span was created, or was given more fields.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct TracingSpan {
    /// Its name, which is also that of its regions.
    pub name: Label,
    /// Its level.
    pub level: Level,
    /// Its target.
    pub target: Label,
    /// The fields that it was given just now.
    pub fields: Fields,
}

/// A `tracing` layer that emits a [`TracingEvent`] for each event, a [`TracingSpan`] for each span,
/// and a region for each time that a span is entered.
///
/// It emits in the scope of the calling thread, so one global subscriber serves all tests.
#[derive(Debug, Clone, Copy, Default)]
pub struct TracingLayer;

/// The regions of a span, which several threads may be in at once.
struct Entries(Vec<(ThreadId, Region)>);

thread_local! {
    static TRANSLATING: Cell<bool> = const { Cell::new(false) };
}

/// Whether the event that this thread is emitting came from `tracing`.
pub(super) fn is_translating() -> bool {
    TRANSLATING.get()
}

fn translate(metadata: &Metadata<'_>, emit: impl FnOnce()) {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            TRANSLATING.set(self.0);
        }
    }

    if metadata.target() != TARGET {
        let _restore = Restore(TRANSLATING.replace(true));
        emit();
    }
}

fn emit_span(metadata: &Metadata<'_>, fields: impl FnOnce() -> Fields) {
    translate(metadata, || {
        emit_with(|| TracingSpan {
            name: metadata.name().into(),
            level: *metadata.level(),
            target: metadata.target().into(),
            fields: fields(),
        });
    });
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let metadata = event.metadata();
        translate(metadata, || {
            emit_with(|| {
                let mut fields = Fields::collect(|visitor| event.record(visitor));
                let (level, target) = (*metadata.level(), metadata.target().into());
                TracingEvent { level, target, message: fields.take_message(), fields }
            });
        });
    }

    fn on_new_span(&self, span: &Attributes<'_>, _: &Id, _: Context<'_, S>) {
        emit_span(span.metadata(), || Fields::collect(|visitor| span.record(visitor)));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(metadata) = context.metadata(id) {
            emit_span(metadata, || Fields::collect(|visitor| values.record(visitor)));
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        translate(span.metadata(), || {
            let entry = (thread::current().id(), region(span.name()));
            let mut extensions = span.extensions_mut();
            match extensions.get_mut() {
                Some(Entries(entries)) => entries.push(entry),
                None => extensions.insert(Entries(vec![entry])),
            }
        });
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let this_thread = thread::current().id();
        // The extensions are locked only for this statement, so listeners run under no lock.
        let entry = span.extensions_mut().get_mut().and_then(|Entries(entries)| {
            let last = entries.iter().rposition(|(thread, _)| *thread == this_thread)?;
            Some(entries.remove(last))
        });
        translate(span.metadata(), || drop(entry));
    }
}
