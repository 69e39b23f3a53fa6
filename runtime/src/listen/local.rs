//! What each thread knows: its scope, its number, and the route that its events take.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::calls::Deferred;
use super::route::Route;
use super::sink::{self, ProcessWide, Sink};
use super::slot;
use super::store::{HomeLane, LaneHandle, Store};
use super::watch::WatchHandle;
use crate::event::Event;
use crate::trace::evidence::ThreadInfo;
use crate::trace::strand::{Body, Place, SpanLink, Strand};

/// A sweep looks at no more sinks than this for each that has closed.
const SINKS_FOR_EACH_CLOSING: usize = 16;

/// The contents of a scope. Those that another thread holds never change.
#[derive(Clone, Default)]
pub(super) struct Members {
    pub sinks: Vec<Arc<Sink>>,
    /// How many sinks this thread has closed since the last sweep.
    pub closings: usize,
    /// The serials of the sinks for which this scope's work is done. They do not hear it.
    pub deaf: Vec<u64>,
    pub forks: Arc<[Place]>,
    /// The kernel in which it was taken.
    pub body: Option<Body>,
    /// The span in which it was taken.
    pub span: Option<Arc<SpanContext>>,
}

impl Members {
    /// Takes out the closed sinks. Among many, it waits until they are a good share, or dropping all the
    /// guards would take quadratic time.
    fn sweep(&mut self) -> Vec<Arc<Sink>> {
        if self.closings * SINKS_FOR_EACH_CLOSING < self.sinks.len() {
            return Vec::new();
        }
        self.closings = 0;
        self.sinks.extract_if(.., |sink| !sink.is_open()).collect()
    }

    /// What a thread with this scope has once it enters `span`.
    pub fn inside(mut self, span: &Arc<SpanContext>) -> Self {
        if let Some(carried) = &span.scope {
            let is_known = |own: &[Arc<Sink>], sink| own.iter().any(|it| Arc::ptr_eq(it, sink));
            for sink in carried.sinks.iter().filter(|sink| sink.is_open()) {
                if !is_known(&self.sinks, sink) {
                    self.sinks.push(Arc::clone(sink));
                }
            }
        }
        Self { forks: span.forks_after(&self.forks), span: Some(Arc::clone(span)), ..self }
    }
}

impl SpanContext {
    /// The forks of a thread that has `own`, once it enters this span.
    fn forks_after(&self, own: &Arc<[Place]>) -> Arc<[Place]> {
        match &self.scope {
            None => Arc::clone(own),
            Some(carried) if carried.forks.starts_with(own) => Arc::clone(&carried.forks),
            Some(carried) => own.iter().chain(&*carried.forks).copied().collect(),
        }
    }

    /// Whether it carries a sink that `scope` lacks.
    fn adds_sinks_to(&self, scope: Option<&Members>) -> bool {
        let is_known =
            |sink| scope.is_some_and(|own| own.sinks.iter().any(|it| Arc::ptr_eq(it, sink)));
        self.scope.as_ref().is_some_and(|carried| !carried.sinks.iter().all(is_known))
    }
}

/// What a thread takes on when it enters a span.
#[cfg_attr(not(feature = "tracing"), allow(dead_code))]
pub(crate) struct SpanContext {
    pub link: Arc<SpanLink>,
    /// The scope in which it was made.
    pub(super) scope: Option<Arc<Members>>,
    /// What its maker keeps with it.
    pub data: Box<dyn Any + Send + Sync>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Running,
    Exiting,
}

pub(super) struct Local {
    /// Whether the thread is set up, and has neither a scope nor a span that carries one.
    is_idle: Cell<bool>,
    slot: Cell<usize>,
    info: RefCell<Option<Arc<ThreadInfo>>>,
    /// While it runs a part of another thread's launch, that thread, if it may be a test's.
    pub launcher: RefCell<Option<Arc<ThreadInfo>>>,
    entered_span: RefCell<Option<Arc<SpanContext>>>,
    /// A copy of what is process-wide and its edition, which spares each new route a lock.
    process_wide: RefCell<Option<(Rc<ProcessWide>, u64)>>,
    stage: Cell<Stage>,
    pub place: Cell<Place>,
    /// The outermost kernel that this thread has launched and is running.
    pub body: Cell<Option<Body>>,
    pub bodies_run: Cell<u64>,
    scope: RefCell<Option<Arc<Members>>>,
    /// Rises whenever the thread's sinks or its [strand](Self::strand) change, and its route with them.
    pub changes: Cell<u64>,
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
            is_idle: Cell::new(false),
            slot: Cell::new(slot::SHARED),
            info: RefCell::new(None),
            launcher: RefCell::new(None),
            entered_span: RefCell::new(None),
            process_wide: RefCell::new(None),
            stage: Cell::new(Stage::New),
            place: Cell::new(Place { thread: 0, tick: 0, epoch: 0, is_task: false }),
            body: Cell::new(None),
            bodies_run: Cell::new(0),
            scope: RefCell::new(None),
            changes: Cell::new(0),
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
            slot::give_back(local.slot.replace(slot::SHARED));
            local.info.take();
            local.process_wide.take();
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

/// Whether it is plain that nobody hears this thread, and that no recording runs anywhere.
#[inline(always)]
pub(super) fn unheard() -> bool {
    LOCAL.with(|local| local.is_idle.get()) && sink::edition() == 0
}

/// The thread whose work this one is doing, which is mostly itself.
pub(crate) fn this_thread() -> Arc<ThreadInfo> {
    with_local(Local::acting_for)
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
        self.slot.set(slot::take());
        self.note_change();
    }

    pub fn scope(&self) -> Option<Arc<Members>> {
        self.scope.borrow().clone()
    }

    /// Lends the span that the thread has entered, or else the one in which its scope was taken.
    #[inline]
    pub fn with_span<R>(&self, read: impl FnOnce(Option<&Arc<SpanContext>>) -> R) -> R {
        let (scope, entered) = (self.scope.borrow(), self.entered_span.borrow());
        read(entered.as_ref().or_else(|| scope.as_ref()?.span.as_ref()))
    }

    /// The thread's scope, joined with that of the span that it has entered.
    pub fn heard_scope(&self) -> Option<Arc<Members>> {
        if self.entered_span.borrow().is_some() {
            Some(Arc::new(self.heard_members()))
        } else {
            self.scope()
        }
    }

    /// The same, as a copy.
    pub fn heard_members(&self) -> Members {
        let own = self.scope.borrow().as_deref().cloned().unwrap_or_default();
        match &*self.entered_span.borrow() {
            Some(span) => own.inside(span),
            None => own,
        }
    }

    fn acting_for(&self) -> Arc<ThreadInfo> {
        self.prepare();
        let known = self.launcher.borrow().clone().or_else(|| self.info.borrow().clone());
        known.unwrap_or_else(|| match self.stage.get() {
            // The thread may have lost its name by now.
            Stage::Exiting => Arc::default(),
            _ => {
                let info = Arc::new(ThreadInfo::current());
                self.info.replace(Some(Arc::clone(&info)));
                info
            }
        })
    }

    pub fn strand(&self) -> Strand {
        let Place { thread, epoch, .. } = self.place.get();
        let (scope, entered) = (self.scope.borrow(), self.entered_span.borrow());
        let forks = scope.as_ref().map(|scope| Arc::clone(&scope.forks)).unwrap_or_default();
        Strand {
            thread,
            epoch,
            forks: entered.as_ref().map(|span| span.forks_after(&forks)).unwrap_or(forks),
            body: scope.as_ref().and_then(|scope| scope.body).or(self.body.get()),
            span: self.with_span(|span| span.map(|span| Arc::clone(&span.link))),
            host: None,
            is_moved: false,
        }
    }

    pub fn replace_scope(&self, scope: Option<Arc<Members>>) -> Option<Arc<Members>> {
        self.prepare();
        let old = self.scope.replace(scope);
        self.note_change();
        old
    }

    pub fn replace_entered_span(&self, span: Option<Arc<SpanContext>>) -> Option<Arc<SpanContext>> {
        self.prepare();
        let adds_sinks =
            |span: &Arc<SpanContext>| span.adds_sinks_to(self.scope.borrow().as_deref());
        let had_sinks = self.entered_span.borrow().as_ref().is_some_and(adds_sinks);
        let keeps_sinks = !had_sinks && !span.as_ref().is_some_and(adds_sinks);
        let old = self.entered_span.replace(span);
        if keeps_sinks {
            self.note_new_strand()
        } else {
            self.note_change()
        }
        old
    }

    /// Takes the route away, since it may lead to other sinks now.
    fn note_change(&self) {
        let span_has_sinks =
            self.entered_span.borrow().as_ref().is_some_and(|it| it.adds_sinks_to(None));
        self.is_idle.set(self.scope.borrow().is_none() && !span_has_sinks);
        self.changes.set(self.changes.get() + 1);
        let _stale = self.route.take();
    }

    /// Keeps the route, which costs far less than building it anew.
    pub fn note_new_strand(&self) {
        self.changes.set(self.changes.get() + 1);
        if let Some(route) = &*self.route.borrow() {
            route.restrand(self.strand());
        }
    }

    /// Changes the thread's scope. It is copied only if another thread shares it.
    pub fn edit_scope(&self, edit: impl FnOnce(&mut Members)) {
        let mut members = self.replace_scope(None).map(Arc::unwrap_or_clone).unwrap_or_default();
        edit(&mut members);
        let closed = members.sweep();
        let is_empty =
            members.sinks.is_empty() && members.deaf.is_empty() && members.forks.is_empty();
        self.replace_scope((!is_empty).then(|| Arc::new(members)));
        // Only now, since a filter's destructor may emit.
        drop(closed);
    }

    /// Stores the event if the known route [is direct](Route::try_store), or gives it back.
    #[inline(always)]
    pub fn try_store<E: Event>(&self, event: E) -> Option<E> {
        match &*self.route.borrow() {
            Some(route) if route.edition == sink::edition() && route.tap.is_none() => {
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

    /// The route of this thread's next event, unless nobody hears it.
    #[inline]
    pub fn route(&self) -> Option<Rc<Route>> {
        let usable = |route: &Rc<Route>| route.is_current() && self.callers.borrow().is_empty();
        self.known_route().filter(usable).or_else(|| self.find_route())
    }

    pub fn process_wide(&self) -> (Rc<ProcessWide>, u64) {
        let known = self.process_wide.borrow().clone();
        known.filter(|(_, edition)| *edition == sink::edition()).unwrap_or_else(|| {
            let (all, edition) = sink::process_wide();
            let current = (Rc::new(all), edition);
            if self.stage.get() == Stage::Running {
                let _old = self.process_wide.replace(Some(current.clone()));
            }
            current
        })
    }

    /// The watches of the recordings that are not among `sinks`, and that `scope` may work for.
    pub fn watches(&self, scope: &Members, sinks: &[Arc<Sink>]) -> Vec<WatchHandle> {
        let (all, _) = self.process_wide();
        let hears = |own: &Arc<Sink>| sinks.iter().any(|sink| Arc::ptr_eq(sink, own));
        let missed = all.watches.iter().filter(|it| it.misses(&scope.sinks) && !hears(&it.sink));
        missed.map(WatchHandle::new).collect()
    }

    #[cold]
    fn find_route(&self) -> Option<Rc<Route>> {
        self.prepare();
        if self.scope().is_some_and(|scope| !scope.sinks.iter().all(|sink| sink.is_open())) {
            self.edit_scope(|scope| scope.closings = scope.sinks.len());
        }
        let scope = self.heard_scope();
        if scope.is_none() && sink::edition() == 0 {
            return None;
        }
        let (scope, (all, edition)) = (scope.unwrap_or_default(), self.process_wide());
        let mut sinks: Vec<_> = all.sinks.values().chain(&scope.sinks).cloned().collect();
        let watches = self.watches(&scope, &sinks);
        sinks.retain(|sink| !self.works_for(sink));
        let route = Rc::new(Route::new(self, sink::in_order(sinks), watches, edition));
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
        // A new thread takes over the lane of one that has ended, along with its slot.
        store.guest_lane(self.slot.get())
    }
}
