//! What each thread knows: its scope, its number, and the route that its events take.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::route::{Deferred, Route};
use super::sink::{self, ProcessWide, Sink};
use super::store::{HomeLane, LaneHandle, Store};
use super::unscoped::{self, TALLIES, Tally};
use crate::event::Event;
use crate::trace::strand::{Body, Place, Strand};

/// The contents of a scope. They never change: registering gives the thread a new scope.
#[derive(Clone, Default)]
pub(super) struct Members {
    pub sinks: Vec<Arc<Sink>>,
    /// The serials of the sinks for which this scope's work is done. They do not hear it.
    pub deaf: Vec<u64>,
    pub forks: Arc<[Place]>,
    /// The kernel in which it was taken.
    pub body: Option<Body>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Running,
    Exiting,
}

pub(super) struct Local {
    /// The thread's tally, while it has one and no scope.
    idle: Cell<Option<&'static Tally>>,
    tally: Cell<Option<(usize, &'static Tally)>>,
    stage: Cell<Stage>,
    pub place: Cell<Place>,
    /// The outermost kernel that this thread has launched and is running.
    pub body: Cell<Option<Body>>,
    pub bodies_run: Cell<u64>,
    scope: RefCell<Option<Arc<Members>>>,
    /// Whatever changes the thread's [strand](Self::strand) takes this away.
    pub route: RefCell<Option<Rc<Route>>>,
    /// The lanes of the recordings that this thread started, by serial.
    pub homes: RefCell<Vec<(u64, HomeLane)>>,
    /// The serials of the sinks that are being called, and of those whose events they are handling.
    pub callers: RefCell<Vec<u64>>,
    /// Sinks from this serial on were registered during the outermost call.
    pub first_inner_serial: Cell<u64>,
    pub deferred: RefCell<VecDeque<Deferred>>,
}

thread_local! {
    // With no destructor this is a plain address, and other destructors can still emit.
    static LOCAL: ManuallyDrop<Local> = const {
        ManuallyDrop::new(Local {
            idle: Cell::new(None),
            tally: Cell::new(None),
            stage: Cell::new(Stage::New),
            place: Cell::new(Place { thread: 0, tick: 0, epoch: 0, is_task: false }),
            body: Cell::new(None),
            bodies_run: Cell::new(0),
            scope: RefCell::new(None),
            route: RefCell::new(None),
            homes: RefCell::new(Vec::new()),
            callers: RefCell::new(Vec::new()),
            first_inner_serial: Cell::new(0),
            deferred: RefCell::new(VecDeque::new()),
        })
    };
    static JANITOR: Janitor = const { Janitor };
}

struct Janitor;

impl Drop for Janitor {
    fn drop(&mut self) {
        with_local(|local| {
            local.stage.set(Stage::Exiting);
            local.idle.set(None);
            if let Some((_, tally)) = local.tally.take() {
                tally.give_back();
            }
            local.route.take();
            local.homes.borrow_mut().shrink_to_fit();
            local.callers.take();
            local.deferred.take();
        });
    }
}

#[inline(always)]
pub(super) fn with_local<R>(work: impl FnOnce(&Local) -> R) -> R {
    // `work` stays outside `with`, which would not be inlined with it.
    let local = LOCAL.with(|local| &raw const **local);
    // SAFETY: the value has no destructor, so it lives as long as the thread, and `work` can
    // neither keep the reference nor send it elsewhere.
    work(unsafe { &*local })
}

/// Counts `events` as unscoped and returns true, if it is plain that nobody hears this thread.
#[inline(always)]
pub(super) fn unheard(events: u64) -> bool {
    match LOCAL.with(|local| local.idle.get()) {
        Some(tally) if sink::edition() == 0 => {
            tally.add(events);
            true
        }
        _ => false,
    }
}

/// The start of a thread or task that has not been seen before.
pub(super) fn new_place(is_task: bool) -> Place {
    static NEXT_THREAD: AtomicU32 = AtomicU32::new(0);
    Place { thread: NEXT_THREAD.fetch_add(1, Relaxed), tick: 0, epoch: 0, is_task }
}

impl Local {
    #[inline]
    pub fn prepare(&self) {
        if self.stage.get() == Stage::New {
            self.set_up();
        }
    }

    #[cold]
    fn set_up(&self) {
        self.stage.set(Stage::Running);
        self.place.set(new_place(false));
        JANITOR.with(|_| ());
        crate::before_first_event();
        self.tally.set(Tally::take());
        self.idle.set(self.tally.get().map(|(_, tally)| tally));
    }

    pub fn scope(&self) -> Option<Arc<Members>> {
        self.scope.borrow().clone()
    }

    pub fn strand(&self, scope: &Members) -> Strand {
        let Place { thread, epoch, .. } = self.place.get();
        Strand {
            thread,
            epoch,
            forks: Arc::clone(&scope.forks),
            body: scope.body.or(self.body.get()),
        }
    }

    pub fn replace_scope(&self, scope: Option<Arc<Members>>) -> Option<Arc<Members>> {
        self.prepare();
        self.idle.set(self.tally.get().filter(|_| scope.is_none()).map(|(_, tally)| tally));
        let _stale = self.route.take();
        self.scope.replace(scope)
    }

    /// Gives the thread a scope without the sinks that have closed, and with `added`.
    pub fn renew_scope(&self, added: Option<Arc<Sink>>) {
        let mut members = self.scope().map(Arc::unwrap_or_clone).unwrap_or_default();
        members.sinks.retain(|sink| sink.is_open());
        members.sinks.extend(added);
        let empty = members.sinks.is_empty() && members.deaf.is_empty() && members.forks.is_empty();
        self.replace_scope((!empty).then(|| Arc::new(members)));
    }

    /// Stores the event if the known route [is direct](Route::try_store), or gives it back.
    #[inline(always)]
    pub fn try_store<E: Event>(&self, event: E) -> Option<E> {
        match &*self.route.borrow() {
            Some(route) if route.counts_nothing && route.edition == sink::edition() => {
                route.try_store(event)
            }
            _ => Some(event),
        }
    }

    /// The last route that this thread used, which may be out of date.
    #[inline]
    pub fn known_route(&self) -> Option<Rc<Route>> {
        self.route.borrow().clone()
    }

    /// The route of this thread's next `events` events, unless nobody hears them.
    #[inline]
    pub fn route(&self, events: u64) -> Option<Rc<Route>> {
        let usable = |route: &Rc<Route>| route.is_current() && self.callers.borrow().is_empty();
        let route = self.known_route().filter(usable).or_else(|| self.find_route());
        match (&route, self.tally.get()) {
            (Some(route), _) if route.counts_nothing => {}
            (Some(route), _) if !route.watches.is_empty() => {
                route.watches.iter().for_each(|watch| watch.add(events));
            }
            (_, Some((_, tally))) => tally.add(events),
            (_, None) => unscoped::add_shared(events),
        }
        route
    }

    #[cold]
    fn find_route(&self) -> Option<Rc<Route>> {
        self.prepare();
        if self.scope().is_some_and(|scope| !scope.sinks.iter().all(|sink| sink.is_open())) {
            self.renew_scope(None);
        }
        let (ProcessWide { mut sinks, mut watches }, edition) = sink::process_wide();
        let scope = self.scope();
        if scope.is_none() && sinks.is_empty() {
            return None;
        }
        let scope = scope.unwrap_or_default();
        sinks.extend(scope.sinks.iter().cloned());
        sinks.retain(|sink| !self.works_for(sink));
        watches.retain(|watch| watch.is_left_out_of(&scope.sinks));
        let route = Rc::new(Route::new(self, sink::in_order(sinks), &scope, watches, edition));
        if self.callers.borrow().is_empty() && self.stage.get() == Stage::Running {
            self.route.replace(Some(Rc::clone(&route)));
        }
        Some(route)
    }

    /// Whether `sink` is the cause of what this thread is doing, and so must not hear it.
    pub fn works_for(&self, sink: &Sink) -> bool {
        self.callers.borrow().contains(&sink.serial)
            || self.scope().is_some_and(|scope| scope.deaf.contains(&sink.serial))
    }

    pub fn lane(&self, serial: u64, store: &Store) -> LaneHandle {
        if let Some((_, lane)) = self.homes.borrow().iter().find(|(home, _)| *home == serial) {
            return LaneHandle::Home(Rc::clone(lane));
        }
        // A new thread takes over the lane of one that has ended, along with its tally.
        store.guest_lane(self.tally.get().map_or(TALLIES, |(index, _)| index))
    }
}
