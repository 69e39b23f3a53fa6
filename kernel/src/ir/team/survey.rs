//! What a first trace of a team kernel reveals.

use super::shape::TeamShape;
use crate::ir::Type;
use crate::tuning::{BANK_PADDING, FEW_LANE_BYTES, MAX_LANE_BYTES, SMALL_SCRATCH_BYTES};

/// What a first trace of a team kernel reveals. A launch chooses a [`TeamShape`] from it, and the
/// real trace learns from it where to keep each scratch array.
#[derive(Debug, Default, Clone)]
pub struct Survey {
    /// The number of indices in the longest phase for which that is a constant.
    pub longest_constant_phase: u64,
    /// Whether the length of a phase depends on the arguments or the data.
    pub has_varying_phase: bool,
    /// The scratch arrays, in the order in which the trace makes them.
    pub(super) scratch: Vec<ScratchUse>,
    /// The types of each different value that lanes pass to each other.
    pub(super) exchanged: Vec<Vec<Type>>,
    /// Whether a loop or a phase has to ask if any lane has a fault.
    pub(super) polls_for_faults: bool,
}

#[derive(Debug, Clone)]
pub(super) struct ScratchUse {
    pub extents: Vec<u32>,
    pub element_bytes: u64,
    /// Whether each element is touched only by the lane that has its index.
    pub is_private: bool,
}

pub(super) fn bytes_of(types: &[Type]) -> u64 {
    types.iter().map(|ty| u64::from(ty.in_words().size())).sum()
}

pub(super) fn count(extents: &[u32]) -> u64 {
    extents.iter().fold(1, |count, &extent| count.saturating_mul(extent.into()))
}

/// The extents of the shared memory that holds an array of these extents.
pub(super) fn padded(extents: &[u32], shape: TeamShape) -> Vec<u32> {
    let mut extents = extents.to_vec();
    if let [_, .., row] = &mut extents[..]
        && shape.pads_rows
        && row.is_multiple_of(2 * BANK_PADDING)
    {
        *row += BANK_PADDING;
    }
    extents
}

impl ScratchUse {
    fn bytes(&self) -> u64 {
        count(&self.extents).saturating_mul(self.element_bytes)
    }

    pub fn fits_registers(&self, shape: TeamShape) -> bool {
        let (bytes, lanes) = (self.bytes(), u64::from(shape.size));
        // A phase has a copy of its code for each element that a lane holds, which is slow to compile.
        let is_better_shared = bytes <= SMALL_SCRATCH_BYTES && bytes > lanes * FEW_LANE_BYTES;
        self.is_private && bytes <= lanes * MAX_LANE_BYTES && !is_better_shared
    }
}

impl Survey {
    /// The size of all the scratch arrays that can be kept in registers.
    pub fn private_bytes(&self) -> u64 {
        let private = self.scratch.iter().filter(|it| it.is_private);
        private.map(ScratchUse::bytes).fold(0, u64::saturating_add)
    }

    /// The most shared memory that a workgroup needs.
    pub fn shared_bytes(&self, shape: TeamShape) -> u64 {
        let shared = self.scratch.iter().filter(|it| !it.fits_registers(shape));
        let scratch =
            shared.map(|it| count(&padded(&it.extents, shape)).saturating_mul(it.element_bytes));
        let scratch = scratch.fold(0, u64::saturating_add).saturating_mul(shape.teams.into());
        if shape.clusters() == 1 {
            return scratch;
        }
        // Each kind of value has two buffers, and one word tells of a fault.
        let exchanged: u64 = self.exchanged.iter().map(|types| bytes_of(types)).sum();
        scratch.saturating_add(
            2 * exchanged * u64::from(shape.clusters()) + 4 * u64::from(self.polls_for_faults),
        )
    }

    /// Notes a phase that touches these arrays at its own index. The lanes share out its indices
    /// in one way, so only the arrays with the largest extents among them stay private.
    pub(super) fn note_phase(&mut self, constant_len: Option<u64>, arrays: &[usize]) {
        self.longest_constant_phase = self.longest_constant_phase.max(constant_len.unwrap_or(0));
        self.has_varying_phase |= constant_len.is_none();
        let private = arrays.iter().map(|&id| &self.scratch[id]).filter(|it| it.is_private);
        let largest = private.max_by_key(|it| count(&it.extents)).map(|it| it.extents.clone());
        for &id in arrays {
            let array = &mut self.scratch[id];
            array.is_private &= Some(&array.extents) == largest.as_ref();
        }
    }
}
