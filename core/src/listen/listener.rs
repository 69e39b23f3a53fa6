//! Code that is called for each event as it happens.
//!
//! Listeners are `Fn`, not `FnMut`. An `FnMut` would need a lock round the user's code, and a listener that
//! launches a kernel whose workers emit would deadlock on it.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use super::registration::{Reach, Registration};
use crate::context::origin::Origin;
use crate::dispatch::observer::with_observed_id;
use crate::dispatch::sink::{Callback, Interest, Sink, Target};
use crate::event::set::EventSet;
use crate::event::traits::AnyEvent;
use crate::filter::{Filter, IntoFilter};

/// A type that is told of events. Register it with a [`Subscription`].
///
/// Listeners are called in the order of registration, on the emitting thread and under no lock.
/// A listener may emit, launch, register and unregister. It does not hear the events that it causes.
///
/// ```
/// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
/// use wakeline::{Listener, Origin, Subscription, prelude::*};
///
/// #[derive(Default)]
/// struct Regions(AtomicU64);
///
/// impl Listener for Regions {
///     type Events = PushRegion;
///
///     fn on_event(&self, _: &PushRegion, _: &Origin) {
///         self.0.fetch_add(1, Relaxed);
///     }
/// }
///
/// let regions = Subscription::new(Regions::default()).start();
/// drop(region("solve"));
/// assert_eq!(regions.0.load(Relaxed), 1);
/// ```
pub trait Listener: Send + Sync + 'static {
    /// What it takes: one event type, an `#[event_set]`, or `dyn AnyEvent` for all.
    type Events: EventSet + ?Sized;

    /// Handles one event.
    fn on_event(&self, event: &Self::Events, origin: &Origin);
}

impl<L: Listener> Callback for L {
    fn call(&self, event: &dyn AnyEvent, origin: &Origin) {
        L::Events::with(event, |event| self.on_event(event, origin));
    }
}

/// A closure as a [`Listener`].
pub struct FnListener<S: ?Sized>(Box<dyn Fn(&S) + Send + Sync>, PhantomData<fn(&S)>);

impl<S: EventSet + ?Sized> Listener for FnListener<S> {
    type Events = S;

    fn on_event(&self, event: &S, _: &Origin) {
        (self.0)(event);
    }
}

/// Calls `on_event` for each event in this thread's scope, until the guard is dropped. The type of
/// its argument chooses the events, as [`Listener::Events`] does.
///
/// ```
/// use wakeline::prelude::*;
///
/// let (sender, names) = std::sync::mpsc::channel();
/// let listening = listen(move |push: &PushRegion| sender.send(push.name.clone()).unwrap());
/// drop(region("heard"));
/// drop(listening);
/// drop(region("not heard"));
/// assert_eq!(names.iter().collect::<Vec<_>>(), ["heard"]);
/// ```
pub fn listen<S: EventSet + ?Sized>(
    on_event: impl Fn(&S) + Send + Sync + 'static,
) -> Listening<FnListener<S>> {
    Subscription::from_fn(on_event).start()
}

/// Like [`listen`], for every thread of the process.
pub fn listen_all<S: EventSet + ?Sized>(
    on_event: impl Fn(&S) + Send + Sync + 'static,
) -> Listening<FnListener<S>> {
    Subscription::from_fn(on_event).process_wide().start()
}

/// Sets up a [`Listener`].
///
/// ```
/// # use wakeline::prelude::*;
/// let complain = |fence: &BeginFence| eprintln!("a fence in the loop: {fence}");
/// let _listening = wakeline::Subscription::from_fn(complain).filter(in_region("loop")).start();
/// ```
#[must_use = "nothing is heard until `start` is called"]
pub struct Subscription<L> {
    listener: L,
    interest: Interest,
    reach: Reach,
}

impl<S: EventSet + ?Sized> Subscription<FnListener<S>> {
    /// Subscribes a closure.
    pub fn from_fn(on_event: impl Fn(&S) + Send + Sync + 'static) -> Self {
        Self::new(FnListener(Box::new(on_event), PhantomData))
    }
}

impl<L: Listener> Subscription<L> {
    /// Subscribes `listener` to its events in the scope of the thread that calls `start`.
    pub fn new(listener: L) -> Self {
        Self { listener, interest: Interest::in_set::<L::Events>(None), reach: Reach::Thread }
    }

    /// Passes on only the events that `filter` and any earlier filters accept.
    pub fn filter<M>(mut self, filter: impl IntoFilter<M>) -> Self {
        self.interest.filter = Some(Filter::after(self.interest.filter, filter));
        self
    }

    /// Hears every thread of the process, whatever its scope.
    pub fn process_wide(self) -> Self {
        Self { reach: Reach::Process, ..self }
    }

    /// Hears every thread of the process, and changes no id that another listener sees.
    #[doc(hidden)]
    pub fn observing(mut self) -> Self {
        self.interest.observer = Some(with_observed_id);
        self.process_wide()
    }

    /// Narrows a listener to all events down to some types, and has devices stamp its operations.
    #[doc(hidden)]
    pub fn timing(mut self, includes: fn(std::any::TypeId) -> bool) -> Self {
        self.interest = Interest { includes: Some(includes), device_time: true, ..self.interest };
        self
    }

    /// Registers the listener.
    pub fn start(self) -> Listening<L> {
        let listener = Arc::new(self.listener);
        let callback: Weak<L> = Arc::downgrade(&listener);
        let sink = Sink::new(self.interest, Target::Callback(callback));
        Listening { _registration: Registration::new(sink, self.reach), listener }
    }
}

/// A registered listener, which it dereferences to. Dropping it unregisters the listener, and drops
/// it as soon as the calls that other threads have begun are over.
#[must_use = "the listener is removed when this is dropped"]
pub struct Listening<L> {
    _registration: Registration,
    listener: Arc<L>,
}

impl<L> Deref for Listening<L> {
    type Target = L;

    fn deref(&self) -> &L {
        &self.listener
    }
}
