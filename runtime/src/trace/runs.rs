//! Lends the events of one type as slices, so that a search reads neither the order nor the
//! events of other types.

use std::any::TypeId;
use std::ops::Range;

use super::Trace;
use crate::event::Event;

/// So many events are lent one by one, since a match is often close.
const NEARBY: usize = 64;
const GROWTH: usize = 16;

impl<S: ?Sized> Trace<S> {
    /// The first `E` at `indices` and perhaps some that follow, with the indices that they span.
    /// Finding a run's end has a cost, so runs grow with the events that the caller has `passed`.
    #[inline]
    pub(crate) fn run<E: Event>(
        &self,
        indices: Range<usize>,
        passed: usize,
    ) -> Option<(&[E], Range<usize>)> {
        if passed == 0 {
            self.expect_loaded(std::any::type_name::<E>());
        }
        let (first, event) = indices.clone().find_map(|index| Some((index, self.typed(index)?)))?;
        if passed >= NEARBY && self.picked.is_none() && self.has_one_column(TypeId::of::<E>()) {
            let start = self.entry(first);
            let window = first..indices.end.min(first + passed.saturating_mul(GROWTH));
            let last =
                window.into_iter().rfind(|&index| self.entry(index).column == start.column)?;
            let rows = self.store.columns[start.column as usize].typed()?;
            return Some((
                &rows[start.row as usize..=self.entry(last).row as usize],
                first..last + 1,
            ));
        }
        Some((std::slice::from_ref(event), first..first + 1))
    }

    fn has_one_column(&self, event_type: TypeId) -> bool {
        self.store.columns.iter().filter(|column| column.event_type == event_type).count() == 1
    }

    /// The index of the event at `offset` in the run that spans `indices`. A bisection that walks
    /// from each midpoint to the next event of the run, and never over one stretch twice.
    pub(crate) fn index_in_run(&self, mut indices: Range<usize>, offset: usize) -> usize {
        let first = self.entry(indices.start);
        let row = first.row as usize + offset;
        while indices.len() > 1 {
            let middle = indices.start + indices.len() / 2;
            let next =
                (middle..indices.end).find(|&index| self.entry(index).column == first.column);
            match next.filter(|&index| self.entry(index).row as usize <= row) {
                Some(index) => indices.start = index,
                None => indices.end = middle,
            }
        }
        indices.start
    }
}
