//! The CPU space's numbers that were chosen by judgement or measurement. Those under "Order of
//! joins" change how float reductions and scans round. The others change only speed.

use std::time::Duration;

// How many threads a launch gets

/// How much longer this crate's own code takes in a debug build.
pub(crate) const DEBUG_SLOWDOWN: f32 = if cfg!(debug_assertions) { 4.0 } else { 1.0 };

/// The fixed cost of sharing a launch with workers that are already polling.
pub(crate) const NANOS_TO_SHARE: f32 = 600.0 * DEBUG_SLOWDOWN;

/// The further cost for each thread that takes part.
pub(crate) const NANOS_PER_THREAD: f32 = 180.0 * DEBUG_SLOWDOWN;

/// The cost of sharing is estimated for at most this many threads, since a short launch uses no
/// more.
pub(crate) const THREADS_OF_A_SHORT_LAUNCH: usize = 16;

/// The work, in one launch or in a series, that pays for waking sleeping workers.
pub(crate) const NANOS_WORTH_A_WAKE_UP: f32 = 50_000.0;

/// A pass with this much work for each thread gains nothing from running beside others.
pub(crate) const NANOS_PER_BUSY_THREAD: f32 = 10_000.0;

/// Such a pass also needs this many indices for each thread, so that it divides evenly.
pub(crate) const INDICES_PER_BUSY_THREAD: usize = 64;

/// The least part of a host copy that pays for another thread.
pub(crate) const COPIED_BYTES_PER_THREAD: usize = 1 << 20;

// How a range is cut into pieces

/// Pieces of about this duration keep threads in balance at a small cost.
pub(crate) const NANOS_PER_PIECE: f32 = 8_000.0;

/// Bounds the atomic updates with which threads take pieces.
pub(crate) const MAX_PIECES_PER_THREAD: usize = 32;

/// So much of the end of a share is never stolen. A stolen piece moves to another core's cache and
/// back in the next launch, which costs more than waiting for a thread that is slightly behind.
pub(crate) const NANOS_RESERVED: f32 = 25_000.0;

/// With this many indices for each thread, rounding the pieces hardly unbalances them.
pub(crate) const INDICES_FOR_ALIGNED_PIECES: usize = 128;

/// Pieces then start at multiples of this many indices, a cache line of 32-bit numbers, so that
/// threads share no line and vectors stay aligned.
pub(crate) const PIECE_ALIGNMENT: usize = 16;

/// Fused kernels take turns on this many indices, whose elements stay in the first-level cache.
pub(crate) const FUSED_BLOCK: usize = 512;

/// With fewer chunks for each thread, a reduction balances badly, and neighbouring threads write
/// their results to the same cache line.
pub(crate) const FEW_CHUNKS_PER_THREAD: usize = 8;

/// If there are few chunks and each takes longer than this, the values are computed ahead in
/// smaller pieces.
pub(crate) const NANOS_PER_COARSE_CHUNK: f32 = 20_000.0;

/// The output that one thread scans in a round, which should fit its second-level cache.
pub(crate) const ROUND_BYTES_PER_THREAD: usize = 256 << 10;

// Learning how long a kernel takes

/// The slots in each thread's table of timings: more than the kernels of a usual loop.
pub(crate) const REMEMBERED_KERNELS: usize = 256;

/// The untimed launches between two timings of a steady kernel. Reading the clock twice would
/// double the cost of the shortest launches.
pub(crate) const UNTIMED_SHORT_LAUNCHES: u8 = 15;

/// A launch this long is always timed, since the clock's cost no longer matters.
pub(crate) const NANOS_ALWAYS_TIMED: f32 = 50_000.0;

/// The untimed launches after a change between one thread and many, while the elements are still in
/// the wrong caches.
pub(crate) const UNTIMED_AFTER_A_CHANGE: u8 = 3;

/// For each thread, how much of the caller's time in a shared launch may be due to the sharing.
pub(crate) const NANOS_OF_SHARING_OVERHEAD: f32 = 50.0 * DEBUG_SLOWDOWN;

/// The factor by which each shared timing lowers an estimate that it cannot confirm, until the
/// caller tries alone again.
pub(crate) const ESTIMATE_DECAY: f32 = 0.98;

/// If the caller waits longer than this for the workers, their shares were more expensive than its
/// own.
pub(crate) const NANOS_OF_USUAL_WAIT: f32 = 5_000.0 * DEBUG_SLOWDOWN;

/// A timing within this factor of the estimate confirms the estimate.
pub(crate) const STEADY_FACTOR: f32 = 2.0;

/// A timing that may be inflated, by an interrupt or by the sharing, is divided by at most this, so
/// that a kernel which really is slow still gets shared.
pub(crate) const OUTLIER_FACTOR: f32 = 8.0;

// Workers that poll

/// How long a worker polls for the next launch: several times the 20 µs or so that a wake-up takes.
pub(crate) const POLL_DURATION: Duration = Duration::from_micros(200);

/// How often a polling worker runs the pool's other jobs, so that it does not starve them.
pub(crate) const YIELD_EVERY: Duration = Duration::from_micros(200);

/// The same while another worker is being woken. Yielding sooner would take the job that is meant
/// to wake it.
pub(crate) const YIELD_EVERY_WHILE_WAKING: Duration = Duration::from_micros(500);

/// A worker returns to rayon after this long even if launches keep coming. It may have started
/// polling while it waited inside another job, which must get to continue.
pub(crate) const MAX_POLLING_TIME: Duration = Duration::from_millis(10);

/// It first stays for this many launches, or every long launch would start with a wake-up.
pub(crate) const MIN_LAUNCHES_BEFORE_LEAVING: u32 = 8;

/// Reading the clock costs far more than a poll, so a worker does it only this often.
pub(crate) const POLLS_PER_CLOCK_READING: u32 = 64;

/// How long the caller waits for a polling worker, about a microsecond, before it takes that
/// worker's share. The worker still has the share's elements in its cache.
pub(crate) const POLLS_FOR_LATE_WORKERS: u32 = 128;

// Private bins

/// Zeroing and merging this many bins costs about as much as one atomic add.
pub(crate) const BINS_PER_INDEX: usize = 16;

/// Bounds the memory of each thread's copy of a view.
pub(crate) const MAX_BINNED_BYTES: usize = 16 << 20;

/// The time to fetch and add a byte from another thread's cache.
pub(crate) const NANOS_PER_MERGED_BYTE: f32 = 0.1 * DEBUG_SLOWDOWN;

/// The time to compare an offset of a segment with the next.
pub(crate) const NANOS_PER_CHECKED_OFFSET: f32 = 0.2 * DEBUG_SLOWDOWN;

// Memory

/// The usual size of a page. Hardware prefetchers stay within one.
pub(crate) const PAGE_BYTES: usize = 4096;

/// The usual size of a cache line.
pub(crate) const CACHE_LINE_BYTES: usize = 64;

/// A view of this size spans at least one huge page, and asks for such pages.
pub(crate) const LARGE_VIEW_BYTES: usize = 4 << 20;

/// How much further into a page each large view starts than the last. An odd number of cache lines
/// reaches every line of a page in turn.
pub(crate) const STAGGER_BYTES: usize = 9 * CACHE_LINE_BYTES;

/// Rows shorter than this use 256-bit vectors, since wider ones would leave much of the row to
/// scalar code.
pub(crate) const SHORT_ROW: usize = 64;

// Order of joins

/// The values that a kernel writes before they are folded, which stay in the first-level cache. It
/// is also the documented limit on the size of one value.
pub(crate) const BLOCK_BYTES: usize = 4096;

/// Bounds a reduction's chunks, whose results one thread joins at the end.
pub(crate) const MAX_CHUNKS: usize = 1024;

/// This many chunks balance well, so a longer reduction makes its chunks longer.
pub(crate) const ENOUGH_CHUNKS: usize = 256;

/// With this many blocks in a chunk its fold costs next to nothing, so only `MAX_CHUNKS` makes it
/// longer.
pub(crate) const ENOUGH_BLOCKS: usize = 16;

/// A scan keeps to chunks of one block until it has twice this many, so that a short one can be
/// shared.
pub(crate) const SCAN_CHUNKS: usize = 128;

/// A long scan's chunks grow to this many blocks, which spends less time on their totals.
pub(crate) const MAX_BLOCKS_PER_SCAN_CHUNK: usize = 4;

// Sorts

/// The most temporary memory that is kept for the next sort. A sort that needs more takes so long
/// that fresh pages cost little.
pub(crate) const MAX_KEPT_SORT_BYTES: usize = 64 << 20;

/// About how long one thread takes for each key.
pub(crate) const NANOS_PER_SORTED_KEY: f32 = 3.0 * DEBUG_SLOWDOWN;
