//! Copies between a view and ordinary host memory. Each chunk passes through a *staging block*,
//! which both the host and the device can reach. Positions follow the view's order in memory, so the
//! device copies long runs, and it is the host that transposes.

use std::ops::Range;
use std::sync::Arc;
use std::{iter, panic, thread};

use ash::vk::BufferCopy;
use wakeline_core::Result;

use super::space::Gpu;
use super::tuning;
use super::vulkan::{DeviceMemory, Stream};
use crate::faults::Role;
use crate::memory::{HostWindow, Window};

/// The bytes of each staging block that a copy of the view needs: one chunk for each thread.
pub(super) fn staging_sizes(view: &Window<Gpu>) -> impl Iterator<Item = u64> {
    let (len, chunk) = (view.layout.len(), view.chunk_len());
    let bytes = chunk.min(len) * view.buffer.element_bytes;
    iter::repeat_n(bytes as u64, len.div_ceil(chunk).min(tuning::MAX_COPY_THREADS))
}

/// # Safety
/// The windows have one shape, and nothing writes `from` meanwhile. `blocks` are new, and have the
/// `staging_sizes` of `to`.
pub(super) unsafe fn upload(
    stream: &Stream,
    to: &Window<Gpu>,
    from: &HostWindow,
    blocks: &[Arc<DeviceMemory>],
) -> Result<()> {
    let from = from.in_order_of(&to.layout);
    let is_one_chunk = to.layout.len() <= to.chunk_len();
    in_chunks(to, blocks, |positions, staging| {
        // SAFETY: nothing writes `from`, and the positions are within it. The block has room for a
        // chunk, is this thread's own, and the device has finished with its last contents.
        unsafe { from.pack(positions.clone(), mapped(staging)) };
        let is_first = positions.start == 0;
        let regions = regions(to, positions, |view, staged, size| (view, staged, size));
        stream.enqueue(0, |recording| {
            recording.copy(&to.buffer.memory, staging, &regions);
            if is_first {
                let log = &mut recording.log;
                log.add_launch(&to.buffer.label, iter::once(to.effect(Role::Overwrite)));
                log.end_unit();
            }
            Ok(())
        })?;
        // Only a block that is filled again must be waited for.
        if is_one_chunk { Ok(()) } else { stream.drain() }
    })
}

/// # Safety
/// The windows have one shape, and nothing else uses `to` meanwhile. `blocks` are new, and have
/// the `staging_sizes` of `from`.
pub(super) unsafe fn download(
    stream: &Stream,
    to: &HostWindow,
    from: &Window<Gpu>,
    blocks: &[Arc<DeviceMemory>],
) -> Result<()> {
    let to = to.in_order_of(&from.layout);
    in_chunks(from, blocks, |positions, staging| {
        let regions = regions(from, positions.clone(), |view, staged, size| (staged, view, size));
        stream.enqueue(0, |recording| {
            recording.copy(staging, &from.buffer.memory, &regions);
            Ok(())
        })?;
        stream.drain()?;
        // A thread that has faulted may store an array that it never set, and such bytes need not be
        // a value of an enum. The copy fails, but its destination can still be read.
        if from.buffer.validity.read(&from.layout).is_err() {
            // SAFETY: the block has room for a chunk, is this thread's own, and the device has
            // finished with it.
            unsafe { mapped(staging).write_bytes(0, positions.len() * from.buffer.element_bytes) };
        }
        // SAFETY: nothing else uses `to`, and no other thread has these positions. The block holds
        // this chunk, or zeros, which are a value of every element type.
        unsafe { to.unpack(positions, mapped(staging)) };
        Ok(())
    })
}

fn mapped(staging: &DeviceMemory) -> *mut u8 {
    staging.mapped().expect("staging memory is mapped").as_ptr()
}

/// Calls `copy` for each chunk of the view, with a staging block that is the calling thread's own.
fn in_chunks(
    view: &Window<Gpu>,
    blocks: &[Arc<DeviceMemory>],
    copy: impl Fn(Range<usize>, &Arc<DeviceMemory>) -> Result<()> + Sync,
) -> Result<()> {
    let (len, chunk, threads) = (view.layout.len(), view.chunk_len(), blocks.len());
    let take_part = |thread: usize| {
        let mut starts = (thread * chunk..len).step_by(threads * chunk);
        starts.try_for_each(|start| copy(start..len.min(start + chunk), &blocks[thread]))
    };
    if threads <= 1 {
        return (0..threads).try_for_each(take_part);
    }
    thread::scope(|scope| {
        let take_part = &take_part;
        let others: Vec<_> = (1..threads).map(|it| scope.spawn(move || take_part(it))).collect();
        let own = take_part(0);
        let others =
            others.into_iter().map(|it| it.join().unwrap_or_else(|p| panic::resume_unwind(p)));
        others.fold(own, Result::and)
    })
}

/// The copy regions for these positions. `orient` maps (offset in the view, offset in the staging
/// block, size) to (destination offset, source offset, size).
fn regions(
    view: &Window<Gpu>,
    positions: Range<usize>,
    orient: fn(u64, u64, u64) -> (u64, u64, u64),
) -> Vec<BufferCopy> {
    let bytes = |elements: usize| (elements * view.buffer.element_bytes) as u64;
    let first = positions.start;
    let regions = view.layout.in_memory_order().runs(positions).map(|run| {
        let (dst_offset, src_offset, size) =
            orient(bytes(run.offset), bytes(run.position - first), bytes(run.len));
        BufferCopy { src_offset, dst_offset, size }
    });
    regions.collect()
}
