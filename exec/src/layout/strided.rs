//! Where a view's elements lie in its allocation.

use std::iter;
use std::ops::Range;

use wakeline_kernel::{Coordinates, MAX_RANK};

/// A row-major or column-major array within an allocation, counted in elements. The axes beyond the
/// rank have extent 1 and stride 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub rank: usize,
    pub offset: usize,
    pub extents: Coordinates,
    /// The stride of the last axis is 1, or else that of the first.
    pub strides: Coordinates,
}

/// Elements that are neighbours in memory.
#[derive(Debug, PartialEq)]
pub(crate) struct Run {
    /// The position of the first element, in row-major order.
    pub position: usize,
    pub offset: usize,
    pub len: usize,
}

/// The product of `extents`, unless it overflows.
#[inline]
pub(crate) fn checked_product(extents: &[usize]) -> Option<usize> {
    if extents.contains(&0) {
        return Some(0);
    }
    extents.iter().try_fold(1_usize, |product, &extent| product.checked_mul(extent))
}

impl Layout {
    /// A row-major layout with no gaps. The product of `shape` must not overflow.
    pub fn dense(offset: usize, shape: &[usize]) -> Self {
        let (mut extents, mut strides) = ([1; MAX_RANK], [1_usize; MAX_RANK]);
        extents[..shape.len()].copy_from_slice(shape);
        for axis in (1..shape.len()).rev() {
            // The product can only wrap where there are no elements.
            strides[axis - 1] = strides[axis].wrapping_mul(extents[axis]);
        }
        Self { rank: shape.len(), offset, extents, strides }
    }

    /// The same elements with their axes in reverse order.
    pub fn transposed(mut self) -> Self {
        self.extents[..self.rank].reverse();
        self.strides[..self.rank].reverse();
        self
    }

    /// Whether the elements of a row lie apart, and those along the first axis together.
    #[inline]
    pub fn is_column_major(&self) -> bool {
        self.strides[self.rank - 1] != 1
    }

    /// The same elements, transposed if need be so that their positions rise with their offsets.
    pub fn in_memory_order(self) -> Self {
        self.in_order_of(&self)
    }

    /// The same elements, transposed if `other` must be. A copy between two layouts of one shape can
    /// then run through `other` in the order of its memory.
    pub fn in_order_of(self, other: &Self) -> Self {
        if other.is_column_major() { self.transposed() } else { self }
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.extents[..self.rank]
    }

    pub fn len(&self) -> usize {
        self.shape().iter().fold(1, |len, &extent| len.wrapping_mul(extent))
    }

    /// The offsets from the first element to just past the last, with any gaps between.
    pub fn span(&self) -> Range<usize> {
        let last = || self.offset_of(self.extents.map(|extent| extent - 1));
        self.offset..if self.len() == 0 { self.offset } else { last() + 1 }
    }

    /// Whether two layouts of one allocation may share an element. The answer is exact if both were
    /// cut from the same shape. Otherwise it may be a false "yes".
    pub fn overlaps(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.span(), other.span());
        ours.start.max(theirs.start) < ours.end.min(theirs.end)
            && (self.offset == other.offset
                || !self.strides[..self.rank]
                    .iter()
                    .chain(&other.strides[..other.rank])
                    .any(|&it| self.interleaves(other, it)))
    }

    /// Whether the two lie in different columns, if the allocation is read as rows of `period`
    /// elements. Neither may be empty.
    fn interleaves(&self, other: &Self, period: usize) -> bool {
        let gap = (other.offset % period + period - self.offset % period) % period;
        self.columns(period) <= gap && gap + other.columns(period) <= period
    }

    /// How many columns lie from the first element's to the last's, if the allocation is read as rows of `pitch` elements.
    pub fn columns(&self, pitch: usize) -> usize {
        let axes = iter::zip(self.shape(), self.strides).filter(|(_, stride)| stride % pitch != 0);
        1 + axes.map(|(extent, stride)| (extent - 1) * stride).sum::<usize>()
    }

    pub fn has_gaps(&self) -> bool {
        self.span().len() != self.len()
    }

    /// Whether the elements follow one another in row-major order, with no gaps.
    pub fn is_contiguous(&self) -> bool {
        let is_line = || self.len() == 0 || self.shape().contains(&self.len());
        !self.has_gaps() && (!self.is_column_major() || is_line())
    }

    /// Why the elements are not contiguous, if they are not.
    pub fn why_not_contiguous(&self) -> Option<&'static str> {
        (!self.is_contiguous()).then(|| match self.is_column_major() {
            true => "it is column-major; use its `transposed()`, which is row-major",
            false => "it has gaps between its rows",
        })
    }

    fn offset_of(&self, at: Coordinates) -> usize {
        self.offset + iter::zip(at, self.strides).map(|(i, stride)| i * stride).sum::<usize>()
    }

    /// The layout of a subview. The ranges must lie within the extents.
    pub fn part(&self, ranges: &[Range<usize>]) -> Self {
        let (mut part, mut first) = (*self, [0; MAX_RANK]);
        for (axis, range) in ranges.iter().enumerate() {
            (first[axis], part.extents[axis]) = (range.start, range.len());
        }
        // An empty part keeps an offset that is known to lie within the allocation.
        if part.len() > 0 {
            part.offset = self.offset_of(first);
        }
        part
    }

    /// The same elements at a rank that is no lower, with new axes in front.
    pub fn widened(&self, rank: usize) -> Self {
        let mut wide = Self { rank, ..*self };
        wide.extents.rotate_right(rank - self.rank);
        wide.strides.rotate_right(rank - self.rank);
        wide
    }

    /// The elements at these row-major positions, as runs with no gaps.
    pub fn runs(&self, mut positions: Range<usize>) -> impl Iterator<Item = Run> + use<> {
        let flat = self.is_contiguous().then(|| Self::dense(self.offset, &[self.len()]));
        let layout = flat.unwrap_or(*self);
        let (last, mut at, mut rest) = (layout.rank - 1, [0; MAX_RANK], positions.start);
        for axis in (0..=last).rev().filter(|_| !positions.is_empty()) {
            (at[axis], rest) = (rest % layout.extents[axis], rest / layout.extents[axis]);
        }
        let longest = if layout.is_column_major() { 1 } else { usize::MAX };
        iter::from_fn(move || {
            let position = positions.clone().next()?;
            let len = positions.len().min(layout.extents[last] - at[last]).min(longest);
            let run = Run { position, offset: layout.offset_of(at), len };
            positions.start += len;
            at[last] += len;
            let mut axis = last;
            while axis > 0 && at[axis] == layout.extents[axis] {
                (at[axis], at[axis - 1]) = (0, at[axis - 1] + 1);
                axis -= 1;
            }
            Some(run)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_a_part_stop_at_the_end_of_each_row() {
        let part = Layout::dense(0, &[4, 10]).part(&[1..4, 2..5]);
        let runs: Vec<_> = part.runs(1..7).map(|run| (run.position, run.offset, run.len)).collect();
        assert_eq!(runs, [(1, 13, 2), (3, 22, 3), (6, 32, 1)]);
        assert_eq!(part.span(), 12..35);
    }

    fn parts(whole: Layout) -> Vec<(Layout, u32)> {
        let mut all = vec![Vec::new()];
        for &extent in whole.shape() {
            let ranges = (0..extent).flat_map(|start| (start..=extent).map(move |end| start..end));
            let longer = |range: Range<usize>| {
                Vec::from_iter(
                    all.iter().map(|it| [&it[..], std::slice::from_ref(&range)].concat()),
                )
            };
            all = ranges.flat_map(longer).collect();
        }
        let elements = |part: Layout| {
            part.runs(0..part.len()).map(|run| ((1_u32 << run.len) - 1) << run.offset).sum()
        };
        all.iter().map(|ranges| whole.part(ranges)).map(|part| (part, elements(part))).collect()
    }

    #[test]
    fn no_overlap_is_missed_and_parts_of_one_shape_have_no_false_one() {
        let shapes = [(0, &[2, 3, 3][..]), (0, &[3, 4]), (1, &[3, 5]), (2, &[4, 3]), (3, &[9])];
        let row_major = shapes.map(|(offset, shape)| Layout::dense(offset, shape));
        let others = [row_major[2].transposed(), Layout::dense(1, &[2, 2, 1, 2]).transposed()];
        let shapes = Vec::from_iter(row_major.into_iter().chain(others).map(parts));
        let all = Vec::from_iter((0..).zip(&shapes).flat_map(|(at, it)| iter::repeat(at).zip(it)));
        for (our_shape, (ours, our_elements)) in &all {
            for (their_shape, (theirs, their_elements)) in &all {
                let share = our_elements & their_elements != 0;
                if share || our_shape == their_shape {
                    assert_eq!(ours.overlaps(theirs), share, "{ours:?} and {theirs:?}");
                }
            }
        }
    }

    #[test]
    fn whole_rows_are_one_run() {
        let rows = Layout::dense(0, &[4, 3, 10]).part(&[1..3, 0..3, 0..10]);
        assert_eq!(
            rows.runs(0..60).collect::<Vec<_>>(),
            [Run { position: 0, offset: 30, len: 60 }]
        );
    }
}
