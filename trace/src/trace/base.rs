//! The type [`Trace`], and what it tells about each event.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use wakeline_core::internal::{EventLog, Strand, are_namesakes};
use wakeline_core::{AnyEvent, Error, ErrorKind, Event, EventSet, Result};

use super::evidence::{Claim, Evidence, Gap, Loss, TypeSet};
use super::saved::Saved;
use super::selection::Selection;
use super::step_process;

/// Recorded events in order, or a part of them. `S` is the set of event types that the trace can
/// hold: one type, an `#[event_set]`, or by default all types.
///
/// Clones and parts share the events, so they are cheap. A trace prints one event a line, indented
/// by region.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| {
///     let _solve = region("solve");
///     marker("halfway");
/// });
/// assert!(trace[0].is::<PushRegion>());
/// assert_eq!(trace.only::<ProfileEvent>()[0].name, "halfway");
/// assert_eq!(trace.regions("solve")[0].to_string(), "ProfileEvent { name: \"halfway\" }\n");
/// ```
pub struct Trace<S: ?Sized = dyn AnyEvent> {
    pub(crate) selection: Selection,
    pub(crate) shared: Arc<SharedData>,
    pub(super) evidence: Evidence,
    set: PhantomData<fn(&S)>,
}

/// What all parts of one recording share besides its events.
#[derive(Default)]
pub(crate) struct SharedData {
    /// The thread or task that started the recording, where that is known.
    pub recording_thread: Option<u32>,
    /// A cache of the graphs that `happens_before` reads from the recording. Without the caches,
    /// assertions on each of many parts would take quadratic time. This one holds `dyn Any` because
    /// its type is defined on top of `Trace`.
    pub graphs: OnceLock<Box<dyn Any + Send + Sync>>,
    /// A cache of where the kernels begin and end, also for `happens_before`.
    pub kernel_extents: OnceLock<Vec<[usize; 2]>>,
    /// Whether the times of a live recording are the host's, and not those of a simulated clock.
    #[cfg_attr(not(feature = "files"), allow(dead_code))]
    pub has_host_times: bool,
    /// Set if the trace was loaded from a file.
    pub saved: Option<Box<Saved>>,
    /// Set if the trace is merged.
    pub members: Option<Box<Members>>,
    /// A cache of the process, for steps.
    pub step_process: OnceLock<step_process::Process>,
    /// A cache of the Waits whose Record the file does not show.
    pub unpaired_waits: OnceLock<Vec<usize>>,
}

/// What a merged trace knows of its processes.
pub(crate) struct Members {
    pub all: Vec<Member>,
    /// For each column of the merged log, the index of its member.
    pub of_column: Vec<u32>,
    /// For each member, those whose parent it is.
    pub(super) children: Vec<Vec<usize>>,
    /// The members whose parent may not be the nearest.
    pub(super) orphans: Vec<usize>,
    /// A cache of the positions that each member's events have in the merged log.
    pub(super) positions: OnceLock<Vec<Vec<u32>>>,
}

pub(crate) struct Member {
    pub trace: Trace,
    /// Members with the same number have the same clock.
    pub machine: u32,
    pub parent: Option<Parent>,
}

/// The member that started another, directly or through processes that are no members.
#[derive(Clone, Copy)]
pub(crate) struct Parent {
    pub member: usize,
    /// False if the other's ancestors are not all known, so that a further member may stand between the two.
    pub is_nearest: bool,
}

impl Trace {
    /// A trace of all the events in `log`, with nothing missing.
    pub(crate) fn whole(log: impl Into<Arc<EventLog>>, shared: SharedData) -> Self {
        let (selection, evidence) = (Selection::whole(log.into()), Evidence::complete());
        Self { selection, shared: Arc::new(shared), evidence, set: PhantomData }
    }

    /// Notes that the recorder took only these types.
    pub(crate) fn recorded_with(mut self, types: &'static TypeSet) -> Self {
        (self.evidence.types, self.evidence.recorded) = (types, types);
        self
    }
}

impl<S: EventSet + ?Sized> Trace<S> {
    /// The event at `index`.
    pub fn get(&self, index: usize) -> Option<&S::Item> {
        (index < self.len()).then(|| &self[index])
    }
}

impl<S: ?Sized> Trace<S> {
    /// The number of events.
    #[inline]
    pub fn len(&self) -> usize {
        self.selection.len()
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Checks that the trace has every emitted event of the types in `T`. Assertions check that by
    /// themselves. Call this before you draw your own conclusion from a count or an iterator.
    ///
    /// The nodes of a graph emit no Begin and End, so they count as missing launches and copies,
    /// unless `T` includes `GraphSubmit` too.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// let trace = record(|| std::thread::spawn(|| marker("unheard")).join().unwrap());
    /// assert!(trace.has_all::<BeginFence>().is_ok());
    /// assert!(trace.has_all::<ProfileEvent>().is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Mismatch`], with the reason why some may be missing.
    pub fn has_all<T: EventSet + ?Sized>(&self) -> Result<()> {
        let needed = TypeSet::of::<T>();
        let is_needed = |path: &str| needed.is_all() || needed.names(|it| are_namesakes(it, path));
        let mut doubt = None;
        T::for_each_path(&mut |path| {
            doubt = doubt.take().or_else(|| self.evidence.doubt(Claim::Holds(path)))
        });
        let doubt = doubt.or_else(|| self.evidence.doubt(Claim::HasAll(&is_needed)));
        doubt.map_or(Ok(()), |doubt| Err(Error::new(ErrorKind::Mismatch, doubt)))
    }

    /// A number that identifies, within its process, the thread that emitted the event at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    pub fn thread(&self, index: usize) -> u32 {
        let emitter = self.selection.emitter(index);
        self.selection.log.strands.get(emitter as usize).map_or(emitter, |strand| strand.thread)
    }

    /// When the event at `index` was emitted, if the recorder took times.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    pub fn time(&self, index: usize) -> Option<Instant> {
        self.selection.log.time(self.selection.position(index))
    }

    /// What is missing at the start and the end of the trace. An assertion fails if its verdict
    /// could depend on those events.
    pub fn loss(&self) -> Loss {
        self.evidence.loss
    }

    /// How many events of the recorded types the recording missed because a thread or task outside
    /// its scope emitted them. Events of other tests do not count. If there were too many to keep,
    /// this is a lower bound.
    pub fn unscoped(&self) -> u64 {
        self.saved().map_or_else(|| self.evidence.unscoped(), |saved| saved.unscoped)
    }

    /// Tells assertions to treat the trace as if no event were missing, and as if it showed all the
    /// synchronization between its threads.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// let last = Recorder::all().keep_last(1).record(|| ["a", "b"].into_iter().for_each(marker));
    /// assert!(pattern![ProfileEvent].check_exactly(&last).is_err());
    /// contains_exactly!(last.assume_complete(), [ProfileEvent { name: "b" }]);
    /// ```
    #[must_use]
    pub fn assume_complete(&self) -> Self {
        let mut trace = self.clone();
        trace.evidence.assume_complete();
        trace
    }

    #[inline]
    pub(crate) fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// Panics unless the trace can prove `claim`. This is for methods whose result, such as a
    /// `Vec`, cannot carry a warning. `task` completes the sentence "cannot ...".
    #[track_caller]
    pub(crate) fn require(&self, claim: Claim<'_>, task: impl std::fmt::Display) {
        if let Some(doubt) = self.evidence.doubt(claim) {
            panic!("cannot {task}: {doubt}");
        }
    }

    pub(crate) fn with_gaps(mut self, gaps: impl IntoIterator<Item = Arc<Gap>>) -> Self {
        self.evidence.add(gaps);
        self
    }

    /// The events in order. Unlike the public iterators, this one passes no evidence to assertions.
    pub(crate) fn raw_events(&self) -> impl Iterator<Item = &dyn AnyEvent> {
        (0..self.len()).map(|index| self.event(index))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn event(&self, index: usize) -> &dyn AnyEvent {
        self.selection.event(index)
    }

    /// The event at `index`, if it is an `E`.
    #[inline]
    pub(crate) fn typed<E: Event>(&self, index: usize) -> Option<&E> {
        self.selection.typed(index)
    }

    #[inline]
    pub(crate) fn saved(&self) -> Option<&Saved> {
        self.shared.saved.as_deref()
    }

    /// The thread or task that started the recording.
    pub(crate) fn recording_thread(&self) -> Option<u32> {
        self.shared.recording_thread
    }

    /// Other events of the same recording, with this trace's evidence.
    pub(crate) fn with_selection<T: ?Sized>(&self, selection: Selection) -> Trace<T> {
        let (shared, evidence) = (Arc::clone(&self.shared), self.evidence.clone());
        Trace { selection, shared, evidence, set: PhantomData }
    }

    /// Changes the set in the type only. The caller knows that all the events are in `T`.
    pub(crate) fn cast<T: ?Sized>(self) -> Trace<T> {
        let Self { selection, shared, evidence, .. } = self;
        Trace { selection, shared, evidence, set: PhantomData }
    }

    pub(crate) fn with_loss(mut self, loss: Loss) -> Self {
        self.evidence.loss = loss;
        self
    }

    /// The strand of the event at `index`. A file stores strands only for events in or of a span.
    pub(crate) fn strand(&self, index: usize) -> Option<&Strand> {
        match self.saved() {
            Some(saved) => saved.strands.get(&self.selection.position(index)),
            None => self.selection.log.strands.get(self.selection.emitter(index) as usize),
        }
    }

    /// The thread that emitted the event at `index`. It differs from [`thread`](Self::thread) for
    /// the push and the pop of a span, which have a made-up thread number.
    pub(crate) fn host_thread(&self, index: usize) -> u32 {
        self.strand(index).and_then(|strand| strand.host).unwrap_or_else(|| self.thread(index))
    }
}

impl<S: ?Sized> Clone for Trace<S> {
    fn clone(&self) -> Self {
        self.with_selection(self.selection.clone())
    }
}

impl<S: ?Sized> std::fmt::Debug for Trace<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.raw_events()).finish()
    }
}

impl<S: EventSet + ?Sized> Index<usize> for Trace<S> {
    type Output = S::Item;

    #[track_caller]
    fn index(&self, index: usize) -> &S::Item {
        S::item(self.event(index)).expect("a trace holds only events of its set")
    }
}
