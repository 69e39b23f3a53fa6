//! Decides how many threads a launch is worth, from how long its kernel took before.
//!
//! Lengths say too little: a hundred elements can take a microsecond or a minute. Results never
//! depend on what is decided here.

use std::cell::Cell;
use std::time::Duration;

use super::split::Split;
use super::team::Team;

/// What sharing costs with threads that poll: a part for the launch and a part for each thread.
const NANOS_TO_SHARE: f32 = 600.0 * SLOWNESS;
const NANOS_PER_THREAD: f32 = 180.0 * SLOWNESS;
/// How much longer this crate's own code takes in this build.
pub(super) const SLOWNESS: f32 = if cfg!(debug_assertions) { 4.0 } else { 1.0 };
/// A larger team is judged by this many threads, since a short launch will not use more.
const THREADS_OF_A_SHORT_LAUNCH: usize = 16;
/// The work, in one launch or in a series, that pays for waking the pool.
const NANOS_WORTH_A_WAKE_UP: f32 = 50_000.0;
/// Pieces of about this length keep threads in balance at a small cost.
const NANOS_PER_PIECE: f32 = 8_000.0;
const MOST_PIECES_PER_THREAD: usize = 32;
/// So much of a share stays with its thread: another would take longer to fetch the elements.
const NANOS_RESERVED: f32 = 25_000.0;
/// Reading the clock twice would double the cost of the shortest launches.
const UNTIMED_SHORT_LAUNCHES: u8 = 15;
const NANOS_ALWAYS_TIMED: f32 = 50_000.0;
/// After a change between one thread and many, the elements are in the wrong caches at first.
const UNTIMED_AFTER_A_CHANGE: u8 = 3;
/// For each thread, how much of the caller's time in a shared launch may be due to the sharing.
const NANOS_OF_DOUBT: f32 = 50.0 * SLOWNESS;
/// A time that shared launches cannot confirm fades, until the caller tries alone again.
const FADING: f32 = 0.98;
/// A wait for the helpers beyond this shows that their shares were harder.
const NANOS_OF_USUAL_WAIT: f32 = 5_000.0 * SLOWNESS;
const REMEMBERED_KERNELS: usize = 256;

#[derive(Clone, Copy)]
struct Memory {
    kernel: usize,
    nanos_per_index: f32,
    untimed_left: u8,
    was_shared: bool,
}

const BLANK: Memory =
    Memory { kernel: 0, nanos_per_index: 0.0, untimed_left: 0, was_shared: false };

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
    pub nanos_per_index: f32,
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

impl Memory {
    #[inline]
    fn of(self, kernel: usize) -> Self {
        if self.kernel == kernel { self } else { Self { nanos_per_index: f32::INFINITY, ..BLANK } }
    }
}

/// How long `kernel` should take over `len` indices on one thread. Infinite if that is not known.
pub(super) fn nanos(kernel: usize, len: usize) -> f32 {
    with_memory(kernel, Cell::get).of(kernel).nanos_per_index * len.max(1) as f32
}

/// How many threads this much work is worth.
pub(super) fn threads(team: &Team, nanos: f32) -> usize {
    let least =
        NANOS_TO_SHARE + NANOS_PER_THREAD * team.size().min(THREADS_OF_A_SHORT_LAUNCH) as f32;
    if nanos < least {
        return 1;
    }
    // Kernels that follow each other should agree on it, or the elements would move between caches.
    let worth =
        ((nanos / NANOS_PER_THREAD) as usize).max(THREADS_OF_A_SHORT_LAUNCH).min(team.size());
    if team.is_awake() {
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
        with_memory(kernel, |cell| {
            let mut memory = cell.get().of(kernel);
            let nanos = memory.nanos_per_index * len as f32;
            let is_short = len <= 1 || nanos < NANOS_TO_SHARE;
            let threads = if is_short { 1 } else { threads(team, nanos).min(len) };
            if memory.was_shared != (threads > 1) && memory.kernel == kernel {
                (memory.was_shared, memory.untimed_left) = (threads > 1, UNTIMED_AFTER_A_CHANGE);
            }
            if let Some(untimed_left) = memory.untimed_left.checked_sub(1) {
                cell.set(Memory { untimed_left, ..memory });
            }
            let is_timed = memory.untimed_left == 0 || nanos >= NANOS_ALWAYS_TIMED;
            Self { kernel, nanos_per_index: memory.nanos_per_index, threads, is_timed }
        })
    }

    /// Deals out `units` parts of `indices_each` indices.
    pub fn split(&self, units: usize, indices_each: usize) -> Split {
        let units_in = |nanos: f32| (nanos / (self.nanos_per_index * indices_each as f32)) as usize;
        let least = units.div_ceil(self.threads * MOST_PIECES_PER_THREAD);
        Split::new(
            units,
            self.threads,
            units_in(NANOS_PER_PIECE).max(least),
            units_in(NANOS_RESERVED),
        )
    }

    /// Notes that the caller took `time` for all `len` indices.
    pub fn learn_alone(&self, len: usize, time: Duration) {
        if len > 0 {
            self.learn(time.as_nanos() as f32 / len as f32, false);
        }
    }

    /// Notes that the caller took `own` for `done` of `len` indices, and all threads `all`.
    pub fn learn_shared(&self, (done, own): (usize, Duration), (len, all): (usize, Duration)) {
        let [own, all] = [own, all].map(|time| time.as_nanos() as f32);
        let (len, done) = (len as f32, if done > 0 { done } else { len } as f32);
        let most = own / done;
        let least = (most - NANOS_OF_DOUBT * self.threads as f32 / done).max(most / 8.0);
        let is_plausible = self.nanos_per_index < 2.0 * most;
        let faded = if is_plausible { self.nanos_per_index * FADING } else { 0.0 };
        self.learn(least.max(faded).max((all - NANOS_OF_USUAL_WAIT) / len), true);
    }

    fn learn(&self, measured: f32, was_shared: bool) {
        let (kernel, expected) = (self.kernel, self.nanos_per_index);
        let is_steady = (expected / 2.0..expected * 2.0).contains(&measured);
        let memory = Memory {
            kernel,
            // One interrupt should not wake the pool.
            nanos_per_index: measured.min((2.0 * expected).max(measured / 8.0)),
            untimed_left: if is_steady { UNTIMED_SHORT_LAUNCHES } else { 0 },
            was_shared,
        };
        with_memory(kernel, |cell| cell.set(memory));
    }
}
