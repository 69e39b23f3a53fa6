//! Finds blocks that are never freed, and frees of blocks that are not allocated.
//!
//! C++ Kokkos allocates its scratch before its tool starts, and frees it after the tool has ended.
//! So its scratch does not balance in a correct program, and is passed over.

use wakeline_core::events::Allocation;

use crate::kokkos_traces::labels::{UNLABELED, is_scratch};
use crate::kokkos_traces::{is_kokkos, unlabeled_scratch};
use crate::map::{Map, Set};
use crate::nesting::Blocks;
use crate::trace::Trace;

pub(super) struct BlockChecker {
    is_kokkos: bool,
    unlabeled_scratch: Set<usize>,
    /// The index of each allocation, or `None` for scratch.
    blocks: Blocks<Option<usize>>,
    unknown_frees: Vec<usize>,
    /// For each thread, an unknown free with no label that is its latest allocation or free. If
    /// scratch is allocated next, Kokkos was replacing its own. It does that outside any
    /// kernel for the nodes of a graph, since it does not report them.
    undecided_frees: Map<u32, usize>,
}

impl BlockChecker {
    pub fn new(trace: &Trace) -> Self {
        let (is_kokkos, (unknown_frees, undecided_frees)) = (is_kokkos(trace), Default::default());
        let unlabeled_scratch = if is_kokkos { unlabeled_scratch(trace) } else { Set::default() };
        Self {
            is_kokkos,
            unlabeled_scratch,
            blocks: Blocks::new(is_kokkos),
            unknown_frees,
            undecided_frees,
        }
    }

    pub fn allocate(&mut self, block: Allocation, index: usize, thread: u32) {
        let is_labeled_scratch = self.is_kokkos && is_scratch(&block.label);
        self.unknown_frees
            .extend(self.undecided_frees.remove(&thread).filter(|_| !is_labeled_scratch));
        let is_scratch = is_labeled_scratch || self.unlabeled_scratch.contains(&index);
        self.blocks.allocate(block, (!is_scratch).then_some(index));
    }

    pub fn free(&mut self, block: &Allocation, index: usize, thread: u32) {
        self.unknown_frees.extend(self.undecided_frees.remove(&thread));
        let is_known = self.blocks.free(block).is_some();
        if is_known
            || self.unlabeled_scratch.contains(&index)
            || self.is_kokkos && is_scratch(&block.label)
        {
            return;
        }
        if self.is_kokkos && block.label == UNLABELED {
            self.undecided_frees.insert(thread, index);
        } else {
            self.unknown_frees.push(index);
        }
    }

    /// The indices of the allocations that were not freed.
    pub fn leaks(&self) -> impl Iterator<Item = usize> {
        self.blocks.values().flatten().copied()
    }

    /// The indices of the frees that had no allocation.
    pub fn unknown_frees(&self) -> impl Iterator<Item = usize> {
        self.unknown_frees.iter().chain(self.undecided_frees.values()).copied()
    }
}
