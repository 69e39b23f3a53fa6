//! The numbers that were chosen by measurement or judgement, each with its reason.

/// How many events of one type a thread sets aside for a recording. A hot loop in another test then stops
/// paying for this recording after a fraction of a millisecond.
pub const MAX_ASIDE_OF_ONE_TYPE: usize = 1 << 14;

/// How many events all threads set aside for a recording, which bounds their memory to some megabytes.
pub const MAX_ASIDE_EVENTS: usize = 1 << 18;

/// How many threads and graphs a recording tells apart among those events. It bounds the memory where a
/// program starts threads without end.
pub const MAX_ASIDE_LANES: usize = 1 << 14;

/// A thread takes its share of [`MAX_ASIDE_EVENTS`] in steps of up to this many, so that threads seldom
/// write to the shared count.
pub const ASIDE_ROOM_AT_ONCE: usize = 64;

/// How many forks a scope remembers. Without a bound, a chain of tasks that each start the next would make
/// each scope longer than the last.
pub const MAX_FORKS: usize = 64;

/// How many handles to its sinks a route keeps for reuse: enough for the depth to which regions usually nest.
pub const MAX_SPARE_HANDLES: usize = 32;

/// A scope is swept once it has one closed sink for this many, so that dropping each of many listeners
/// takes constant time on average.
pub const SINKS_SWEPT_FOR_EACH_CLOSING: usize = 16;

/// From this many bytes on, a vector is worth huge pages. It is the size of one on x86-64.
pub const HUGE_PAGE: usize = 2 << 20;

/// From this many events on, a finished recording gives its spare capacity back. For a shorter one, the
/// copy would cost more than the memory is worth.
pub const MIN_EVENTS_TO_TRIM: usize = 1 << 19;

/// How many long labels each thread remembers. More would make the search of the cache slower than a copy.
pub const CACHED_LABELS: usize = 64;

/// In bytes. It bounds what the cache of labels keeps alive to 64 KiB for each thread.
pub const LONGEST_CACHED_LABEL: usize = 1024;
