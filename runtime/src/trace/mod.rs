//! A finished recording.

pub(crate) mod growth;
mod runs;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
pub(crate) mod saved;
mod store;

use std::marker::PhantomData;
use std::ops::{Bound, Index, Range, RangeBounds};
use std::sync::Arc;
use std::time::Instant;

use crate::event::{AnyEvent, Event, EventSet, Holds};
use saved::Saved;
pub(crate) use store::TraceBuilder;
use store::{Entry, Store};

pub(crate) mod public {
    #[cfg(feature = "files")]
    pub use super::saved::Process;
    pub use super::{Iter as TraceIter, Loss, Trace, Within};
}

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
    store: Arc<Store>,
    /// The positions in the recording that `range` counts through, unless it counts through all.
    picked: Option<Arc<[u32]>>,
    range: Range<usize>,
    loss: Loss,
    /// Whether its recorder had a filter.
    filtered: bool,
    /// Whether the user has said that it shows all that happened.
    vouched_for: bool,
    set: PhantomData<fn(&S)>,
}

/// The events that a [`Trace`] should have and lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// How many events before its first were let go.
    pub before: u64,
    /// Whether it stops before the program did.
    pub cut_short: bool,
}

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let start = std::fmt::from_fn(|f| match self.before {
            1 => f.write_str("lacks its first event"),
            before => write!(f, "lacks its first {before} events"),
        });
        match (self.before, self.cut_short) {
            (0, false) => f.write_str("is complete"),
            (0, true) => f.write_str("is cut short"),
            (_, false) => write!(f, "{start}"),
            (_, true) => write!(f, "{start} and is cut short"),
        }
    }
}

impl<S: EventSet + ?Sized> Trace<S> {
    fn whole(store: Store) -> Self {
        let range = 0..store.order.len;
        let (store, loss) = (store.into(), Loss::default());
        Self {
            store,
            picked: None,
            range,
            loss,
            filtered: false,
            vouched_for: false,
            set: PhantomData,
        }
    }

    /// The event at `index`.
    pub fn get(&self, index: usize) -> Option<&S::Item> {
        (index < self.len()).then(|| &self[index])
    }

    /// The events in order.
    pub fn iter(&self) -> Iter<'_, S> {
        Iter { trace: self, indices: 0..self.len() }
    }

    /// The events of type `E`, in order.
    pub fn of<E: Event>(&self) -> impl DoubleEndedIterator<Item = &E>
    where
        S: Holds<E>,
    {
        self.expect_loaded(std::any::type_name::<E>());
        (0..self.len()).filter_map(|index| self.typed(index))
    }

    /// Copies of the events, as values of the set.
    pub fn to_vec(&self) -> Vec<S>
    where
        S: Clone,
    {
        self.events().filter_map(|event| S::with(event, S::clone)).collect()
    }

    /// The part that holds one type of event, or the types of an `#[event_set]`.
    pub fn only<T: EventSet + Within<S>>(&self) -> Trace<T> {
        T::for_each_path(&mut |path| self.expect_loaded(path));
        let columns = &self.store.columns;
        let kept: Vec<_> = columns.iter().map(|column| T::includes(column.event_type)).collect();
        self.pick((0..self.len()).filter(|&index| kept[self.entry(index).column as usize]))
    }
}

/// Says that each type of this set is in `S`.
pub trait Within<S: ?Sized> {}

impl<E: Event, S: Holds<E> + ?Sized> Within<S> for E {}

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
        (0..self.len()).map(|index| self.event(index))
    }

    /// A number that tells the thread that emitted the event at `index` from the others.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    pub fn thread(&self, index: usize) -> u32 {
        self.entry(index).thread
    }

    /// When the event at `index` was emitted, if the recorder took times.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    pub fn time(&self, index: usize) -> Option<Instant> {
        self.store.time(self.position(index))
    }

    /// The events that are missing. An assertion whose verdict could depend on them fails.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// How many events were emitted during the recording by threads with no scope.
    pub fn unscoped(&self) -> u64 {
        self.store.unscoped
    }

    /// The part at these indices.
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
        let loss = Loss {
            before: if bounds.0 == Bound::Unbounded { self.loss.before } else { 0 },
            cut_short: bounds.1 == Bound::Unbounded && self.loss.cut_short,
        };
        let start = self.range.start + start;
        Self { range: start..start + len, loss, ..self.clone() }
    }

    /// The same events, taken as all that there were, and as all that orders their threads.
    #[must_use]
    pub fn assume_complete(&self) -> Self {
        Self { loss: Loss::default(), filtered: false, vouched_for: true, ..self.clone() }
    }

    pub(crate) fn is_vouched_for(&self) -> bool {
        self.vouched_for
    }

    pub(crate) fn with_filtered(self, filtered: bool) -> Self {
        Self { filtered, ..self }
    }

    pub(crate) fn is_filtered(&self) -> bool {
        self.filtered
    }

    /// Whether its recorder took events of this type.
    pub(crate) fn was_recording(&self, event_type: std::any::TypeId, name: &str) -> bool {
        match self.saved().and_then(|saved| saved.only.as_ref()) {
            Some(only) => only.iter().any(|path| crate::event::short_name(path) == name),
            None => self.store.includes.is_some_and(|includes| includes(event_type)),
        }
    }

    /// What `make` gives, made once for all parts of a recording. There is room for one type.
    pub(crate) fn digest<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> T) -> &T {
        let digest = self.store.digest.get_or_init(|| Box::new(make()));
        digest.downcast_ref().expect("all digests have one type")
    }

    /// All that is stored of the recording that this is a part of.
    pub(crate) fn recording(&self) -> Trace {
        let (store, range) = (Arc::clone(&self.store), 0..self.store.order.len);
        Trace {
            store,
            picked: None,
            range,
            loss: self.loss,
            filtered: self.filtered,
            vouched_for: self.vouched_for,
            set: PhantomData,
        }
    }

    /// The same events, whatever their set.
    #[cfg(feature = "files")]
    pub(crate) fn erased(&self) -> Trace {
        let Self { store, picked, range, loss, filtered, vouched_for, .. } = self.clone();
        Trace { store, picked, range, loss, filtered, vouched_for, set: PhantomData }
    }

    pub(crate) fn with_loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// Keeps the last `count` events. `earlier` more were let go before any of these.
    pub(crate) fn keep_last(mut self, count: usize, earlier: u64) -> Self {
        let excess = self.len().saturating_sub(count);
        self.range.start += excess;
        self.loss.before += earlier + excess as u64;
        self
    }

    /// The part at these indices, which ascend.
    pub(crate) fn pick<T: ?Sized>(&self, indices: impl Iterator<Item = usize>) -> Trace<T> {
        let picked: Arc<[u32]> = indices.map(|index| self.position(index) as u32).collect();
        let (store, range) = (Arc::clone(&self.store), 0..picked.len());
        Trace {
            store,
            picked: Some(picked),
            range,
            loss: self.loss,
            filtered: self.filtered,
            vouched_for: self.vouched_for,
            set: PhantomData,
        }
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
        self.store.order.get(self.position(index))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn event(&self, index: usize) -> &dyn AnyEvent {
        let entry = self.entry(index);
        self.store.columns[entry.column as usize].get(entry.row)
    }

    #[inline]
    pub(crate) fn typed<E: Event>(&self, index: usize) -> Option<&E> {
        let entry = self.entry(index);
        Some(&self.store.columns[entry.column as usize].typed()?[entry.row as usize])
    }
}

impl<S: ?Sized> Clone for Trace<S> {
    fn clone(&self) -> Self {
        let (store, picked) = (Arc::clone(&self.store), self.picked.clone());
        Self { store, picked, range: self.range.clone(), ..*self }
    }
}

impl<S: ?Sized> std::fmt::Debug for Trace<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.events()).finish()
    }
}

impl<S: EventSet + ?Sized> Index<usize> for Trace<S> {
    type Output = S::Item;

    #[track_caller]
    fn index(&self, index: usize) -> &S::Item {
        S::item(self.event(index)).expect("a trace holds only events of its set")
    }
}

/// The events of a [`Trace`], in order.
pub struct Iter<'a, S: ?Sized> {
    trace: &'a Trace<S>,
    indices: Range<usize>,
}

impl<'a, S: EventSet + ?Sized> Iterator for Iter<'a, S> {
    type Item = &'a S::Item;

    fn next(&mut self) -> Option<Self::Item> {
        self.indices.next().map(|index| &self.trace[index])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl<S: EventSet + ?Sized> DoubleEndedIterator for Iter<'_, S> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.indices.next_back().map(|index| &self.trace[index])
    }
}

impl<S: EventSet + ?Sized> ExactSizeIterator for Iter<'_, S> {}

impl<'a, S: EventSet + ?Sized> IntoIterator for &'a Trace<S> {
    type Item = &'a S::Item;
    type IntoIter = Iter<'a, S>;

    fn into_iter(self) -> Iter<'a, S> {
        self.iter()
    }
}
