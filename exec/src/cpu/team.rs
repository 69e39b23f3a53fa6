//! Shares a range between the caller and rayon's workers.
//!
//! Waking a worker takes some 20 us, and handing work to one that polls takes a fraction of one. So
//! a worker that has helped keeps a seat for a moment and watches the board. The caller never
//! depends on it: it can do every piece alone, and waits only for helpers that have begun.

use std::cell::Cell;
use std::hint;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use rayon::ThreadPool;
use wakeline_core::internal::without_scope;

use super::board::{Board, Helpers, Work};
use super::split::Split;

/// How long a worker waits for the next launch.
const LINGER: Duration = Duration::from_micros(200);
/// How often it lets the pool's other jobs in.
const YIELD_EVERY: Duration = Duration::from_micros(200);
/// Yielding would take the summons of a sleeping colleague, so it waits this long for that one.
const WAKING_TIME: Duration = Duration::from_micros(500);
/// A worker may have taken its seat while waiting inside another job, which must get to go on.
const TENURE: Duration = Duration::from_millis(10);
/// Leaving after each long launch would put a wake-up into all of them.
const LEAST_LAUNCHES_IN_A_TENURE: u32 = 8;
const POLLS_PER_CLOCK_READING: u32 = 64;
/// A helper that is a microsecond late still has its share in its cache, so the caller waits.
const POLLS_FOR_LATE_HELPERS: u32 = 128;

pub(super) struct Team {
    pool: Option<Arc<ThreadPool>>,
    board: Board,
    /// The seats that have a job in the pool, running or not.
    filled: Box<[AtomicBool]>,
    workers: CachePadded<WorkerCounts>,
}

#[derive(Default)]
struct WorkerCounts {
    waking: AtomicUsize,
    polling: AtomicUsize,
}

thread_local! {
    static IS_SEATED: Cell<bool> = const { Cell::new(false) };
}

impl Team {
    pub fn new(pool: Option<Arc<ThreadPool>>) -> Arc<Self> {
        // Not `current_num_threads`: the caller may be a worker of some other pool.
        let global = || std::thread::spawn(rayon::current_num_threads).join().unwrap_or(1);
        let threads = pool.as_ref().map_or_else(global, |pool| pool.current_num_threads());
        let board = Board::new(threads);
        let filled = (0..board.seats()).map(|_| false.into()).collect();
        Arc::new(Self { pool, board, filled, workers: CachePadded::default() })
    }

    #[inline]
    pub fn global() -> &'static Arc<Self> {
        static GLOBAL: OnceLock<Arc<Team>> = OnceLock::new();
        GLOBAL.get_or_init(|| Self::new(None))
    }

    /// The caller and its helpers.
    #[inline]
    pub fn size(&self) -> usize {
        self.board.seats() + 1
    }

    /// Whether a helper would come with no wake-up.
    pub fn is_awake(&self) -> bool {
        self.workers.polling.load(Relaxed) + self.workers.waking.load(Relaxed) > 0
    }

    /// As for [`Board::share`].
    pub fn share(self: &Arc<Self>, split: Split, work: Work<'_>) {
        self.board.share(split, work, self);
    }

    fn sit(&self, seat: usize) {
        self.workers.polling.fetch_add(1, Relaxed);
        self.workers.waking.fetch_sub(1, Relaxed);
        if !IS_SEATED.replace(true) {
            // The thread may be waiting inside a recording, which must not hear other jobs.
            without_scope(|| self.linger(seat));
            IS_SEATED.set(false);
        }
        self.workers.polling.fetch_sub(1, Relaxed);
        self.filled[seat].store(false, Release);
    }

    fn linger(&self, seat: usize) {
        let arrived = Instant::now();
        let (mut helped, mut yielded, mut seen, mut launches) = (arrived, arrived, 0, 0);
        loop {
            let has_helped = (0..POLLS_PER_CLOCK_READING).any(|_| {
                hint::spin_loop();
                self.board.help(seat, &mut seen)
            });
            let now = Instant::now();
            if has_helped {
                (helped, launches) = (now, launches + 1);
            }
            let has_served = now - arrived > TENURE && launches >= LEAST_LAUNCHES_IN_A_TENURE;
            if now - helped > LINGER || has_served {
                return;
            }
            let is_anyone_waking = self.workers.waking.load(Relaxed) > 0;
            if now - yielded > if is_anyone_waking { WAKING_TIME } else { YIELD_EVERY } {
                self.workers.polling.fetch_sub(1, Relaxed);
                rayon::yield_now();
                self.workers.polling.fetch_add(1, Relaxed);
                yielded = now;
            }
        }
    }
}

impl Helpers for Arc<Team> {
    fn summon(&self, count: usize) {
        for (seat, filled) in self.filled[..count].iter().enumerate() {
            if !filled.load(Relaxed) && !filled.swap(true, AcqRel) {
                self.workers.waking.fetch_add(1, Relaxed);
                let team = Arc::clone(self);
                let sit = move || team.sit(seat);
                match &self.pool {
                    Some(pool) => pool.spawn(sit),
                    None => rayon::spawn(sit),
                }
            }
        }
    }

    fn patience(&self) -> u32 {
        let WorkerCounts { waking, polling } = &*self.workers;
        let are_all_here = waking.load(Relaxed) == 0 && polling.load(Relaxed) > 0;
        if are_all_here { POLLS_FOR_LATE_HELPERS } else { 0 }
    }
}
