//! Takes an event from its thread to the recorders and listeners that hear it.

use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::mem::needs_drop;
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::calls::Calls;
use super::keep::{BEGINS, note_graph, record, records_work};
use super::local::{Local, this_thread, with_local};
use super::order::draw_id;
use super::origin::{DeviceSpan, Origin};
use super::payload::Payload;
use super::sink::{self, Sink};
use super::store::{LaneHandle, Store};
use super::tap::Tap;
use super::watch::WatchHandle;
use crate::event::{AnyEvent, Event};
use crate::events::GraphSubmit;
use crate::trace::Trace;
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
    /// The recordings that miss this thread's events, though it may work for them.
    watches: Vec<WatchHandle>,
    /// The types of which none of those keeps any more.
    spent: RefCell<Vec<TypeId>>,
    /// Whether it was made to reach its sinks alone.
    pub is_private: bool,
    pub tap: Option<&'static dyn Tap>,
    pub thread: u32,
    strand: RefCell<Rc<Strand>>,
    pub edition: u64,
}

/// The short way to a route's only sink, if that is a recorder which runs none of the user's code.
struct Direct {
    store: Arc<Store>,
    lane: LaneHandle,
    /// The lane's number for the route's strand.
    emitter: Cell<Option<u32>>,
    /// `None` if it takes all types.
    includes: Option<fn(TypeId) -> bool>,
}

impl Route {
    pub fn new(local: &Local, sinks: Sinks, watches: Vec<WatchHandle>, edition: u64) -> Self {
        let lane = |sink: &Arc<Sink>| sink.store().map(|store| local.lane(sink.serial, store));
        let direct = match &*sinks {
            [only] if only.interest.filter.is_none() && watches.is_empty() => {
                only.store().filter(|store| store.is_plain()).map(|store| Direct {
                    store: Arc::clone(store),
                    lane: local.lane(only.serial, store),
                    emitter: Cell::new(None),
                    includes: only.interest.includes,
                })
            }
            _ => None,
        };
        Self {
            lanes: sinks.iter().map(lane).collect(),
            direct,
            spares: RefCell::default(),
            watches,
            spent: RefCell::default(),
            is_private: false,
            tap: local.process_wide().0.tap,
            thread: local.place.get().thread,
            strand: RefCell::new(Rc::new(local.strand())),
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
            .unwrap_or_else(|| Self::detour(sinks, false))
    }

    /// Like [`to`](Self::to), for events that no recording is to keep aside.
    pub fn only_to(sinks: &Sinks) -> Rc<Self> {
        Self::detour(sinks, true)
    }

    #[cold]
    fn detour(sinks: &Sinks, is_private: bool) -> Rc<Self> {
        with_local(|local| {
            local.prepare();
            let scope = local.heard_scope().unwrap_or_default();
            let watches = if is_private { Vec::new() } else { local.watches(&scope, sinks) };
            let route = Self::new(local, Arc::clone(sinks), watches, 0);
            Rc::new(Self { is_private, tap: route.tap.filter(|_| !is_private), ..route })
        })
    }

    /// Gives its events another strand from now on.
    pub fn restrand(&self, strand: Strand) {
        self.direct.iter().for_each(|direct| direct.emitter.set(None));
        let own = &mut *self.strand.borrow_mut();
        match Rc::get_mut(own) {
            Some(own) => *own = strand,
            None => *own = Rc::new(strand),
        }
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
    fn hearers(&self, types: &[TypeId]) -> impl Iterator<Item = &Sink> + Clone {
        let sinks = self.sinks.iter().map(|sink| &**sink);
        sinks.filter(|sink| types.iter().any(|&event_type| sink.hears(event_type)))
    }

    /// Whether a sink hears any of these types, or a bystander wants to see one.
    #[inline]
    pub fn is_wanted(&self, types: &[TypeId]) -> bool {
        self.hearers(types).next().is_some()
            || self.tap.is_some()
            || types.iter().any(|&it| self.is_watched(it))
    }

    #[inline]
    fn is_watched(&self, event_type: TypeId) -> bool {
        !self.spent.borrow().contains(&event_type)
            && self.watches.iter().any(|it| it.takes(event_type))
    }

    /// Shows the event to the tap, and to each recording that misses it.
    pub fn show_to_bystanders(&self, event: &dyn Payload) {
        self.tap.inspect(|tap| tap.note(event, self.thread));
        self.set_aside(event);
    }

    #[inline]
    fn set_aside(&self, event: &dyn Payload) {
        let event_type = (event as &dyn AnyEvent).event_type();
        if self.watches.is_empty() || self.spent.borrow().contains(&event_type) {
            return;
        }
        let mut is_kept = false;
        for watch in self.watches.iter().filter(|watch| watch.takes(event_type)) {
            is_kept |= event.set_copy_aside(watch.store(), watch.lane());
        }
        if !is_kept {
            self.spent.borrow_mut().push(event_type);
        }
    }

    /// A fresh id for events of these types, unless nobody hears them.
    pub fn draw_id(&self, types: &[TypeId], counter: fn(&Sink) -> &AtomicU64) -> Option<u64> {
        draw_id(self.hearers(types).map(counter))
    }

    /// Delivers an event of this thread.
    #[inline(always)]
    pub fn send<E: Event>(&self, event: E) {
        self.send_as(event, self.thread, None);
    }

    /// Delivers an event on behalf of `thread`.
    #[inline(always)]
    pub fn send_as<E: Event>(&self, event: E, thread: u32, device: Option<DeviceSpan>) {
        if let Some(tap) = self.tap {
            tap.note(&event, self.thread);
        }
        let rest = if thread == self.thread { self.try_store(event) } else { Some(event) };
        if let Some(event) = rest {
            self.set_aside(&event);
            self.send_to_each(&event, self.strand_of(thread), device, None);
        }
    }

    fn strand_of(&self, thread: u32) -> Rc<Strand> {
        let mut strand = Rc::clone(&self.strand.borrow());
        if thread != strand.thread {
            strand = Rc::new(Strand { thread, is_moved: true, ..Strand::clone(&strand) });
        }
        strand
    }

    /// Delivers the two events that open a span, or the two that close it.
    #[cfg(feature = "tracing")]
    pub fn send_for_span(
        &self,
        span: &crate::trace::strand::SpanLink,
        first: impl Event,
        second: impl Event,
    ) {
        fn send(
            route: &Route,
            event: impl Event,
            strand: &RefCell<Rc<Strand>>,
            emitter: &Cell<Option<u32>>,
        ) {
            route.show_to_bystanders(&event);
            if let Some(event) = route.try_store_as(event, strand, Some(emitter)) {
                let strand = Rc::clone(&strand.borrow());
                route.send_to_each(&event, strand, None, None);
            }
        }
        let (thread, host, span) = (span.number, Some(self.thread), span.parent.clone());
        let strand = RefCell::new(Rc::new(Strand {
            thread,
            host,
            span,
            ..(**self.strand.borrow()).clone()
        }));
        let emitter = Cell::new(None);
        send(self, first, &strand, &emitter);
        send(self, second, &strand, &emitter);
    }

    /// Delivers `submit`, and tells the recordings of the work in the graph's `nodes`.
    pub fn send_graph<'a>(&self, submit: &GraphSubmit, nodes: impl FnOnce() -> &'a Trace) {
        self.show_to_bystanders(submit);
        let watches = self.watches.iter().filter(|it| BEGINS.iter().any(|&begin| it.takes(begin)));
        let is_needed =
            watches.clone().next().is_some() || self.sinks.iter().any(|it| records_work(it));
        let nodes = is_needed.then(nodes);
        for (watch, nodes) in watches.zip(nodes.iter().cycle()) {
            note_graph(watch.store(), submit, nodes, Some(this_thread()));
        }
        self.send_to_each(submit, self.strand_of(self.thread), None, nodes);
    }

    /// Gives the event back unless there is a short way for it, which runs none of the user's code.
    #[inline(always)]
    pub fn try_store<E: Event>(&self, event: E) -> Option<E> {
        if self.sinks.is_empty() {
            return self.try_set_aside(event);
        }
        self.try_store_as(event, &self.strand, None)
    }

    /// `emitter` goes with a strand that is not the route's own.
    #[inline(always)]
    fn try_store_as<E: Event>(
        &self,
        event: E,
        strand: &RefCell<Rc<Strand>>,
        emitter: Option<&Cell<Option<u32>>>,
    ) -> Option<E> {
        match &self.direct {
            Some(Direct { store, lane, emitter: own, includes })
                if includes.is_none_or(|includes| includes(TypeId::of::<E>())) =>
            {
                store.push_plain(lane, event, strand, emitter.unwrap_or(own))
            }
            _ => Some(event),
        }
    }

    /// The short way on a route with no sinks.
    #[inline(always)]
    fn try_set_aside<E: Event>(&self, event: E) -> Option<E> {
        match &self.watches[..] {
            _ if self.spent.borrow().contains(&TypeId::of::<E>()) => {
                needs_drop::<E>().then_some(event)
            }
            [only] if only.takes(TypeId::of::<E>()) => only.store().set_aside(only.lane(), event),
            _ => Some(event),
        }
    }

    /// `nodes` come with a `GraphSubmit`.
    fn send_to_each(
        &self,
        event: &dyn Payload,
        strand: Rc<Strand>,
        device: Option<DeviceSpan>,
        nodes: Option<&Trace>,
    ) {
        let event_type = (event as &dyn AnyEvent).event_type();
        let hears = |sink: &Sink| sink.hears(event_type) || nodes.is_some() && records_work(sink);
        let hearers = self.sinks.iter().zip(&self.lanes).filter(|(sink, _)| hears(sink));
        if hearers.clone().next().is_none() {
            return;
        }
        let panic = with_local(|local| {
            let mut place = local.place.get();
            place.tick += 1;
            local.place.set(place);
            let thread = strand.thread;
            let origin =
                Origin { place: Place { thread, ..place }, strand, time: OnceCell::new(), device };
            let mut calls = Calls::new(local);

            // Recorders go first, so that an event precedes all that listeners do about it.
            for (sink, lane) in hearers.clone() {
                if let (Some(store), Some(lane)) = (sink.store(), lane) {
                    calls.run(sink, || record(sink, store, lane, event, &origin, nodes));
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
