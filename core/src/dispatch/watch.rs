//! One thread's side of a [`Watch`]: where it sets aside the events that a recording does not hear.

use std::any::TypeId;
use std::cell::OnceCell;
use std::sync::Arc;

use super::registry::Watch;
use super::thread_state::with_thread;
use crate::buffer::aside::{AsideReason, LaneRef, Source};
use crate::buffer::lanes::RecordingBuffer;
use crate::context::thread_info::ThreadInfo;

pub(crate) struct WatchHandle {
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
    pub fn buffer(&self) -> &RecordingBuffer {
        self.watch.sink.buffer().expect("only a recorder is watched for")
    }

    /// The thread that answers for this one's events: another test that steers it, or else the one that it works for.
    pub fn emitter(&self) -> Arc<ThreadInfo> {
        with_thread(|thread| {
            let steered_by = thread.heard_scope().and_then(|scope| scope.steered_by.clone());
            steered_by
                .filter(|test| !Arc::ptr_eq(test, &self.watch.recorder))
                .unwrap_or_else(|| thread.acting_for())
        })
    }

    #[inline]
    pub fn lane(&self) -> &LaneRef {
        self.lane.get_or_init(|| {
            let emitter = Some(self.emitter());
            self.buffer().asides.lane(Source {
                reason: AsideReason::Unscoped,
                emitter,
                graph: None,
            })
        })
    }
}
