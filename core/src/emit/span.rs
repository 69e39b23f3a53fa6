//! Regions that are lifetimes: they belong to no thread, and any thread may enter them any number
//! of times. The spans of `tracing` are such regions.
//!
//! Spans overlap freely, while checks, profiles, filters and exports all rely on regions that nest on each
//! thread. So a span's push and pop come from a thread number of its own.

use std::any::{Any, TypeId};
use std::sync::Arc;

use crate::context::strand::SpanLink;
use crate::dispatch::current::{nobody_listens, replace_entered_span, route, route_to};
use crate::dispatch::scope_state::{ScopeState, SpanContext};
use crate::dispatch::sink::Sinks;
use crate::dispatch::thread_state::{new_thread_point, with_thread};
use crate::event::built_in::{PopRegion, PushRegion};
use crate::event::label::Label;
use crate::event::traits::Event;
use crate::scope::{Scope, current_scope};

/// A span that has not ended.
pub struct Span {
    /// What a thread takes on when it enters this span.
    pub context: Arc<SpanContext>,
    /// Those who heard it begin. They, and no others, hear it end.
    recipients: Option<Sinks>,
}

impl Span {
    /// A span that carries this thread's scope. `parent` is the [current span](current_span).
    pub fn new(parent: Option<&SpanContext>, data: impl Any + Send + Sync) -> Self {
        let parent = parent.map(|parent| Arc::clone(&parent.link));
        let link = Arc::new(SpanLink { number: new_thread_point(false).thread, parent });
        let context = SpanContext { link, scope: current_scope().state(), data: Box::new(data) };
        Self { context: Arc::new(context), recipients: None }
    }

    /// Emits `first`, and then the push.
    pub fn begin<First: Event, Last: Event>(&mut self, name: &str, first: impl FnOnce() -> First) {
        let types = [
            TypeId::of::<First>(),
            TypeId::of::<PushRegion>(),
            TypeId::of::<PopRegion>(),
            TypeId::of::<Last>(),
        ];
        let Some(route) =
            (!nobody_listens()).then(route).flatten().filter(|it| it.is_wanted(&types))
        else {
            return;
        };
        self.recipients = Some(Arc::clone(&route.sinks));
        route.send_for_span(&self.context.link, first(), PushRegion { name: Label::new(name) });
    }

    /// Emits the pop, and then `last`.
    pub fn end<Last: Event>(self, last: impl FnOnce() -> Last) {
        if let Some(recipients) = &self.recipients {
            route_to(recipients).send_for_span(&self.context.link, PopRegion, last());
        }
    }
}

/// The span that this thread has entered, or else the one in which its scope was taken.
pub fn current_span() -> Option<Arc<SpanContext>> {
    with_current_span(|span| span.cloned())
}

/// Lends the [current span](current_span) to `read`, which must not emit.
#[inline]
pub fn with_current_span<R>(read: impl FnOnce(Option<&Arc<SpanContext>>) -> R) -> R {
    with_thread(|thread| thread.with_span(read))
}

/// Makes this thread's events a part of `span`, and lets that span's scope hear them too.
pub fn set_entered_span(span: Option<Arc<SpanContext>>) {
    replace_entered_span(span);
}

/// Runs `work` in `parent`, or in no span, whichever one this thread is in.
pub fn under_span<R>(parent: Option<&Arc<SpanContext>>, work: impl FnOnce() -> R) -> R {
    if with_current_span(|span| span.map(Arc::as_ptr)) == parent.map(Arc::as_ptr) {
        return work();
    }
    let own = with_thread(|thread| thread.heard_scope_copy());
    let state = match parent {
        Some(parent) => own.inside(parent),
        None => ScopeState { span: None, ..own },
    };
    Scope::of(state).enter_alone(work)
}
