//! The limits of the bridges. Each keeps a long run from using ever more memory.

/// How many calls to a Kokkos tool may be queued behind another thread's open kernel. Beyond that the
/// calls are made at once, which interrupts that kernel in the tool's view.
#[cfg(all(feature = "kokkos-tools", unix))]
pub const MAX_QUEUED_CALLS: usize = 1 << 16;

/// How many of the latest `tracing` subscribers are remembered, both with the layer and without. A
/// program may make one for each request.
#[cfg(feature = "tracing")]
pub const MAX_SUBSCRIBERS: usize = 1024;

/// How many pairs of a level and a target are remembered for the `log` records that a filter hid. A
/// program may build its targets at run time, so their number has no other bound.
#[cfg(feature = "tracing")]
pub const MAX_HIDDEN_RECORDS: usize = 1 << 14;
