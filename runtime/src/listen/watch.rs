//! Lets a scoped recording learn of the events that it does not hear.
//!
//! While it runs, every thread that is in no other recording's scope copies its events aside for it.
//! Whether such a thread works for another test is decided later, and only if an event of it matters.

use std::any::TypeId;
use std::cell::OnceCell;
use std::sync::Arc;

use super::aside::{LaneRef, Source};
use super::local::{Local, this_thread, with_local};
use super::sink::{Sink, edit_process_wide};
use super::store::Store;
use crate::trace::evidence::Cause;

pub(super) struct Watch {
    pub sink: Arc<Sink>,
    /// The serials of the sinks that were in the scope to which the recording was added.
    outer: Vec<u64>,
}

impl Watch {
    /// For a recording that is about to join this thread's scope.
    pub fn new(sink: Arc<Sink>) -> Self {
        let scope = with_local(Local::heard_scope);
        Self { sink, outer: scope.iter().flat_map(|it| &it.sinks).map(|it| it.serial).collect() }
    }

    /// Whether a scope with these sinks may work for the recording without being heard by it. One that
    /// has a newer recorder is either this recording's or that of another test.
    pub fn misses(&self, sinks: &[Arc<Sink>]) -> bool {
        let is_recording = |sink: &&Arc<Sink>| sink.store().is_some() && sink.is_open();
        sinks.iter().filter(is_recording).all(|sink| self.outer.contains(&sink.serial))
    }

    pub fn start(self) -> Watching {
        let watch = Arc::new(self);
        edit_process_wide(|all| all.watches.push(Arc::clone(&watch)));
        Watching(watch)
    }
}

/// Keeps a [`Watch`] before all threads.
pub(super) struct Watching(Arc<Watch>);

impl Drop for Watching {
    fn drop(&mut self) {
        edit_process_wide(|all| all.watches.retain(|watch| !Arc::ptr_eq(watch, &self.0)));
    }
}

/// A watch as one thread reaches it.
pub(super) struct WatchHandle {
    watch: Arc<Watch>,
    lane: OnceCell<LaneRef>,
}

impl WatchHandle {
    pub fn new(watch: &Arc<Watch>) -> Self {
        Self { watch: Arc::clone(watch), lane: OnceCell::new() }
    }

    #[inline]
    pub fn takes(&self, event_type: TypeId) -> bool {
        self.watch.sink.lists(event_type)
    }

    #[inline]
    pub fn store(&self) -> &Store {
        self.watch.sink.store().expect("only a recorder is watched for")
    }

    #[inline]
    pub fn lane(&self) -> &LaneRef {
        self.lane.get_or_init(|| {
            let emitter = Some(this_thread());
            self.store().asides.lane(Source { cause: Cause::Unscoped, emitter, graph: None })
        })
    }
}
