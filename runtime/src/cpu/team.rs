//! Shares a range between the caller and rayon's workers.
//!
//! Waking a worker takes some 20 us, and handing work to one that polls takes a fraction of one. So
//! a worker that has helped keeps a seat for a moment and watches the board. The caller never
//! depends on it: it can do every piece alone, and waits only for helpers that have begun.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{hint, ptr};

use crossbeam_utils::CachePadded;
use rayon::ThreadPool;

use super::split::{Deal, Pieces, Split};
use crate::exec::Backoff;
use crate::listen::without_scope;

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
    board: CachePadded<Board>,
    /// Seat `k` takes share `k + 1`, so it meets the same elements in every launch.
    seats: Box<[CachePadded<Seat>]>,
    is_board_taken: CachePadded<AtomicBool>,
    /// The seats that have a job in the pool, running or not.
    filled: Box<[AtomicBool]>,
    census: CachePadded<Census>,
}

#[derive(Default)]
struct Board {
    /// The job's serial number, above the number of its helpers.
    notice: AtomicU64,
    job: AtomicPtr<()>,
}

const HELPER_BITS: u32 = 16;

/// Twice the serial number of the last job whose share was taken here, plus one once no helper is
/// working on it.
#[derive(Default)]
struct Seat(AtomicU64);

impl Seat {
    fn is_taken(&self, serial: u64) -> bool {
        self.0.load(Relaxed) >= 2 * serial
    }

    /// Succeeds once for each job, for its helper or for its caller.
    fn take(&self, serial: u64, is_helper: bool) -> bool {
        let taken = |state| (state < 2 * serial).then_some(2 * serial + u64::from(!is_helper));
        self.0.fetch_update(AcqRel, Relaxed, taken).is_ok()
    }

    fn finish(&self, serial: u64) {
        self.0.store(2 * serial + 1, Release);
    }

    fn has_finished(&self, serial: u64) -> bool {
        self.0.load(Acquire) == 2 * serial + 1
    }
}

#[derive(Default)]
struct Census {
    waking: AtomicUsize,
    polling: AtomicUsize,
}

type Work<'a> = &'a (dyn Fn(&mut Pieces<'_>) + Sync);

/// On cache lines of its own, which the caller does not write while helpers read them.
#[repr(align(64))]
struct Job<'a> {
    deal: Deal,
    work: Work<'a>,
}

/// The caller's hold on the board. Dropping it waits for the helpers.
struct Posting<'a> {
    team: &'a Arc<Team>,
    job: &'a Job<'a>,
    seats: &'a [CachePadded<Seat>],
    serial: Option<u64>,
}

impl Posting<'_> {
    /// Does nothing while another launch has the board.
    fn post(&mut self) {
        let Team { board, is_board_taken, .. } = &**self.team;
        if self.serial.is_some() || self.seats.is_empty() || is_board_taken.swap(true, Acquire) {
            return;
        }
        let serial = *self.serial.insert((board.notice.load(Relaxed) >> HELPER_BITS) + 1);
        board.job.store(ptr::from_ref(self.job).cast_mut().cast(), Relaxed);
        board.notice.store(serial << HELPER_BITS | self.seats.len() as u64, Release);
        self.team.summon(self.seats.len());
    }

    /// The shares that no helper has taken. The caller must do each before it asks for the next.
    fn abandoned(&self) -> impl Iterator<Item = usize> {
        let Census { waking, polling } = &*self.team.census;
        let are_all_here = waking.load(Relaxed) == 0 && polling.load(Relaxed) > 0;
        let mut patience = if are_all_here { POLLS_FOR_LATE_HELPERS } else { 0 };
        (1..self.job.deal.shares()).filter(move |share| {
            let Some((serial, seat)) = self.serial.zip(self.seats.get(share - 1)) else {
                return true;
            };
            while patience > 0 && !seat.is_taken(serial) {
                patience -= 1;
                hint::spin_loop();
            }
            seat.take(serial, false)
        })
    }
}

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        let Some(serial) = self.serial else { return };
        let mut backoff = Backoff::default();
        // Not `all`: these loads miss the cache, and without a branch they overlap.
        while !self.seats.iter().fold(true, |all, seat| all & seat.has_finished(serial)) {
            // Only a caller that unwinds has left any.
            self.seats.iter().for_each(|seat| _ = seat.take(serial, false));
            backoff.pause();
        }
        self.team.is_board_taken.store(false, Release);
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
        let seats = 1..threads.min(1 << HELPER_BITS);
        Arc::new(Self {
            pool,
            board: CachePadded::default(),
            seats: seats.clone().map(|_| CachePadded::default()).collect(),
            is_board_taken: CachePadded::default(),
            filled: seats.map(|_| false.into()).collect(),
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
        self.census.polling.load(Relaxed) + self.census.waking.load(Relaxed) > 0
    }

    /// Calls `work` once for each share: for the first on the caller, and for each other on its
    /// helper or, if that does not come, on the caller too, in order. Between them the calls get every piece
    /// once. A helper's call must not unwind.
    pub fn share(self: &Arc<Self>, split: Split, work: Work<'_>) {
        let job = Job { deal: Deal::new(split), work };
        let seats = &self.seats[..self.seats.len().min(job.deal.shares() - 1)];
        let mut posting = Posting { team: self, job: &job, seats, serial: None };
        posting.post();
        work(&mut job.deal.pieces(0, Some(&mut || posting.post())));
        for share in posting.abandoned() {
            work(&mut job.deal.pieces(share, None));
        }
    }

    fn summon(self: &Arc<Self>, helpers: usize) {
        for (seat, filled) in self.filled[..helpers].iter().enumerate() {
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
        self.census.polling.fetch_add(1, Relaxed);
        self.census.waking.fetch_sub(1, Relaxed);
        if !IS_SEATED.replace(true) {
            // The thread may be waiting inside a recording, which must not hear other jobs.
            without_scope(|| self.linger(seat));
            IS_SEATED.set(false);
        }
        self.census.polling.fetch_sub(1, Relaxed);
        self.filled[seat].store(false, Release);
    }

    fn linger(&self, seat: usize) {
        let arrived = Instant::now();
        let (mut helped, mut yielded, mut seen, mut launches) = (arrived, arrived, 0, 0);
        loop {
            let has_helped = (0..POLLS_PER_CLOCK_READING).any(|_| {
                hint::spin_loop();
                let notice = self.board.notice.load(Acquire);
                std::mem::replace(&mut seen, notice) != notice && self.help(seat, notice)
            });
            let now = Instant::now();
            if has_helped {
                (helped, launches) = (now, launches + 1);
            }
            let has_served = now - arrived > TENURE && launches >= LEAST_LAUNCHES_IN_A_TENURE;
            if now - helped > LINGER || has_served {
                return;
            }
            let is_anyone_waking = self.census.waking.load(Relaxed) > 0;
            if now - yielded > if is_anyone_waking { WAKING_TIME } else { YIELD_EVERY } {
                self.census.polling.fetch_sub(1, Relaxed);
                rayon::yield_now();
                self.census.polling.fetch_add(1, Relaxed);
                yielded = now;
            }
        }
    }

    fn help(&self, seat: usize, notice: u64) -> bool {
        if seat as u64 >= notice % (1 << HELPER_BITS) {
            return false;
        }
        let serial = notice >> HELPER_BITS;
        if self.seats[seat].take(serial, true) {
            // SAFETY: a caller keeps the board, and its job, until all its seats have finished.
            let job = unsafe { &*self.board.job.load(Relaxed).cast::<Job<'_>>() };
            (job.work)(&mut job.deal.pieces(seat + 1, None));
            self.seats[seat].finish(serial);
        }
        true
    }
}
