//! Takes an event from its thread to the recorders and listeners that hear it.

use std::any::TypeId;
use std::cell::{OnceCell, RefCell};
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::calls::Calls;
use super::keep::{BEGINS, note_graph, record, records_work};
use super::local::{Local, Members, this_thread, with_local};
use super::order::draw_id;
use super::origin::{DeviceSpan, Origin};
use super::payload::Payload;
use super::sink::{self, Sink};
use super::store::{LaneHandle, Store};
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

impl Route {
    pub fn new(
        local: &Local,
        sinks: Sinks,
        scope: &Members,
        watches: Vec<WatchHandle>,
        edition: u64,
    ) -> Self {
        let lane = |sink: &Arc<Sink>| sink.store().map(|store| local.lane(sink.serial, store));
        let direct = match &*sinks {
            [only] if only.interest.filter.is_none() && watches.is_empty() => {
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
            watches,
            spent: RefCell::default(),
            is_private: false,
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
            Rc::new(Self { is_private, ..Self::new(local, Arc::clone(sinks), &scope, watches, 0) })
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
    fn hearers(&self, types: &[TypeId]) -> impl Iterator<Item = &Sink> + Clone {
        let sinks = self.sinks.iter().map(|sink| &**sink);
        sinks.filter(|sink| types.iter().any(|&event_type| sink.hears(event_type)))
    }

    /// Whether a sink hears any of these types, or a recording would keep one aside.
    #[inline]
    pub fn is_wanted(&self, types: &[TypeId]) -> bool {
        self.hearers(types).next().is_some() || types.iter().any(|&it| self.is_watched(it))
    }

    #[inline]
    fn is_watched(&self, event_type: TypeId) -> bool {
        !self.spent.borrow().contains(&event_type)
            && self.watches.iter().any(|it| it.takes(event_type))
    }

    /// Gives a copy of the event to each recording that misses it.
    #[inline]
    pub fn set_aside(&self, event: &dyn Payload) {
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
        self.send_as(event, self.strand.thread, None);
    }

    /// Delivers an event on behalf of `thread`.
    #[inline(always)]
    pub fn send_as<E: Event>(&self, event: E, thread: u32, device: Option<DeviceSpan>) {
        let rest = if thread == self.strand.thread { self.try_store(event) } else { Some(event) };
        if let Some(event) = rest {
            self.send_for_thread(&event, thread, device);
        }
    }

    fn send_for_thread(&self, event: &dyn Payload, thread: u32, device: Option<DeviceSpan>) {
        self.set_aside(event);
        self.send_to_each(event, device, None, &|strand| {
            if thread != strand.thread {
                Rc::make_mut(strand).thread = thread;
            }
        });
    }

    /// Delivers an event that opens or closes a span.
    #[cfg(feature = "tracing")]
    pub fn send_for_span(&self, event: &dyn Payload, span: &crate::trace::strand::SpanLink) {
        self.set_aside(event);
        self.send_to_each(event, None, None, &|strand| {
            let strand = Rc::make_mut(strand);
            (strand.host, strand.thread) = (Some(strand.thread), span.number);
            strand.span.clone_from(&span.parent);
        });
    }

    /// Delivers `submit`, and tells the recordings of the work in the graph's `nodes`.
    pub fn send_graph<'a>(&self, submit: &GraphSubmit, nodes: impl FnOnce() -> &'a Trace) {
        self.set_aside(submit);
        let watches = self.watches.iter().filter(|it| BEGINS.iter().any(|&begin| it.takes(begin)));
        let is_needed =
            watches.clone().next().is_some() || self.sinks.iter().any(|it| records_work(it));
        let nodes = is_needed.then(nodes);
        for (watch, nodes) in watches.zip(nodes.iter().cycle()) {
            note_graph(watch.store(), submit, nodes, Some(this_thread()));
        }
        self.send_to_each(submit, None, nodes, &|_| ());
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
            None if self.sinks.is_empty() && self.spent.borrow().contains(&TypeId::of::<E>()) => {
                None
            }
            _ => Some(event),
        }
    }

    /// `nodes` come with a `GraphSubmit`. `restamp` may give the event another strand.
    fn send_to_each(
        &self,
        event: &dyn Payload,
        device: Option<DeviceSpan>,
        nodes: Option<&Trace>,
        restamp: &dyn Fn(&mut Rc<Strand>),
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
            let mut strand = Rc::clone(&self.strand);
            restamp(&mut strand);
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
