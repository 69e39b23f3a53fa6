//! A recording in progress, and how it becomes a trace.

use std::marker::PhantomData;
use std::sync::Arc;

use wakeline_core::internal::{Collected, Collector, Home};
use wakeline_core::{AnyEvent, EventSet};

use super::gaps;
use crate::trace::evidence::{Claim, Gap, TypeSet};
use crate::trace::{SharedData, Trace};

/// A recording in progress. Recordings may nest and overlap. Dropping one discards its events.
#[must_use = "the recording is discarded when this is dropped"]
pub struct Recording<S: ?Sized = dyn AnyEvent> {
    pub(super) running: Running,
    pub(super) home: Home,
    pub(super) set: PhantomData<fn(&S)>,
}

impl<S: EventSet + ?Sized> Recording<S> {
    /// Ends the recording, for all threads at one moment.
    ///
    /// # Panics
    ///
    /// If it is [strict](crate::Recorder::strict) and has missed events.
    #[track_caller]
    pub fn finish(self) -> Trace<S> {
        self.running.finish(Some(&self.home)).cast()
    }
}

/// What the recordings of a thread and of a future have in common.
pub(super) struct Running {
    collector: Collector,
    types: &'static TypeSet,
    strict: bool,
    tracing_gaps_at_start: Vec<Arc<Gap>>,
}

impl Running {
    pub fn begin(collector: Collector, types: &'static TypeSet, strict: bool) -> Self {
        let mut running = Self { collector, types, strict, tracing_gaps_at_start: Vec::new() };
        running.tracing_gaps_at_start = running.tracing_gaps();
        running.collector.watch_other_threads();
        running
    }

    /// The events of `tracing` and `log` that this recording would miss at this moment. Subscribers
    /// come and go, so this is asked both at the start and at the end.
    fn tracing_gaps(&self) -> Vec<Arc<Gap>> {
        #[cfg(feature = "tracing")]
        return crate::bridges::tracing::audit(self.collector.serial(), self.types.includes);
        #[cfg(not(feature = "tracing"))]
        Vec::new()
    }

    #[track_caller]
    pub fn finish(self, home: Option<&Home>) -> Trace {
        let Collected { log, discarded, set_aside, thread, recorder } = self.collector.finish(home);
        let trace = Trace::whole(
            log,
            SharedData { recording_thread: Some(thread), ..SharedData::default() },
        )
        .recorded_with(self.types)
        .keep_last(self.collector.bound().unwrap_or(usize::MAX), discarded);
        let gaps = gaps::of_recording(set_aside, recorder.as_ref(), self.collector.filter());
        let (mut at_end, at_start) = (self.tracing_gaps(), self.tracing_gaps_at_start);
        at_end.retain(|gap| !at_start.iter().any(|known| Arc::ptr_eq(known, gap)));
        let trace = trace.with_gaps(gaps.into_iter().map(Arc::new).chain(at_start).chain(at_end));
        if self.strict
            && let Some(doubt) = trace.evidence().doubt(Claim::NoUnscoped)
        {
            let missed = trace.unscoped();
            panic!(
                "a strict recording missed {missed} event(s) from threads with no scope or an older one: {doubt}"
            );
        }
        trace
    }
}
