//! Adds up intervals into a tree, with one row for each label under each parent.

use std::time::Duration;

use wakeline_core::events::Allocation;
use wakeline_core::{Error, Label};

use super::intervals::Accumulator;
use super::report::{Profile, ProfileRow};
use super::timing::Timing;
use crate::map::Map;
use crate::nesting::{Activity, Begin, Blocks};

struct TreeNode {
    row: ProfileRow,
    children: Vec<usize>,
}

struct MemoryUse {
    space: Label,
    now: u64,
    peak: u64,
}

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<TreeNode>,
    roots: Vec<usize>,
    /// The index of each node, by its parent, activity and label.
    by_path: Map<(Option<usize>, Activity, Label), usize>,
    blocks: Blocks<()>,
    /// Sorted by the name of the memory space.
    memory: Vec<MemoryUse>,
}

impl Tree {
    pub fn report(&self, total: Duration, failure: Option<Error>) -> Profile {
        let mut rows = Vec::with_capacity(self.nodes.len());
        let mut pending: Vec<_> = self.roots.iter().rev().collect();
        while let Some(&index) = pending.pop() {
            let TreeNode { row, children } = &self.nodes[index];
            let share = row.timing.total().div_duration_f64(total.max(Duration::from_nanos(1)));
            rows.push(ProfileRow { share, ..row.clone() });
            pending.extend(children.iter().rev());
        }
        let peaks = self.memory.iter().map(|memory| (memory.space.clone(), memory.peak));
        Profile { rows, total, peaks: peaks.collect(), failure }
    }
}

impl Accumulator for Tree {
    fn begin(&mut self, begin: Begin, _: &[usize], parent: Option<usize>) -> Option<usize> {
        let activity = begin.key.activity;
        let path = (parent, activity, begin.label);
        let index = *self.by_path.entry(path).or_insert_with_key(|(_, _, label)| {
            let index = self.nodes.len();
            let depth = parent.map_or(0, |parent| self.nodes[parent].row.depth + 1);
            parent.map_or(&mut self.roots, |parent| &mut self.nodes[parent].children).push(index);
            let (label, timing) = (label.clone(), Timing::default());
            let row = ProfileRow { depth, activity, label, timing, share: 0.0, bytes: 0 };
            self.nodes.push(TreeNode { row, children: Vec::new() });
            index
        });
        let row = &mut self.nodes[index].row;
        row.bytes = row.bytes.saturating_add(begin.bytes);
        Some(index)
    }

    fn end(&mut self, index: usize, run: Timing) {
        let timing = &mut self.nodes[index].row.timing;
        *timing = timing.merged(run);
    }

    fn allocate(&mut self, block: Allocation) {
        let index = self.memory.partition_point(|it| it.space < block.space);
        if self.memory.get(index).is_none_or(|it| it.space != block.space) {
            self.memory.insert(index, MemoryUse { space: block.space.clone(), now: 0, peak: 0 });
        }
        let memory = &mut self.memory[index];
        memory.now = memory.now.saturating_add(block.size);
        memory.peak = memory.peak.max(memory.now);
        self.blocks.allocate(block, ());
    }

    fn free(&mut self, block: &Allocation) {
        let memory = self.memory.iter_mut().find(|it| it.space == block.space);
        if let (Some(()), Some(memory)) = (self.blocks.free(block), memory) {
            memory.now = memory.now.saturating_sub(block.size);
        }
    }
}
