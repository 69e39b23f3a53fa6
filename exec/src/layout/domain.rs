//! The indices of a launch.

use std::fmt;
use std::ops::Range;

use wakeline_core::Result;
use wakeline_kernel::Index;

use super::strided::checked_product;
use crate::error::invalid;

/// The indices of a launch or a subview: `0..n`, or an array of two or three such ranges.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no range of indices",
    note = "write `start..end` over `usize`, or an array of two or three of those"
)]
#[expect(private_bounds)]
pub trait Indices: Sealed {
    /// The type of the first parameter of a kernel over these indices.
    type Index: Index;

    #[doc(hidden)]
    fn ranges(&self) -> &[Range<usize>];
}

/// Seals [`Indices`], because unsafe code relies on one range for each coordinate of the index.
trait Sealed {}

impl Sealed for Range<usize> {}

impl<const R: usize> Sealed for [Range<usize>; R] {}

impl Indices for Range<usize> {
    type Index = usize;

    fn ranges(&self) -> &[Range<usize>] {
        std::slice::from_ref(self)
    }
}

impl<const R: usize> Indices for [Range<usize>; R]
where
    [usize; R]: Index,
{
    type Index = [usize; R];

    fn ranges(&self) -> &[Range<usize>] {
        self
    }
}

/// [`Indices`] that have been checked. The axes beyond the rank are `0..1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Domain {
    pub rank: usize,
    pub starts: [usize; 3],
    pub extents: [usize; 3],
    /// The number of indices. It is at most `isize::MAX`, so rounding it up cannot overflow.
    pub len: usize,
}

impl Domain {
    #[inline]
    pub fn new(ranges: &[Range<usize>]) -> Result<Self> {
        let (mut starts, mut extents) = ([0; 3], [1; 3]);
        for (axis, range) in ranges.iter().enumerate() {
            starts[axis] = range.start;
            extents[axis] = (range.end.checked_sub(range.start))
                .ok_or_else(|| invalid(format_args!("the range {range:?} runs backwards")))?;
        }
        let len = checked_product(&extents).filter(|&len| isize::try_from(len).is_ok());
        let len = len.ok_or_else(|| invalid(format_args!("{ranges:?} has too many indices")))?;
        Ok(Self { rank: ranges.len(), starts, extents, len })
    }

    #[inline]
    pub fn end(&self, axis: usize) -> usize {
        self.starts[axis] + self.extents[axis]
    }

    /// Whether every index names an element, or a row, of a view with these extents.
    #[inline]
    pub fn fits(&self, extents: &[usize; 3]) -> bool {
        self.len == 0 || (0..self.rank).all(|axis| self.end(axis) <= extents[axis])
    }

    /// The index at this position in row-major order.
    #[inline]
    #[cfg(feature = "cpu")]
    pub fn index_at(&self, position: usize) -> [usize; 3] {
        // A launch on one thread starts here, and so needs no division.
        if position == 0 {
            return self.starts;
        }
        let [_, rows, columns] = self.extents;
        let [i, j, k] = [position / columns / rows, position / columns % rows, position % columns];
        [self.starts[0] + i, self.starts[1] + j, self.starts[2] + k]
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges: Vec<_> = (0..self.rank).map(|axis| self.starts[axis]..self.end(axis)).collect();
        match &ranges[..] {
            [range] => write!(f, "{range:?}"),
            _ => write!(f, "{ranges:?}"),
        }
    }
}
