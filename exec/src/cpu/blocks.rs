//! Cache blocking: walks a domain in small rectangles, for a kernel that reads across rows.
//!
//! A transpose uses one number of a cache line for a row of its result, and the next number for the
//! next row. Along whole rows, the line has left the cache by then.

use std::ops::Range;

use super::reuse;
use super::space::Cpu;
use crate::launch::Launch;
use crate::layout::Colour;

/// A block's lines of 64 bytes fit the first-level cache, and its rows pay for a call each. Blocks of
/// 128 and 512 columns were about as fast, in transposes and products of 1,000 to 4,096 rows.
const COLUMNS: usize = 256;

/// A block has enough rows to use each cache line of 16-bit numbers in full.
const ROWS: usize = 32;

/// With fewer blocks for each thread, the threads would finish far apart.
const BLOCKS_PER_THREAD: usize = 6;

/// The blocks that cover a domain, which is seen as a matrix with its last axis as the columns.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    rows: usize,
    columns: usize,
}

impl Blocks {
    /// `None` if the launch is better walked in order.
    #[inline]
    pub fn of(launch: &Launch<'_, Cpu>, threads: usize) -> Option<Self> {
        let domain = &launch.domain;
        let columns = domain.extents[domain.rank - 1];
        if columns < 2 * COLUMNS || domain.rank == 1 {
            return None;
        }
        let blocks = Self { rows: domain.len / columns, columns };
        let is_plain = domain.colour == Colour::All && !domain.is_column_major;
        let program = launch.program.filter(|program| is_plain && !program.has_team)?;
        (blocks.count() >= BLOCKS_PER_THREAD * threads && reuse::spans_rows(program))
            .then_some(blocks)
    }

    fn across(self) -> usize {
        self.columns.div_ceil(COLUMNS)
    }

    pub fn count(self) -> usize {
        self.rows.div_ceil(ROWS) * self.across()
    }

    /// The positions in each row of these blocks. No position is in two blocks.
    pub fn lines(self, blocks: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        blocks.flat_map(move |block| {
            let (top, left) = (block / self.across() * ROWS, block % self.across() * COLUMNS);
            let right = self.columns.min(left + COLUMNS);
            let rows = top..self.rows.min(top + ROWS);
            rows.map(move |row| row * self.columns + left..row * self.columns + right)
        })
    }
}
