//! Supplies a [`JobBoard`] with rayon's workers.
//!
//! Waking a worker takes some 20 µs, while handing work to one that is polling takes less than one.
//! So a worker that has helped stays at its slot for a moment, and polls the board.

use std::cell::Cell;
use std::hint;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crossbeam_utils::CachePadded;
use rayon::ThreadPool;
use wakeline_core::internal::without_scope;

use super::board::{JobBoard, Work, Workers};
use super::split::Split;
use crate::cpu::tuning;

pub(crate) struct WorkerPool {
    rayon_pool: Option<Arc<ThreadPool>>,
    board: JobBoard,
    /// For each slot, whether rayon has a job for it, either queued or running.
    filled: Box<[AtomicBool]>,
    counts: CachePadded<WorkerCounts>,
}

#[derive(Default)]
struct WorkerCounts {
    waking: AtomicUsize,
    polling: AtomicUsize,
}

thread_local! {
    static IS_POLLING: Cell<bool> = const { Cell::new(false) };
}

impl WorkerPool {
    pub fn new(rayon_pool: Option<Arc<ThreadPool>>) -> Arc<Self> {
        // Asked on a new thread, because the caller may be a worker of some other pool.
        let global = || std::thread::spawn(rayon::current_num_threads).join().unwrap_or(1);
        let threads =
            rayon_pool.as_ref().map_or_else(global, |rayon_pool| rayon_pool.current_num_threads());
        let board = JobBoard::new(threads);
        let filled = (0..board.slots()).map(|_| false.into()).collect();
        Arc::new(Self { rayon_pool, board, filled, counts: CachePadded::default() })
    }

    #[inline]
    pub fn global() -> &'static Arc<Self> {
        static GLOBAL: OnceLock<Arc<WorkerPool>> = OnceLock::new();
        GLOBAL.get_or_init(|| Self::new(None))
    }

    /// The most threads that share a launch, including the caller.
    #[inline]
    pub fn size(&self) -> usize {
        self.board.slots() + 1
    }

    /// Whether a worker is polling or is already being woken.
    pub fn is_awake(&self) -> bool {
        self.counts.polling.load(Relaxed) + self.counts.waking.load(Relaxed) > 0
    }

    /// As for [`JobBoard::share`].
    pub fn share(self: &Arc<Self>, split: Split, work: Work<'_>) {
        self.board.share(split, work, self);
    }

    /// The rayon job for one slot. A thread that already polls further up its stack leaves at once.
    fn occupy(&self, slot: usize) {
        self.counts.polling.fetch_add(1, Relaxed);
        self.counts.waking.fetch_sub(1, Relaxed);
        if !IS_POLLING.replace(true) {
            // This thread may be waiting inside a recording, which must not capture other launches'
            // events.
            without_scope(|| self.poll_for_jobs(slot));
            IS_POLLING.set(false);
        }
        self.counts.polling.fetch_sub(1, Relaxed);
        self.filled[slot].store(false, Release);
    }

    fn poll_for_jobs(&self, slot: usize) {
        let arrived = Instant::now();
        let (mut helped, mut yielded, mut seen, mut launches) = (arrived, arrived, 0, 0);
        loop {
            let has_helped = (0..tuning::POLLS_PER_CLOCK_READING).any(|_| {
                hint::spin_loop();
                self.board.help(slot, &mut seen)
            });
            let now = Instant::now();
            if has_helped {
                (helped, launches) = (now, launches + 1);
            }
            let has_served = now - arrived > tuning::MAX_POLLING_TIME
                && launches >= tuning::MIN_LAUNCHES_BEFORE_LEAVING;
            if now - helped > tuning::POLL_DURATION || has_served {
                return;
            }
            let is_anyone_waking = self.counts.waking.load(Relaxed) > 0;
            if now - yielded
                > if is_anyone_waking {
                    tuning::YIELD_EVERY_WHILE_WAKING
                } else {
                    tuning::YIELD_EVERY
                }
            {
                self.counts.polling.fetch_sub(1, Relaxed);
                rayon::yield_now();
                self.counts.polling.fetch_add(1, Relaxed);
                yielded = now;
            }
        }
    }
}

impl Workers for Arc<WorkerPool> {
    fn wake(&self, count: usize) {
        for (slot, filled) in self.filled[..count].iter().enumerate() {
            if !filled.load(Relaxed) && !filled.swap(true, AcqRel) {
                self.counts.waking.fetch_add(1, Relaxed);
                let pool = Arc::clone(self);
                let occupy = move || pool.occupy(slot);
                match &self.rayon_pool {
                    Some(rayon_pool) => rayon_pool.spawn(occupy),
                    None => rayon::spawn(occupy),
                }
            }
        }
    }

    fn polls_to_wait(&self) -> u32 {
        let WorkerCounts { waking, polling } = &*self.counts;
        let are_all_here = waking.load(Relaxed) == 0 && polling.load(Relaxed) > 0;
        if are_all_here { tuning::POLLS_FOR_LATE_WORKERS } else { 0 }
    }
}
