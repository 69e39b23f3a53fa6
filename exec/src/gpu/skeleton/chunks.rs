//! Keeps the memory bus busy for elements that one access does not suit.
//!
//! A device is fastest when each thread moves 4 to 16 bytes and its neighbour the next ones. So a
//! thread takes a *run* of neighbouring elements if they are smaller. If they are larger, the
//! workgroup *stages* them in shared memory, and writes them from there word by word. A *chunk* is
//! the runs that a workgroup takes at once.

use wakeline_kernel::ir::{self, Type, Value};

use super::span::access_width;
use crate::gpu::tuning;
use crate::layout::{Colour, Domain, Layout};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::gpu) struct Chunking {
    /// The elements in a run.
    pub run: u32,
    /// The runs that each thread takes in a chunk.
    pub runs: u32,
}

/// How the elements of one view move within a chunk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Movement {
    ByElement,
    ByRun,
    /// They are read by run, and written through shared memory.
    Staged,
}

impl Chunking {
    /// The chunking for elements of these sizes. Only a small kernel is copied many times.
    pub(super) fn for_sizes(sizes: impl Iterator<Item = u32> + Clone, is_small: bool) -> Self {
        let largest = sizes.clone().max().unwrap_or(1);
        let most = if is_small { tuning::MAX_CHUNK_ITEMS } else { tuning::LOAD_BATCH };
        let run = match sizes.into_iter().all(|size| size.is_multiple_of(4)) {
            true => 1,
            false => (16 / largest.next_power_of_two()).clamp(4, most),
        };
        let runs = (tuning::CHUNK_BYTES_PER_THREAD / (run * largest)).clamp(1, most / run);
        Self { run, runs }
    }

    /// The indices that each thread takes in a chunk.
    pub fn items(self) -> u32 {
        self.run * self.runs
    }

    /// Whether a run of elements of this size takes more than one access.
    pub(super) fn is_split(self, size: u32) -> bool {
        access_width(self.run * size) < self.run * size
    }

    /// The words of a run, and the words from one staged run to the next. The latter is odd, which
    /// spreads the runs over the banks of shared memory.
    fn words(self, size: u32) -> (u32, u32) {
        let words = self.run * size / 4;
        (words, words | 1)
    }

    pub(super) fn staging_bytes(self, size: u32, threads: u32) -> u64 {
        4 * u64::from(self.words(size).1) * u64::from(threads * self.runs)
    }

    /// Writes a chunk of elements of this size at `address`. `run` gives the words of one of this
    /// thread's runs, given its number and their count. Every thread of the workgroup must call it.
    pub(super) fn store_staged(
        self,
        (address, size): (Value, u32),
        threads: u32,
        run: impl Fn(usize, u32) -> Vec<Value>,
    ) {
        let ((words, pitch), thread) = (self.words(size), ir::local_id(0));
        let staged = ir::Array::shared(Type::U32, threads * self.runs * pitch);
        for number in 0..self.runs {
            let first = (thread + number * threads) * pitch;
            (0_u32..)
                .zip(run(number as usize, words))
                .for_each(|(at, word)| staged.set(first + at, word));
        }
        ir::barrier();
        for at in (0..self.runs * words).map(|turn| thread + turn * threads) {
            let word = staged.get(at + at / words * (pitch - words));
            ir::store(address + at.convert(Type::U64) * 4, word);
        }
    }
}

/// The offset of the element at a domain's first position, if those at the later ones follow it with
/// no gap. The domain must fit the layout.
pub(super) fn start_of_unbroken(domain: &Domain, layout: &Layout) -> Option<usize> {
    let (mut start, mut step) = (0, 1);
    for axis in (0..domain.rank).map(|place| domain.axis_by_speed(place)) {
        if domain.extents[axis] > 1 && layout.strides[axis] != step {
            return None;
        }
        start += domain.starts[axis] * layout.strides[axis];
        step *= domain.extents[axis];
    }
    (domain.colour == Colour::All).then_some(start)
}
