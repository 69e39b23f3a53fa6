//! Shares a range between the caller and rayon's workers.
//!
//! Waking a worker takes some 20 us, and handing work to one that polls takes a fraction of one. So
//! a worker that has helped keeps a seat for a moment and watches the board. The caller never
//! depends on it: it can do every piece alone, and waits only for pieces that have been taken.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{hint, ptr};

use crossbeam_utils::CachePadded;
use rayon::ThreadPool;
use smallvec::SmallVec;

use crate::exec::Backoff;
use crate::listen::without_scope;

/// How long a worker waits for the next launch.
const LINGER: Duration = Duration::from_micros(200);
/// How often it lets the pool's other jobs in.
const YIELD_EVERY: Duration = Duration::from_micros(50);
/// Yielding would take the summons of a sleeping colleague, so it waits this long for that one.
const WAKING_TIME: Duration = Duration::from_micros(500);
/// A worker may have taken its seat while waiting inside another job, which must get to go on.
const TENURE: Duration = Duration::from_millis(10);
const POLLS_PER_CLOCK_READING: u32 = 32;

pub(super) struct Team {
    pool: Option<Arc<ThreadPool>>,
    board: CachePadded<Board>,
    /// Seat `k` starts on share `k + 1`, so it meets the same elements in every launch.
    seats: Box<[CachePadded<Seat>]>,
    census: CachePadded<Census>,
}

#[derive(Default)]
struct Board {
    /// The job's serial number, above the number of its helpers. No helpers means no job.
    notice: AtomicU64,
    job: AtomicPtr<()>,
}

const HELPER_BITS: u32 = 16;

#[derive(Default)]
struct Seat {
    /// Set before the job is looked at, and cleared after the last use of it.
    is_working: AtomicBool,
}

#[derive(Default)]
struct Census {
    is_board_taken: CachePadded<AtomicBool>,
    /// Seats that have a job in the pool, running or not. They are given out from 0.
    filled: OnceLock<Box<[AtomicBool]>>,
    waking: AtomicUsize,
    seated: AtomicUsize,
}

/// How a range is dealt out.
#[derive(Clone, Copy)]
pub(super) struct Split {
    len: usize,
    threads: usize,
    shares: usize,
    grain: usize,
}

impl Split {
    /// Each thread starts on a share of its own, `grain` at a time, and then helps with the others.
    pub fn shares(len: usize, threads: usize, grain: usize) -> Self {
        let threads = threads.clamp(1, len.max(1));
        Self { len, threads, shares: threads, grain }
    }

    /// One at a time in order, so that all before a taken piece have been taken too.
    pub fn tickets(len: usize, threads: usize) -> Self {
        Self { shares: 1, ..Self::shares(len, threads, 1) }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    fn start_of(&self, share: usize) -> usize {
        share * (self.len / self.shares) + share.min(self.len % self.shares)
    }
}

type Work<'a> = &'a (dyn Fn(&mut Pieces<'_>) + Sync);

struct Job<'a> {
    split: Split,
    work: Work<'a>,
    /// How much of each share has been taken.
    taken: SmallVec<[CachePadded<AtomicUsize>; 16]>,
}

/// The pieces that one thread gets.
pub(super) struct Pieces<'a> {
    job: &'a Job<'a>,
    share: usize,
    shares_left: usize,
    /// The caller's: another launch had the board, so it asks again between pieces.
    posting: Option<Posting<'a>>,
}

impl Iterator for Pieces<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        if let Some(posting) = &mut self.posting {
            posting.post(self.job);
        }
        let split = &self.job.split;
        while self.shares_left > 0 {
            let (start, end) = (split.start_of(self.share), split.start_of(self.share + 1));
            let taken = &self.job.taken[self.share];
            if taken.load(Relaxed) < end - start {
                let from = start + taken.fetch_add(split.grain, Relaxed);
                if from < end {
                    return Some(from..end.min(from + split.grain));
                }
            }
            self.share = (self.share + 1) % split.shares;
            self.shares_left -= 1;
        }
        None
    }
}

/// The caller's hold on the board. Dropping it waits for the helpers.
struct Posting<'a> {
    team: &'a Arc<Team>,
    helpers: usize,
    is_posted: bool,
}

impl Posting<'_> {
    fn post(&mut self, job: &Job<'_>) {
        let Team { board, census, .. } = &**self.team;
        if self.is_posted || census.is_board_taken.swap(true, Acquire) {
            return;
        }
        self.is_posted = true;
        board.job.store(ptr::from_ref(job).cast_mut().cast(), Relaxed);
        let serial = (board.notice.load(Relaxed) >> HELPER_BITS) + 1;
        board.notice.store(serial << HELPER_BITS | self.helpers as u64, Release);
        self.team.summon(self.helpers);
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        if !self.is_posted {
            return;
        }
        let Team { board, census, seats, .. } = &**self.team;
        // Sequentially consistent with `help`: either the helper sees the job gone, or this sees
        // the helper.
        board.notice.fetch_and(!0 << HELPER_BITS, SeqCst);
        let mut backoff = Backoff::default();
        // Not `any`: these loads miss the cache, and without a branch they overlap.
        while seats[..self.helpers].iter().fold(false, |any, it| any | it.is_working.load(SeqCst)) {
            backoff.pause();
        }
        census.is_board_taken.store(false, Release);
    }
}

thread_local! {
    static IS_SEATED: Cell<bool> = const { Cell::new(false) };
}

impl Team {
    pub fn new(pool: Option<Arc<ThreadPool>>) -> Arc<Self> {
        // Not `current_num_threads`: the caller may be a worker of some other pool.
        let global = || std::thread::spawn(rayon::current_num_threads).join().unwrap_or(1);
        let threads = pool.as_ref().map_or_else(global, |pool| pool.current_num_threads());
        let seats = (1..threads.min(1 << HELPER_BITS)).map(|_| CachePadded::default()).collect();
        Arc::new(Self {
            pool,
            board: CachePadded::default(),
            seats,
            census: CachePadded::default(),
        })
    }

    #[inline]
    pub fn global() -> &'static Arc<Self> {
        static GLOBAL: OnceLock<Arc<Team>> = OnceLock::new();
        GLOBAL.get_or_init(|| Self::new(None))
    }

    /// The caller and its helpers.
    #[inline]
    pub fn size(&self) -> usize {
        self.seats.len() + 1
    }

    /// Whether a helper would come with no wake-up.
    pub fn is_awake(&self) -> bool {
        self.census.seated.load(Relaxed) + self.census.waking.load(Relaxed) > 0
    }

    /// Calls `work` on the caller and on each helper that comes in time. Between them they get
    /// every piece once. A helper's call must not unwind.
    pub fn share(self: &Arc<Self>, split: Split, work: Work<'_>) {
        let taken = (0..split.shares).map(|_| CachePadded::default()).collect();
        let job = Job { split, work, taken };
        let helpers = (split.threads - 1).min(self.seats.len());
        let posting = (helpers > 0).then_some(Posting { team: self, helpers, is_posted: false });
        work(&mut Pieces { job: &job, share: 0, shares_left: split.shares, posting });
    }

    fn filled(&self) -> &[AtomicBool] {
        self.census.filled.get_or_init(|| self.seats.iter().map(|_| false.into()).collect())
    }

    fn summon(self: &Arc<Self>, helpers: usize) {
        for (seat, filled) in self.filled()[..helpers].iter().enumerate() {
            if !filled.load(Relaxed) && !filled.swap(true, AcqRel) {
                self.census.waking.fetch_add(1, Relaxed);
                let team = Arc::clone(self);
                let sit = move || team.sit(seat);
                match &self.pool {
                    Some(pool) => pool.spawn(sit),
                    None => rayon::spawn(sit),
                }
            }
        }
    }

    fn sit(&self, seat: usize) {
        self.census.seated.fetch_add(1, Relaxed);
        self.census.waking.fetch_sub(1, Relaxed);
        if !IS_SEATED.replace(true) {
            // The thread may be waiting inside a recording, which must not hear other jobs.
            without_scope(|| self.linger(seat));
            IS_SEATED.set(false);
        }
        self.census.seated.fetch_sub(1, Relaxed);
        self.filled()[seat].store(false, Release);
    }

    fn linger(&self, seat: usize) {
        let arrived = Instant::now();
        let (mut helped, mut yielded, mut seen) = (arrived, arrived, 0);
        loop {
            let has_helped = (0..POLLS_PER_CLOCK_READING).any(|_| {
                hint::spin_loop();
                let notice = self.board.notice.load(Relaxed);
                std::mem::replace(&mut seen, notice) != notice && self.help(seat, notice)
            });
            let now = Instant::now();
            if has_helped {
                helped = now;
            }
            if now - helped > LINGER || now - arrived > TENURE {
                return;
            }
            let is_anyone_waking = self.census.waking.load(Relaxed) > 0;
            if now - yielded > if is_anyone_waking { WAKING_TIME } else { YIELD_EVERY } {
                rayon::yield_now();
                yielded = now;
            }
        }
    }

    fn help(&self, seat: usize, notice: u64) -> bool {
        if seat as u64 >= notice % (1 << HELPER_BITS) {
            return false;
        }
        let is_working = &self.seats[seat].is_working;
        is_working.store(true, SeqCst);
        if self.board.notice.load(SeqCst) == notice {
            // SAFETY: the job was still posted after `is_working` was set, so its caller is held in
            // `Posting::drop` until that is cleared.
            let job = unsafe { &*self.board.job.load(Relaxed).cast::<Job<'_>>() };
            let Split { len, shares, grain, .. } = job.split;
            // Where a share is one piece, looking at the others costs more than it can gain.
            let shares_left = if grain >= len.div_ceil(shares) { 1 } else { shares };
            (job.work)(&mut Pieces { job, share: (seat + 1) % shares, shares_left, posting: None });
        }
        is_working.store(false, Release);
        true
    }
}
