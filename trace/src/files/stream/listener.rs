//! Passes every event of a Rust program to its [`Stream`].

use std::mem;

use wakeline_core::events::{BeginParallelFor, EndParallelFor};
use wakeline_core::internal::FIRST_PASS_ID;
use wakeline_core::{AnyEvent, Listener, Origin, Subscription};

use super::process_stream::Stream;
use crate::files::{encode::LinePrefix, format::since};
use crate::nesting::Edge;

/// Starts streaming for the rest of the process, if `WAKELINE_TRACE` is set.
pub fn start_from_environment() {
    if let Some(stream) = Stream::start(false) {
        mem::forget(Subscription::new(StreamListener(stream)).timing(|_| true).observing().start());
    }
}

struct StreamListener(&'static Stream);

impl Listener for StreamListener {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        let Some(time) = origin.try_time() else { return };
        let begun = event.downcast_ref().map(|begin: &BeginParallelFor| begin.event_id);
        let event_id = begun.or(event.downcast_ref().map(|end: &EndParallelFor| end.event_id));
        // The passes of a graph take their ids from `FIRST_PASS_ID` upwards, and only profiles see
        // them. An id far above that is one that the program chose itself, such as `u64::MAX`.
        let is_hidden = event_id.is_some_and(|id| id.wrapping_sub(FIRST_PASS_ID) < 1 << 62);
        let (time, strand) = (Some(since(self.0.origin, time)), Some(origin.strand()));
        self.0.write_line(
            event,
            None,
            LinePrefix { time, thread: origin.thread(), strand, is_hidden },
        );
        if let Some(span) = origin.device_span()
            && let Some(event_id) = Edge::of(event).and_then(|edge| edge.ended_id())
        {
            self.0.add_pending_span(event_id, span);
        }
    }
}
