//! One thread's side of a [`Watch`]: where it sets aside the events that a recording does not hear.

use std::any::TypeId;
use std::cell::OnceCell;
use std::sync::Arc;

use super::registry::Watch;
use super::thread_state::{ThreadState, with_thread};
use crate::buffer::aside::{AsideReason, LaneRef, Source};
use crate::buffer::lanes::RecordingBuffer;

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

    #[inline]
    pub fn lane(&self) -> &LaneRef {
        self.lane.get_or_init(|| {
            let emitter = Some(with_thread(ThreadState::answering_thread));
            self.buffer().asides.lane(Source {
                reason: AsideReason::Unscoped,
                emitter,
                graph: None,
            })
        })
    }
}
