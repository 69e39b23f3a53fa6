//! Counts what a strict recording misses of threads that were given their scope before it began.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::local::with_local;
use super::sink::{Sink, edit_process_wide};

pub(super) struct Watch {
    /// The serials of the sinks that were in the scope to which the recording was added.
    elders: Vec<u64>,
    missed: AtomicU64,
}

impl Watch {
    /// Whether a scope with these sinks is an older form of the recording's. One that has a newer
    /// recorder is either this recording's or that of another test.
    pub fn is_left_out_of(&self, sinks: &[Arc<Sink>]) -> bool {
        let is_elder = |sink: &Arc<Sink>| self.elders.contains(&sink.serial);
        sinks.iter().any(is_elder) && sinks.iter().all(|it| is_elder(it) || it.store().is_none())
    }

    pub fn add(&self, events: u64) {
        self.missed.fetch_add(events, Relaxed);
    }
}

/// Keeps a [`Watch`] before all threads.
pub(super) struct Watching(Arc<Watch>);

impl Watching {
    /// For a recording that is about to join this thread's scope. With none, there is no older one.
    pub fn start() -> Option<Self> {
        let elders = with_local(|local| local.scope())?.sinks.iter().map(|it| it.serial).collect();
        let watch = Arc::new(Watch { elders, missed: AtomicU64::new(0) });
        edit_process_wide(|all| all.watches.push(Arc::clone(&watch)));
        Some(Self(watch))
    }

    pub fn missed(&self) -> u64 {
        self.0.missed.load(Relaxed)
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        edit_process_wide(|all| all.watches.retain(|watch| !Arc::ptr_eq(watch, &self.0)));
    }
}
