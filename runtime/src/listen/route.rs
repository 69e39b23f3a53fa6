//! Takes an event from its thread to the recorders and listeners that hear it.

use std::any::{Any, TypeId};
use std::cell::{OnceCell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::local::{Local, Members, with_local};
use super::order::draw_id;
use super::origin::{DeviceSpan, Origin};
use super::sink::{self, Sink, Target};
use super::store::{LaneHandle, Store};
use super::strict::Watch;
use crate::event::{AnyEvent, Event};
use crate::trace::TraceBuilder;
use crate::trace::strand::{Place, Strand};

/// Enough for the depth to which regions usually nest.
const MOST_SPARES: usize = 32;

/// Sinks in the order of registration.
pub(super) type Sinks = Arc<[Arc<Sink>]>;

/// Sinks as one thread reaches them.
pub(super) struct Route {
    pub sinks: Sinks,
    /// One for each sink that is a recorder.
    lanes: Vec<Option<LaneHandle>>,
    direct: Option<Direct>,
    /// Handles to `sinks` that guards have given back. Using them again spares each region and
    /// launch two locked instructions.
    spares: RefCell<Vec<Sinks>>,
    /// The strict recordings that miss this thread's events, though its scope has a sink.
    pub watches: Vec<Arc<Watch>>,
    /// Whether the thread's scope has a sink, and there are no `watches`.
    pub counts_nothing: bool,
    pub strand: Rc<Strand>,
    pub edition: u64,
}

/// The short way to a route's only sink, if that is a recorder which runs none of the user's code.
struct Direct {
    store: Arc<Store>,
    lane: LaneHandle,
    /// The lane's number for the route's strand.
    emitter: OnceCell<u32>,
    /// `None` if it takes all types.
    includes: Option<fn(TypeId) -> bool>,
}

/// An event that a listener emitted. Other listeners get it once they have had its cause.
pub(super) struct Deferred {
    event: Box<dyn AnyEvent>,
    origin: Origin,
    sink: Arc<Sink>,
    callers: Vec<u64>,
}

/// What the general path needs of an event, so that it is compiled once for all types.
trait Payload: AnyEvent {
    fn push_copy(&self, events: &mut TraceBuilder, strand: &Strand);
    fn boxed(&self) -> Box<dyn AnyEvent>;
}

impl<E: Event> Payload for E {
    fn push_copy(&self, events: &mut TraceBuilder, strand: &Strand) {
        let emitter = events.emitter(strand);
        events.push(self.clone(), emitter);
    }

    fn boxed(&self) -> Box<dyn AnyEvent> {
        Box::new(self.clone())
    }
}

impl Route {
    pub fn new(
        local: &Local,
        sinks: Sinks,
        scope: &Members,
        watches: Vec<Arc<Watch>>,
        edition: u64,
    ) -> Self {
        let lane = |sink: &Arc<Sink>| sink.store().map(|store| local.lane(sink.serial, store));
        let direct = match &*sinks {
            [only] if only.interest.filter.is_none() => {
                only.store().filter(|store| store.is_plain()).map(|store| Direct {
                    store: Arc::clone(store),
                    lane: local.lane(only.serial, store),
                    emitter: OnceCell::new(),
                    includes: only.interest.includes,
                })
            }
            _ => None,
        };
        Self {
            lanes: sinks.iter().map(lane).collect(),
            direct,
            spares: RefCell::default(),
            counts_nothing: !scope.sinks.is_empty() && watches.is_empty(),
            watches,
            strand: Rc::new(local.strand(scope)),
            sinks,
            edition,
        }
    }

    /// The route from this thread to these sinks, whether or not they are in its scope.
    #[inline]
    pub fn to(sinks: &Sinks) -> Rc<Self> {
        let known = with_local(Local::known_route);
        known
            .filter(|route| Arc::ptr_eq(&route.sinks, sinks))
            .unwrap_or_else(|| Self::detour(sinks))
    }

    #[cold]
    fn detour(sinks: &Sinks) -> Rc<Self> {
        with_local(|local| {
            local.prepare();
            let scope = local.scope().unwrap_or_default();
            Rc::new(Self::new(local, Arc::clone(sinks), &scope, Vec::new(), 0))
        })
    }

    #[inline]
    pub fn lend_sinks(&self) -> Sinks {
        self.spares.borrow_mut().pop().unwrap_or_else(|| Arc::clone(&self.sinks))
    }

    #[inline]
    pub fn take_back(&self, sinks: Sinks) {
        let mut spares = self.spares.borrow_mut();
        if spares.len() < MOST_SPARES {
            spares.push(sinks);
        }
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.edition == sink::edition() && self.sinks.iter().all(|sink| sink.is_open())
    }

    /// The sinks that hear any of these types.
    #[inline]
    pub fn hearers(&self, types: &[TypeId]) -> impl Iterator<Item = &Sink> + Clone {
        let sinks = self.sinks.iter().map(|sink| &**sink);
        sinks.filter(|sink| types.iter().any(|&event_type| sink.hears(event_type)))
    }

    /// A fresh id for events of these types, unless nobody hears them.
    pub fn draw_id(&self, types: &[TypeId], counter: fn(&Sink) -> &AtomicU64) -> Option<u64> {
        draw_id(self.hearers(types).map(counter))
    }

    /// Delivers an event of this thread.
    #[inline(always)]
    pub fn send<E: Event>(&self, event: E) {
        self.send_as(event, self.strand.thread, None);
    }

    /// Delivers an event on behalf of `thread`.
    #[inline(always)]
    pub fn send_as<E: Event>(&self, event: E, thread: u32, device: Option<DeviceSpan>) {
        let rest = if thread == self.strand.thread { self.try_store(event) } else { Some(event) };
        if let Some(event) = rest {
            self.send_to_each(&event, thread, device);
        }
    }

    /// Gives the event back unless there is a short way and it leads to a recorder that takes it.
    #[inline(always)]
    pub fn try_store<E: Event>(&self, event: E) -> Option<E> {
        match &self.direct {
            Some(Direct { store, lane, emitter, includes })
                if includes.is_none_or(|includes| includes(TypeId::of::<E>())) =>
            {
                store.push_plain(lane, event, &self.strand, emitter)
            }
            _ => Some(event),
        }
    }

    fn send_to_each(&self, event: &dyn Payload, thread: u32, device: Option<DeviceSpan>) {
        let event_type = (event as &dyn AnyEvent).event_type();
        let hearers = self.sinks.iter().zip(&self.lanes).filter(|(sink, _)| sink.hears(event_type));
        if hearers.clone().next().is_none() {
            return;
        }
        let panic = with_local(|local| {
            let mut place = local.place.get();
            place.tick += 1;
            local.place.set(place);
            let mut strand = Rc::clone(&self.strand);
            if thread != strand.thread {
                Rc::make_mut(&mut strand).thread = thread;
            }
            let origin =
                Origin { place: Place { thread, ..place }, strand, time: OnceCell::new(), device };
            let mut calls = Calls::new(local);

            // Recorders go first, so that an event precedes all that listeners do about it.
            for (sink, lane) in hearers.clone() {
                if let (Some(store), Some(lane)) = (sink.store(), lane) {
                    calls.run(sink, event, &origin, || {
                        let time = store.timed.then(|| origin.time());
                        store.push(lane, time, |events| event.push_copy(events, &origin.strand));
                    });
                }
            }
            for (sink, _) in hearers.filter(|(_, lane)| lane.is_none()) {
                calls.call_or_defer(sink, event, &origin);
            }
            calls.finish()
        });
        // A second panic, from a guard that is dropped by the first, would abort the process.
        if let Some(panic) = panic.filter(|_| !std::thread::panicking()) {
            resume_unwind(panic);
        }
    }
}

/// The calls into the user's code for one event. A panic waits until every sink has had the event.
struct Calls<'a> {
    local: &'a Local,
    outermost: bool,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Calls<'a> {
    fn new(local: &'a Local) -> Self {
        let outermost = local.callers.borrow().is_empty();
        if outermost {
            local.first_inner_serial.set(sink::next_serial());
        }
        Self { local, outermost, panic: None }
    }

    fn run(&mut self, sink: &Sink, event: &dyn AnyEvent, origin: &Origin, take: impl FnOnce()) {
        self.local.callers.borrow_mut().push(sink.serial);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if sink.is_open() && sink.accepts(event, origin) {
                take();
            }
        }));
        self.local.callers.borrow_mut().pop();
        if let Err(panic) = outcome {
            self.panic.get_or_insert(panic);
        }
    }

    fn call(&mut self, sink: &Sink, event: &dyn AnyEvent, origin: &Origin) {
        self.run(sink, event, origin, || {
            if let Target::Callback(listener) = &sink.target
                && let Some(listener) = listener.upgrade()
            {
                listener.call(event, origin);
            }
        });
    }

    fn call_or_defer(&mut self, sink: &Arc<Sink>, event: &dyn Payload, origin: &Origin) {
        // A listener that was registered inside a call may be gone when that call returns.
        if self.outermost || sink.serial >= self.local.first_inner_serial.get() {
            return self.call(sink, event, origin);
        }
        origin.time();
        let (event, callers) = (event.boxed(), self.local.callers.borrow().clone());
        let deferred = Deferred { event, origin: origin.clone(), sink: Arc::clone(sink), callers };
        self.local.deferred.borrow_mut().push_back(deferred);
    }

    fn finish(mut self) -> Option<Box<dyn Any + Send>> {
        let Local { callers, deferred, .. } = self.local;
        let next = || deferred.borrow_mut().pop_front();
        while self.outermost
            && let Some(deferred) = next()
        {
            callers.replace(deferred.callers);
            self.call(&deferred.sink, &*deferred.event, &deferred.origin);
            callers.borrow_mut().clear();
        }
        self.panic
    }
}
