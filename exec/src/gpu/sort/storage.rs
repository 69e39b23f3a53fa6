//! The temporary memory of sorts.
//!
//! Allocating a large block takes longer than sorting it. So the blocks of an instance's last sort
//! are kept for its next one, which the instance's barriers order after the last. They are released
//! when the instance ends, when other instances take its place, or when the device is out of memory.
//! Queued work and graphs hold the blocks that they use.

use std::sync::{Arc, Mutex};

use wakeline_core::Result;
use wakeline_core::internal::lock;

use crate::gpu::tuning::{
    MAX_INSTANCES_WITH_SORT_STORAGE, MAX_SORT_STORAGE_SLACK, SMALL_SORT_BYTES,
};
use crate::gpu::vulkan::DeviceMemory;
use crate::launch::no_room_to_sort;

type Block = Arc<DeviceMemory>;

static KEPT: Mutex<Kept> = Mutex::new(Kept::new());

/// Instances by their ids, each with its blocks. The one that sorted last is last.
pub(super) struct Kept(Vec<(u32, Vec<Block>)>);

impl Kept {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    pub fn take(&mut self, instance: u32) -> Vec<Block> {
        let at = self.0.iter().position(|(owner, _)| *owner == instance);
        at.map_or_else(Vec::new, |at| self.0.remove(at).1)
    }

    pub fn keep(&mut self, instance: u32, blocks: Vec<Block>) {
        // Another thread may have sorted on this instance meanwhile.
        drop(self.take(instance));
        if self.0.len() == MAX_INSTANCES_WITH_SORT_STORAGE {
            self.0.remove(0);
        }
        self.0.push((instance, blocks));
    }
}

/// Gives a block for each size that is not zero, with any contents.
pub fn reserve<const N: usize>(
    instance: u32,
    sizes: [u64; N],
    allocate: impl Fn(u64) -> Result<Block>,
) -> Result<[Option<Block>; N]> {
    if sizes == [0; N] {
        return Ok([const { None }; N]);
    }
    // The lock is not held while allocating, which may wait for the device and call listeners.
    let kept = lock(&KEPT).take(instance);
    let blocks = reuse_or_allocate(kept, sizes, allocate)
        .map_err(|cause| no_room_to_sort(sizes.iter().sum(), cause))?;
    lock(&KEPT).keep(instance, blocks.iter().flatten().cloned().collect());
    Ok(blocks)
}

pub(super) fn reuse_or_allocate<const N: usize>(
    mut kept: Vec<Block>,
    sizes: [u64; N],
    allocate: impl Fn(u64) -> Result<Block>,
) -> Result<[Option<Block>; N]> {
    kept.sort_by_key(|block| block.bytes());
    let mut blocks = sizes.map(|bytes| {
        let fitting = bytes..=(bytes * MAX_SORT_STORAGE_SLACK).max(SMALL_SORT_BYTES);
        let at = kept.iter().position(|block| bytes > 0 && fitting.contains(&block.bytes()))?;
        Some(kept.remove(at))
    });
    drop(kept);
    for (block, bytes) in blocks.iter_mut().zip(sizes) {
        if block.is_none() && bytes > 0 {
            *block = Some(allocate(bytes)?);
        }
    }
    Ok(blocks)
}

pub fn release(instance: u32) {
    drop(lock(&KEPT).take(instance));
}

pub fn release_all() {
    *lock(&KEPT) = Kept::new();
}
