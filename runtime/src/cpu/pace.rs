//! Decides how many threads a launch is worth, from how long its kernel took before.
//!
//! Lengths say too little: a hundred elements can take a microsecond or a minute. Results never
//! depend on what is decided here.

use std::cell::Cell;
use std::time::Duration;

use super::team::Team;

/// The least work that pays for handing it to a thread that polls.
const NANOS_WORTH_A_THREAD: f32 = 1_200.0;
/// The work, in one launch or in a series, that pays for waking the pool.
const NANOS_WORTH_A_WAKE_UP: f32 = 50_000.0;
/// Pieces of about this length keep threads in balance at a small cost.
const NANOS_PER_PIECE: f32 = 8_000.0;
const MOST_PIECES_PER_THREAD: usize = 32;
/// Reading the clock twice would double the cost of the shortest launches.
const UNTIMED_SHORT_LAUNCHES: u8 = 15;
const REMEMBERED_KERNELS: usize = 256;

#[derive(Clone, Copy)]
struct Memory {
    kernel: usize,
    nanos_per_index: f32,
    untimed_left: u8,
}

const BLANK: Memory = Memory { kernel: 0, nanos_per_index: 0.0, untimed_left: 0 };

thread_local! {
    static MEMORIES: [Cell<Memory>; REMEMBERED_KERNELS] =
        const { [const { Cell::new(BLANK) }; REMEMBERED_KERNELS] };
    /// Time spent alone on launches that an awake team would have shared.
    static NANOS_ALONE: Cell<f32> = const { Cell::new(0.0) };
}

/// The plan for one launch.
pub(super) struct Pace {
    kernel: usize,
    /// Infinite for a kernel that has not been timed.
    pub nanos: f32,
    pub threads: usize,
    pub is_timed: bool,
}

/// Two places for each kernel, so that no pair in a loop keeps evicting each other.
#[inline]
fn with_memory<T>(kernel: usize, action: impl FnOnce(&Cell<Memory>) -> T) -> T {
    let hash = (kernel as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let place = |shift: u32| (hash >> shift) as usize % REMEMBERED_KERNELS;
    MEMORIES.with(|memories| {
        let first = &memories[place(56)];
        let is_free = [0, kernel].contains(&first.get().kernel);
        action(if is_free { first } else { &memories[place(48)] })
    })
}

/// How long `kernel` should take over `len` indices on one thread. Infinite if that is not known.
#[inline]
pub(super) fn nanos(kernel: usize, len: usize) -> f32 {
    let memory = with_memory(kernel, Cell::get);
    if memory.kernel == kernel { memory.nanos_per_index * len as f32 } else { f32::INFINITY }
}

/// How many threads this much work is worth.
#[inline]
pub(super) fn threads(team: &Team, nanos: f32) -> usize {
    let worth = ((nanos / NANOS_WORTH_A_THREAD) as usize).clamp(1, team.size());
    if worth == 1 || team.is_awake() {
        return worth;
    }
    let alone = NANOS_ALONE.get() + nanos;
    let wakes = alone >= NANOS_WORTH_A_WAKE_UP;
    NANOS_ALONE.set(if wakes { 0.0 } else { alone });
    if wakes { worth } else { 1 }
}

impl Pace {
    /// `kernel` is any number but 0 that stands for its code.
    #[inline]
    pub fn plan(team: &Team, kernel: usize, len: usize) -> Self {
        let nanos = nanos(kernel, len);
        let threads = if len > 1 { threads(team, nanos).min(len) } else { 1 };
        let skip_timing = |cell: &Cell<Memory>| {
            let left = cell.get().untimed_left.checked_sub(1);
            left.map(|untimed_left| cell.set(Memory { untimed_left, ..cell.get() })).is_some()
        };
        let is_timed = nanos >= 2.0 * NANOS_WORTH_A_THREAD || !with_memory(kernel, skip_timing);
        Self { kernel, nanos, threads, is_timed }
    }

    /// How many of `units` equal parts of the launch a thread should take at a time.
    pub fn grain(&self, units: usize) -> usize {
        let pieces = (self.nanos / self.threads as f32 / NANOS_PER_PIECE) as usize;
        units.div_ceil(self.threads * pieces.clamp(1, MOST_PIECES_PER_THREAD)).max(1)
    }

    /// Notes that one thread took `time` for `indices`.
    pub fn learn(&self, indices: usize, time: Duration) {
        if indices == 0 {
            return;
        }
        let measured = time.as_nanos() as f32 / indices as f32;
        with_memory(self.kernel, |cell| {
            let (kernel, untimed_left) = (self.kernel, UNTIMED_SHORT_LAUNCHES);
            cell.set(Memory { kernel, nanos_per_index: measured, untimed_left });
        });
    }
}
