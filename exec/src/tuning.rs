//! The numbers, shared by both spaces, that were chosen by judgement or measurement. Those for
//! backpressure and host copies decide where a trace shows a fence, and `docs/kernels.md` states
//! them, as it does the limits on waiting.

use std::time::Duration;

// Waiting for another thread

/// How often a waiting thread spins first. Most waits are shorter than a system call.
pub(crate) const BACKOFF_SPINS: u32 = 1 << 11;

/// How often it then yields its core, in case the other thread needs that core.
pub(crate) const BACKOFF_YIELDS: u32 = 1 << 11;

/// How long it then sleeps between tries, so that a long wait leaves the core idle.
pub(crate) const BACKOFF_SLEEP: Duration = Duration::from_micros(50);

/// How long a rayon worker waits for a view that one closure's launch holds. A longer limit fails
/// fewer slow closures, and a shorter one ends a deadlock sooner.
pub(crate) const CLOSURE_WAIT_LIMIT: Duration = Duration::from_secs(2);

/// For how long after such a timeout workers give up on that view at once. Otherwise every queued
/// job would stall the pool for the full limit again.
pub(crate) const FAIL_FAST_PERIOD: Duration = Duration::from_secs(10);

// Backpressure

/// After this many launches with no fence the host waits, so that queued work stays bounded.
pub(crate) const MAX_UNFENCED_LAUNCHES: u32 = 1 << 16;

/// How many launches a wait between instances or a timer's stamp counts as. Each submits a GPU
/// batch, which holds about as many resources as that.
pub(crate) const LAUNCHES_PER_SUBMISSION: u32 = 64;

/// How many bytes of memory that only queued work keeps alive count as one launch. The host thus
/// waits when such memory adds up to 1 GiB.
pub(crate) const BYTES_PER_LAUNCH: usize = (1 << 30) / MAX_UNFENCED_LAUNCHES as usize;

// Copies to and from the host

/// The size of a staged chunk: long enough to hide a submission, and short enough to stay in a
/// cache.
pub(crate) const COPY_CHUNK_BYTES: usize = 4 << 20;

/// Bounds the commands for one chunk of a narrow subview, which needs a copy region for each row.
pub(crate) const MAX_ROWS_PER_COPY_CHUNK: usize = 1 << 16;

// Graphs and pipelines

/// Bounds a fused shader's length, since a driver's compile time grows faster than that.
pub(crate) const MAX_FUSED_LAUNCHES: usize = 32;

/// Bounds the views of a fused pass, since each costs registers.
pub(crate) const MAX_FUSED_VIEWS: usize = 16;

/// How deep branches, regions and loops may nest: far above real use, and far below what would
/// overflow a stack.
pub(crate) const MAX_PIPELINE_NESTING: usize = 128;

// Bookkeeping

/// An allocation's history is pruned when it has doubled and grown by this many more records, so
/// that pruning costs a constant time for each use.
pub(crate) const MIN_USES_BETWEEN_PRUNING: usize = 8;

/// The most elements of a tile. Below this a shader can count them in 32 bits.
pub(crate) const MAX_TILE_LEN: u64 = 1 << 30;
