//! Finds the peak of each memory space, and the blocks that were allocated at that moment.

use std::cmp::Reverse;

use wakeline_core::Label;
use wakeline_core::events::Allocation;

use crate::map::Map;
use crate::nesting::Blocks;

/// The moment at which a memory space first held the most.
#[derive(Debug, Clone)]
pub struct Peak {
    /// The name of the memory space.
    pub space: Label,
    /// What it held.
    pub bytes: u64,
    /// The blocks that add up to `bytes`, by label, with the most bytes first.
    pub live: Vec<LiveBlocks>,
}

/// The blocks of one label that were allocated at a peak.
#[derive(Debug, Clone)]
pub struct LiveBlocks {
    /// Their label.
    pub label: Label,
    /// How many there were.
    pub count: u64,
    /// Their total size.
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct MemoryTracker {
    is_kokkos: bool,
    /// Sorted by name.
    spaces: Vec<SpaceUse>,
}

struct Block {
    /// Counts the allocations in its space, from 1.
    number: u64,
    label: Label,
    size: u64,
}

/// While memory grows, each allocation is a new peak, so listing the blocks at each would take
/// quadratic time. They are found afterwards: those with a number up to `peak_number` that are
/// still allocated, and those in `freed_since_peak`.
struct SpaceUse {
    name: Label,
    blocks: Blocks<Block>,
    allocations: u64,
    now: u64,
    peak: u64,
    peak_number: u64,
    freed_since_peak: Vec<Block>,
}

impl MemoryTracker {
    pub fn new(is_kokkos: bool) -> Self {
        Self { is_kokkos, spaces: Vec::new() }
    }

    pub fn allocate(&mut self, block: Allocation) {
        let index = self.spaces.partition_point(|it| it.name < block.space);
        if self.spaces.get(index).is_none_or(|it| it.name != block.space) {
            self.spaces.insert(index, SpaceUse::new(block.space.clone(), self.is_kokkos));
        }
        self.spaces[index].allocate(block);
    }

    pub fn free(&mut self, block: &Allocation) {
        if let Some(space) = self.spaces.iter_mut().find(|it| it.name == block.space) {
            space.free(block);
        }
    }

    pub fn peaks(&self) -> Vec<Peak> {
        self.spaces.iter().map(SpaceUse::peak).collect()
    }
}

impl SpaceUse {
    fn new(name: Label, is_kokkos: bool) -> Self {
        let (allocations, now, peak, peak_number, freed_since_peak) = Default::default();
        let blocks = Blocks::new(is_kokkos);
        Self { name, blocks, allocations, now, peak, peak_number, freed_since_peak }
    }

    fn allocate(&mut self, block: Allocation) {
        self.allocations += 1;
        self.now = self.now.saturating_add(block.size);
        if self.now > self.peak {
            (self.peak, self.peak_number) = (self.now, self.allocations);
            self.freed_since_peak.clear();
        }
        let live = Block { number: self.allocations, label: block.label.clone(), size: block.size };
        self.blocks.allocate(block, live);
    }

    fn free(&mut self, block: &Allocation) {
        let Some(freed) = self.blocks.free(block) else { return };
        // Kokkos may report another size than it did at the allocation.
        self.now = self.now.saturating_sub(freed.size);
        if freed.number <= self.peak_number {
            self.freed_since_peak.push(freed);
        }
    }

    fn peak(&self) -> Peak {
        let mut by_label = Map::<&Label, (u64, u64)>::default();
        let still_live = self.blocks.values().filter(|it| it.number <= self.peak_number);
        for block in still_live.chain(&self.freed_since_peak) {
            let (count, bytes) = by_label.entry(&block.label).or_default();
            (*count, *bytes) = (*count + 1, bytes.saturating_add(block.size));
        }
        let blocks =
            |(label, (count, bytes))| LiveBlocks { label: Label::clone(label), count, bytes };
        let mut live: Vec<_> = by_label.into_iter().map(blocks).collect();
        live.sort_unstable_by(|a, b| {
            (Reverse(a.bytes), &a.label).cmp(&(Reverse(b.bytes), &b.label))
        });
        Peak { space: self.name.clone(), bytes: self.peak, live }
    }
}
