//! Supplies the ids that Wakeline's events have and that Kokkos does not report.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The bits of a Kokkos device id that number the GPU.
const DEVICE_BITS: u32 = 0x7f << 17;
/// The id, within its backend, of the stream on which Kokkos makes its own copies.
const COPY_STREAM: u32 = (1 << 24) - 1;

/// Numbers threads as they first report an event.
#[inline]
pub fn thread() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    thread_local! {
        static NUMBER: u32 = NEXT.fetch_add(1, Relaxed);
    }
    NUMBER.with(|number| *number)
}

#[inline]
pub fn next_event_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

pub fn next_section_id() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// Clears the GPU's number from a Kokkos device id. Kokkos includes that number for a kernel but
/// not for a fence, so on any GPU but the first the two would not match. The remaining bits still
/// tell instances apart.
#[inline]
pub fn dev_id(kokkos_id: u32) -> u32 {
    if kokkos_id & COPY_STREAM == COPY_STREAM { kokkos_id } else { kokkos_id & !DEVICE_BITS }
}

/// The thread and the id of each copy that has begun and not ended.
fn open_copies() -> MutexGuard<'static, Vec<(u32, u64)>> {
    static OPEN: Mutex<Vec<(u32, u64)>> = Mutex::new(Vec::new());
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the new copy's id.
pub fn begin_copy() -> u64 {
    let event_id = next_event_id();
    open_copies().push((thread(), event_id));
    event_id
}

/// Returns the id of the copy that ends. Kokkos does not say which it is, and may report the end on
/// another thread. So this takes the thread's latest open copy, or else the oldest of any thread.
pub fn end_copy() -> u64 {
    let (mut open, thread) = (open_copies(), thread());
    let at = open.iter().rposition(|(begun_by, _)| *begun_by == thread).unwrap_or(0);
    if at < open.len() { open.remove(at).1 } else { next_event_id() }
}
