//! Iterators over a trace. They pass its evidence on to the assertions that read them.

use std::ops::Range;

use wakeline_core::EventSet;

use super::Trace;
use super::evidence::{Evidence, TypeSet, note_iterator, note_read};

/// The indices of a trace, for an iterator that users get.
pub(super) struct Indices {
    evidence: Evidence,
    rest: Range<usize>,
}

impl Indices {
    /// For an iterator that gives the events of these types, each as an `I`.
    pub fn of<I: ?Sized>(trace: &Trace<impl ?Sized>, types: &'static TypeSet) -> Self {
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
