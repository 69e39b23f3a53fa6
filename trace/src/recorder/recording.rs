//! A recording in progress, and how it becomes a trace.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::Waker;

use wakeline_core::internal::{Collected, Collector, Home};
use wakeline_core::{AnyEvent, EventSet};

use super::gaps;
use super::history::History;
#[cfg(feature = "files")]
use crate::files::Children;
use crate::trace::evidence::{Claim, Gap, TypeSet};
use crate::trace::{SharedData, Trace};

/// A recording in progress. Recordings may nest and overlap. Dropping one discards its events.
#[must_use = "the recording is discarded when this is dropped"]
pub struct Recording<S: ?Sized = dyn AnyEvent> {
    pub(super) running: Running,
    pub(super) home: Home,
    /// Where the next wait starts.
    pub(super) waited: Cursor,
    pub(super) set: PhantomData<fn(&S)>,
}

/// A place between two events of a running recording.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    /// The number of a [stretch](super::history).
    pub stretch: usize,
    /// How many of its events come before the place.
    pub offset: usize,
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

    /// The events so far, of all threads at one moment. The recording goes on, and keeps them too.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let events = Recorder::all().start();
    /// marker("first");
    /// let so_far = events.snapshot();
    /// marker("second");
    /// assert_eq!((so_far.len(), events.finish().len()), (1, 2));
    /// ```
    pub fn snapshot(&self) -> Trace<S> {
        self.running.cut(&self.home, None);
        self.running.with_children(self.running.trace_from(0)).cast()
    }
}

#[cfg(feature = "files")]
impl<S: ?Sized> Recording<S> {
    /// For the recording of a `#[wakeline::test]`: loads the events of type `E` that its child programs emit as
    /// values of `E`, as [`TraceLoader::with`](crate::TraceLoader::with) does for a file.
    ///
    /// # Panics
    ///
    /// For any other recording, which has no events of other programs.
    #[track_caller]
    pub fn with<E: wakeline_core::Event + serde::de::DeserializeOwned>(mut self) -> Self {
        let problem =
            "only the `Recording` parameter of a `#[wakeline::test]` hears other programs";
        let loader = &mut self.running.children.as_mut().expect(problem).loader;
        *loader = std::mem::take(loader).with::<E>();
        self
    }

    /// Takes in the events of the programs that this process starts from now on.
    pub(crate) fn with_children(mut self) -> Self {
        self.running.children = Children::follow();
        self
    }
}

/// What the recordings of a thread and of a future have in common.
pub(super) struct Running {
    collector: Collector,
    pub history: RefCell<History>,
    types: &'static TypeSet,
    strict: bool,
    tracing_gaps_at_start: Vec<Arc<Gap>>,
    #[cfg(feature = "files")]
    children: Option<Children>,
}

impl Running {
    pub fn begin(collector: Collector, types: &'static TypeSet, strict: bool) -> Self {
        let (history, tracing_gaps_at_start) = Default::default();
        let mut running = Self {
            collector,
            history,
            types,
            strict,
            tracing_gaps_at_start,
            #[cfg(feature = "files")]
            children: None,
        };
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

    /// Moves the events so far into the history. The next event wakes `waiter`.
    pub fn cut(&self, home: &Home, waiter: Option<&Waker>) {
        let stretch = self.collector.cut(home, waiter);
        self.history.borrow_mut().push(stretch, self.collector.bound());
    }

    /// The history from the stretch with this number on.
    pub fn trace_from(&self, stretch: usize) -> Trace {
        let joined = self.history.borrow().join_from(stretch);
        self.trace_of(joined)
    }

    pub fn is_bounded(&self) -> bool {
        self.collector.bound().is_some()
    }

    pub fn trace_of(&self, Collected { log, discarded, set_aside }: Collected) -> Trace {
        let Self { collector, types, tracing_gaps_at_start: at_start, .. } = self;
        let recording_thread = Some(collector.recording_thread());
        let has_host_times = collector.has_host_times();
        let shared = SharedData { recording_thread, has_host_times, ..SharedData::default() };
        let trace = Trace::whole(log, shared)
            .recorded_with(types)
            .keep_last(collector.bound().unwrap_or(usize::MAX), discarded);
        let gaps = gaps::of_recording(set_aside, collector.recorder(), collector.filter());
        let mut at_end = self.tracing_gaps();
        at_end.retain(|gap| !at_start.iter().any(|known| Arc::ptr_eq(known, gap)));
        trace
            .with_gaps(gaps.into_iter().map(Arc::new).chain(at_start.iter().cloned()).chain(at_end))
    }

    #[track_caller]
    pub fn finish(mut self, home: Option<&Home>) -> Trace {
        let last = self.collector.finish(home);
        let trace = if self.history.get_mut().is_empty() {
            self.trace_of(last)
        } else {
            self.history.get_mut().push(last, self.collector.bound());
            self.trace_from(0)
        };
        if self.strict
            && let Some(doubt) = trace.evidence().doubt(Claim::NoUnscoped)
        {
            let missed = trace.unscoped();
            panic!(
                "a strict recording missed {missed} event(s) from threads with no scope or an older one: {doubt}"
            );
        }
        self.with_children(trace)
    }

    /// `own` with the events of the programs that a test has started.
    fn with_children(&self, own: Trace) -> Trace {
        #[cfg(feature = "files")]
        if let Some(children) = &self.children {
            return children.merged_with(own);
        }
        own
    }

    /// `own` with a gap for those events, which a wait does not read.
    pub fn without_children(&self, own: Trace) -> Trace {
        #[cfg(feature = "files")]
        if let Some(children) = &self.children {
            return own.with_gaps(children.gap_in_waits());
        }
        own
    }
}
