//! Finds blocks that are never freed, and frees of blocks that are not allocated.
//!
//! C++ Kokkos allocates its scratch before its tool starts, and frees it after the tool has ended.
//! So its internal blocks do not balance in a correct program, and are passed over.

use wakeline_core::events::Allocation;

use crate::kokkos_traces::labels::{UNLABELED, is_internal_block};
use crate::map::Map;
use crate::nesting::Blocks;

pub(super) struct BlockChecker {
    is_kokkos: bool,
    /// The index of each allocation, or `None` for an internal block.
    blocks: Blocks<Option<usize>>,
    unknown_frees: Vec<usize>,
    /// For each thread, an unknown free with no label that is its latest allocation or free. If
    /// scratch is allocated next, Kokkos was replacing its own. It does that outside any
    /// kernel for the nodes of a graph, since it does not report them.
    undecided_frees: Map<u32, usize>,
}

impl BlockChecker {
    pub fn new(is_kokkos: bool) -> Self {
        let (unknown_frees, undecided_frees) = Default::default();
        Self { is_kokkos, blocks: Blocks::new(is_kokkos), unknown_frees, undecided_frees }
    }

    pub fn allocate(&mut self, block: Allocation, index: usize, thread: u32, is_in_kernel: bool) {
        let is_internal = self.is_kokkos && is_internal_block(&block.label, is_in_kernel);
        let is_scratch = is_internal && block.label.to_ascii_lowercase().contains("scratch");
        self.unknown_frees.extend(self.undecided_frees.remove(&thread).filter(|_| !is_scratch));
        self.blocks.allocate(block, (!is_internal).then_some(index));
    }

    pub fn free(&mut self, block: &Allocation, index: usize, thread: u32, is_in_kernel: bool) {
        self.unknown_frees.extend(self.undecided_frees.remove(&thread));
        let is_known = self.blocks.free(block).is_some();
        if is_known || self.is_kokkos && is_internal_block(&block.label, is_in_kernel) {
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
