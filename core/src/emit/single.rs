//! Emits single events.

use std::any::TypeId;

use crate::dispatch::current::{nobody_listens, route, try_store};
use crate::dispatch::sink::NO_ID;
use crate::event::built_in::ProfileEvent;
use crate::event::label::Label;
use crate::event::traits::Event;

/// Gives `event` to the recorders and listeners of this thread's scope and of the process.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[derive(Event, Debug, Clone, PartialEq)]
/// struct Checkpoint { step: u64 }
///
/// let trace = record(|| emit(Checkpoint { step: 3 }));
/// assert_eq!(trace.only::<Checkpoint>()[0], Checkpoint { step: 3 });
/// ```
///
/// # Panics
///
/// If a listener panics, after the others have had the event.
#[inline(always)]
pub fn emit<E: Event>(event: E) {
    #[inline(never)]
    fn store_or_send<E: Event>(event: E) {
        if let Some(event) = try_store(event) {
            send(event);
        }
    }
    #[inline(never)]
    fn send<E: Event>(event: E) {
        if let Some(route) = route() {
            route.send(event);
        }
    }
    if !nobody_listens() {
        store_or_send(event);
    }
}

/// Like [`emit`], but builds the event only if someone listens to its type or a recording takes it.
///
/// ```
/// # use wakeline::prelude::*;
/// emit_with(|| ProfileEvent { name: format!("step {}", 3).into() });
/// ```
#[inline(always)]
pub fn emit_with<E: Event>(event: impl FnOnce() -> E) {
    #[inline(never)]
    fn send<E: Event>(event: impl FnOnce() -> E) {
        if route().is_some_and(|route| route.is_wanted(&[TypeId::of::<E>()])) {
            // Building the event may change who listens.
            let event = event();
            if let Some(route) = route() {
                route.send(event);
            }
        }
    }
    if !nobody_listens() {
        send(event);
    }
}

/// Emits a [`ProfileEvent`].
///
/// ```
/// # use wakeline::prelude::*;
/// contains_exactly!(record(|| marker("halfway")), [ProfileEvent { name: "halfway" }]);
/// ```
#[inline(always)]
pub fn marker(name: impl AsRef<str>) {
    emit_with(|| ProfileEvent { name: Label::new(name.as_ref()) });
}

/// An id for your own events, from the same count as the ids of kernels, copies and fences.
/// It is `u64::MAX` when nobody listens.
///
/// ```
/// # use wakeline::prelude::*;
/// let (ids, _) = record_with(|| [next_event_id(), next_event_id()]);
/// assert_eq!(ids, [0, 1]);
/// ```
#[inline]
pub fn next_event_id() -> u64 {
    if nobody_listens() {
        return NO_ID;
    }
    route().and_then(|route| route.draw_id_for_all()).unwrap_or(NO_ID)
}
