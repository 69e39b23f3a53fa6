//! Shows a search the events of a trace together with some that it lacks, each in its place.

use std::fmt;
use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::scanner::Scanner;
use super::subject::Events;

/// A missing event, put back.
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
    pub fn new(
        inner: &'a dyn Scanner,
        extras: &'a [Extra<'a>],
        sees: &dyn Fn(usize) -> bool,
    ) -> Self {
        let places = extras.iter().enumerate().map(|(number, it)| it.before + number).collect();
        let mut visible = vec![Vec::new(); inner.leaves()];
        for (number, extra) in extras.iter().enumerate() {
            extra
                .leaves
                .iter()
                .filter(|&&leaf| sees(leaf))
                .for_each(|&leaf| visible[leaf].push(number));
        }
        Self { inner, extras, places, visible }
    }

    /// The index in the trace of the first of its events at or after `index`.
    fn to_inner(&self, index: usize) -> usize {
        index - self.places.partition_point(|&place| place < index)
    }
}

impl Scanner for Merged<'_> {
    fn leaves(&self) -> usize {
        self.inner.leaves()
    }

    fn find(&self, leaf: usize, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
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

    fn probe(&self, _: usize, _: usize, _: &mut Probe<'_>) -> bool {
        unreachable!("only a report asks, and merged events get none")
    }

    fn probe_missed(&self, leaf: usize, event: &dyn AnyEvent, probe: &mut Probe<'_>) -> bool {
        self.inner.probe_missed(leaf, event, probe)
    }

    fn path(&self, leaf: usize) -> Option<&'static str> {
        self.inner.path(leaf)
    }
}

impl Events for Merged<'_> {
    fn count(&self) -> usize {
        self.inner.count() + self.extras.len()
    }

    fn write(&self, _: usize, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        unreachable!("only a report asks, and merged events get none")
    }
}
