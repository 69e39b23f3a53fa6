//! Shows a search the events of a trace together with some that the trace lacks, each in its place.
//! `risk` uses this to find out whether the missing events would change a verdict.

use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::scanner::Scanner;

/// A missing event, put back.
#[derive(Clone, Copy)]
pub(super) struct Inserted<'a> {
    /// The index of the recorded event that comes after this one.
    pub before: usize,
    /// `None` for a sample. Only steps with no captures match samples, so there is nothing to read.
    pub event: Option<&'a dyn AnyEvent>,
    /// The leaves that match it.
    pub leaves: &'a [usize],
}

pub(super) struct Merged<'a> {
    inner: &'a dyn Scanner,
    inserted: &'a [Inserted<'a>],
    /// For each inserted event, its position among all the events.
    places: Vec<usize>,
    /// For each leaf, the numbers of the inserted events that it matches.
    visible: Vec<Vec<usize>>,
}

impl<'a> Merged<'a> {
    /// `inserted` must be in order. Only the leaves for which `sees` is true can match those
    /// events.
    pub fn new(inner: &'a dyn Scanner, inserted: &'a [Inserted<'a>], sees: &[bool]) -> Self {
        let places = inserted.iter().enumerate().map(|(number, it)| it.before + number).collect();
        let mut visible = vec![Vec::new(); inner.leaves()];
        for (number, event) in inserted.iter().enumerate() {
            for &leaf in event.leaves.iter().filter(|&&leaf| sees[leaf]) {
                visible[leaf].push(number);
            }
        }
        Self { inner, inserted, places, visible }
    }

    /// Converts a position among all the events to the index of the next recorded event.
    fn to_inner(&self, index: usize) -> usize {
        index - self.places.partition_point(|&place| place < index)
    }

    pub fn len(&self) -> usize {
        self.inner.count() + self.inserted.len()
    }

    /// [`Scanner::find`] over the recorded and the inserted events.
    pub fn find(&self, leaf: usize, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        let visible = &self.visible[leaf];
        let next = visible.get(visible.partition_point(|&it| self.places[it] < range.start));
        let next = next.copied().filter(|&it| self.places[it] < range.end);
        let end = next.map_or(range.end, |it| self.places[it]);
        let found = self.inner.find(leaf, self.to_inner(range.start)..self.to_inner(end), probe);
        if let Some(found) = found {
            return Some(found + self.inserted.partition_point(|event| event.before <= found));
        }
        if let Some(event) = self.inserted[next?].event {
            probe.bindings.iter_mut().for_each(|bindings| bindings.ids.clear());
            self.inner.probe_missing(leaf, event, probe);
        }
        Some(end)
    }
}
