//! Emits single events and regions.

use std::any::TypeId;
use std::rc::Rc;

use super::local::{Local, unheard, with_local};
use super::order::draw_id;
use super::origin::DeviceSpan;
use super::route::{Route, Sinks};
use crate::event::{Event, Label};
use crate::events::{PopRegion, ProfileEvent, PushRegion};

/// The id of what nobody listens to.
pub(super) const NO_ID: u64 = u64::MAX;

/// The route of this thread's next event, unless nobody hears it.
#[inline]
pub(super) fn route() -> Option<Rc<Route>> {
    with_local(Local::route)
}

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
        if let Some(event) = with_local(
            #[inline(always)]
            |local| local.try_store(event),
        ) {
            send(event);
        }
    }
    #[inline(never)]
    fn send<E: Event>(event: E) {
        if let Some(route) = route() {
            route.send(event);
        }
    }
    if !unheard() {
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
    if !unheard() {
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
    if unheard() {
        return NO_ID;
    }
    let draw = |route: Rc<Route>| draw_id(route.sinks.iter().map(|sink| &sink.next_event_id));
    route().and_then(draw).unwrap_or(NO_ID)
}

/// Those who heard something begin. They, and no others, hear it end, and from the same thread.
pub(super) struct Witnesses {
    sinks: Sinks,
    thread: u32,
    /// Whether no recording may even keep the end aside.
    is_private: bool,
}

impl Witnesses {
    #[inline]
    pub fn on(route: &Route) -> Self {
        Self { sinks: route.lend_sinks(), thread: route.thread, is_private: route.is_private }
    }

    #[inline(never)]
    pub fn tell<E: Event>(self, event: E, device: Option<DeviceSpan>) {
        let route =
            if self.is_private { Route::only_to(&self.sinks) } else { Route::to(&self.sinks) };
        route.take_back(self.sinks);
        route.send_as(event, self.thread, device);
    }
}

/// Emits [`PushRegion`] now, and [`PopRegion`] when the guard is dropped.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| {
///     let _solve = region("solve");
///     marker("converged");
/// });
/// assert_eq!(trace.len(), 3);
/// ```
#[inline(always)]
pub fn region(name: impl AsRef<str>) -> Region {
    if unheard() { Region(None) } else { Region::open(name.as_ref()) }
}

/// An open [`region`].
#[must_use = "the region ends when this is dropped"]
pub struct Region(Option<Witnesses>);

impl Region {
    fn open(name: &str) -> Self {
        let types = [TypeId::of::<PushRegion>(), TypeId::of::<PopRegion>()];
        let Some(route) = route().filter(|route| route.is_wanted(&types)) else {
            return Self(None);
        };
        // The guard comes first, so that the region is closed if a listener panics.
        let region = Self(Some(Witnesses::on(&route)));
        route.send(PushRegion { name: Label::new(name) });
        region
    }
}

impl Drop for Region {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(witnesses) = self.0.take() {
            witnesses.tell(PopRegion, None);
        }
    }
}

impl std::fmt::Debug for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Region").finish_non_exhaustive()
    }
}
