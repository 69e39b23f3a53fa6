//! What each thread knows of itself: its number, its scope, and the listeners that it is calling.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::registry::{self, Registry};
use super::scope_state::{ScopeState, SpanContext};
use super::sink::Sink;
use super::slot;
use crate::buffer::lanes::{HomeLane, LaneHandle, RecordingBuffer};
use crate::context::origin::Origin;
use crate::context::strand::{KernelRun, Strand, ThreadPoint};
use crate::context::thread_info::ThreadInfo;
use crate::event::traits::AnyEvent;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    New,
    Running,
    /// Its thread-local destructors are running. They may still emit, but nothing is cached for them.
    Exiting,
}

/// An event that a listener emitted. It waits until the other listeners have had the event that caused it.
pub(super) struct Deferred {
    pub event: Box<dyn AnyEvent>,
    pub origin: Origin,
    pub sink: Arc<Sink>,
    pub callers: Vec<u64>,
}

/// Only `current` may change `scope` and `entered_span`, since the cached route depends on them.
pub(crate) struct ThreadState {
    pub(super) stage: Cell<Stage>,
    pub(super) slot: Cell<usize>,
    info: RefCell<Option<Arc<ThreadInfo>>>,
    /// While this thread runs a part of another thread's launch: that thread, if it may be a test's.
    pub launcher: RefCell<Option<Arc<ThreadInfo>>>,
    pub(super) scope: RefCell<Option<Arc<ScopeState>>>,
    pub(super) entered_span: RefCell<Option<Arc<SpanContext>>>,
    /// A copy of the registry and its generation, which spares each new route a lock.
    registry: RefCell<Option<(Rc<Registry>, u64)>>,
    pub point: Cell<ThreadPoint>,
    /// The outermost kernel that this thread has launched and is running.
    pub kernel_run: Cell<Option<KernelRun>>,
    pub kernels_run: Cell<u64>,
    /// The lanes of the recordings that this thread started, by serial.
    pub homes: RefCell<Vec<(u64, HomeLane)>>,
    /// The serials of the sinks that are being called, and of those whose events they are handling.
    pub callers: RefCell<Vec<u64>>,
    /// Sinks from this serial on were registered during the outermost call of a listener.
    pub(super) first_inner_serial: Cell<u64>,
    pub(super) deferred: RefCell<VecDeque<Deferred>>,
}

thread_local! {
    // With no destructor this is a plain address, and other destructors can still emit.
    static STATE: ManuallyDrop<ThreadState> = const {
        ManuallyDrop::new(ThreadState {
            stage: Cell::new(Stage::New),
            slot: Cell::new(slot::SHARED),
            info: RefCell::new(None),
            launcher: RefCell::new(None),
            scope: RefCell::new(None),
            entered_span: RefCell::new(None),
            registry: RefCell::new(None),
            point: Cell::new(ThreadPoint { thread: 0, tick: 0, epoch: 0, is_task: false }),
            kernel_run: Cell::new(None),
            kernels_run: Cell::new(0),
            homes: RefCell::new(Vec::new()),
            callers: RefCell::new(Vec::new()),
            first_inner_serial: Cell::new(0),
            deferred: RefCell::new(VecDeque::new()),
        })
    };
}

#[inline(always)]
pub(crate) fn with_thread<R>(work: impl FnOnce(&ThreadState) -> R) -> R {
    // `work` stays outside `with`, which would not be inlined with it.
    let state = STATE.with(|state| &raw const **state);
    // SAFETY: the value has no destructor, so it lives as long as the thread, and `work` can
    // neither keep the reference nor send it elsewhere.
    work(unsafe { &*state })
}

/// The start of a thread or task that has not been seen before.
pub(crate) fn new_thread_point(is_task: bool) -> ThreadPoint {
    static NEXT_THREAD: AtomicU32 = AtomicU32::new(0);
    ThreadPoint { thread: NEXT_THREAD.fetch_add(1, Relaxed), tick: 0, epoch: 0, is_task }
}

impl ThreadState {
    /// Frees what the thread holds, as it exits.
    pub(super) fn retire(&self) {
        slot::give_back(self.slot.replace(slot::SHARED));
        self.info.take();
        self.registry.take();
        self.homes.borrow_mut().shrink_to_fit();
        self.callers.take();
        self.deferred.take();
    }

    pub fn scope(&self) -> Option<Arc<ScopeState>> {
        self.scope.borrow().clone()
    }

    /// Lends the span that the thread has entered, or else the one in which its scope was taken.
    #[inline]
    pub fn with_span<R>(&self, read: impl FnOnce(Option<&Arc<SpanContext>>) -> R) -> R {
        let (scope, entered) = (self.scope.borrow(), self.entered_span.borrow());
        read(entered.as_ref().or_else(|| scope.as_ref()?.span.as_ref()))
    }

    /// The thread's scope, joined with that of the span that it has entered.
    pub fn heard_scope(&self) -> Option<Arc<ScopeState>> {
        if self.entered_span.borrow().is_some() {
            Some(Arc::new(self.heard_scope_copy()))
        } else {
            self.scope()
        }
    }

    /// The same, as a copy.
    pub fn heard_scope_copy(&self) -> ScopeState {
        let own = self.scope.borrow().as_deref().cloned().unwrap_or_default();
        match &*self.entered_span.borrow() {
            Some(span) => own.inside(span),
            None => own,
        }
    }

    /// The thread whose work this one is doing, which is usually itself.
    pub fn acting_for(&self) -> Arc<ThreadInfo> {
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
        let ThreadPoint { thread, epoch, .. } = self.point.get();
        let (scope, entered) = (self.scope.borrow(), self.entered_span.borrow());
        let forks = scope.as_ref().map(|scope| Arc::clone(&scope.forks)).unwrap_or_default();
        Strand {
            thread,
            epoch,
            forks: entered.as_ref().map(|span| span.forks_after(&forks)).unwrap_or(forks),
            kernel_run: scope.as_ref().and_then(|scope| scope.kernel_run).or(self.kernel_run.get()),
            span: self.with_span(|span| span.map(|span| Arc::clone(&span.link))),
            host: None,
            is_moved: false,
        }
    }

    /// The present registry and its generation.
    pub(super) fn registry(&self) -> (Rc<Registry>, u64) {
        let known = self.registry.borrow().clone();
        known.filter(|(_, generation)| *generation == registry::generation()).unwrap_or_else(|| {
            let (registry, generation) = registry::snapshot();
            let current = (Rc::new(registry), generation);
            if self.stage.get() == Stage::Running {
                let _old = self.registry.replace(Some(current.clone()));
            }
            current
        })
    }

    /// Whether `sink` is the cause of what this thread is doing, and so must not hear it.
    pub fn works_for(&self, sink: &Sink) -> bool {
        self.callers.borrow().contains(&sink.serial)
            || self.scope().is_some_and(|scope| scope.causes.contains(&sink.serial))
    }

    pub fn lane(&self, serial: u64, buffer: &RecordingBuffer) -> LaneHandle {
        if let Some((_, lane)) = self.homes.borrow().iter().find(|(home, _)| *home == serial) {
            return LaneHandle::Home(Rc::clone(lane));
        }
        // A new thread takes over the lane of one that has ended, along with its slot.
        buffer.guest_lane(self.slot.get())
    }
}
