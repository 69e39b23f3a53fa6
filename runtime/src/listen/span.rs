//! Regions that are lifetimes: they belong to no thread, and any thread may enter them any number
//! of times. The spans of `tracing` are such regions.
//!
//! A span's push and pop come from a thread number of its own, so regions still nest on each thread.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::emit::route;
use super::local::{Members, SpanContext, new_place, unheard, with_local};
use super::route::{Route, Sinks};
use super::scope::{Scope, current_scope};
use crate::event::{Event, Label};
use crate::events::{PopRegion, PushRegion};
use crate::trace::strand::SpanLink;

/// A span that has not ended.
pub(crate) struct Span {
    pub context: Arc<SpanContext>,
    /// Those who heard it begin. They, and no others, hear it end.
    witnesses: Option<Sinks>,
}

impl Span {
    /// A span that carries this thread's scope. `parent` is the [current span](current_span).
    pub fn new(parent: Option<&SpanContext>, data: impl Any + Send + Sync) -> Self {
        let parent = parent.map(|parent| Arc::clone(&parent.link));
        let link = Arc::new(SpanLink { number: new_place(false).thread, parent });
        let context = SpanContext { link, scope: current_scope().members(), data: Box::new(data) };
        Self { context: Arc::new(context), witnesses: None }
    }

    /// Emits `first`, and then the push.
    pub fn begin<First: Event, Last: Event>(&mut self, name: &str, first: impl FnOnce() -> First) {
        let types = [
            TypeId::of::<First>(),
            TypeId::of::<PushRegion>(),
            TypeId::of::<PopRegion>(),
            TypeId::of::<Last>(),
        ];
        let Some(route) = (!unheard()).then(route).flatten().filter(|it| it.is_wanted(&types))
        else {
            return;
        };
        self.witnesses = Some(Arc::clone(&route.sinks));
        route.send_for_span(&self.context.link, first(), PushRegion { name: Label::new(name) });
    }

    /// Emits the pop, and then `last`.
    pub fn end<Last: Event>(self, last: impl FnOnce() -> Last) {
        if let Some(witnesses) = &self.witnesses {
            Route::to(witnesses).send_for_span(&self.context.link, PopRegion, last());
        }
    }
}

/// The span that this thread has entered, or else the one in which its scope was taken.
pub(crate) fn current_span() -> Option<Arc<SpanContext>> {
    with_current_span(|span| span.cloned())
}

/// Lends the [current span](current_span) to `read`, which must not emit.
#[inline]
pub(crate) fn with_current_span<R>(read: impl FnOnce(Option<&Arc<SpanContext>>) -> R) -> R {
    with_local(|local| local.with_span(read))
}

/// Makes this thread's events a part of `span`, and lets that span's scope hear them too.
pub(crate) fn set_entered_span(span: Option<Arc<SpanContext>>) {
    with_local(|local| local.replace_entered_span(span));
}

/// Runs `work` in `parent`, or in no span, whichever one this thread is in.
pub(crate) fn under_span<R>(parent: Option<&Arc<SpanContext>>, work: impl FnOnce() -> R) -> R {
    if with_current_span(|span| span.map(Arc::as_ptr)) == parent.map(Arc::as_ptr) {
        return work();
    }
    let own = with_local(|local| local.heard_members());
    let members = match parent {
        Some(parent) => own.inside(parent),
        None => Members { span: None, ..own },
    };
    Scope::of(members).enter_alone(work)
}
