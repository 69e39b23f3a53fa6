//! Iterators over a trace. They pass its evidence on to the assertions that read them.

use std::any::type_name;
use std::ops::Range;

use wakeline_core::{AnyEvent, Event, EventSet, Holds};

use super::base::Trace;
use super::evidence::{Claim, Evidence, TypeSet, note_iterator, note_read};

impl<S: EventSet + ?Sized> Trace<S> {
    /// The events in order.
    pub fn iter(&self) -> Iter<'_, S> {
        self.into_iter()
    }

    /// The events of type `E`, in order.
    pub fn of<E: Event>(&self) -> impl DoubleEndedIterator<Item = &E>
    where
        S: Holds<E>,
    {
        self.require(Claim::Searchable(type_name::<E>()), "list these events");
        Indices::of::<E>(self, TypeSet::of::<E>()).filter_map(|index| self.typed(index))
    }

    /// Copies of the events, as values of the set `S`.
    ///
    /// # Panics
    ///
    /// If the trace is incomplete, since the `Vec` would be mistaken for all the events. Call
    /// [`assume_complete`](Self::assume_complete) first to get those that the trace has.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<S>
    where
        S: Clone,
    {
        self.require(Claim::Listing { is_empty: self.is_empty() }, "copy all the events");
        note_iterator::<S>(&self.evidence);
        self.raw_events().filter_map(|event| S::with(event, S::clone)).collect()
    }
}

impl<S: ?Sized> Trace<S> {
    /// The events in order, each as a `dyn AnyEvent`, whatever the set `S` is.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &dyn AnyEvent> + ExactSizeIterator {
        Indices::of::<dyn AnyEvent>(self, self.evidence.types).map(|index| self.event(index))
    }
}

/// The indices of a trace. Every public iterator is built on this one, which reports its use to
/// `evidence::iterators`.
struct Indices {
    evidence: Evidence,
    rest: Range<usize>,
}

impl Indices {
    /// For an iterator over the events in `types`, whose items are references to `I`.
    fn of<I: ?Sized>(trace: &Trace<impl ?Sized>, types: &'static TypeSet) -> Self {
        let mut evidence = trace.evidence.clone();
        evidence.types = types;
        note_iterator::<I>(&evidence);
        Self { evidence, rest: 0..trace.len() }
    }
}

impl Iterator for Indices {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        note_read(&self.evidence);
        self.rest.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        // An adaptor may conclude from the length alone that it has no items.
        note_read(&self.evidence);
        self.rest.size_hint()
    }
}

impl DoubleEndedIterator for Indices {
    fn next_back(&mut self) -> Option<usize> {
        note_read(&self.evidence);
        self.rest.next_back()
    }
}

impl ExactSizeIterator for Indices {}

/// The events of a [`Trace`], in order.
pub struct Iter<'a, S: ?Sized> {
    trace: &'a Trace<S>,
    indices: Indices,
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
        Iter { trace: self, indices: Indices::of::<S::Item>(self, self.evidence.types) }
    }
}
