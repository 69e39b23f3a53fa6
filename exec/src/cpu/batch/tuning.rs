//! The numbers for batches that were chosen by judgement or measurement. They change only speed.

// When to compile, and which way to run

/// How much longer compiling takes in a debug build.
const DEBUG_SLOWDOWN: f32 = if cfg!(debug_assertions) { 10.0 } else { 1.0 };

/// A shorter launch would notice the cost of even looking for batched code.
pub(super) const MIN_LAUNCH_NANOS: f32 = 1_000.0;

/// A launch with fewer indices fills too little of a vector.
pub(super) const MIN_INDICES: usize = 16;

/// A kernel is compiled once it has run for this long, which is about what compiling takes.
pub(super) const WARM_UP_NANOS: f32 = 1e6 * DEBUG_SLOWDOWN;

/// About how long the native function runs for one timing. That is long enough for prefetching to
/// get going.
pub(super) const SAMPLE_NANOS: f32 = 40_000.0;

/// The timings of each way in one trial. Their medians are compared, so interrupts do not count.
pub(super) const SAMPLES: usize = 15;

/// A trial ends after this many timings of each way if one is faster by [`CLEAR_FACTOR`].
pub(super) const FEW_SAMPLES: usize = 5;
pub(super) const CLEAR_FACTOR: f32 = 2.0;

/// Batches win a trial if they take less than this share of the native function's time, and narrow
/// ones if they take less than this share of the wide ones'.
pub(super) const WINNING_SHARE: f32 = 0.95;

/// The next trial comes after this much work, in case the last met page faults or unusual data.
pub(super) const NANOS_TO_SECOND_TRIAL: f32 = 4e6;

/// Each further wait is this many times the last.
pub(super) const TRIAL_BACKOFF: f32 = 4.0;

/// The slots in each thread's table of recently launched kernels.
pub(super) const RECENT_KERNELS: usize = 64;

// Speculation

/// A run counts against the sites that failed in it if they failed for one in this many indices.
pub(super) const INDICES_PER_FAILURE: usize = 4;

/// Sites are given up once such runs have failed for one in this many of a launch's indices, which is
/// more than lie at the edges of a grid.
pub(super) const INDICES_PER_EDGE_INDEX: usize = 16;

/// How often a kernel is compiled, with fewer sites each time. The last time it has none.
pub(super) const GENERATIONS: usize = 5;

/// With a shorter period, as in `i % 100`, too many batches would straddle two.
pub(super) const MIN_ASSUMED_PERIOD: i64 = 128;

// Compiling

/// The most parts in a batch. Four hide the latency of a chain of float operations.
pub(super) const MAX_PARTS: usize = 4;

/// How often the body of a loop is taken to run.
pub(super) const ASSUMED_ITERATIONS: f32 = 8.0;

/// A layout is good enough if it accesses memory for lack of registers this often for each instruction.
pub(super) const TOLERATED_SPILLS: f32 = 0.05;

/// Bounds the walks over one kernel. Ordinary ones need two or three.
pub(super) const MAX_WALKS: usize = 24;

/// Bounds the time for liveness, which grows with the depth of loops.
pub(super) const MAX_LOOP_DEPTH: usize = 8;

/// A condition with more comparisons is computed at once, since its uses would each repeat them.
pub(super) const MAX_FORMULA_SIZE: usize = 16;

/// The same for a sum with more terms.
pub(super) const MAX_LINEAR_TERMS: usize = 8;

/// A side of a branch with up to this many instructions is cheaper to run than to test for lanes.
pub(super) const MAX_UNSKIPPED_WORK: usize = 24;

/// If the lanes agree, only sides with up to this many are both run.
pub(super) const MAX_UNBRANCHED_WORK: usize = 6;

/// A loop that not all lanes run gives up after this many iterations, and leaves its batch to the
/// native function.
pub(super) const MAX_MASKED_ITERATIONS: i64 = 1 << 24;

// Memory

/// Bounds a kernel's inputs and the scalars of its result.
pub(super) const MAX_INPUT_WORDS: usize = 512;
pub(super) const MAX_RESULT_SCALARS: usize = 32;

/// Bounds the local arrays of one index, and its rows. Those of a batch then fit a second-level cache.
pub(super) const MAX_LANE_BYTES: usize = 16 << 10;

/// How much of each row a window holds. For 64 rows that is half of a small first-level cache.
pub(super) const WINDOW_BYTES: usize = 256;
pub(super) const MAX_WINDOWS: usize = 16;

/// A loop that moves along a row in longer steps would use too little of a window.
pub(super) const MAX_WINDOW_STEP_BYTES: u64 = 32;

/// How much of the next batch's rows is fetched ahead. The processor finds longer rows by itself.
pub(super) const PREFETCHED_ROW_BYTES: usize = 4096;
