//! The events that one leaf accepts, with the ids of their captured values.

use std::ops::Range;

use wakeline_core::internal::growth;

/// Stands for the id of a variable that has no value yet.
pub(super) const UNBOUND: u32 = u32::MAX;

/// Rows are added as the search asks for them, so an early match reads few events.
#[derive(Default)]
pub(super) struct Table {
    /// The events that have been tested.
    pub scanned: Range<usize>,
    pub positions: Vec<u32>,
    /// For each row, one id for each of the step's captures.
    pub ids: Vec<u32>,
    /// One for each capture, then one of all rows. Made only when every event has been tested.
    pub indices: Vec<Index>,
    /// Where the last `seek` ended; the next is usually close.
    hint: usize,
}

/// The rows, grouped by the id in one column.
pub(super) struct Index {
    starts: Vec<u32>,
    pub rows: Vec<u32>,
    /// For a place in `rows` whose event is taken, a later place with none free in between.
    pub skips: Vec<u32>,
}

impl Table {
    /// The first row so far at or after the event `from`.
    #[inline]
    pub fn seek(&mut self, from: usize) -> usize {
        let (positions, from) = (&self.positions, from as u32);
        let is_first = |row: usize| {
            row <= positions.len()
                && (row == positions.len() || positions[row] >= from)
                && (row == 0 || positions[row - 1] < from)
        };
        if is_first(self.hint + 1) {
            self.hint += 1;
        } else if !is_first(self.hint) {
            self.hint = positions.partition_point(|&position| position < from);
        }
        self.hint
    }

    #[inline]
    pub fn row(&self, row: usize, width: usize) -> &[u32] {
        &self.ids[row * width..(row + 1) * width]
    }

    #[inline]
    pub fn fits(&self, row: usize, wanted: &[u32]) -> bool {
        let mut pairs = wanted.iter().zip(self.row(row, wanted.len()));
        pairs.all(|(&wanted, &id)| wanted == UNBOUND || wanted == id)
    }

    /// The rows from `earliest` on were added last but come first in the trace.
    pub fn build_indices(&mut self, width: usize, earliest: usize) {
        let rows = self.positions.len();
        let column =
            |column| Index::new(rows, earliest, |row| self.ids[row * width + column] as usize);
        self.indices = (0..width).map(column).chain([Index::new(rows, earliest, |_| 0)]).collect();
    }

    /// The index that narrows `wanted` most, and its places at or after the event `from`.
    #[inline]
    pub fn narrowest(&self, wanted: &[u32], from: usize) -> (usize, Range<usize>) {
        let mut best = (wanted.len(), 0..self.positions.len());
        for (column, &id) in wanted.iter().enumerate() {
            if id != UNBOUND {
                let group = self.indices[column].group(id as usize);
                if group.len() < best.1.len() {
                    best = (column, group);
                }
            }
        }
        let rows = &self.indices[best.0].rows[best.1.clone()];
        best.1.start += rows.partition_point(|&row| (self.positions[row as usize] as usize) < from);
        best
    }
}

impl Index {
    /// A counting sort, which keeps each group in the order of the trace.
    fn new(count: usize, earliest: usize, id_of: impl Fn(usize) -> usize) -> Self {
        let groups = (0..count).map(&id_of).max().map_or(0, |id| id + 1);
        let mut starts = growth::filled(0_u32, groups + 1);
        (0..count).for_each(|row| starts[id_of(row)] += 1);
        (0..groups).for_each(|id| starts[id + 1] += starts[id]);
        let mut rows = growth::filled(0, count);
        for row in (earliest..count).chain(0..earliest).rev() {
            let start = &mut starts[id_of(row)];
            *start -= 1;
            rows[*start as usize] = row as u32;
        }
        Self { starts, rows, skips: vec![0; count] }
    }

    #[inline]
    fn group(&self, id: usize) -> Range<usize> {
        match self.starts.get(id..id + 2) {
            Some(bounds) => bounds[0] as usize..bounds[1] as usize,
            None => 0..0,
        }
    }
}
