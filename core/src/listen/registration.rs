//! Adds a sink to a scope or to the registry, and takes it out again.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::dispatch::current::edit_scope;
use crate::dispatch::registry;
use crate::dispatch::sink::Sink;

/// Keeps a sink open.
pub(super) struct Registration {
    pub sink: Arc<Sink>,
    reach: Reach,
}

/// Whom a sink hears.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// This thread, and the scopes taken from it from now on.
    Thread,
    /// Only the scopes that it is added to.
    Chosen,
    Process,
}

static HEARS_ALL_THREADS: AtomicBool = AtomicBool::new(false);

/// Makes every sink from now on process-wide. For a process that runs one test.
pub fn hear_all_threads() {
    HEARS_ALL_THREADS.store(true, Relaxed);
}

impl Reach {
    /// Whom a sink that asks for this will hear.
    pub fn granted(self) -> Self {
        if HEARS_ALL_THREADS.load(Relaxed) { Self::Process } else { self }
    }
}

impl Registration {
    pub fn new(sink: Arc<Sink>, reach: Reach) -> Self {
        let reach = reach.granted();
        match reach {
            Reach::Thread => edit_scope(|scope| scope.sinks.push(Arc::clone(&sink))),
            Reach::Chosen => {}
            Reach::Process => registry::edit(|registry| registry.add_sink(&sink)),
        }
        Self { sink, reach }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.sink.close();
        if self.reach == Reach::Process {
            registry::edit(|registry| registry.remove_sink(&self.sink));
        }
        // Other threads let go of a closed sink when they next emit.
        edit_scope(|scope| scope.closings += 1);
    }
}
