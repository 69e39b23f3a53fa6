//! An event on its way to sinks, with its type erased.

use super::aside::LaneRef;
use super::store::Store;
use crate::event::{AnyEvent, Event};
use crate::trace::TraceBuilder;
use crate::trace::strand::Strand;

/// What the general path needs of an event, so that it is compiled once for all types.
pub(super) trait Payload: AnyEvent {
    fn push_copy(&self, events: &mut TraceBuilder, strand: &Strand);
    /// Returns false if the lane keeps no more of this type.
    fn set_copy_aside(&self, store: &Store, lane: &LaneRef) -> bool;
    fn boxed(&self) -> Box<dyn AnyEvent>;
}

impl<E: Event> Payload for E {
    fn push_copy(&self, events: &mut TraceBuilder, strand: &Strand) {
        let emitter = events.emitter(strand);
        events.push(self.clone(), emitter);
    }

    fn set_copy_aside(&self, store: &Store, lane: &LaneRef) -> bool {
        store.set_aside(lane, self.clone()).is_none()
    }

    fn boxed(&self) -> Box<dyn AnyEvent> {
        Box::new(self.clone())
    }
}
