//! Shows a search the events of a trace together with some that it lacks, each in its place.

use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::scanner::Scanner;

/// A missing event, put back.
#[derive(Clone, Copy)]
pub(super) struct Extra<'a> {
    /// The index of the trace's event that comes after it.
    pub before: usize,
    /// `None` for a sample. Only steps with no captures take those, so it need not be tested again.
    pub event: Option<&'a dyn AnyEvent>,
    /// The leaves that match it.
    pub leaves: &'a [usize],
}

pub(super) struct Merged<'a> {
    inner: &'a dyn Scanner,
    extras: &'a [Extra<'a>],
    /// The index of each extra among all the events.
    places: Vec<usize>,
    /// For each leaf, the extras that it may take.
    visible: Vec<Vec<usize>>,
}

impl<'a> Merged<'a> {
    /// `extras` are in order. Only the leaves that pass `sees` can take them.
    pub fn new(inner: &'a dyn Scanner, extras: &'a [Extra<'a>], sees: &[bool]) -> Self {
        let places = extras.iter().enumerate().map(|(number, it)| it.before + number).collect();
        let mut visible = vec![Vec::new(); inner.leaves()];
        for (number, extra) in extras.iter().enumerate() {
            for &leaf in extra.leaves.iter().filter(|&&leaf| sees[leaf]) {
                visible[leaf].push(number);
            }
        }
        Self { inner, extras, places, visible }
    }

    /// The index in the trace of the first of its events at or after `index`.
    fn to_inner(&self, index: usize) -> usize {
        index - self.places.partition_point(|&place| place < index)
    }

    pub fn len(&self) -> usize {
        self.inner.count() + self.extras.len()
    }

    pub fn find(&self, leaf: usize, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        let visible = &self.visible[leaf];
        let next = visible.get(visible.partition_point(|&it| self.places[it] < range.start));
        let next = next.copied().filter(|&it| self.places[it] < range.end);
        let end = next.map_or(range.end, |it| self.places[it]);
        let found = self.inner.find(leaf, self.to_inner(range.start)..self.to_inner(end), probe);
        if let Some(found) = found {
            return Some(found + self.extras.partition_point(|extra| extra.before <= found));
        }
        if let Some(event) = self.extras[next?].event {
            probe.bindings.iter_mut().for_each(|bindings| bindings.ids.clear());
            self.inner.probe_missed(leaf, event, probe);
        }
        Some(end)
    }
}
