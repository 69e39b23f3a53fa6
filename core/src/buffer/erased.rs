//! An event on its way to sinks, with its type erased.

use super::aside::LaneRef;
use super::lanes::RecordingBuffer;
use super::log::LogBuilder;
use crate::context::strand::Strand;
use crate::event::traits::{AnyEvent, Event};

/// What the general path needs of an event, so that it is compiled once for all types.
pub(crate) trait ErasedEvent: AnyEvent {
    fn push_copy(&self, events: &mut LogBuilder, strand: &Strand);
    /// Returns false if the lane keeps no more of this type.
    fn set_copy_aside(&self, buffer: &RecordingBuffer, lane: &LaneRef) -> bool;
    fn boxed(&self) -> Box<dyn AnyEvent>;
}

impl<E: Event> ErasedEvent for E {
    fn push_copy(&self, events: &mut LogBuilder, strand: &Strand) {
        let emitter = events.emitter(strand);
        events.push(self.clone(), emitter);
    }

    fn set_copy_aside(&self, buffer: &RecordingBuffer, lane: &LaneRef) -> bool {
        buffer.set_aside(lane, self.clone()).is_none()
    }

    fn boxed(&self) -> Box<dyn AnyEvent> {
        Box::new(self.clone())
    }
}
