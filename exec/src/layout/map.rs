//! Finds the parts of one allocation that overlap another part, without looking at them all.

use std::collections::BTreeMap;
use std::iter;
use std::ops::Range;

use smallvec::SmallVec;

use super::strided::Layout;

/// A map from layouts to values. A search for overlaps reads the allocation as a table, and skips
/// the layouts that lie in other rows or other columns.
pub(crate) struct LayoutMap<T> {
    /// The entries by size class, then by first column, then by offset.
    groups: BTreeMap<SizeClass, BTreeMap<usize, BTreeMap<usize, Entries<T>>>>,
    len: usize,
}

type Entries<T> = SmallVec<[(Layout, T); 1]>;

/// A layout's width in columns and its span, both rounded up to a power of two, when its allocation
/// is read as rows of `pitch` elements.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SizeClass {
    pitch: usize,
    columns: usize,
    span: usize,
}

impl SizeClass {
    /// Chooses the pitch at which the layout fills the smallest fraction of each row.
    fn of(layout: &Layout) -> Self {
        let axes = iter::zip(layout.extents, layout.strides);
        let pitches = axes.filter(|&(extent, _)| extent > 1).map(|(_, stride)| stride);
        let pitch = pitches.max_by_key(|&pitch| pitch / layout.columns(pitch)).unwrap_or(1);
        let (columns, span) = (layout.columns(pitch), layout.span().len());
        Self { pitch, columns: columns.next_power_of_two(), span: span.next_power_of_two() }
    }

    /// The columns in which a layout of this size must start in order to overlap `other`. They
    /// can wrap round the end of a row.
    fn first_columns(self, other: &Layout) -> [Range<usize>; 2] {
        let (pitch, count) = (self.pitch, self.columns - 1 + other.columns(self.pitch));
        if count >= pitch {
            return [0..pitch, 0..0];
        }
        let first = (other.offset % pitch + pitch - (self.columns - 1)) % pitch;
        [first..first + count, 0..(first + count).saturating_sub(pitch)]
    }
}

impl<T> Default for LayoutMap<T> {
    fn default() -> Self {
        Self { groups: BTreeMap::new(), len: 0 }
    }
}

impl<T> LayoutMap<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The value for this layout, which is inserted as `initial()` if it is new. The layout must
    /// not be empty.
    pub fn entry(&mut self, layout: &Layout, initial: impl FnOnce() -> T) -> &mut T {
        let size = SizeClass::of(layout);
        let column = self.groups.entry(size).or_default().entry(layout.offset % size.pitch);
        let entries = column.or_default().entry(layout.offset).or_default();
        let at = entries.iter().position(|(known, _)| known == layout).unwrap_or_else(|| {
            self.len += 1;
            entries.push((*layout, initial()));
            entries.len() - 1
        });
        &mut entries[at].1
    }

    /// The values whose layouts overlap this one.
    pub fn overlapping(&self, layout: &Layout) -> impl Iterator<Item = &T> {
        let Range { start, end } = layout.span();
        let groups = self.groups.iter().filter(move |_| start < end);
        let near = groups.flat_map(move |(size, by_column)| {
            let columns = size.first_columns(layout).into_iter().flat_map(|it| by_column.range(it));
            columns.flat_map(move |(_, column)| column.range(start.saturating_sub(size.span)..end))
        });
        let entries = near.flat_map(|(_, entries)| entries);
        entries.filter(|(known, _)| known.overlaps(layout)).map(|(_, value)| value)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        self.len = 0;
        self.groups.retain(|_, by_column| {
            by_column.retain(|_, column| {
                column.retain(|_, entries| {
                    entries.retain(|(_, value)| keep(value));
                    self.len += entries.len();
                    !entries.is_empty()
                });
                !column.is_empty()
            });
            !by_column.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_each_part_that_shares_an_element() {
        let mut parts = Vec::new();
        for (offset, [planes, rows, len]) in [(0, [2, 3, 9]), (5, [1, 4, 11]), (2, [3, 2, 7])] {
            let whole = Layout::dense(offset, &[planes, rows, len]);
            for (first, width) in (0..len).flat_map(|first| [(first, 1), (first, 3)]) {
                let columns = first..len.min(first + width);
                for (planes, rows) in [(0..planes, 0..rows), (0..1, 1..rows), (0..planes, 0..1)] {
                    let part = whole.part(&[planes, rows, columns.clone()]);
                    parts.extend([part, part.transposed()]);
                }
            }
        }
        let elements = |part: &Layout| -> u64 {
            part.runs(0..part.len()).map(|run| ((1 << run.len) - 1) << run.offset).sum()
        };
        let mut map = LayoutMap::default();
        for part in &parts {
            map.entry(part, || *part);
        }
        for part in &parts {
            let found: Vec<_> = map.overlapping(part).collect();
            let mut sharing = parts.iter().filter(|other| elements(other) & elements(part) != 0);
            assert!(sharing.all(|other| found.contains(&other)), "{part:?}");
            assert!(found.iter().all(|other| other.overlaps(part)), "{part:?}");
        }
    }
}
