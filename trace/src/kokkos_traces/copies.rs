//! Tells what a deep copy of Kokkos did, from the events between its Begin and its End.

use wakeline_core::AnyEvent;
use wakeline_core::events::{BeginDeepCopy, BeginFence, BeginParallelFor, EndFence};

use crate::trace::Trace;

/// The bytes that `copy`, the event at `index`, moved.
///
/// Kokkos reports the full size even if a view is copied to itself and it does nothing. That is
/// common, since on the host a view is its own mirror. A row and a column of a matrix can start at
/// one address too, but Kokkos copies between those with a kernel.
pub fn copied_bytes(trace: &Trace, index: usize, copy: &BeginDeepCopy) -> u64 {
    let runs_kernel = || {
        let is_fence = |event: &&dyn AnyEvent| event.is::<BeginFence>() || event.is::<EndFence>();
        let first = later_on_thread(trace, index).find(|event| !is_fence(event));
        first.is_some_and(|event| event.is::<BeginParallelFor>())
    };
    let is_in_place = copy.dst.address != 0 && copy.dst.address == copy.src.address;
    if is_in_place && !runs_kernel() { 0 } else { copy.dst.size }
}

/// Whether the copy that begins at `index` made the host wait. Such a copy starts with a fence, and
/// one that was given an execution space instance does not.
#[cfg(feature = "files")]
pub fn is_blocking_copy(trace: &Trace, index: usize) -> bool {
    let fence = later_on_thread(trace, index).next().and_then(|it| it.downcast_ref::<BeginFence>());
    fence.is_some_and(|fence| fence.name.starts_with("Kokkos::deep_copy"))
}

fn later_on_thread(trace: &Trace, index: usize) -> impl Iterator<Item = &dyn AnyEvent> {
    let thread = trace.thread(index);
    let later = (index + 1..trace.len()).filter(move |&at| trace.thread(at) == thread);
    later.map(|at| trace.event(at))
}
