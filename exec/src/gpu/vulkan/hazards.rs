//! Decides where barriers go: before a command that conflicts with any command since the last
//! barrier.

use std::collections::HashMap;

use ash::vk::{AccessFlags as Mask, PipelineStageFlags as Stage};

use crate::claims::Access;

/// One side of a barrier.
#[derive(Clone, Copy, PartialEq)]
pub struct BarrierScope {
    pub flags: Stage,
    pub reads: Mask,
    pub writes: Mask,
}

impl BarrierScope {
    pub const COMPUTE: Self =
        Self::new(Stage::COMPUTE_SHADER, Mask::SHADER_READ, Mask::SHADER_WRITE);
    pub const TRANSFER: Self =
        Self::new(Stage::TRANSFER, Mask::TRANSFER_READ, Mask::TRANSFER_WRITE);
    pub const DEVICE: Self = Self::COMPUTE.and(Self::TRANSFER);
    pub const DEVICE_AND_HOST: Self =
        Self::DEVICE.and(Self::new(Stage::HOST, Mask::HOST_READ, Mask::empty()));

    const fn new(flags: Stage, reads: Mask, writes: Mask) -> Self {
        Self { flags, reads, writes }
    }

    const fn and(self, other: Self) -> Self {
        Self {
            flags: Stage::from_raw(self.flags.as_raw() | other.flags.as_raw()),
            reads: Mask::from_raw(self.reads.as_raw() | other.reads.as_raw()),
            writes: Mask::from_raw(self.writes.as_raw() | other.writes.as_raw()),
        }
    }
}

/// The accesses since the last barrier, by block.
#[derive(Default)]
pub struct Hazards(HashMap<u64, Access, foldhash::fast::FixedState>);

impl Hazards {
    /// Notes a command, and says whether a barrier must come before it.
    pub fn admit(&mut self, command: impl Iterator<Item = (u64, Access)> + Clone) -> bool {
        let conflicts = command.clone().any(|(block, access)| {
            self.0.get(&block).is_some_and(|&earlier| earlier.max(access) == Access::Write)
        });
        if conflicts {
            self.clear();
        }
        for (block, access) in command {
            self.0.entry(block).and_modify(|noted| *noted = access.max(*noted)).or_insert(access);
        }
        conflicts
    }

    /// Notes a barrier.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Command = Vec<(u64, Access)>;

    fn conflict(a: &Command, b: &Command) -> bool {
        let races = |x: &(u64, Access), y: &(u64, Access)| {
            x.0 == y.0 && (x.1 == Access::Write || y.1 == Access::Write)
        };
        a.iter().any(|x| b.iter().any(|y| races(x, y)))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn barriers_part_every_conflicting_pair_and_each_is_needed(
            program in vec(vec((0..6_u64, prop_oneof![Just(Access::Read), Just(Access::Write)]), 0..4), 0..30)
        ) {
            let mut hazards = Hazards::default();
            let barrier_before: Vec<_> =
                program.iter().map(|command| hazards.admit(command.iter().copied())).collect();
            for (later, command) in program.iter().enumerate() {
                let unparted = |earlier: usize| !barrier_before[earlier + 1..later].contains(&true);
                let needed = (0..later).any(|at| unparted(at) && conflict(&program[at], command));
                prop_assert_eq!(barrier_before[later], needed, "before command {}", later);
            }
        }
    }
}
