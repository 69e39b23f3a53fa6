//! The indices of a launch, and the order in which positions name them.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;

use wakeline_core::Result;
use wakeline_kernel::{Coordinates, MAX_RANK};

use super::strided::checked_product;
use crate::error::invalid;

/// [`Indices`](super::Indices) that have been checked: all those in a box, or those of one colour.
/// The axes beyond the rank are `0..1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Domain {
    pub rank: usize,
    pub starts: Coordinates,
    pub extents: Coordinates,
    /// The number of indices. It is at most `isize::MAX`, so rounding it up cannot overflow.
    pub len: usize,
    pub colour: Colour,
    /// Whether positions run along the first axis fastest, in place of the last.
    pub is_column_major: bool,
}

/// Which of the indices in its box a domain has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Colour {
    All,
    /// Those whose coordinates, counted from the box's first, have a sum with this parity.
    ///
    /// In either order, the box's indices `2 * p` and `2 * p + 1` differ in colour. So position `p`
    /// is whichever of the two has the right one.
    Checkerboard {
        parity: usize,
    },
    /// The box's first index, and those that are whole steps from it along each axis.
    Strided {
        steps: [NonZeroUsize; MAX_RANK],
    },
}

/// Indices at consecutive positions that differ along only one axis.
#[cfg(feature = "cpu")]
pub(crate) struct Line {
    pub first: Coordinates,
    /// The difference between one index and the next.
    pub step: Coordinates,
    pub len: usize,
}

impl Domain {
    #[inline]
    pub fn new(ranges: &[Range<usize>]) -> Result<Self> {
        let (mut starts, mut extents) = ([0; MAX_RANK], [1; MAX_RANK]);
        for (axis, range) in ranges.iter().enumerate() {
            starts[axis] = range.start;
            extents[axis] = (range.end.checked_sub(range.start))
                .ok_or_else(|| invalid(format_args!("the range {range:?} runs backwards")))?;
        }
        let rank = ranges.len();
        let len = checked_product(&extents[..rank]).filter(|&len| isize::try_from(len).is_ok());
        let len = len.ok_or_else(|| invalid(format_args!("{ranges:?} has too many indices")))?;
        Ok(Self { rank, starts, extents, len, colour: Colour::All, is_column_major: false })
    }

    /// Keeps the indices whose coordinates have a sum with this parity.
    pub(super) fn checkerboard(self, parity: usize) -> Self {
        let parity = self.starts.iter().fold(parity, |parity, start| parity ^ (start & 1));
        Self { len: (self.len + 1 - parity) / 2, colour: Colour::Checkerboard { parity }, ..self }
    }

    /// Keeps the indices that leave these remainders when they are divided by the steps, and shrinks
    /// the box to them.
    pub(super) fn strided(mut self, steps: &[usize], remainders: &[usize]) -> Result<Self> {
        let mut all_steps = [NonZeroUsize::MIN; MAX_RANK];
        for (axis, (&step, &remainder)) in steps.iter().zip(remainders).enumerate() {
            all_steps[axis] =
                NonZeroUsize::new(step).filter(|_| remainder < step).ok_or_else(|| {
                    invalid(format_args!("a stride of {step} has no colour {remainder}"))
                })?;
            let found = self.starts[axis] % step;
            let skipped =
                if found <= remainder { remainder - found } else { step - (found - remainder) };
            let skipped = skipped.min(self.extents[axis]);
            self.starts[axis] += skipped;
            let left = self.extents[axis] - skipped;
            self.extents[axis] = left.checked_sub(1).map_or(0, |last| last - last % step + 1);
        }
        self.colour = Colour::Strided { steps: all_steps };
        let counts: Coordinates = std::array::from_fn(|axis| self.count(axis));
        self.len = checked_product(&counts).expect("the box has more");
        Ok(self)
    }

    #[inline]
    pub fn end(&self, axis: usize) -> usize {
        self.starts[axis] + self.extents[axis]
    }

    /// The box's range along each axis.
    #[inline]
    pub fn ranges(&self) -> [Range<usize>; MAX_RANK] {
        std::array::from_fn(|axis| self.starts[axis]..self.end(axis))
    }

    /// Whether every index in the box names an element, or a row, of a view with these extents.
    #[inline]
    pub fn fits(&self, extents: &Coordinates) -> bool {
        self.len == 0 || (0..self.rank).all(|axis| self.end(axis) <= extents[axis])
    }

    /// Whether a view of this shape has the domain's rank, and holds each index and all that are up
    /// to `margin` from it along each axis.
    #[inline]
    pub fn has_margin(&self, shape: &[usize], margin: usize) -> bool {
        let has_room = |axis: usize| {
            self.starts[axis] >= margin && shape[axis].checked_sub(self.end(axis)) >= Some(margin)
        };
        shape.len() == self.rank && (0..self.rank).all(has_room)
    }

    #[inline]
    fn step(&self, axis: usize) -> usize {
        if let Colour::Strided { steps } = &self.colour { steps[axis].get() } else { 1 }
    }

    /// How many different coordinates the indices can have along an axis.
    #[inline]
    pub fn count(&self, axis: usize) -> usize {
        match &self.colour {
            Colour::Strided { steps } => self.extents[axis].div_ceil(steps[axis].get()),
            _ => self.extents[axis],
        }
    }

    /// The axis that comes at `place`, if they are ordered from the one that changes fastest.
    #[inline(always)]
    pub fn axis_by_speed(&self, place: usize) -> usize {
        if self.is_column_major { place } else { self.rank - 1 - place }
    }

    /// The index at this position, with those that follow it on its line. `RANK` is the rank.
    #[inline(always)]
    #[cfg(feature = "cpu")]
    pub fn line_at<const RANK: usize>(&self, position: usize) -> Line {
        let parity =
            if let Colour::Checkerboard { parity } = self.colour { Some(parity) } else { None };
        let spacing = 1 + usize::from(parity.is_some());
        // These count steps from the box's first index, and start with the fastest axis.
        let (mut digits, mut counts, mut rest) = ([0; RANK], [0; RANK], position * spacing);
        for place in 0..RANK {
            counts[place] = self.count(self.axis_by_speed(place));
            // A launch on one thread starts at position 0, and so needs no division.
            (digits[place], rest) = match place + 1 == RANK || rest == 0 {
                true => (rest, 0),
                false => (rest % counts[place], rest / counts[place]),
            };
        }
        let mut carry = parity.map_or(0, |parity| (digits.iter().sum::<usize>() ^ parity) & 1);
        let (mut first, mut step) = ([0; MAX_RANK], [0; MAX_RANK]);
        for place in 0..RANK {
            let digit = digits[place] + carry;
            (digits[place], carry) = if digit == counts[place] { (0, 1) } else { (digit, 0) };
            let axis = self.axis_by_speed(place);
            first[axis] = self.starts[axis] + digits[place] * self.step(axis);
        }
        let fastest = self.axis_by_speed(0);
        step[fastest] = spacing * self.step(fastest);
        Line { first, step, len: (counts[0] - digits[0] + spacing - 1) >> (spacing - 1) }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.ranges()[..self.rank] {
            [range] => write!(f, "{range:?}"),
            ranges => write!(f, "{ranges:?}"),
        }
    }
}

#[cfg(all(test, feature = "cpu"))]
mod tests {
    use super::*;

    type HasColour = fn(&[usize; 3]) -> bool;

    /// The indices of a domain of rank 3, taken line by line from `position`.
    fn walk(domain: &Domain, mut position: usize) -> Vec<[usize; 3]> {
        let mut indices = Vec::new();
        while position < domain.len {
            let Line { first, step, len } = domain.line_at::<3>(position);
            indices.extend((0..len).map(|k| std::array::from_fn(|it| first[it] + k * step[it])));
            position += len;
        }
        indices
    }

    #[test]
    fn positions_name_each_index_of_the_colour_once_and_in_order() {
        for shape in 0..5 * 5 * 5 {
            let ranges = [1..1 + shape % 5, 2..2 + shape / 5 % 5, 4..4 + shape / 25];
            let whole = Domain::new(&ranges).unwrap();
            let all = walk(&whole, 0);
            assert_eq!(all.len(), ranges.iter().map(Range::len).product::<usize>());
            let colours: [(_, HasColour); 4] = [
                (whole, |_| true),
                (whole.checkerboard(0), |[i, j, k]| (i + j + k) % 2 == 0),
                (whole.checkerboard(1), |[i, j, k]| (i + j + k) % 2 == 1),
                (whole.strided(&[2, 1, 3], &[0, 0, 2]).unwrap(), |[i, _, k]| {
                    i % 2 == 0 && k % 3 == 2
                }),
            ];
            for (domain, has_colour) in colours {
                for is_column_major in [false, true] {
                    let mut expected = Vec::from_iter(all.iter().copied().filter(has_colour));
                    expected.sort_by_key(
                        |&[i, j, k]| if is_column_major { [k, j, i] } else { [i, j, k] },
                    );
                    let domain = Domain { is_column_major, ..domain };
                    assert_eq!(domain.len, expected.len(), "{domain:?}");
                    for position in 0..domain.len {
                        assert_eq!(walk(&domain, position), expected[position..], "{domain:?}");
                    }
                }
            }
        }
    }
}
