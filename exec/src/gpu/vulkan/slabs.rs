//! Keeps track of slabs: buffers that are cut into small blocks of one size. The general allocator
//! takes longer for each block the more there are, so it sees only the slabs.

use std::collections::BTreeMap;

use crate::gpu::tuning;

/// The size of the slot for a block that is a multiple of `alignment`, unless it is too large for a
/// slab. There are four sizes to each doubling.
pub fn slot_bytes(bytes: u64, alignment: u64) -> Option<u64> {
    let slot = bytes.checked_next_multiple_of((1 << bytes.ilog2() >> 2).max(alignment))?;
    (slot <= tuning::SLAB_BYTES / tuning::MIN_SLOTS_PER_SLAB).then_some(slot)
}

/// The slabs that have room, for one slot size and one heap, by their addresses.
pub struct Slabs<Slab>(BTreeMap<u64, (Slab, Vec<u64>)>);

impl<Slab> Default for Slabs<Slab> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Slab: Clone> Slabs<Slab> {
    /// Takes a free slot, and returns its slab and its offset. `allocate` takes a size in bytes,
    /// and returns a new slab's address and the slab.
    pub fn take<E>(
        &mut self,
        slot_bytes: u64,
        allocate: impl FnOnce(u64) -> Result<(u64, Slab), E>,
    ) -> Result<(Slab, u64), E> {
        if self.0.is_empty() {
            let (address, slab) = allocate(tuning::SLAB_BYTES)?;
            let offsets = (0..tuning::SLAB_BYTES / slot_bytes).rev().map(|slot| slot * slot_bytes);
            self.0.insert(address, (slab, offsets.collect()));
        }
        let mut first = self.0.first_entry().expect("a slab has room");
        let offset = first.get_mut().1.pop().expect("full slabs are not listed");
        Ok((
            if first.get().1.is_empty() { first.remove().0 } else { first.get().0.clone() },
            offset,
        ))
    }

    /// Frees a slot, and lets go of its slab if that is empty and another has room.
    pub fn give_back(&mut self, slot_bytes: u64, (address, slab): (u64, &Slab), offset: u64) {
        let (_, free) = self.0.entry(address).or_insert_with(|| (slab.clone(), Vec::new()));
        free.push(offset);
        if free.len() as u64 == tuning::SLAB_BYTES / slot_bytes && self.0.len() > 1 {
            self.0.remove(&address);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn slots_are_distinct_and_empty_slabs_are_let_go() {
        let sizes = [256, 1280, 4352, 65_536, 65_792].map(|bytes| slot_bytes(bytes, 256));
        assert_eq!(sizes, [Some(256), Some(1280), Some(5120), Some(65_536), None]);
        let (mut slabs, mut addresses) =
            (Slabs::default(), (0..).step_by(tuning::SLAB_BYTES as usize));
        let mut allocate = |_| addresses.next().map(|it| (it, it)).ok_or(());
        let taken = BTreeSet::from_iter((0..500).map(|_| slabs.take(5120, &mut allocate).unwrap()));
        assert_eq!(taken.len(), 500);
        assert!(
            taken
                .iter()
                .all(|(_, offset)| offset % 5120 == 0 && offset + 5120 <= tuning::SLAB_BYTES)
        );
        taken.iter().for_each(|(slab, offset)| slabs.give_back(5120, (*slab, slab), *offset));
        assert_eq!(slabs.0.len(), 1);
    }
}
