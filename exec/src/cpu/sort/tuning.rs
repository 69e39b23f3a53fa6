//! The sort's numbers that were chosen by measurement. They change only speed.

/// Up to this many keys are sorted by insertion.
pub const MAX_INSERTED_KEYS: usize = 24;

/// Up to this many keys with no values go to the standard library's sort.
pub const MAX_COMPARED_KEYS: usize = 80;

/// A run of up to this size fits in a core's second-level cache, with its spare places.
pub const CACHED_BYTES: usize = 512 << 10;

/// The widest digit. The ends of its buckets should stay in the first-level cache.
pub const MAX_DIGIT_BITS: u32 = 11;

/// A run in the cache is first sorted by this many bits more than its length has. That leaves few
/// random keys tied.
pub const EXTRA_BITS: u32 = 4;

/// The digit that splits a run has at least this many bits, so that threads get many buckets each.
pub const MIN_SPLIT_BITS: u32 = 6;

/// A run is split into buckets of about this size, if the widest digit allows.
pub const BUCKET_BYTES: usize = 64 << 10;

/// The least part of a run that pays for a thread.
pub const KEYS_PER_THREAD: usize = 4096;

/// Runs are split until none is more than such a fraction of a thread's work.
pub const MIN_RUNS_PER_THREAD: usize = 2;

/// Threads take runs in about this many pieces each.
pub const PIECES_PER_THREAD: usize = 32;

/// From this length on, prefetching the ends of buckets saves more than it costs.
pub const MIN_PREFETCHED_KEYS: usize = 1 << 15;
