//! The defaults, limits and thresholds that were chosen by measurement or by judgement.
//!
//! Those of the search strategies are in `search/hyperparameters.rs`. Several of these numbers are
//! quoted in `docs/tuning.md`, in the public API's docs and in `wakeline tune --help`.

use std::time::Duration;

// Reading files and expressions. These limits turn absurd input into an error.

/// The largest source or T1 file. Files that people edit are far smaller.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;
/// The largest Kernel Tuner cache after decompression. It is read into memory whole.
pub const MAX_REPLAY_BYTES: u64 = 2 << 30;
/// The deepest nesting of an expression or a statement. Parsers recurse, so this bounds the stack.
pub const MAX_DEPTH: usize = 64;
/// The most names and operators in a Python expression. A chain of operators makes a tree as deep
/// as the chain is long, and trees are walked by recursion.
pub const MAX_EXPRESSION_TOKENS: usize = 1000;
/// The most tokens of any kind in a Python expression. A list of plain numbers makes a flat tree,
/// so it may be far longer than a chain of operators.
pub const MAX_LIST_TOKENS: usize = 1 << 18;
/// The most list items that one Python expression may make, which bounds its time and memory.
pub const MAX_LIST_ITEMS: usize = 1 << 20;
/// The most lines of a file with its includes in place. Nested includes can grow exponentially.
pub const MAX_EXPANDED_LINES: usize = 1 << 20;
/// How much of a source line or an expression an error quotes, so as not to flood the terminal.
pub const QUOTED_LINES: usize = 8;
pub const QUOTED_COLUMNS: usize = 300;
pub const QUOTED_EXPRESSION_CHARS: usize = 200;

// Listing and sampling a space.

/// The most parameters. Listing recurses once for each, so this bounds the stack.
pub const MAX_PARAMETERS: usize = 256;
/// The most valid configurations of a space that is listed in full. They take 32 MB.
pub const MAX_LISTED: usize = 2_000_000;
/// The most values tested while listing, so that a sparse space is sampled without a long wait.
pub const MAX_LISTING_STEPS: u64 = 10_000_000;
/// The slots in the memo of each parameter. A collision costs only a repeated test.
pub const MEMO_SLOTS: usize = 256;
/// How many uniform draws may fail before sampling turns to a biased method that fails less often.
pub const UNIFORM_DRAWS: usize = 200;
/// The most values tested for one sample, so that an unsatisfiable space ends in an error.
pub const MAX_SAMPLING_STEPS: usize = 1_000_000;

// Building.

/// The limit for one run of the compiler. Only a compiler that hangs should reach it.
pub const BUILD_TIMEOUT: Duration = Duration::from_secs(600);
/// System headers are precompiled only if they expand to more than this. Less parses quickly.
pub const HEADER_BYTES_WORTH_PRECOMPILING: usize = 100_000;
/// Precompiling headers costs about as much as three builds, so it waits until there are this many.
pub const BUILDS_WORTH_PRECOMPILING: usize = 6;
/// The most configurations in one executable. The driver declares an entry point for each.
pub const MAX_ENTRIES: usize = 32;

// Running.

/// The default limit for the reference run, whose duration nothing can predict.
pub const REFERENCE_TIMEOUT: Duration = Duration::from_secs(30);
/// The fixed part of a configuration's default limit. It covers starting a process and a device.
pub const BASE_TIMEOUT: Duration = Duration::from_secs(5);
/// Each call adds this many times the reference's duration to the limit. Slower ones cannot win.
pub const ALLOWED_SLOWDOWN: u32 = 20;
/// How much of a child's error output is kept. The first error is the one that matters.
pub const KEPT_ERROR_BYTES: u64 = 4096;
/// How long to wait for that output if a process that left the child's group holds the pipe open.
pub const ERROR_OUTPUT_GRACE: Duration = Duration::from_secs(1);
/// The most configurations that vote on the reference. Each costs a build and a serial run.
pub const MAX_REFERENCE_CANDIDATES: usize = 16;
/// The vote ends after this many time-outs, since each one costs the whole limit.
pub const MAX_REFERENCE_TIMEOUTS: usize = 3;

// Reporting.

/// Two runs of one program differ by about this share, however steady each run is in itself.
pub const NOISE_BETWEEN_RUNS: f64 = 0.03;
/// The cost of reading the clock. A smaller difference between two times means nothing.
pub const CLOCK_NOISE_MS: f64 = 30e-6;
/// The rows of a report's table, so that the table and the failures fit on one screen.
pub const DEFAULT_ROWS: usize = 10;

// Measuring and checking. After a change to the inputs or the tolerances, update `METHOD_VERSION`
// in `targets/region/target.rs`, so that caches do not reuse older verdicts.

/// The timed calls of each configuration. The median of seven ignores three disturbed calls.
pub const DEFAULT_REPEATS: usize = 7;
/// The default relative tolerances. They allow for reordered and fused arithmetic.
pub const F32_TOLERANCE: f64 = 2e-5;
pub const F64_TOLERANCE: f64 = 1e-10;
/// The rounding error of a sum of n terms grows like ε √n. A reduction gets this many times that.
pub const REDUCTION_TOLERANCE_FACTOR: f64 = 8.0;
/// How many elements are sampled for the median magnitude of an array, to avoid sorting it all.
pub const MAGNITUDE_SAMPLES: usize = 255;
/// The seed of the inputs. It is not the search's seed, so that searches can share a cache.
pub const INPUT_SEED: u64 = 0;
/// Random integers lie below this bound, so that sums and products of a few do not overflow.
pub const INTEGER_INPUT_BOUND: u64 = 1024;
