//! Finds fences that have no work to wait for.

use wakeline_core::events::{BeginFence, FenceCause};

use crate::map::Map;

/// Tracks which execution space instances have work that no fence has waited for.
pub(super) struct InstanceTracker {
    by_id: Map<u32, InstanceState>,
    /// The allocations so far. A new view is zeroed on an instance that its event does not name, so
    /// an allocation counts as work for every instance.
    allocations: u64,
    /// Set if the start of the trace is lost, where any instance may have been given work.
    unknown_is_busy: bool,
}

#[derive(Clone, Copy)]
enum InstanceState {
    Busy,
    Fenced { thread: u32, allocations: u64 },
}

impl InstanceTracker {
    pub fn new(unknown_is_busy: bool) -> Self {
        Self { by_id: Map::default(), allocations: 0, unknown_is_busy }
    }

    pub fn allocated(&mut self) {
        self.allocations += 1;
    }

    pub fn give_work(&mut self, dev_id: u32) {
        self.by_id.insert(dev_id, InstanceState::Busy);
    }

    /// Called at each End, with the `work` of its Begin. If another thread fenced the instance
    /// since the Begin, that fence may have come too early, so the work counts as not waited for.
    pub fn launched(&mut self, work: Option<(u32, u32)>) {
        let Some((dev_id, by)) = work else { return };
        let last = self.by_id.get(&dev_id);
        if matches!(last, Some(InstanceState::Fenced { thread, .. }) if *thread != by) {
            self.give_work(dev_id);
        }
    }

    pub fn fence_is_idle(&mut self, fence: &BeginFence, thread: u32) -> bool {
        // The runtime adds these fences only at times. A program cannot rely on them, so they do
        // not make its own next fence needless.
        use FenceCause::{Backpressure, OutOfMemory, Timer, Upload};
        if matches!(fence.cause, Timer | Backpressure | Upload | OutOfMemory) {
            return false;
        }
        let fenced = InstanceState::Fenced { thread, allocations: self.allocations };
        let idle = match self.by_id.insert(fence.dev_id, fenced) {
            Some(InstanceState::Busy) => false,
            Some(InstanceState::Fenced { allocations, .. }) => allocations == self.allocations,
            None => self.allocations == 0 && !self.unknown_is_busy,
        };
        idle && matches!(fence.cause, FenceCause::Explicit | FenceCause::Pipeline)
    }
}
