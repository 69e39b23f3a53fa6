//! Lends the events of one type as slices, so that a search reads neither the entries nor the
//! events of other types.
//!
//! A *run* is a slice of one column whose events all belong to the selection, with no event of the
//! same type from another column between them.
//!
//! Users' tests run in debug builds, where nothing is inlined by default, so the loops here are
//! plain ones that make no calls.

use std::any::TypeId;
use std::ops::Range;

use wakeline_core::Event;
use wakeline_core::internal::{Column, Entry};

use super::selection::Selection;
use crate::tuning::{MIXED_RUN_WINDOW, RUN_WINDOW, RUN_WINDOW_GROWTH};

/// A selection's entries as plain slices.
struct EntryLookup<'a> {
    /// Empty if there is one column.
    order: &'a [Entry],
    /// Empty if the selected events are consecutive.
    picked: &'a [u32],
    start: usize,
}

impl EntryLookup<'_> {
    #[inline(always)]
    fn at(&self, index: usize) -> Entry {
        let index = self.start + index;
        let position = if index < self.picked.len() { self.picked[index] as usize } else { index };
        if position < self.order.len() {
            self.order[position]
        } else {
            Entry { column: 0, row: position as u32 }
        }
    }

    /// The indices of the first event of a type, and of the last event of the run that it starts.
    ///
    /// Finding the end of a run costs time, which is wasted if a match comes early. So the end is
    /// sought within a window, which grows with the number of events that the caller has `passed`
    /// without a match.
    #[inline(always)]
    fn run(
        &self,
        columns: &[Column],
        event_type: TypeId,
        Range { start: mut first, end }: Range<usize>,
        passed: usize,
    ) -> Option<[usize; 2]> {
        while first < end && columns[self.at(first).column as usize].event_type != event_type {
            first += 1;
        }
        if first >= end {
            return None;
        }
        let Entry { column, row } = self.at(first);
        let Column { kind, has_siblings, .. } = columns[column as usize];
        let mut last = first;
        if self.picked.is_empty() && self.order.is_empty() {
            last = end - 1;
        } else if passed == 0 {
            // A match is often the very next event.
        } else if self.picked.is_empty() && !has_siblings {
            last = end.min(first + RUN_WINDOW + passed.saturating_mul(RUN_WINDOW_GROWTH)) - 1;
            while self.at(last).column != column {
                last -= 1;
            }
        } else {
            let (end, mut index, mut row) =
                (end.min(first + MIXED_RUN_WINDOW + passed), first + 1, row + 1);
            while index < end {
                // Without this test, a search of several threads' events takes up to twice as long.
                let entry = if self.picked.is_empty() {
                    self.order[self.start + index]
                } else {
                    self.at(index)
                };
                if entry.column == column && entry.row == row {
                    (last, row) = (index, row + 1);
                } else if columns[entry.column as usize].kind == kind {
                    break;
                }
                index += 1;
            }
        }
        Some([first, last])
    }
}

impl Selection {
    #[inline(always)]
    fn entry_lookup(&self) -> EntryLookup<'_> {
        let picked = match &self.picked {
            Some(picked) => &**picked,
            None => &[],
        };
        EntryLookup { order: &self.log.order.entries, picked, start: self.range.start }
    }

    /// The run that starts at the first `E` within `indices`, and the indices that the run spans.
    #[inline]
    pub fn run<E: Event>(
        &self,
        indices: Range<usize>,
        passed: usize,
    ) -> Option<(&[E], Range<usize>)> {
        let (entries, columns) = (self.entry_lookup(), self.log.columns.as_slice());
        let [first, last] = entries.run(columns, const { TypeId::of::<E>() }, indices, passed)?;
        let Entry { column, row } = entries.at(first);
        let rows = row as usize..entries.at(last).row as usize + 1;
        Some((&columns[column as usize].typed()?[rows], first..last + 1))
    }

    /// The index of the event at `offset` in the run that spans `indices`.
    ///
    /// This is a binary search. A midpoint may be an event of another type, so the search walks
    /// from there to the run's next event. It never walks over a stretch twice.
    pub fn index_in_run(&self, indices: Range<usize>, offset: usize) -> usize {
        let (entries, Range { mut start, mut end }) = (self.entry_lookup(), indices);
        let first = entries.at(start);
        let row = first.row + offset as u32;
        let (mut from_start, mut from_end) = (offset, (entries.at(end - 1).row - row) as usize);
        // `from_start` events of the run come before the wanted one, and `from_end` after it. Each
        // has an index of its own, so the two counts narrow the search from both ends.
        while from_start > 0 && start + from_start + from_end + 1 < end {
            let middle = (start + from_start + end - from_end) / 2;
            let mut next = middle;
            while next < end && entries.at(next).column != first.column {
                next += 1;
            }
            let found = if next < end { entries.at(next).row } else { row + from_end as u32 + 1 };
            if found <= row {
                (start, from_start) = (next, (row - found) as usize);
            } else {
                (end, from_end) = (middle, (found - row - 1) as usize);
            }
        }
        start + from_start
    }
}
