//! Where a caller posts a job, and helpers take their shares of it.
//!
//! The job lies on the caller's stack. Each helper has a *seat*, which for each job goes from open to
//! taken to finished:
//!
//! 1. The caller takes the board, and publishes the job under a new serial number.
//! 2. A helper that sees the number takes its seat with a compare-and-swap, does its share, and marks
//!    the seat finished. It touches the job only in between.
//! 3. After its own share the caller takes each seat that is still open, and does that share too.
//! 4. The caller waits until every seat has finished, and only then gives up the board and the job.
//!
//! So no share is done twice, and a helper with an old number finds its seat taken. Nobody waits for
//! a helper that has not begun, so there is no wake-up to lose. A caller that finds the board taken
//! works alone, and tries again between its pieces.
//!
//! The loom model compiles this file too, so it takes its atomics from `super::sync`.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::split::{Deal, Pieces, Split};
use super::sync::{AtomicBool, AtomicPtr, AtomicU64, Backoff, spin_loop};

const HELPER_BITS: u32 = 16;

pub(super) struct Board {
    posted: CachePadded<Posted>,
    /// Seat `k` takes share `k + 1`, so it meets the same elements in every launch.
    seats: Box<[CachePadded<Seat>]>,
    is_taken: CachePadded<AtomicBool>,
}

#[derive(Default)]
struct Posted {
    /// The job's serial number, above the number of its helpers.
    notice: AtomicU64,
    job: AtomicPtr<()>,
}

/// The threads that watch a board.
pub(super) trait Helpers {
    /// Asks for a helper at each of the first `count` seats. None need come.
    fn summon(&self, count: usize);

    /// How many times the caller looks at open seats before it takes them itself.
    fn patience(&self) -> u32;
}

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

pub(super) type Work<'a> = &'a (dyn Fn(&mut Pieces<'_>) + Sync);

/// On cache lines of its own, which the caller does not write while helpers read them.
#[repr(align(64))]
struct Job<'a> {
    deal: Deal,
    work: Work<'a>,
}

/// The caller's hold on the board. Dropping it waits for the helpers.
struct Posting<'a> {
    board: &'a Board,
    job: &'a Job<'a>,
    seats: &'a [CachePadded<Seat>],
    serial: Option<u64>,
}

impl Posting<'_> {
    /// Does nothing while another launch has the board.
    fn post(&mut self, helpers: &impl Helpers) {
        let Board { posted, is_taken, .. } = self.board;
        if self.serial.is_some() || self.seats.is_empty() || is_taken.swap(true, Acquire) {
            return;
        }
        let serial = *self.serial.insert((posted.notice.load(Relaxed) >> HELPER_BITS) + 1);
        posted.job.store(ptr::from_ref(self.job).cast_mut().cast(), Relaxed);
        posted.notice.store(serial << HELPER_BITS | self.seats.len() as u64, Release);
        helpers.summon(self.seats.len());
    }

    /// The shares that no helper has taken. The caller must do each before it asks for the next.
    fn abandoned(&self, mut patience: u32) -> impl Iterator<Item = usize> {
        (1..self.job.deal.shares()).filter(move |share| {
            let Some((serial, seat)) = self.serial.zip(self.seats.get(share - 1)) else {
                return true;
            };
            while patience > 0 && !seat.is_taken(serial) {
                patience -= 1;
                spin_loop();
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
        self.board.is_taken.store(false, Release);
    }
}

impl Board {
    /// `threads` counts the caller.
    pub fn new(threads: usize) -> Self {
        let seats = (1..threads.min(1 << HELPER_BITS)).map(|_| CachePadded::default()).collect();
        Self { posted: CachePadded::default(), seats, is_taken: CachePadded::default() }
    }

    #[inline]
    pub fn seats(&self) -> usize {
        self.seats.len()
    }

    /// Calls `work` once for each share: for the first on the caller, and for each other on its
    /// helper or, if that does not come, on the caller too, in order. Between them the calls get every
    /// piece once. A helper's call must not unwind.
    pub fn share(&self, split: Split, work: Work<'_>, helpers: &impl Helpers) {
        let job = Job { deal: Deal::new(split), work };
        let seats = &self.seats[..self.seats.len().min(job.deal.shares() - 1)];
        let mut posting = Posting { board: self, job: &job, seats, serial: None };
        posting.post(helpers);
        work(&mut job.deal.pieces(0, Some(&mut || posting.post(helpers))));
        for share in posting.abandoned(helpers.patience()) {
            work(&mut job.deal.pieces(share, None));
        }
    }

    /// Does the seat's share of the latest job, unless that is the one `seen` last. Says whether there
    /// was a new job with a share for this seat, whoever did it.
    pub fn help(&self, seat: usize, seen: &mut u64) -> bool {
        let notice = self.posted.notice.load(Acquire);
        if std::mem::replace(seen, notice) == notice || seat as u64 >= notice % (1 << HELPER_BITS) {
            return false;
        }
        let serial = notice >> HELPER_BITS;
        if self.seats[seat].take(serial, true) {
            // SAFETY: the seat was still open, and a caller keeps the board and its job until all
            // its seats have finished. Acquiring the notice made the job visible.
            let job = unsafe { &*self.posted.job.load(Relaxed).cast::<Job<'_>>() };
            (job.work)(&mut job.deal.pieces(seat + 1, None));
            self.seats[seat].finish(serial);
        }
        true
    }
}
