//! The process-wide registry: everything that each thread's route must take into account.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::scope_state::ScopeState;
use super::sink::Sink;
use crate::context::thread_info::ThreadInfo;
use crate::event::traits::AnyEvent;
use crate::util::lock;

#[derive(Clone, Default)]
pub(crate) struct Registry {
    /// The sinks that hear all threads, sorted by serial. They mostly come and go at the ends.
    pub sinks: VecDeque<Arc<Sink>>,
    pub watches: Vec<Arc<Watch>>,
    pub late_controllers: Vec<Arc<LateController>>,
    pub tap: Option<&'static dyn Tap>,
}

impl Registry {
    pub fn add_sink(&mut self, sink: &Arc<Sink>) {
        self.sinks.insert(self.index_of(sink), Arc::clone(sink));
    }

    pub fn remove_sink(&mut self, sink: &Sink) {
        self.sinks.remove(self.index_of(sink));
    }

    fn index_of(&self, sink: &Sink) -> usize {
        self.sinks.partition_point(|other| other.serial < sink.serial)
    }
}

/// Asks all threads to set events aside for a scoped recording that does not hear them.
///
/// Such a thread may be one that the recorded code spawned, so its events could break an assertion.
/// Whether it works for another test instead is decided later, and only if one of its events matters.
pub(crate) struct Watch {
    pub sink: Arc<Sink>,
    /// The serials of the sinks that were in the scope to which the recording was added.
    pub outer: Vec<u64>,
    /// The thread that started the recording.
    pub recorder: Arc<ThreadInfo>,
}

impl Watch {
    /// Whether a scope with these sinks may work for the recording without being heard by it. A scope
    /// with a newer recorder is either this recording's own or that of another test.
    pub fn may_miss(&self, sinks: &[Arc<Sink>]) -> bool {
        let is_recording = |sink: &&Arc<Sink>| sink.buffer().is_some() && sink.is_open();
        sinks.iter().filter(is_recording).all(|sink| self.outer.contains(&sink.serial))
    }
}

/// Lets a controller steer the scopes that its thread handed out before the controller was made. A test
/// usually starts its server first, and then decides what to hold.
pub(crate) struct LateController {
    pub sink: Arc<Sink>,
    /// The number of the thread or task that made it.
    pub thread: u32,
    /// The serials of the sinks that were in that thread's scope. They tell its scopes from those that the
    /// same thread has handed out for another test.
    pub companions: Vec<u64>,
}

impl LateController {
    pub fn reaches(&self, scope: &ScopeState) -> bool {
        scope.forks.iter().any(|fork| fork.thread == self.thread)
            && scope.sinks.iter().any(|sink| self.companions.contains(&sink.serial))
    }
}

/// Sees every event of the process before any sink does. `#[wakeline::test]` uses one to keep the last
/// events for a crash report.
///
/// Unlike a listener it draws no ids, and it does not take a recording off its fast path.
pub trait Tap: Send + Sync {
    /// `thread` is the number of the thread that emits the event.
    fn note(&self, event: &dyn AnyEvent, thread: u32);
}

/// Makes `tap` the tap of the process.
pub fn install_tap(tap: &'static dyn Tap) {
    edit(|registry| registry.tap = Some(tap));
}

/// Every `emit` reads this, so nothing that is written often may share its cache line.
#[repr(align(128))]
struct Generation(AtomicU64);

static GENERATION: Generation = Generation(AtomicU64::new(0));
static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    sinks: VecDeque::new(),
    watches: Vec::new(),
    late_controllers: Vec::new(),
    tap: None,
});

/// A number that is new after each change of the registry. It is 0 while the registry is empty.
#[inline(always)]
pub(crate) fn generation() -> u64 {
    GENERATION.0.load(Relaxed)
}

/// A copy of the registry, and its [`generation`].
pub(crate) fn snapshot() -> (Registry, u64) {
    if generation() == 0 {
        return (Registry::default(), 0);
    }
    let registry = lock(&REGISTRY);
    (registry.clone(), generation())
}

pub(crate) fn edit(change: impl FnOnce(&mut Registry)) {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let mut registry = lock(&REGISTRY);
    change(&mut registry);
    let Registry { sinks, watches, late_controllers, tap } = &*registry;
    let is_empty =
        sinks.is_empty() && watches.is_empty() && late_controllers.is_empty() && tap.is_none();
    GENERATION.0.store(if is_empty { 0 } else { NEXT.fetch_add(1, Relaxed) }, Relaxed);
}
