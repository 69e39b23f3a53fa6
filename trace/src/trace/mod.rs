//! A finished recording.

pub(crate) mod evidence;
mod iter;
mod print;
mod runs;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
pub(crate) mod saved;

use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::ops::{Bound, Index, Range, RangeBounds};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub use evidence::Loss;
use evidence::{Claim, Evidence, Gap, TypeSet};
use iter::Indices;
pub use iter::Iter;
use saved::Saved;
use wakeline_core::internal::{Entry, EventLog, Strand, are_namesakes};
use wakeline_core::{AnyEvent, Error, ErrorKind, Event, EventSet, Holds, Result, Within};

/// Recorded events in order, or a part of them. `S` lists the types that it can hold.
///
/// Clones and parts share the events. It prints one event a line, indented by region.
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
    log: Arc<EventLog>,
    notes: Arc<Notes>,
    /// The positions in the recording that `range` counts through, unless it counts through all.
    picked: Option<Arc<[u32]>>,
    range: Range<usize>,
    evidence: Evidence,
    set: PhantomData<fn(&S)>,
}

/// What all parts of one recording know beside its events.
#[derive(Default)]
pub(crate) struct Notes {
    /// The thread or task that started the recording, where that is known.
    pub recording_thread: Option<u32>,
    /// What `happens_before` has worked out from the events.
    pub digest: OnceLock<Box<dyn Any + Send + Sync>>,
    pub saved: Option<Box<Saved>>,
}

impl Trace {
    /// A trace of events that were not recorded but made up, as samples of missing ones.
    #[cfg(feature = "dynamic")]
    pub(crate) fn of_samples(samples: wakeline_core::internal::LogBuilder) -> Self {
        Self::whole(samples.finish(), Notes::default())
    }
}

impl<S: EventSet + ?Sized> Trace<S> {
    pub(crate) fn whole(log: impl Into<Arc<EventLog>>, notes: Notes) -> Self {
        let (log, notes) = (log.into(), Arc::new(notes));
        let (range, evidence) = (0..log.order.len, Evidence::complete(TypeSet::of::<S>()));
        Self { log, notes, picked: None, range, evidence, set: PhantomData }
    }

    /// The event at `index`.
    pub fn get(&self, index: usize) -> Option<&S::Item> {
        (index < self.len()).then(|| &self[index])
    }

    /// The events in order.
    pub fn iter(&self) -> Iter<'_, S> {
        self.into_iter()
    }

    /// The events of type `E`, in order.
    pub fn of<E: Event>(&self) -> impl DoubleEndedIterator<Item = &E>
    where
        S: Holds<E>,
    {
        self.expect(Claim::Searchable(type_name::<E>()), "list these events");
        Indices::of::<E>(self, TypeSet::of::<E>()).filter_map(|index| self.typed(index))
    }

    /// Copies of the events, as values of the set.
    ///
    /// # Panics
    ///
    /// If the trace is incomplete, since a `Vec` would pass for all the events. Call
    /// [`assume_complete`](Self::assume_complete) first to get those that it has.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<S>
    where
        S: Clone,
    {
        self.expect(Claim::Listing { is_empty: self.is_empty() }, "copy all the events");
        evidence::note_iterator::<S>(&self.evidence);
        self.stored().filter_map(|event| S::with(event, S::clone)).collect()
    }

    /// The part that holds one type of event, or the types of an `#[event_set]`.
    pub fn only<T: EventSet + Within<S>>(&self) -> Trace<T> {
        T::for_each_path(&mut |path| self.expect(Claim::Searchable(path), "list these events"));
        let columns = &self.log.columns;
        let kept: Vec<_> = columns.iter().map(|column| T::includes(column.event_type)).collect();
        let indices = (0..self.len()).filter(|&index| kept[self.entry(index).column as usize]);
        let mut part = self.pick(indices);
        part.evidence.types = TypeSet::of::<T>();
        part
    }
}

impl<S: ?Sized> Trace<S> {
    /// The number of events.
    #[inline]
    pub fn len(&self) -> usize {
        self.range.end - self.range.start
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The events in order, whatever the set.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &dyn AnyEvent> + ExactSizeIterator {
        Indices::of::<dyn AnyEvent>(self, self.evidence.types).map(|index| self.event(index))
    }

    /// Checks that the trace has every event of the types in `T` that was emitted. Assertions check
    /// that by themselves. Call it before you draw a conclusion from a count or an iterator.
    ///
    /// The nodes of a graph count as missing launches and copies, unless `T` has `GraphSubmit` too.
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

    /// A number that tells the thread that emitted the event at `index` from the others.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    pub fn thread(&self, index: usize) -> u32 {
        let emitter = self.log.emitter(self.entry(index));
        self.log.strands.get(emitter as usize).map_or(emitter, |strand| strand.thread)
    }

    /// When the event at `index` was emitted, if the recorder took times.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    pub fn time(&self, index: usize) -> Option<Instant> {
        self.log.time(self.position(index))
    }

    /// The events that were lost at its ends. An assertion whose verdict could depend on them fails.
    pub fn loss(&self) -> Loss {
        self.evidence.loss
    }

    /// How many events of its recorder's types were emitted meanwhile outside its scope, other tests'
    /// own events apart. Where there were too many to keep, this is a lower bound.
    pub fn unscoped(&self) -> u64 {
        self.saved().map_or_else(|| self.evidence.unscoped(), |saved| saved.unscoped)
    }

    /// The part at these indices. It keeps the [loss](Self::loss) at an end that is left open, or if
    /// it has all the events.
    ///
    /// # Panics
    ///
    /// If they are out of range.
    #[track_caller]
    pub fn slice(&self, indices: impl RangeBounds<usize>) -> Self {
        let bounds = (indices.start_bound().cloned(), indices.end_bound().cloned());
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before + 1,
            Bound::Unbounded => 0,
        };
        let len = vec![(); self.len()][bounds].len();
        let keeps_edge = |bound| bound == Bound::Unbounded || len == self.len();
        let loss = Loss {
            before: if keeps_edge(bounds.0) { self.loss().before } else { 0 },
            cut_short: keeps_edge(bounds.1) && self.loss().cut_short,
            ..self.loss()
        };
        let first = self.range.start + start;
        let part = Self { range: first..first + len, ..self.clone() }.with_loss(loss);
        part.between(
            start.checked_sub(1).map(|it| self.position(it)),
            self.position_if_any(start + len),
        )
    }

    /// Tells assertions to treat the trace as if no event were missing, and as if it showed all that
    /// orders its threads.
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
        trace.evidence.vouch();
        trace
    }

    #[inline]
    pub(crate) fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// For a result that could not say what it lacks.
    #[track_caller]
    pub(crate) fn expect(&self, claim: Claim<'_>, task: impl std::fmt::Display) {
        if let Some(doubt) = self.evidence.doubt(claim) {
            panic!("cannot {task}: {doubt}");
        }
    }

    pub(crate) fn with_gaps(mut self, gaps: impl IntoIterator<Item = Arc<Gap>>) -> Self {
        self.evidence.add(gaps);
        self
    }

    /// Leaves out the gaps that are not between the events at these positions in the recording.
    pub(crate) fn between(mut self, after: Option<usize>, before: Option<usize>) -> Self {
        self.evidence.narrow(after.map_or(0, |after| after + 1)..=before.unwrap_or(usize::MAX));
        self
    }

    /// The events, for Wakeline's own use: no assertion is told of this iterator.
    pub(crate) fn stored(&self) -> impl Iterator<Item = &dyn AnyEvent> {
        (0..self.len()).map(|index| self.event(index))
    }

    /// Whether the recording has an event of the type with this path.
    pub(crate) fn stores(&self, path: &str) -> bool {
        self.log.columns.iter().any(|column| column.path == path)
    }

    pub(crate) fn stored_path(&self, index: usize) -> &'static str {
        self.log.columns[self.entry(index).column as usize].path
    }

    /// The thread or task that started the recording.
    pub(crate) fn recording_thread(&self) -> Option<u32> {
        self.notes.recording_thread
    }

    /// A cache that all parts of a recording share. There is room for one type.
    pub(crate) fn digest<T: Default + Send + Sync + 'static>(&self) -> &T {
        let digest = self.notes.digest.get_or_init(|| Box::new(T::default()));
        digest.downcast_ref().expect("all digests have one type")
    }

    /// All that is stored of the recording that this is a part of.
    pub(crate) fn recording(&self) -> Trace {
        let mut whole = Trace { picked: None, range: 0..self.log.order.len, ..self.retyped() };
        whole.evidence.widen_to_recording();
        whole
    }

    /// The same events, whatever their set.
    #[cfg(feature = "files")]
    pub(crate) fn erased(&self) -> Trace {
        self.retyped()
    }

    fn retyped<T: ?Sized>(&self) -> Trace<T> {
        Trace {
            log: Arc::clone(&self.log),
            notes: Arc::clone(&self.notes),
            picked: self.picked.clone(),
            range: self.range.clone(),
            evidence: self.evidence.clone(),
            set: PhantomData,
        }
    }

    pub(crate) fn with_loss(mut self, loss: Loss) -> Self {
        self.evidence.loss = loss;
        self
    }

    #[cfg(feature = "files")]
    pub(crate) fn with_missing_journal(mut self, path: Option<std::path::PathBuf>) -> Self {
        self.evidence.missing_journal = path.map(Arc::new);
        self
    }

    /// Keeps the last `count` events. `earlier` more were let go before any of these.
    pub(crate) fn keep_last(mut self, count: usize, earlier: u64) -> Self {
        let excess = self.len().saturating_sub(count);
        self.range.start += excess;
        self.evidence.loss.before += earlier + excess as u64;
        self
    }

    /// The part at these indices, which ascend.
    pub(crate) fn pick<T: ?Sized>(&self, indices: impl Iterator<Item = usize>) -> Trace<T> {
        let picked: Vec<_> = indices.map(|index| self.position(index) as u32).collect();
        let start = picked.first().map_or(0, |&first| first as usize);
        if picked.last().is_none_or(|&last| last as usize + 1 == start + picked.len()) {
            return Trace { range: start..start + picked.len(), picked: None, ..self.retyped() };
        }
        Trace { range: 0..picked.len(), picked: Some(picked.into()), ..self.retyped() }
    }

    /// For whom the event at `index` was emitted. A file tells only its spans.
    pub(crate) fn strand(&self, index: usize) -> Option<&Strand> {
        match self.saved() {
            Some(saved) => saved.strands.get(&self.position(index)),
            None => self.log.strands.get(self.log.emitter(self.entry(index)) as usize),
        }
    }

    /// The thread that really emitted the event at `index`, also where that was done for a span.
    pub(crate) fn host_thread(&self, index: usize) -> u32 {
        self.strand(index).and_then(|strand| strand.host).unwrap_or_else(|| self.thread(index))
    }

    /// The index of the first event whose position in the recording is at least `position`.
    pub(crate) fn index_at(&self, position: usize) -> usize {
        match &self.picked {
            Some(picked) => {
                picked[self.range.clone()].partition_point(|&it| (it as usize) < position)
            }
            None => position.clamp(self.range.start, self.range.end) - self.range.start,
        }
    }

    fn position_if_any(&self, index: usize) -> Option<usize> {
        (index < self.len()).then(|| self.position(index))
    }

    /// The index in the whole recording.
    #[inline]
    #[track_caller]
    pub(crate) fn position(&self, index: usize) -> usize {
        assert!(index < self.len(), "no event {index} in a trace of {}", self.len());
        match &self.picked {
            Some(picked) => picked[self.range.start + index] as usize,
            None => self.range.start + index,
        }
    }

    #[inline]
    #[track_caller]
    fn entry(&self, index: usize) -> Entry {
        self.log.order.get(self.position(index))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn event(&self, index: usize) -> &dyn AnyEvent {
        let entry = self.entry(index);
        self.log.columns[entry.column as usize].get(entry.row)
    }

    #[inline]
    pub(crate) fn typed<E: Event>(&self, index: usize) -> Option<&E> {
        let entry = self.entry(index);
        Some(&self.log.columns[entry.column as usize].typed()?[entry.row as usize])
    }
}

impl<S: ?Sized> Clone for Trace<S> {
    fn clone(&self) -> Self {
        self.retyped()
    }
}

impl<S: ?Sized> std::fmt::Debug for Trace<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.stored()).finish()
    }
}

impl<S: EventSet + ?Sized> Index<usize> for Trace<S> {
    type Output = S::Item;

    #[track_caller]
    fn index(&self, index: usize) -> &S::Item {
        S::item(self.event(index)).expect("a trace holds only events of its set")
    }
}
