//! The limits and thresholds of tracing.

/// A shader with this many statements is rejected. Every call is inlined, so a shader can grow
/// exponentially, and this is far above what a driver compiles in reasonable time.
pub const MAX_STATEMENTS: usize = 1 << 20;

/// The same for the CPU, which can run a larger kernel natively without the wait for compiling it.
pub const MAX_HOST_STATEMENTS: usize = 1 << 14;

/// A shader whose branches and loops nest deeper than this is rejected, because the lavapipe driver
/// silently ignores conditions that nest more than 80 deep.
pub const MAX_NESTING_DEPTH: usize = 64;

/// Calls that nest this deep are taken for recursion, which tracing would follow forever.
pub const MAX_CALL_DEPTH: u32 = 64;

/// Each arm of a `match` or an `else if` nests in the `else` of the arm before. After this many
/// arms a new chain starts beside the old one, so that a long `match` stays within
/// [`MAX_NESTING_DEPTH`].
pub const MAX_ELSE_IF_CHAIN: usize = 8;

/// An array of up to this many scalars is kept in variables and indexed by a chain of selects,
/// which at that size is cheaper than indexed storage.
pub const MAX_SELECT_CHAIN: usize = 8;

/// A local array of more scalars than this is copied into another array, not into separate values.
/// Indexing separate values takes a select for each of them.
pub const MAX_SNAPSHOT_VALUES: usize = 32;

/// A `for` loop with a constant length up to this becomes that many copies of its body. It covers
/// the 27 neighbours of a cell.
pub const MAX_FLATTENED_ITERATIONS: usize = 27;

/// Bounds the statements of all those copies together, since compile time grows with them.
pub const MAX_FLATTENED_STATEMENTS: usize = 4096;

/// About how many of a kernel's traced values become one instruction. The others fold away.
pub const VALUES_PER_INSTRUCTION: usize = 5;

/// A kernel still counts as having a loop if those copies have more statements than this.
pub const MAX_COPIED_STATEMENTS: usize = 1280;

/// A `for` loop with a constant length up to this does not test for a fault in each iteration. It
/// ends soon anyway, and without the test the driver can unroll it.
pub const MAX_UNCHECKED_ITERATIONS: i128 = 1024;

/// A kernel with no loops that computes at most this many values counts as small: a shader can
/// afford many inlined copies of it.
pub const MAX_SMALL_KERNEL_VALUES: u32 = 200;

/// A larger kernel is not examined for what its indices could share, since no shader could afford two.
pub const MAX_SHARING_KERNEL_VALUES: u32 = 4096;

/// `from_fn` and an array's `map` inline their closure once for each of up to this many items, which
/// keeps the indices constant and the array in registers. For more items they make a loop.
pub const MAX_UNROLLED_ARRAY: usize = 32;

// The optimiser

/// A larger shader is not optimised, which would take seconds.
pub const MAX_OPTIMISED_STATEMENTS: usize = 1 << 18;

/// How often a shader with loops is simplified before it is unrolled.
pub const MAX_SIMPLIFICATIONS: usize = 4;

/// A sum with more terms is computed, and becomes one term. An index of rank 6 in a loop has fewer.
pub const MAX_LINEAR_TERMS: usize = 10;

/// A product with a greater constant is no index, and is not kept as a sum.
pub const MAX_LINEAR_FACTOR: u128 = 1 << 40;

/// How many of the latest inequalities about a value are kept.
pub const MAX_INEQUALITIES_PER_ATOM: usize = 4;

/// How many inequalities or selections one proof may use. The search grows exponentially with it.
pub const MAX_PROOF_STEPS: u32 = 3;

/// A branch becomes selections if each side has at most this many cheap operations.
pub const MAX_SPECULATED_OPERATIONS: usize = 12;

/// Bounds the statements that a shader gains from second versions of its loops.
pub const MAX_VERSIONED_STATEMENTS: usize = 1024;

/// What a second version costs beyond the loop's own statements: its guard, and a further loop, which
/// takes a driver long to compile.
pub const VERSIONING_OVERHEAD: usize = 128;

/// Bounds the instructions of the indices that run in step, since compile time and registers grow with them.
pub const MAX_JAMMED_COST: usize = 416;

/// The most copies of a loop's body. A thread has registers for about as many loads from each view.
pub const MAX_UNROLL_FACTOR: usize = 16;

/// Bounds the instructions of so many copies, since compile time grows with them.
pub const MAX_FURTHER_UNROLLED_COST: usize = 96;

/// The copies of a longer body, which are enough for the widest loads. A loop of unknown length with a
/// check in it gets no more, since it may be as short as a row of a sparse matrix.
pub const USUAL_UNROLL_FACTOR: usize = 4;

/// Bounds the instructions of those copies.
pub const MAX_UNROLLED_COST: usize = 320;

/// No further loop is unrolled once a shader's unrolled loops have this many instructions.
pub const MAX_TOTAL_UNROLLED_COST: usize = 768;

// Teams

/// Bounds the statements of all the copies of a phase's closure in one loop or one unrolled run.
pub const MAX_PHASE_STATEMENTS: usize = 2048;

/// A phase of constant length needs no loop if it has up to this many indices for each lane.
pub const MAX_PHASE_COPIES: usize = 32;

/// How many indices a lane starts in one iteration of each of a phase's loops. The first keeps the
/// memory busy, and the others take what is left.
pub const PHASE_BATCHES: [u32; 3] = [8, 2, 1];

/// A loop around phases is unrolled if it has up to this many iterations, as the depth of a matrix
/// product's tile does.
pub const MAX_UNROLLED_PHASES: usize = 32;

/// Bounds the statements of all those copies together. Most repeat each other, and compile to nothing.
pub const MAX_UNROLLED_PHASE_STATEMENTS: usize = 1 << 17;

/// How many neighbouring values a lane scans by itself, between two scans across the team.
pub const SCANNED_ITEMS: u32 = 4;

/// How many clusters' values a lane joins between two barriers.
pub const CLUSTER_RADIX: u32 = 8;

/// The most of one scratch array that a lane keeps in registers. No GPU gives a thread more.
pub const MAX_LANE_BYTES: u64 = 1024;

/// A scratch array of up to this size costs little shared memory.
pub const SMALL_SCRATCH_BYTES: u64 = 1024;

/// Such an array is kept in registers only if a lane holds at most this much of it.
pub const FEW_LANE_BYTES: u64 = 32;

/// From this many elements of a matrix for each lane, a lane holds a square block of them.
pub const MIN_BLOCK_ITEMS: u32 = 16;

/// The neighbouring elements in such a block: as many words as one instruction loads.
pub const BLOCK_RUN: u32 = 4;

/// The elements that are added to a row of shared memory. Fewer would undo the alignment of a run.
pub const BANK_PADDING: u32 = 4;

/// A team that needs barriers to learn of a lane's fault does so once in this many iterations.
pub const ITERATIONS_PER_FAULT_POLL: u32 = 256;

/// It also does so before a phase that is longer than this, whose length a fault may have made.
pub const MAX_UNPOLLED_INDICES: u64 = 1 << 20;

/// How many partial results a team's reduction has on the CPU: enough for a vectorised loop.
pub const HOST_PARTIALS: usize = 256;

/// A shorter reduction keeps its partial results in registers, since a buffer costs it 10 ns.
pub const MIN_BUFFERED_VALUES: usize = 64;

/// A scratch array on the CPU starts a cache line, so that no vector straddles two.
pub const HOST_SCRATCH_ALIGNMENT: usize = 64;

/// The largest scratch array on the CPU. It is far above any GPU's shared memory, and small enough
/// that every thread can have several.
pub const MAX_HOST_SCRATCH_BYTES: usize = 64 << 20;
