//! The temporary memory of sorts.
//!
//! Allocating a large block takes longer than sorting it. So the blocks of an instance's last sort
//! are kept for its next one, which the instance's barriers order after the last. They are released
//! when the instance ends, when other instances take its place, or when the device is out of memory.
//! Queued work and graphs hold the blocks that they use.

use std::sync::{Arc, Mutex};

use wakeline_core::Result;
use wakeline_core::internal::lock;

use crate::gpu::tuning::{MAX_INSTANCES_WITH_SORT_STORAGE, MAX_SORT_STORAGE_SLACK, SMALL_SORT_BYTES};
use crate::gpu::vulkan::DeviceMemory;
use crate::launch::no_room_to_sort;

type Block = Arc<DeviceMemory>;

/// Instances by their ids, each with its blocks. The one that sorted last is last.
static KEPT: Mutex<Vec<(u32, Vec<Block>)>> = Mutex::new(Vec::new());

/// Gives a block for each size that is not zero, with any contents.
pub fn reserve<const N: usize>(
    instance: u32,
    sizes: [u64; N],
    allocate: impl Fn(u64) -> Result<Block>,
) -> Result<[Option<Block>; N]> {
    let total = sizes.iter().sum();
    if total == 0 {
        return Ok([const { None }; N]);
    }
    let mut kept = release(instance);
    kept.sort_by_key(|block| block.bytes());
    let mut blocks = sizes.map(|bytes| {
        let fitting = bytes..=(bytes * MAX_SORT_STORAGE_SLACK).max(SMALL_SORT_BYTES);
        let at = kept.iter().position(|block| bytes > 0 && fitting.contains(&block.bytes()))?;
        Some(kept.remove(at))
    });
    drop(kept);
    for (block, bytes) in blocks.iter_mut().zip(sizes) {
        if block.is_none() && bytes > 0 {
            *block = Some(allocate(bytes).map_err(|cause| no_room_to_sort(total, cause))?);
        }
    }
    let mut all = lock(&KEPT);
    // Another thread may have sorted on this instance meanwhile.
    all.retain(|(owner, _)| *owner != instance);
    if all.len() == MAX_INSTANCES_WITH_SORT_STORAGE {
        all.remove(0);
    }
    all.push((instance, blocks.iter().flatten().cloned().collect()));
    Ok(blocks)
}

/// Stops keeping an instance's blocks, and gives them.
pub fn release(instance: u32) -> Vec<Block> {
    let mut all = lock(&KEPT);
    let at = all.iter().position(|(owner, _)| *owner == instance);
    at.map_or_else(Vec::new, |at| all.remove(at).1)
}

pub fn release_all() {
    lock(&KEPT).clear();
}
