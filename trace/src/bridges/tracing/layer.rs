//! The `tracing` layer that turns events and spans into Wakeline's events.
//!
//! Each span is also a region. Spans may overlap freely, but checks, profiles, filters and exports
//! rely on regions that nest on each thread. So a span pushes and pops its region under a thread
//! number of its own.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Metadata, Subscriber};
use tracing_log::NormalizeEvent;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::{LookupSpan, SpanRef};
use wakeline_core::emit_with;
use wakeline_core::internal::span::{
    Span, current_span, set_entered_span, under_span, with_current_span,
};
use wakeline_core::internal::{SpanContext, lock};

use super::direction::Direction::{FromTracing, ToTracing};
use super::events::{TracingEvent, TracingSpan, TracingSpanEnd};
use super::fields::FieldVisitor;
use super::probe::{IS_NEXT_SUBSCRIBER_KNOWN, WAS_ASKED};
use super::{log_bridge, subscribers};
use crate::dynamic::Fields;

/// A `tracing` layer that emits a [`TracingEvent`] for each event. Each span is one region, from its
/// creation to its close, between a [`TracingSpan`] and a [`TracingSpanEnd`].
///
/// [`init`](super::init) installs it. Name it yourself only to join it with other layers.
#[derive(Debug, Clone, Copy, Default)]
pub struct TracingLayer;

/// An empty layer that only Wakeline's own subscriber has. That subscriber is known to have no
/// filter.
pub(super) struct OwnSubscriberMarker;

impl<S: Subscriber> Layer<S> for OwnSubscriberMarker {
    /// `tracing` calls this on every subscriber whenever a new one is created, on the creating
    /// thread. It is the only way to learn of a subscriber that lacks the layer.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        if !IS_NEXT_SUBSCRIBER_KNOWN.replace(false) {
            subscribers::note_without_layer();
        }
        None
    }
}

/// Incremented whenever any span is given more fields. Spans cache the fields that they inherit,
/// and a new value tells them to refresh that cache.
static FIELDS_VERSION: AtomicU64 = AtomicU64::new(0);

/// What the layer keeps with a span.
struct SpanFields {
    parent: Option<Arc<SpanContext>>,
    /// Its fields and its ancestors', as they were at this [`FIELDS_VERSION`].
    known: Mutex<(Arc<Fields>, u64)>,
}

impl SpanFields {
    fn of(span: &SpanContext) -> &Self {
        span.data.downcast_ref().expect("only the layer makes spans")
    }

    fn new(mut own: Fields, parent: Option<Arc<SpanContext>>) -> Self {
        let version = FIELDS_VERSION.load(Relaxed);
        own.inherited = parent.as_deref().map(|parent| Self::of(parent).current());
        Self { parent, known: Mutex::new((Arc::new(own), version)) }
    }

    fn current(&self) -> Arc<Fields> {
        let (version, (fields, known)) = (FIELDS_VERSION.load(Relaxed), &mut *lock(&self.known));
        if std::mem::replace(known, version) != version {
            let inherited = self.parent.as_deref().map(|parent| Self::of(parent).current());
            if inherited.as_ref().map(Arc::as_ptr) != fields.inherited.as_ref().map(Arc::as_ptr) {
                Arc::make_mut(fields).inherited = inherited;
            }
        }
        Arc::clone(fields)
    }

    fn record(&self, added: &Fields) {
        let mut known = lock(&self.known);
        let own = &mut Arc::make_mut(&mut known.0).own;
        own.retain(|(name, _)| added.get(name).is_none());
        own.extend(added.own.iter().cloned());
        FIELDS_VERSION.fetch_add(1, Relaxed);
    }
}

/// The nearest span, from `span` upwards, that the layer has seen.
fn nearest_known_span<S>(span: Option<SpanRef<'_, S>>) -> Option<Arc<SpanContext>>
where
    S: for<'a> LookupSpan<'a>,
{
    span?.scope().find_map(|span| span.extensions().get::<Span>().map(|it| Arc::clone(&it.context)))
}

fn id_of(span: &SpanContext) -> u64 {
    span.link.number.into()
}

fn span_event(metadata: &Metadata<'_>, span: &SpanContext, fields: Fields) -> TracingSpan {
    let (name, level, target) =
        (metadata.name().into(), *metadata.level(), metadata.target().into());
    let parent = span.link.parent.as_ref().map(|parent| parent.number.into());
    TracingSpan { name, level, target, fields, id: id_of(span), parent }
}

fn translate(event: &tracing::Event<'_>) -> TracingEvent {
    let of_log = event.normalized_metadata();
    let metadata = of_log.as_ref().unwrap_or_else(|| event.metadata());
    let mut visitor = FieldVisitor::of_event(event.metadata().fields(), of_log.is_some());
    event.record(&mut visitor);
    let FieldVisitor { mut fields, message, .. } = visitor;
    if of_log.is_some() {
        log_bridge::add_key_values(&mut fields);
    }
    let span;
    (span, fields.inherited) =
        with_current_span(|span| span.map(|it| (id_of(it), SpanFields::of(it).current())).unzip());
    TracingEvent {
        level: *metadata.level(),
        target: metadata.target().into(),
        message: message.unwrap_or_default(),
        fields,
        span,
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer {
    fn on_register_dispatch(&self, subscriber: &Dispatch) {
        IS_NEXT_SUBSCRIBER_KNOWN.set(true);
        if !subscriber.is::<OwnSubscriberMarker>() {
            subscribers::note_with_layer(subscriber);
        }
    }

    fn enabled(&self, _: &Metadata<'_>, _: Context<'_, S>) -> bool {
        WAS_ASKED.set(true);
        true
    }

    fn on_event(&self, event: &tracing::Event<'_>, context: Context<'_, S>) {
        let emit = || FromTracing.run(|| emit_with(|| translate(event)));
        if ToTracing.is_current() {
            // The event came from Wakeline, and must not go back there.
        } else if event.is_contextual() {
            emit();
        } else {
            under_span(nearest_known_span(context.event_span(event)).as_ref(), emit);
        }
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(registered) = context.span(id).filter(|_| !ToTracing.is_current()) else { return };
        // A subscriber may have been given the layer twice.
        if registered.extensions().get::<Span>().is_some() {
            return;
        }
        let parent = if attributes.is_contextual() {
            current_span()
        } else {
            nearest_known_span(registered.parent())
        };
        let metadata = attributes.metadata();
        let fields = FieldVisitor::of_span(attributes.values().len(), |it| attributes.record(it));
        let span = under_span(parent.as_ref(), || {
            let mut span =
                Span::new(parent.as_deref(), SpanFields::new(fields.clone(), parent.clone()));
            let context = Arc::clone(&span.context);
            FromTracing.run(|| {
                span.begin::<_, TracingSpanEnd>(metadata.name(), || {
                    span_event(metadata, &context, fields)
                });
            });
            span
        });
        registered.extensions_mut().insert(span);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(registered) = context.span(id) else { return };
        let span = registered.extensions().get::<Span>().map(|it| Arc::clone(&it.context));
        let Some(span) = span else { return };
        let fields = FieldVisitor::of_span(values.len(), |visitor| values.record(visitor));
        SpanFields::of(&span).record(&fields);
        let event = || span_event(registered.metadata(), &span, fields);
        under_span(Some(&span), || FromTracing.run(|| emit_with(event)));
    }

    fn on_enter(&self, _: &Id, context: Context<'_, S>) {
        set_entered_span(nearest_known_span(context.lookup_current()));
    }

    fn on_exit(&self, _: &Id, context: Context<'_, S>) {
        set_entered_span(nearest_known_span(context.lookup_current()));
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let Some(registered) = context.span(&id) else { return };
        // The extensions are locked only for this statement, so listeners run under no lock.
        let Some(span) = registered.extensions_mut().remove::<Span>() else { return };
        let (name, own) = (registered.name(), Arc::clone(&span.context));
        let fields = || Arc::unwrap_or_clone(SpanFields::of(&own).current());
        FromTracing.run(|| {
            span.end(|| TracingSpanEnd { name: name.into(), fields: fields(), id: id_of(&own) })
        });
    }
}
