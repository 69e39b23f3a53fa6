//! The hits of one leaf, with the ids of their captured values.

/// Stands for the id of a variable that has no value yet.
pub(super) const UNBOUND: u32 = u32::MAX;

/// Stands in a row for a capture that its leaf does not have, and so fits any id.
pub(super) const ANY: u32 = u32::MAX - 1;

/// A row for each hit, and a column for each capture of the step. Rows are added as the search asks
/// for them, so an early match reads few events.
#[derive(Default)]
pub(super) struct MatchTable {
    /// The events that have been tested.
    pub scanned: std::ops::Range<usize>,
    /// For each row, the position of its event.
    pub positions: Vec<u32>,
    /// For each row, one id for each of the step's captures.
    pub ids: Vec<u32>,
    /// The number of columns.
    pub width: usize,
    /// Set once every event has been tested. The rows from this one on were added last, but their events come
    /// first.
    pub earliest: Option<usize>,
    /// Where the last `seek` ended; the next is usually close.
    hint: usize,
}

impl MatchTable {
    /// The first row whose event is at or after the position `from`, or else the number of rows.
    #[inline]
    pub fn seek(&mut self, from: usize) -> usize {
        self.hint = seek_near(&self.positions, self.hint, from as u32);
        self.hint
    }

    /// The ids in one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.ids[row * self.width..(row + 1) * self.width]
    }

    /// Whether the row has the `wanted` ids.
    #[inline]
    pub fn fits(&self, row: usize, wanted: &[u32]) -> bool {
        wanted.iter().zip(self.row(row)).all(|(&wanted, &id)| agree(wanted, id))
    }

    /// The columns, among the first 64, in which a row must have the `wanted` id.
    #[inline]
    pub fn key_columns(&self, wanted: &[u32]) -> u64 {
        let columns = wanted.iter().zip(&self.ids).zip(0..u64::BITS);
        columns.fold(0, |all, ((&wanted, &id), column)| {
            all | u64::from(wanted != UNBOUND && id != ANY) << column
        })
    }

    /// The rows of a complete table, in the order of their events.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        let earliest = self.earliest.expect("every event has been tested");
        (earliest..self.positions.len()).chain(0..earliest)
    }
}

/// Whether a variable with the value `known` can take a row's `id`.
#[inline(always)]
pub(super) fn agree(known: u32, id: u32) -> bool {
    known == id || known == UNBOUND || id == ANY
}

/// The index of the first of the `sorted` numbers that is at least `least`. It takes time in the logarithm of
/// the distance from `hint`.
#[inline(always)]
pub(super) fn seek_near(sorted: &[u32], hint: usize, least: u32) -> usize {
    if hint < sorted.len() && sorted[hint] < least {
        if hint + 1 == sorted.len() || sorted[hint + 1] >= least {
            return hint + 1;
        }
    } else if hint == 0 || sorted[hint - 1] < least {
        return hint;
    }
    gallop(sorted, hint, least)
}

fn gallop(sorted: &[u32], hint: usize, least: u32) -> usize {
    let (mut start, mut end, mut stride) = (hint, hint, 2);
    while end < sorted.len() && sorted[end] < least {
        (start, end, stride) = (end, sorted.len().min(end + stride), 2 * stride);
    }
    while start > 0 && sorted[start - 1] >= least {
        (start, end, stride) = (start.saturating_sub(stride), start, 2 * stride);
    }
    start + sorted[start..end].partition_point(|&number| number < least)
}

/// A hash of some ids. Lists that differ only by 1 in their last id get neighbouring hashes, so a table that is
/// filled and read in the order of the events has few cache misses.
#[inline]
pub(super) fn hash_of(seed: u64, ids: impl Iterator<Item = u32>) -> u32 {
    let mix = |hash: u64| ((hash ^ hash >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15)).rotate_left(32);
    ids.fold(mix(seed), |hash, id| mix(hash).wrapping_add(id.into())) as u32
}
