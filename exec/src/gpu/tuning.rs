//! The GPU space's numbers that were chosen by judgement or measurement. A *tile* is the indices
//! that one workgroup takes, and an *item* is one index of one thread. The sizes of workgroups and
//! tiles change how float reductions and scans round.

use std::time::Duration;

// Workgroups and tiles

/// The threads of a workgroup, unless the launch chooses. It is a multiple of every usual subgroup
/// size.
pub(crate) const DEFAULT_THREADS: u32 = 256;

/// How many elements a thread loads before it uses the first, to keep the memory busy.
pub(crate) const LOAD_BATCH: u32 = 4;

/// Bounds the values of all those copies of a kernel, since compile time grows with them.
pub(crate) const MAX_BATCH_VALUES: u32 = 3072;

/// Bounds the bytes that they load. More only take registers, and so leave room for fewer threads.
pub(crate) const MAX_BATCH_BYTES: u32 = 160;

/// How many bytes of a view a thread loads at once, if it takes its indices in chunks.
pub(crate) const CHUNK_BYTES_PER_THREAD: u32 = 32;

/// The most indices that a thread takes in one chunk. Each is a copy of the kernel.
pub(crate) const MAX_CHUNK_ITEMS: u32 = 16;

/// From this length on, a device is full even if each thread takes a batch of indices.
pub(crate) const MIN_BATCHED_INDICES: u64 = 1 << 20;

/// How many partial results of a reduction one workgroup can join in a second dispatch.
pub(crate) const MAX_TILES: u64 = 4096;

/// Bounds a thread's loop, which some drivers end after 65,535 iterations.
pub(crate) const MAX_ITEMS: u64 = 1024;

/// With the default workgroup, this lets one workgroup join `MAX_TILES` partial results.
pub(crate) const PARTIALS_PER_THREAD: u64 = 16;

/// How many neighbours' totals a thread joins between two barriers. More means fewer barriers and
/// more code.
pub(crate) const JOIN_RADIX: u32 = 8;

/// A value with more scalars is joined in loops, since compile time grows faster than the unrolled
/// code.
pub(crate) const MAX_UNROLLED_SCALARS: usize = 8;

/// A by-value argument with more words is read where it is used, instead of being held in
/// registers.
pub(crate) const MAX_PRELOADED_WORDS: usize = 32;

/// A launch with loops has smaller workgroups until it has about this many, which fill a large device.
pub(crate) const MIN_WORKGROUPS_OF_LOOPS: u64 = 2048;

/// Those workgroups are no smaller than a usual subgroup.
pub(crate) const MIN_THREADS: u64 = 32;

// Specialisation

/// A launch of fewer indices takes a few microseconds in any case, and shares one shader with its like.
pub(crate) const MIN_SPECIALISED_INDICES: u64 = 1 << 17;

/// The same for a kernel with loops.
pub(crate) const MIN_SPECIALISED_LOOPING_INDICES: u64 = 1 << 9;

/// Until a kernel has this many variants, views of new extents get their own.
pub(crate) const MAX_EXACT_VARIANTS: usize = 6;

/// After this many variants, a launch that fits none of them gets the shader that assumes nothing.
pub(crate) const MAX_VARIANTS: usize = 12;

/// A changing argument is not expected to stay below a size smaller than this.
pub(crate) const MIN_LIMITING_SIZE: u64 = 32;

// Patches

/// A smaller launch fits the device's caches and does not fill it, so patches would gain nothing.
pub(crate) const MIN_PATCHED_INDICES: u64 = 1 << 17;

/// The most threads across a patch. Wider rows suit the memory better, and more rows share more of the
/// cache.
pub(crate) const MAX_PATCH_WIDTH: u32 = 64;

/// The fewest, which still fill a subgroup.
pub(crate) const MIN_PATCH_WIDTH: u32 = 32;

/// A patch is narrowed until a row has at least this many columns for each thread past its end.
pub(crate) const MIN_COLUMNS_PER_IDLE_THREAD: u64 = 8;

/// A block whose indices share only their neighbours has as many rows as it takes scalars to fill this.
pub(crate) const STENCIL_BLOCK_BYTES: u32 = 16;

/// Such blocks are no larger than leaves this many threads, which fill a large device.
pub(crate) const MIN_STENCIL_THREADS: u64 = 1 << 18;

/// The most indices of a block that share the loads of a loop. Each has its sums in registers.
pub(crate) const MAX_INDICES_THAT_SHARE_LOOPS: u64 = 32;

/// The most rows of such a block.
pub(crate) const MAX_BLOCK_ROWS: u32 = 8;

/// Such indices overlap their own work, so this many threads keep a large device busy.
pub(crate) const MIN_THREADS_THAT_SHARE_LOOPS: u64 = 1 << 16;

/// Bounds the values of a block's copies of a kernel, as it is traced, since compile time grows with them.
pub(crate) const MAX_BLOCK_VALUES: u64 = 6144;

// Teams

/// The indices that a lane should have of a phase of constant length, all of which it loads at once.
pub(crate) const CONSTANT_INDICES_PER_LANE: u64 = 4;

/// The same for a phase whose length varies, where setting up the loops costs more.
pub(crate) const VARYING_INDICES_PER_LANE: u64 = 16;

/// A team gets more lanes than this only for one of the reasons below.
pub(crate) const USUAL_TEAM_SIZE: u64 = 256;

/// With larger teams fewer rows are under way, so a row stays in the cache from phase to phase.
pub(crate) const LONG_ROW_TEAM_SIZE: u64 = 512;

/// The largest default size of a team, which is also the largest workgroup of common devices.
pub(crate) const MAX_TEAM_SIZE: u64 = 1024;

/// The smallest default size of a team whose phases vary in length, so that a long one is shared.
pub(crate) const MIN_VARYING_TEAM_SIZE: u64 = 4;

/// The same if the kernel takes segments, of which one may be thousands of times as long as most.
pub(crate) const MIN_SEGMENT_TEAM_SIZE: u64 = 32;

/// Teams grow until a launch has this many threads, if their phases are long enough.
pub(crate) const THREADS_OF_A_LARGE_DEVICE: u64 = 1 << 17;

/// Teams also grow until a lane holds no more than this of the arrays in registers.
pub(crate) const PRIVATE_BYTES_PER_LANE: u64 = 384;

// Workgroup bins

/// From this length on, a workgroup's own bins save more than they cost.
pub(crate) const MIN_BINNED_INDICES: u64 = 4096;

/// About as many workgroups as a large device runs at once.
pub(crate) const BINNED_TILES: u64 = 1024;

/// A workgroup ends by adding its bins to the view, so it takes at least this many indices for each
/// bin.
pub(crate) const INDICES_PER_BIN: u64 = 4;

/// How many bytes a thread of a small binned kernel loads at once, to keep the memory busy.
pub(crate) const BINNED_BYTES_PER_BATCH: u32 = 64;

/// A binned thread's items are a multiple of this, and so of every batch size.
pub(crate) const BINNED_ITEMS_MULTIPLE: u64 = 16;

/// Smaller views get this many bins too, so that they share one shader.
pub(crate) const MIN_BINS: usize = 256;

// Scans

/// The values that a thread of a two-pass scan keeps in registers.
pub(crate) const SCANNED_BYTES_PER_THREAD: u64 = 64;

/// Bounds their number, since the code for each is unrolled.
pub(crate) const MAX_SCANNED_ITEMS: u64 = 8;

/// Each tile of a two-pass scan joins all earlier totals, so beyond this many, tiles grow in length
/// as well as in number.
pub(crate) const TILES_PER_ROUND: u64 = 256;

/// The values that a thread of a single-pass scan keeps in registers. It is more than in two
/// passes, since memory must stay busy while tiles wait for each other.
pub(crate) const SINGLE_PASS_BYTES_PER_THREAD: u64 = 128;

/// Bounds their number, since the code for each is unrolled.
pub(crate) const MAX_SINGLE_PASS_ITEMS: u64 = 16;

/// A larger value is scanned in two passes, since a thread could hold too few of them.
pub(crate) const MAX_SINGLE_PASS_VALUE_BYTES: u64 = 32;

/// How often a tile looks for an earlier tile's total before it computes that itself. This takes
/// some milliseconds, far longer than a tile that has started needs.
pub(crate) const SCAN_POLLS: u32 = 1 << 14;

// Sorts

/// The squads of a workgroup and the keys of each thread, in a short sort. Short tiles keep more of the
/// device busy.
pub(crate) const SORT_SHORT_TILE: (u32, u32) = (8, 4);

/// The same from [`MIN_KEYS_FOR_MEDIUM_TILES`] on, and for a sort that one such tile holds.
pub(crate) const SORT_MEDIUM_TILE: (u32, u32) = (8, 17);

/// The same from [`MIN_KEYS_FOR_LONG_TILES`] on. The keys of a long tile go to longer runs of memory.
/// With an even number for each thread, the runs of keys that count up would start in few banks of
/// shared memory.
pub(crate) const SORT_LONG_TILE: (u32, u32) = (8, 31);

/// The same if a key and its payload take more than one word.
pub(crate) const SORT_LONG_WIDE_TILE: (u32, u32) = (16, 21);

/// From this length on, medium tiles keep a large device busy. This crate's tests get to them sooner.
pub(crate) const MIN_KEYS_FOR_MEDIUM_TILES: u64 = if cfg!(test) { 1 << 15 } else { 1 << 19 };

/// From this length on, long tiles do.
pub(crate) const MIN_KEYS_FOR_LONG_TILES: u64 = 32 * MIN_KEYS_FOR_MEDIUM_TILES;

/// The most threads of a workgroup that sums the groups' counts. More allow more groups, and so more
/// workgroups that count.
pub(crate) const SORT_SUMMING_THREADS: u32 = 1024;

/// The columns that such a workgroup takes. They fill the least that memory transfers, and it must divide
/// the number of columns.
pub(crate) const SORT_COLUMNS_PER_WORKGROUP: u32 = 8;

/// The groups whose counts one of its threads holds in registers.
pub(crate) const SORT_GROUPS_PER_THREAD: u32 = 16;

/// How many instances keep the temporary memory of their last sort.
pub(crate) const MAX_INSTANCES_WITH_SORT_STORAGE: usize = 4;

/// A sort releases a kept block that is over so many times as large as it needs.
pub(crate) const MAX_SORT_STORAGE_SLACK: u64 = 4;

/// A block of up to this size is used for any smaller sort.
pub(crate) const SMALL_SORT_BYTES: u64 = 32 << 20;

// Shader code

/// The stores in one iteration of a generated loop. Lavapipe limits a thread's iterations, so they
/// should be few.
pub(crate) const STORES_PER_ITERATION: usize = 8;

/// This many stores to one array become a loop, since a driver's compile time grows with the square
/// of their number.
pub(crate) const MIN_LOOPED_STORES: usize = 32;

/// The same inside a kernel's own loop, on a driver that limits iterations. A new loop multiplies
/// them there, so it is made only for stores that would be too slow to compile.
pub(crate) const MIN_NESTED_LOOPED_STORES: usize = 513;

/// A longer table of constants goes to device memory, since it would be slow to compile and copied
/// for each thread.
pub(crate) const MAX_DECLARED_TABLE_LEN: usize = 32;

/// The workgroup that moves a graph's fault words. It is small because a graph has few.
pub(crate) const FAULT_MOVER_THREADS: u32 = 64;

// Submitting batches

/// The commands at which a batch is submitted, by the number of batches in flight. A submission
/// costs as much as ten launches, so batches grow while the device has work.
pub(crate) const BATCH_SIZES: [usize; 4] = [16, 48, 96, 192];

/// Memory traffic that keeps a device busy for longer than a submission takes. An idle device gets
/// such a batch at once.
pub(crate) const WORTH_SUBMITTING_BYTES: u64 = 64 << 20;

/// Even an empty dispatch takes about as long as moving this many bytes.
pub(crate) const MIN_DISPATCH_TRAFFIC: u64 = 1 << 20;

/// How often the background thread visits each busy stream, so that queued work is submitted within
/// a millisecond.
pub(crate) const BETWEEN_VISITS: Duration = Duration::from_micros(250);

/// With this many batches in flight the device stays busy, so that thread lets the open one grow.
pub(crate) const ENOUGH_BATCHES_IN_FLIGHT: usize = 2;

/// For how many visits a batch waits for the second time stamp of a pair. A submission between the
/// two would be timed with the kernel.
pub(crate) const VISITS_TO_AWAIT_A_STAMP: u32 = 8;

/// Waking that thread costs the launcher a system call, so it stays awake for this many idle
/// visits.
pub(crate) const IDLE_ROUNDS_BEFORE_SLEEP: u32 = 40;

/// Bounds a batch's waits for other streams, since retiring it takes time quadratic in their
/// number.
pub(crate) const MAX_WAITS_PER_BATCH: usize = 64;

/// The size of a batch's query pool: enough for two time stamps around each command of the largest
/// batch.
pub(crate) const MAX_STAMPS_PER_BATCH: usize = 512;

/// Polling sees the end of a batch some 30 µs sooner than the driver's wait. A lost device would be
/// polled for ever, so polling stops after this time, when the gain has become small.
pub(crate) const POLL_FOR: Duration = Duration::from_millis(20);

/// The pause between two polls, which lets other threads call the driver.
pub(crate) const SPINS_PER_POLL: u32 = 8;

/// Each hardware queue costs start-up time, and few programs keep more instances busy.
pub(crate) const MAX_QUEUES: u32 = 4;

/// How long a reading of both clocks is used. They drift apart by some microseconds in this time.
pub(crate) const ANCHOR_LIFE: Duration = Duration::from_millis(250);

// Staying under a display's watchdog

/// The estimated work at which a submission ends: a twentieth of the shortest limit that a watchdog
/// is known to set.
pub(crate) const SUBMISSION_NANOS: f32 = 1e8;

/// A dispatch of fewer indices leaves part of a device idle and takes as long, so none is cut
/// finer.
pub(crate) const MIN_SLICE_INDICES: u64 = 1 << 16;

/// Bounds what an estimate that is far too high can cost.
pub(crate) const MAX_SLICES: u64 = 1024;

/// The first guess at a shader's speed, which suits a small integrated GPU.
pub(crate) const NANOS_PER_OPERATION: f32 = 0.005;

/// The guess for zeroing memory on such a GPU.
pub(crate) const NANOS_PER_BYTE: f32 = 0.05;

/// The first guess at the iterations of a kernel with loops. It is high, since too low a guess
/// could reset the device.
pub(crate) const GUESSED_ITERATIONS: f32 = 4000.0;

/// The most that one command zeroes, so that a submission can end within a large view.
pub(crate) const MAX_ZEROED_BYTES: u64 = 1 << 30;

/// Work that takes this many times its budget has its estimates raised. The margin allows for
/// noise.
pub(crate) const OVERRUN_FACTOR: f32 = 2.0;

/// A graph is recorded again, in more submissions, once its estimate has grown by this factor.
pub(crate) const TOO_SLOW_FACTOR: f32 = 2.0;

/// It is recorded again, in fewer, once its estimate has fallen by this factor. Extra submissions
/// only cost time, so this margin is wider.
pub(crate) const TOO_FAST_FACTOR: f32 = 4.0;

// Memory

/// What the allocator asks of the driver at once. Its default, 256 MiB, takes a tenth of a second
/// to pin.
pub(crate) const ALLOCATOR_BLOCK_BYTES: u64 = 32 << 20;

/// The size of a buffer that is cut into small blocks. An almost empty one wastes little.
pub(crate) const SLAB_BYTES: u64 = 1 << 20;

/// A block gets a buffer of its own if a slab would hold fewer than this many.
pub(crate) const MIN_SLOTS_PER_SLAB: u64 = 16;

/// The words by which an arena grows: enough for the fault words of the largest batch.
pub(crate) const ARENA_PAGE_WORDS: usize = 1024;

/// The most push constants that are used, whatever the device offers. Longer arguments go to
/// memory.
pub(crate) const MAX_PUSH_BYTES: u32 = 256;

/// Bounds the finished recordings that a stream keeps for reuse.
pub(crate) const MAX_SPARE_RECORDINGS: usize = 8;

/// Bounds the recordings of dropped graphs that are kept for reuse.
pub(crate) const MAX_SPARE_GRAPH_RECORDINGS: usize = 4;

/// Bounds one copy command, since the validation layer compares each of its regions with every
/// other.
pub(crate) const REGIONS_PER_COPY: usize = 64;

/// The threads of a copy to or from the host. One cannot fill the bus, and while one waits for the
/// device the others copy.
pub(crate) const MAX_COPY_THREADS: usize = 6;
