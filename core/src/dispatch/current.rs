//! This thread's cached route, and every change of scope that makes it stale.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;

use super::registry::generation;
use super::route::Route;
use super::scope_state::{ScopeState, SpanContext};
use super::sink::{self, Sink, Sinks};
use super::thread_state::{Stage, ThreadState, new_thread_point, with_thread};
use super::watch::WatchHandle;
use super::{slot, start_up};
use crate::context::thread_info::ThreadInfo;
use crate::event::traits::Event;

struct Cache {
    /// Whether the thread is set up, and has neither a scope nor a span that carries one.
    has_no_scope: Cell<bool>,
    route: RefCell<Option<Rc<Route>>>,
    /// Rises whenever the thread's sinks or its strand change.
    changes: Cell<u64>,
}

thread_local! {
    // With no destructor this is a plain address, and other destructors can still emit.
    static CACHE: ManuallyDrop<Cache> = const {
        let (has_no_scope, changes) = (Cell::new(false), Cell::new(0));
        ManuallyDrop::new(Cache { has_no_scope, route: RefCell::new(None), changes })
    };
    static ON_EXIT: ThreadExitGuard = const { ThreadExitGuard };
}

struct ThreadExitGuard;

impl Drop for ThreadExitGuard {
    fn drop(&mut self) {
        with_thread(|thread| thread.stage.set(Stage::Exiting));
        // The route goes first, since it may hold the last handle to a filter whose destructor emits.
        with_cache(|cache| cache.route.take());
        with_thread(ThreadState::retire);
    }
}

#[inline(always)]
fn with_cache<R>(work: impl FnOnce(&Cache) -> R) -> R {
    // `work` stays outside `with`, which would not be inlined with it.
    let cache = CACHE.with(|cache| &raw const **cache);
    // SAFETY: the value has no destructor, so it lives as long as the thread, and `work` can
    // neither keep the reference nor send it elsewhere.
    work(unsafe { &*cache })
}

/// Whether nobody hears this thread and no recording runs anywhere. It costs two loads, and may be
/// false where a closer look would find no sink.
#[inline(always)]
pub(crate) fn nobody_listens() -> bool {
    cfg!(feature = "off") || CACHE.with(|cache| cache.has_no_scope.get()) && generation() == 0
}

/// Lends the state of this thread, and first gives the thread its number if it has none yet.
#[inline]
pub(crate) fn with_prepared_thread<R>(work: impl FnOnce(&ThreadState) -> R) -> R {
    with_thread(|thread| {
        if thread.stage.get() == Stage::New {
            set_up(thread);
        }
        work(thread)
    })
}

#[cold]
fn set_up(thread: &ThreadState) {
    thread.stage.set(Stage::Running);
    thread.point.set(new_thread_point(false));
    ON_EXIT.with(|_| ());
    start_up::run_once();
    thread.slot.set(slot::take());
    forget_route(thread);
}

/// The thread whose work this one is doing, which is usually itself.
pub fn this_thread() -> Arc<ThreadInfo> {
    with_prepared_thread(ThreadState::acting_for)
}

pub(crate) fn replace_scope(scope: Option<Arc<ScopeState>>) -> Option<Arc<ScopeState>> {
    with_prepared_thread(|thread| {
        let old = thread.scope.replace(scope);
        forget_route(thread);
        old
    })
}

/// Changes the thread's scope. It is copied only if another thread shares it.
pub(crate) fn edit_scope(edit: impl FnOnce(&mut ScopeState)) {
    let mut scope = replace_scope(None).map(Arc::unwrap_or_clone).unwrap_or_default();
    edit(&mut scope);
    let closed = scope.sweep();
    let is_empty = scope.sinks.is_empty() && scope.causes.is_empty() && scope.forks.is_empty();
    replace_scope((!is_empty).then(|| Arc::new(scope)));
    // Only now, since a filter's destructor may emit.
    drop(closed);
}

pub(crate) fn replace_entered_span(span: Option<Arc<SpanContext>>) -> Option<Arc<SpanContext>> {
    with_prepared_thread(|thread| {
        let adds_sinks =
            |span: &Arc<SpanContext>| span.adds_sinks_to(thread.scope.borrow().as_deref());
        let had_sinks = thread.entered_span.borrow().as_ref().is_some_and(adds_sinks);
        let keeps_sinks = !had_sinks && !span.as_ref().is_some_and(adds_sinks);
        let old = thread.entered_span.replace(span);
        if keeps_sinks {
            start_new_strand(thread)
        } else {
            forget_route(thread)
        }
        old
    })
}

/// Drops the cached route, since the thread may have other sinks now.
fn forget_route(thread: &ThreadState) {
    let span_has_sinks =
        thread.entered_span.borrow().as_ref().is_some_and(|it| it.adds_sinks_to(None));
    with_cache(|cache| {
        cache.has_no_scope.set(thread.scope.borrow().is_none() && !span_has_sinks);
        cache.changes.set(cache.changes.get() + 1);
        let _stale = cache.route.take();
    });
}

/// Tells the cached route of the thread's new strand. That costs far less than a new route.
pub(crate) fn start_new_strand(thread: &ThreadState) {
    with_cache(|cache| {
        cache.changes.set(cache.changes.get() + 1);
        if let Some(route) = &*cache.route.borrow() {
            route.set_strand(thread.strand());
        }
    });
}

/// Keeps the thread's route out of the cache until it is dropped, and then puts it back if the thread's
/// sinks and strand have not changed meanwhile.
pub(crate) struct ParkedRoute {
    route: Option<Rc<Route>>,
    changes: u64,
}

impl ParkedRoute {
    pub fn take() -> Self {
        with_cache(|cache| Self { route: cache.route.take(), changes: cache.changes.get() })
    }
}

impl Drop for ParkedRoute {
    fn drop(&mut self) {
        with_cache(|cache| {
            let is_unchanged = self.changes == cache.changes.get();
            cache.route.replace(self.route.take().filter(|_| is_unchanged));
        });
    }
}

/// Stores the event if the cached route has a [fast path](Route::try_store) for it, or gives it back.
#[inline(always)]
pub(crate) fn try_store<E: Event>(event: E) -> Option<E> {
    with_cache(
        #[inline(always)]
        |cache| match &*cache.route.borrow() {
            Some(route) if route.generation == generation() && route.tap.is_none() => {
                route.try_store(event)
            }
            _ => Some(event),
        },
    )
}

/// The last route that this thread used, which may be out of date.
#[inline]
fn cached_route() -> Option<Rc<Route>> {
    with_cache(|cache| cache.route.borrow().clone())
}

/// The route of this thread's next event, unless nobody hears it.
#[inline]
pub(crate) fn route() -> Option<Rc<Route>> {
    let is_in_listener = || with_thread(|thread| !thread.callers.borrow().is_empty());
    cached_route().filter(|route| route.is_current() && !is_in_listener()).or_else(find_route)
}

#[cold]
fn find_route() -> Option<Rc<Route>> {
    with_prepared_thread(|thread| {
        if thread.scope().is_some_and(|scope| !scope.sinks.iter().all(|sink| sink.is_open())) {
            edit_scope(|scope| scope.closings = scope.sinks.len());
        }
        let scope = thread.heard_scope();
        if scope.is_none() && generation() == 0 {
            return None;
        }
        let (scope, (registry, generation)) = (scope.unwrap_or_default(), thread.registry());
        let mut sinks: Vec<_> = registry.sinks.iter().chain(&scope.sinks).cloned().collect();
        let late = registry.late_controllers.iter().filter(|it| it.reaches(&scope));
        sinks.extend(late.map(|it| Arc::clone(&it.sink)));
        let watches = watches(thread, &scope, &sinks);
        sinks.retain(|sink| !thread.works_for(sink));
        let route = Rc::new(Route::new(thread, sink::in_order(sinks), watches, generation));
        if thread.callers.borrow().is_empty() && thread.stage.get() == Stage::Running {
            with_cache(|cache| cache.route.replace(Some(Rc::clone(&route))));
        }
        Some(route)
    })
}

/// The watches of the recordings that are not among `sinks`, and that `scope` may work for.
fn watches(thread: &ThreadState, scope: &ScopeState, sinks: &[Arc<Sink>]) -> Vec<WatchHandle> {
    let (registry, _) = thread.registry();
    let hears = |own: &Arc<Sink>| sinks.iter().any(|sink| Arc::ptr_eq(sink, own));
    let missed = registry.watches.iter().filter(|it| it.may_miss(&scope.sinks) && !hears(&it.sink));
    missed.map(WatchHandle::new).collect()
}

/// The route from this thread to these sinks, whether or not they are in its scope.
#[inline]
pub(crate) fn route_to(sinks: &Sinks) -> Rc<Route> {
    #[cold]
    fn build(sinks: &Sinks) -> Rc<Route> {
        with_prepared_thread(|thread| {
            let watches = watches(thread, &thread.heard_scope().unwrap_or_default(), sinks);
            Rc::new(Route::new(thread, Arc::clone(sinks), watches, 0))
        })
    }
    cached_route().filter(|route| Arc::ptr_eq(&route.sinks, sinks)).unwrap_or_else(|| build(sinks))
}

/// Like [`route_to`], for events that neither a watch nor the tap may see.
#[cold]
pub(crate) fn private_route_to(sinks: &Sinks) -> Rc<Route> {
    let mut route =
        with_prepared_thread(|thread| Route::new(thread, Arc::clone(sinks), Vec::new(), 0));
    (route.is_private, route.tap) = (true, None);
    Rc::new(route)
}
