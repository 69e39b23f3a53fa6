//! Decides how many threads a launch is worth, from how long its kernel took before.
//!
//! The length says too little: a hundred indices can take a microsecond or a minute. Results never
//! depend on what is decided here.
//!
//! A short shared launch cannot tell the kernel's time from the cost of sharing. So it keeps the
//! last estimate and lowers it a little at each timing, which makes the caller try alone now and
//! then.

use std::cell::Cell;
use std::time::Duration;

use super::pool::WorkerPool;
use super::split::Split;
use crate::cpu::tuning::*;

/// What a thread remembers of one kernel's earlier launches.
#[derive(Clone, Copy)]
struct KernelTiming {
    kernel: usize,
    nanos_per_index: f32,
    untimed_left: u8,
    was_shared: bool,
}

const BLANK: KernelTiming =
    KernelTiming { kernel: 0, nanos_per_index: 0.0, untimed_left: 0, was_shared: false };

thread_local! {
    static TIMINGS: [Cell<KernelTiming>; REMEMBERED_KERNELS] =
        const { [const { Cell::new(BLANK) }; REMEMBERED_KERNELS] };
    /// The time that this thread has spent alone on launches that it would have shared with awake
    /// workers.
    static NANOS_ALONE: Cell<f32> = const { Cell::new(0.0) };
}

/// How many threads one launch gets, and whether it is timed.
pub(crate) struct ThreadPlan {
    kernel: usize,
    /// Infinite for a kernel that has not been timed.
    pub nanos_per_index: f32,
    pub threads: usize,
    pub is_timed: bool,
}

/// Calls `action` with the kernel's slot in this thread's table. Each kernel has two candidate
/// slots, so that two kernels in a loop do not keep evicting each other.
#[inline]
fn with_timing<T>(kernel: usize, action: impl FnOnce(&Cell<KernelTiming>) -> T) -> T {
    let hash = (kernel as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let place = |shift: u32| (hash >> shift) as usize % REMEMBERED_KERNELS;
    TIMINGS.with(|timings| {
        let first = &timings[place(56)];
        let is_free = [0, kernel].contains(&first.get().kernel);
        action(if is_free { first } else { &timings[place(48)] })
    })
}

impl KernelTiming {
    #[inline]
    fn of(self, kernel: usize) -> Self {
        if self.kernel == kernel { self } else { Self { nanos_per_index: f32::INFINITY, ..BLANK } }
    }
}

/// How long `kernel` should take over `len` indices on one thread. Infinite if that is not known.
pub(crate) fn expected_nanos(kernel: usize, len: usize) -> f32 {
    with_timing(kernel, Cell::get).of(kernel).nanos_per_index * len.max(1) as f32
}

/// How many threads this much work is worth.
pub(crate) fn threads_for(pool: &WorkerPool, nanos: f32) -> usize {
    let least =
        NANOS_TO_SHARE + NANOS_PER_THREAD * pool.size().min(THREADS_OF_A_SHORT_LAUNCH) as f32;
    if nanos < least {
        return 1;
    }
    // A launch gets one thread or nearly all. Consecutive kernels then agree on who has which
    // elements, and those stay in their caches.
    let worth =
        ((nanos / NANOS_PER_THREAD) as usize).max(THREADS_OF_A_SHORT_LAUNCH).min(pool.size());
    if pool.is_awake() {
        return worth;
    }
    let alone = NANOS_ALONE.get() + nanos;
    let wakes = alone >= NANOS_WORTH_A_WAKE_UP;
    NANOS_ALONE.set(if wakes { 0.0 } else { alone });
    if wakes { worth } else { 1 }
}

impl ThreadPlan {
    /// Plans a launch of `len` indices. `kernel` is any nonzero number that identifies its code.
    #[inline]
    pub fn new(pool: &WorkerPool, kernel: usize, len: usize) -> Self {
        with_timing(kernel, |cell| {
            let mut timing = cell.get().of(kernel);
            let nanos = timing.nanos_per_index * len as f32;
            let is_short = len <= 1 || nanos < NANOS_TO_SHARE;
            let threads = if is_short { 1 } else { threads_for(pool, nanos).min(len) };
            if timing.was_shared != (threads > 1) && timing.kernel == kernel {
                (timing.was_shared, timing.untimed_left) = (threads > 1, UNTIMED_AFTER_A_CHANGE);
            }
            if let Some(untimed_left) = timing.untimed_left.checked_sub(1) {
                cell.set(KernelTiming { untimed_left, ..timing });
            }
            let is_timed = timing.untimed_left == 0 || nanos >= NANOS_ALWAYS_TIMED;
            Self { kernel, nanos_per_index: timing.nanos_per_index, threads, is_timed }
        })
    }

    /// The split for a range of `units` units, each of `indices_each` indices.
    pub fn split(&self, units: usize, indices_each: usize) -> Split {
        let units_in = |nanos: f32| (nanos / (self.nanos_per_index * indices_each as f32)) as usize;
        let least = units.div_ceil(self.threads * MAX_PIECES_PER_THREAD);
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

    /// Notes a shared launch: the caller took `own` for its `done` indices, and the whole launch
    /// took `all` for `len`.
    pub fn learn_shared(&self, (done, own): (usize, Duration), (len, all): (usize, Duration)) {
        let [own, all] = [own, all].map(|time| time.as_nanos() as f32);
        let (len, done) = (len as f32, if done > 0 { done } else { len } as f32);
        let most = own / done;
        let least = (most - NANOS_OF_SHARING_OVERHEAD * self.threads as f32 / done)
            .max(most / OUTLIER_FACTOR);
        let is_plausible = self.nanos_per_index < STEADY_FACTOR * most;
        let faded = if is_plausible { self.nanos_per_index * ESTIMATE_DECAY } else { 0.0 };
        self.learn(least.max(faded).max((all - NANOS_OF_USUAL_WAIT) / len), true);
    }

    fn learn(&self, measured: f32, was_shared: bool) {
        let (kernel, expected) = (self.kernel, self.nanos_per_index);
        let is_steady = (expected / STEADY_FACTOR..expected * STEADY_FACTOR).contains(&measured);
        let timing = KernelTiming {
            kernel,
            // A sudden rise is damped, so that one interrupt does not wake the pool.
            nanos_per_index: measured
                .min((STEADY_FACTOR * expected).max(measured / OUTLIER_FACTOR)),
            untimed_left: if is_steady { UNTIMED_SHORT_LAUNCHES } else { 0 },
            was_shared,
        };
        with_timing(kernel, |cell| cell.set(timing));
    }
}
