//! A route: the sinks that hear one thread, ready to take its events.

use std::any::TypeId;
use std::cell::{OnceCell, RefCell};
use std::mem::needs_drop;
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;

use super::calls::Calls;
use super::controller::{Emission, ErrorType, Fault};
use super::observer::{self, PairId};
use super::record::{BEGINS, note_graph, record, records_work};
use super::registry::{self, Tap};
use super::sink::{NO_ID, Sink, Sinks, WithObservedId};
use super::steer;
use super::thread_state::{ThreadState, with_thread};
use super::watch::WatchHandle;
use crate::buffer::erased::ErasedEvent;
use crate::buffer::lanes::{CachedEmitter, LaneHandle, RecordingBuffer};
use crate::buffer::log::EventLog;
use crate::buffer::order::draw_id;
use crate::context::device_time::DeviceSpan;
use crate::context::origin::Origin;
use crate::context::strand::{SpanLink, Strand, ThreadPoint};
use crate::error::Error;
use crate::event::built_in::{GraphSubmit, InjectedFault};
use crate::event::pair::PairEvent;
use crate::event::traits::{AnyEvent, Event};
use crate::tuning::MAX_SPARE_HANDLES;

pub(crate) struct Route {
    pub sinks: Sinks,
    /// One for each sink that is a recorder.
    lanes: Vec<Option<LaneHandle>>,
    fast_path: Option<FastPath>,
    has_controllers: bool,
    /// Set if any sink is an observer.
    observer: Option<WithObservedId>,
    /// Clones of `sinks` that ended regions and launches have given back. Reusing one saves two atomic
    /// updates of its reference count.
    spares: RefCell<Vec<Sinks>>,
    /// The recordings that do not hear this thread, although it may be working for them.
    watches: Vec<WatchHandle>,
    /// The types of which no watch has room for more events.
    exhausted: RefCell<Vec<TypeId>>,
    /// Whether it reaches its sinks alone, and neither the watches nor the tap.
    pub is_private: bool,
    pub tap: Option<&'static dyn Tap>,
    /// The number of the thread that it belongs to.
    pub thread: u32,
    strand: RefCell<Rc<Strand>>,
    /// The generation of the registry that it was built from.
    pub generation: u64,
}

/// A route with one sink, a recorder with no filter, bound or clock of its own, moves an event straight into its lane.
/// That runs none of the user's code, so it needs no guard against panics or nested emits.
struct FastPath {
    buffer: Arc<RecordingBuffer>,
    lane: LaneHandle,
    /// The lane's number for the route's strand.
    emitter: CachedEmitter,
    /// `None` if it takes all types.
    includes: Option<fn(TypeId) -> bool>,
}

impl Route {
    pub fn new(
        thread: &ThreadState,
        sinks: Sinks,
        watches: Vec<WatchHandle>,
        generation: u64,
    ) -> Self {
        let lane = |sink: &Arc<Sink>| sink.buffer().map(|buffer| thread.lane(sink.serial, buffer));
        let fast_path = match &*sinks {
            [only] if only.interest.filter.is_none() && watches.is_empty() => {
                only.buffer().filter(|buffer| buffer.is_plain()).map(|buffer| FastPath {
                    buffer: Arc::clone(buffer),
                    lane: thread.lane(only.serial, buffer),
                    emitter: CachedEmitter::unknown(),
                    includes: only.interest.includes,
                })
            }
            _ => None,
        };
        Self {
            lanes: sinks.iter().map(lane).collect(),
            fast_path,
            has_controllers: sinks.iter().any(|sink| sink.is_controller()),
            observer: sinks.iter().find_map(|sink| sink.interest.observer),
            spares: RefCell::default(),
            watches,
            exhausted: RefCell::default(),
            is_private: false,
            tap: thread.registry().0.tap,
            thread: thread.point.get().thread,
            strand: RefCell::new(Rc::new(thread.strand())),
            sinks,
            generation,
        }
    }

    /// Gives its events another strand from now on.
    pub fn set_strand(&self, strand: Strand) {
        self.fast_path.iter().for_each(|fast_path| fast_path.emitter.forget());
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
        if spares.len() < MAX_SPARE_HANDLES {
            spares.push(sinks);
        }
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.generation == registry::generation() && self.sinks.iter().all(|sink| sink.is_open())
    }

    /// The sinks that hear any of these types.
    #[inline]
    fn hearers(&self, types: &[TypeId]) -> impl Iterator<Item = &Sink> + Clone {
        let sinks = self.sinks.iter().map(|sink| &**sink);
        sinks.filter(|sink| types.iter().any(|&event_type| sink.hears(event_type)))
    }

    /// Whether a sink hears any of these types, or the tap or a watch wants to see one.
    #[inline]
    pub fn is_wanted(&self, types: &[TypeId]) -> bool {
        self.hearers(types).next().is_some()
            || self.tap.is_some()
            || types.iter().any(|&it| self.is_watched(it))
    }

    #[inline]
    fn is_watched(&self, event_type: TypeId) -> bool {
        !self.exhausted.borrow().contains(&event_type)
            && self.watches.iter().any(|it| it.takes(event_type))
    }

    /// Shows the event to the tap, and to each recording that misses it.
    pub fn show_to_tap_and_watches(&self, event: &dyn ErasedEvent) {
        self.tap.inspect(|tap| tap.note(event, self.thread));
        self.set_aside(event);
    }

    #[inline]
    fn set_aside(&self, event: &dyn ErasedEvent) {
        let event_type = (event as &dyn AnyEvent).event_type();
        if self.watches.is_empty() || self.exhausted.borrow().contains(&event_type) {
            return;
        }
        let mut is_kept = false;
        for watch in self.watches.iter().filter(|watch| watch.takes(event_type)) {
            is_kept |= event.set_copy_aside(watch.buffer(), watch.lane());
        }
        if !is_kept {
            self.exhausted.borrow_mut().push(event_type);
        }
    }

    /// A fresh id for a pair of events of these types.
    #[inline]
    pub fn draw_pair_id(&self, types: &[TypeId]) -> PairId {
        let own = draw_own_id(self.hearers(types)).unwrap_or(NO_ID);
        PairId { own, observed: self.observer.map_or(own, |_| observer::draw_observed_id()) }
    }

    /// A fresh id for the program's own events of any type, unless the route has no sinks.
    pub fn draw_id_for_all(&self) -> Option<u64> {
        let id = draw_own_id(self.sinks.iter().map(|sink| &**sink));
        self.observer.map_or(id, |_| Some(observer::id_for_program(id)))
    }

    /// Delivers one half of a pair that Wakeline emits, on behalf of `thread`. It holds its own id already.
    /// If it `can_fail`, this returns the error that is injected there.
    #[inline(always)]
    pub fn send_half<E: PairEvent>(
        &self,
        half: E,
        id: PairId,
        (thread, device): (u32, Option<DeviceSpan>),
        can_fail: bool,
    ) -> Option<Error> {
        if self.observer.is_none() && !self.has_controllers {
            self.deliver(half, thread, device);
            return None;
        }
        let observed = half.clone().with_id(id.observed);
        let deliver = || {
            self.tap.inspect(|tap| tap.note(&half, self.thread));
            self.send_both([&half, &observed], thread, device.clone());
        };
        self.steer(&half, self.strand_of(thread), can_fail.then(ErrorType::of::<Error>), &deliver)?
            .into_error()
    }

    /// Delivers an event of this thread.
    #[inline(always)]
    pub fn send<E: Event>(&self, event: E) {
        self.send_as(event, self.thread);
    }

    /// Delivers an event on behalf of `thread`.
    #[inline(always)]
    pub fn send_as<E: Event>(&self, event: E, thread: u32) {
        if self.has_controllers {
            self.steer(&event, self.strand_of(thread), None, &|| {
                self.deliver_erased(&event, thread)
            });
        } else {
            self.deliver(event, thread, None);
        }
    }

    /// Delivers an event of this thread, and returns the error that is injected there.
    #[inline]
    pub fn send_fallible<E: 'static>(&self, event: impl Event) -> Result<(), E> {
        if !self.has_controllers {
            self.deliver(event, self.thread, None);
            return Ok(());
        }
        let deliver = || self.deliver_erased(&event, self.thread);
        let fault = self.steer(&event, self.own_strand(), Some(ErrorType::of::<E>()), &deliver);
        fault.and_then(Fault::into_error).map_or(Ok(()), Err)
    }

    /// Delivers an event that the caller has shown to the tap itself.
    pub fn send_untapped(&self, event: &dyn ErasedEvent) {
        self.steer(event, self.own_strand(), None, &|| self.send_erased(event, self.thread, None));
    }

    /// Whether controllers can stop this thread's next event.
    pub fn is_steered(&self) -> bool {
        self.has_controllers && !steer::is_inside_a_sink()
    }

    /// Calls `deliver` when the controllers allow it, and returns when they allow that.
    fn steer(
        &self,
        event: &dyn ErasedEvent,
        strand: Rc<Strand>,
        error_type: Option<ErrorType>,
        deliver: &dyn Fn(),
    ) -> Option<Fault> {
        if !self.is_steered() {
            deliver();
            return None;
        }
        let mut entry = steer::on_arrival(&self.sinks, event);
        steer::block(&mut entry);
        while !steer::enter(&mut entry) {
            steer::block(&mut entry);
        }
        let Emission { mut stops, fault, .. } = self.on_delivery(event, strand, error_type);
        deliver();
        drop(entry);
        steer::block(&mut stops);
        Some(self.raise(event, fault?))
    }

    /// What the controllers say of an event that is about to be delivered.
    pub fn on_delivery<'a>(
        &self,
        event: &'a dyn ErasedEvent,
        strand: Rc<Strand>,
        error_type: Option<ErrorType>,
    ) -> Emission<'a> {
        let origin = with_thread(|state| next_origin(state, strand, None));
        steer::on_delivery(&self.sinks, event, &origin, error_type)
    }

    /// The strand of this thread's events.
    pub fn own_strand(&self) -> Rc<Strand> {
        Rc::clone(&self.strand.borrow())
    }

    /// Emits the event that stands for `fault`, and panics if the fault is a panic.
    pub fn raise(&self, event: &dyn AnyEvent, fault: Fault) -> Fault {
        let injected = InjectedFault {
            event: event.event_variant().unwrap_or(event.event_name()).into(),
            fault: (&*fault.text).into(),
        };
        self.steer(&injected, self.own_strand(), None, &|| {
            self.deliver_erased(&injected, self.thread)
        });
        assert!(fault.error.is_some(), "{}", fault.text);
        fault
    }

    #[inline(always)]
    fn deliver<E: Event>(&self, event: E, thread: u32, device: Option<DeviceSpan>) {
        if let Some(tap) = self.tap {
            tap.note(&event, self.thread);
        }
        let rest = if thread == self.thread { self.try_store(event) } else { Some(event) };
        if let Some(event) = rest {
            self.send_erased(&event, thread, device);
        }
    }

    /// Delivers an event with no regard to the controllers.
    pub fn deliver_erased(&self, event: &dyn ErasedEvent, thread: u32) {
        self.tap.inspect(|tap| tap.note(event, self.thread));
        self.send_erased(event, thread, None);
    }

    /// The general path, which does not show the event to the tap.
    fn send_erased(&self, event: &dyn ErasedEvent, thread: u32, device: Option<DeviceSpan>) {
        let send = |observed: &dyn ErasedEvent| {
            self.send_both([event, observed], thread, device.clone());
        };
        match self.observer {
            Some(with_observed_id) => with_observed_id(event, &self.sinks, &send),
            None => self.send_both([event, event], thread, device),
        }
    }

    /// Takes the event as the program's sinks see it, and as observers see it.
    fn send_both(&self, events: [&dyn ErasedEvent; 2], thread: u32, device: Option<DeviceSpan>) {
        self.set_aside(events[0]);
        self.send_to_each(events, self.strand_of(thread), device, None);
    }

    fn strand_of(&self, thread: u32) -> Rc<Strand> {
        let mut strand = self.own_strand();
        if thread != strand.thread {
            strand = Rc::new(Strand { thread, is_moved: true, ..Strand::clone(&strand) });
        }
        strand
    }

    /// Delivers the two events that open a span, or the two that close it.
    pub fn send_for_span(&self, span: &SpanLink, first: impl Event, second: impl Event) {
        fn send(
            route: &Route,
            event: impl Event,
            strand: &RefCell<Rc<Strand>>,
            emitter: &CachedEmitter,
        ) {
            let send_to_each = |event: &dyn ErasedEvent| {
                route.send_to_each([event, event], Rc::clone(&strand.borrow()), None, None);
            };
            if route.has_controllers {
                let own = Rc::clone(&strand.borrow());
                route.steer(&event, own, None, &|| {
                    route.show_to_tap_and_watches(&event);
                    send_to_each(&event);
                });
                return;
            }
            route.show_to_tap_and_watches(&event);
            if let Some(event) = route.try_store_as(event, strand, Some(emitter)) {
                send_to_each(&event);
            }
        }
        let (thread, host, span) = (span.number, Some(self.thread), span.parent.clone());
        let strand = RefCell::new(Rc::new(Strand {
            thread,
            host,
            span,
            ..(**self.strand.borrow()).clone()
        }));
        let emitter = CachedEmitter::unknown();
        send(self, first, &strand, &emitter);
        send(self, second, &strand, &emitter);
    }

    /// Delivers `submit`, and tells the recordings of the work in the graph's `nodes`. Returns the error
    /// that is injected there.
    pub fn send_graph<'a>(
        &self,
        submit: &GraphSubmit,
        nodes: &dyn Fn() -> &'a Arc<EventLog>,
    ) -> Option<Error> {
        let deliver = || self.deliver_graph(submit, nodes);
        self.steer(submit, self.own_strand(), Some(ErrorType::of::<Error>()), &deliver)?
            .into_error()
    }

    fn deliver_graph<'a>(&self, submit: &GraphSubmit, nodes: &dyn Fn() -> &'a Arc<EventLog>) {
        self.show_to_tap_and_watches(submit);
        let watches = self.watches.iter().filter(|it| BEGINS.iter().any(|&begin| it.takes(begin)));
        let is_needed =
            watches.clone().next().is_some() || self.sinks.iter().any(|it| records_work(it));
        let nodes = is_needed.then(nodes);
        for (watch, nodes) in watches.zip(nodes.iter().cycle()) {
            note_graph(watch.buffer(), submit, nodes, Some(watch.emitter()));
        }
        self.send_to_each([submit, submit], self.own_strand(), None, nodes);
    }

    /// Stores the event through the fast path, or gives it back if the general path must deliver it.
    #[inline(always)]
    pub fn try_store<E: Event>(&self, event: E) -> Option<E> {
        if self.sinks.is_empty() {
            return self.try_set_aside(event);
        }
        self.try_store_as(event, &self.strand, None)
    }

    /// For a strand that is not the route's own, `emitter` caches the lane's number for it.
    #[inline(always)]
    fn try_store_as<E: Event>(
        &self,
        event: E,
        strand: &RefCell<Rc<Strand>>,
        emitter: Option<&CachedEmitter>,
    ) -> Option<E> {
        match &self.fast_path {
            Some(FastPath { buffer, lane, emitter: own, includes })
                if includes.is_none_or(|includes| includes(TypeId::of::<E>())) =>
            {
                buffer.push_plain(lane, event, strand, emitter.unwrap_or(own))
            }
            _ => Some(event),
        }
    }

    /// The fast path on a route with no sinks.
    #[inline(always)]
    fn try_set_aside<E: Event>(&self, event: E) -> Option<E> {
        match &self.watches[..] {
            _ if self.exhausted.borrow().contains(&TypeId::of::<E>()) => {
                needs_drop::<E>().then_some(event)
            }
            [only] if only.takes(TypeId::of::<E>()) => only.buffer().set_aside(only.lane(), event),
            _ => Some(event),
        }
    }

    /// For a `GraphSubmit`, `nodes` has a Begin for each of the graph's nodes.
    /// [Observers](observer) get `observed` in place of `event`.
    fn send_to_each(
        &self,
        [event, observed]: [&dyn ErasedEvent; 2],
        strand: Rc<Strand>,
        device: Option<DeviceSpan>,
        nodes: Option<&Arc<EventLog>>,
    ) {
        let event_type = (event as &dyn AnyEvent).event_type();
        let hears = |sink: &Sink| {
            sink.hears(event_type) && !sink.is_controller() || nodes.is_some() && records_work(sink)
        };
        let hearers = self.sinks.iter().zip(&self.lanes).filter(|(sink, _)| hears(sink));
        if hearers.clone().next().is_none() {
            return;
        }
        let panic = with_thread(|state| {
            let origin = next_origin(state, strand, device);
            let mut calls = Calls::new(state);

            // Recorders go first, so that an event precedes all that listeners do about it.
            for (sink, lane) in hearers.clone() {
                if let (Some(buffer), Some(lane)) = (sink.buffer(), lane) {
                    calls.run(sink, || record(sink, buffer, lane, event, &origin, nodes));
                }
            }
            for (sink, _) in hearers.filter(|(_, lane)| lane.is_none()) {
                let event = if sink.is_observer() { observed } else { event };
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

#[inline]
fn next_origin(state: &ThreadState, strand: Rc<Strand>, device: Option<DeviceSpan>) -> Origin {
    let mut point = state.point.get();
    point.tick += 1;
    state.point.set(point);
    let point = ThreadPoint { thread: strand.thread, ..point };
    Origin { point, strand, time: OnceCell::new(), device }
}

/// An id from the counts of these sinks, but for the observers. Controllers count only if they are alone,
/// so that steering changes no id in a recording.
#[inline]
fn draw_own_id<'a>(sinks: impl Iterator<Item = &'a Sink> + Clone) -> Option<u64> {
    let draw = |are_controllers: bool| {
        let own = sinks
            .clone()
            .filter(move |it| !it.is_observer() && it.is_controller() == are_controllers);
        draw_id(own.map(|sink| &sink.next_event_id))
    };
    draw(false).or_else(|| draw(true))
}
