//! Adds up intervals into a tree, with one row for each label under each parent.

use std::time::Duration;

use wakeline_core::events::Allocation;
use wakeline_core::{Error, Label};

use super::intervals::Accumulator;
use super::memory::MemoryTracker;
use super::report::{Profile, ProfileRow};
use super::timing::Timing;
use crate::map::Map;
use crate::nesting::{Activity, Begin};

struct TreeNode {
    row: ProfileRow,
    children: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<TreeNode>,
    roots: Vec<usize>,
    /// The index of each node, by its parent, activity and label.
    by_path: Map<(Option<usize>, Activity, Label), usize>,
    memory: MemoryTracker,
}

impl Tree {
    pub fn new(is_kokkos: bool) -> Self {
        Self { memory: MemoryTracker::new(is_kokkos), ..Self::default() }
    }

    /// `unfinished` has the row and the time of each interval that is still open.
    pub fn report(
        &self,
        total: Duration,
        unfinished: Vec<(usize, Timing)>,
        failure: Option<Error>,
    ) -> Profile {
        let mut unfinished_by_row = Map::<usize, Timing>::default();
        for (index, run) in unfinished {
            let timing = unfinished_by_row.entry(index).or_default();
            *timing = timing.merged(run);
        }
        let mut rows = Vec::with_capacity(self.nodes.len());
        let mut pending: Vec<_> = self.roots.iter().rev().collect();
        while let Some(&index) = pending.pop() {
            let TreeNode { row, children } = &self.nodes[index];
            let unfinished = unfinished_by_row.get(&index).copied().unwrap_or_default();
            let time = row.timing.merged(unfinished).total();
            let share = time.div_duration_f64(total.max(Duration::from_nanos(1)));
            rows.push(ProfileRow { unfinished, share, ..row.clone() });
            pending.extend(children.iter().rev());
        }
        Profile { rows, total, peaks: self.memory.peaks(), failure }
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
            let (label, (timing, unfinished)) = (label.clone(), Default::default());
            let row =
                ProfileRow { depth, activity, label, timing, unfinished, share: 0.0, bytes: 0 };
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
        self.memory.allocate(block);
    }

    fn free(&mut self, block: &Allocation) {
        self.memory.free(block);
    }
}
