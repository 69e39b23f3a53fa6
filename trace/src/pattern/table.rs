//! The hits of one leaf, with the ids of their captured values.

use std::ops::Range;

use wakeline_core::internal::growth;

/// Stands for the id of a variable that has no value yet.
pub(super) const UNBOUND: u32 = u32::MAX;

/// A row for each hit, and a column for each capture of the step. Rows are added as the search asks
/// for them, so an early match reads few events.
#[derive(Default)]
pub(super) struct MatchTable {
    /// The events that have been tested.
    pub scanned: Range<usize>,
    /// For each row, the position of its event.
    pub positions: Vec<u32>,
    /// For each row, one id for each of the step's captures.
    pub ids: Vec<u32>,
    /// One index for each column, and then one with all rows in a single group. It is empty until
    /// every event has been tested.
    pub indices: Vec<RowIndex>,
    /// Where the last `seek` ended; the next is usually close.
    hint: usize,
}

/// The rows, grouped by the id in one column.
pub(super) struct RowIndex {
    /// For each id, where its group starts in `rows`.
    starts: Vec<u32>,
    pub rows: Vec<u32>,
    /// Lets `for_every!` jump over events that triggers own. For such a place in `rows`, it holds a
    /// later place with no free event in between, or 0.
    pub skips: Vec<u32>,
}

impl MatchTable {
    /// The first row whose event is at or after the position `from`, or else the number of rows.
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

    /// The ids in one row. `width` is the number of columns.
    #[inline]
    pub fn row(&self, row: usize, width: usize) -> &[u32] {
        &self.ids[row * width..(row + 1) * width]
    }

    /// Whether the row has the `wanted` ids. `UNBOUND` fits any id.
    #[inline]
    pub fn fits(&self, row: usize, wanted: &[u32]) -> bool {
        let mut pairs = wanted.iter().zip(self.row(row, wanted.len()));
        pairs.all(|(&wanted, &id)| wanted == UNBOUND || wanted == id)
    }

    /// Builds the indices. The rows from `earliest` on were added last, but their events come
    /// first.
    pub fn build_indices(&mut self, width: usize, earliest: usize) {
        let rows = self.positions.len();
        let column =
            |column| RowIndex::new(rows, earliest, |row| self.ids[row * width + column] as usize);
        self.indices =
            (0..width).map(column).chain([RowIndex::new(rows, earliest, |_| 0)]).collect();
    }

    /// Picks the index with the fewest rows for the `wanted` ids. Returns its number, and the
    /// places in its `rows` whose events are at or after the position `from`.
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

impl RowIndex {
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
        self.starts.get(id..id + 2).map_or(0..0, |it| it[0] as usize..it[1] as usize)
    }
}
