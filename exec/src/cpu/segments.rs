//! Checks all the offsets of a `SegmentMut` before its kernel runs. Each index could check only its
//! own two, and by then a distant segment that overlaps its own might have been handed out.

use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::scheduler::{Split, WorkerPool, threads_for};
use super::simd::for_each_vector_width;
use super::tuning;
use crate::launch::{HostSegments, HostView};
use crate::layout::Domain;

/// Returns the fault's message if a segment in the domain's box runs backwards or passes the end of
/// the values. Otherwise the offsets never fall, so the segments are disjoint.
///
/// # Safety
/// The views are those of a segment in a checked launch over `domain`, and are claimed.
pub(super) unsafe fn find_fault(
    pool: &Arc<WorkerPool>,
    segments: &HostSegments,
    domain: &Domain,
) -> Option<String> {
    let (start, len) = (domain.starts[0], domain.extents[0]);
    if domain.len == 0 {
        return None;
    }
    // SAFETY: the launch's check found an offset for each index in the box, and one after the last.
    let fault_at = |index| unsafe { segments.range(index) }.err();
    let first_fall = AtomicUsize::new(domain.end(0) - 1);
    let check = |part: Range<usize>| {
        let mut indices = start + part.start..start + part.end;
        // SAFETY: as for `fault_at`. The view is claimed for reading, and holds unsigned integers.
        let rises = unsafe {
            match segments.offsets.element_bytes {
                4 => rises::<u32>(&segments.offsets, &indices),
                _ => rises::<u64>(&segments.offsets, &indices),
            }
        };
        if !rises && let Some(index) = indices.find(|&index| fault_at(index).is_some()) {
            first_fall.fetch_min(index, Relaxed);
        }
    };
    match threads_for(pool, len as f32 * tuning::NANOS_PER_CHECKED_OFFSET) {
        1 => check(0..len),
        threads => pool.share(Split::fixed(len, threads), &|pieces| pieces.for_each(check)),
    }
    // If no offset falls, the last segment is the one that reaches furthest.
    fault_at(first_fall.into_inner()).map(|fault| fault.to_string())
}

/// # Safety
/// `offsets` holds readable `T`s at these indices, and one more.
unsafe fn rises<T: Ord>(offsets: &HostView, indices: &Range<usize>) -> bool {
    // SAFETY: this function's contract covers exactly these elements.
    is_sorted(unsafe {
        slice::from_raw_parts(offsets.first.cast::<T>().add(indices.start), indices.len() + 1)
    })
}

for_each_vector_width! {
    /// It has no early exit, so that it vectorises.
    fn is_sorted<T: Ord>(numbers: &[T]) -> bool {
        numbers.iter().zip(&numbers[1..]).fold(true, |all, (a, b)| all & (a <= b))
    }
}
