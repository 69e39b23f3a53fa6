//! How teams are made of a workgroup's threads.

use crate::ir::{self, Scope, Value};

/// The teams of one workgroup. Each number is a power of two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TeamShape {
    /// The lanes of a team.
    pub size: u32,
    /// The teams of a workgroup. There can be several only if a team fits in a subgroup.
    pub teams: u32,
    /// The threads of a subgroup, or 1 if the shader is to use no subgroup operations. A workgroup
    /// has a whole number of subgroups.
    pub subgroup: u32,
    /// Whether the rows of scratch arrays get a gap, so that a column is spread over memory banks.
    pub pads_rows: bool,
    /// Whether the device has a fused multiply-add and gains from long unrolled code.
    pub unrolls: bool,
}

impl TeamShape {
    /// One lane, for a trace that never runs.
    pub(super) const SINGLE: Self =
        Self { size: 1, teams: 1, subgroup: 1, pads_rows: false, unrolls: false };

    /// The threads that wait for each other at a barrier. A team of one lane needs none.
    pub(super) fn scope(self) -> Option<Scope> {
        let scope = if self.size <= self.subgroup { Scope::Subgroup } else { Scope::Workgroup };
        (self.size > 1).then_some(scope)
    }

    /// How many neighbouring lanes of a team can shuffle values. They are called a *cluster*.
    pub(super) fn cluster(self) -> u32 {
        self.size.min(self.subgroup)
    }

    pub(super) fn clusters(self) -> u32 {
        self.size / self.cluster()
    }

    /// Whether a subgroup holds several teams that each need barriers or shuffles.
    pub(super) fn shares_subgroups(self) -> bool {
        1 < self.size && self.size < self.subgroup
    }

    /// This thread's position in its workgroup, counted so that a subgroup's threads are neighbours.
    pub(super) fn thread(self) -> Value {
        let threads = self.size * self.teams;
        let thread = match self.cluster() {
            1 => ir::local_id(0),
            _ => {
                let [subgroup, lane] = ir::subgroup_and_lane();
                subgroup * self.subgroup + lane
            }
        };
        // The mask changes nothing, and tells the driver the range.
        thread & (threads - 1)
    }
}
