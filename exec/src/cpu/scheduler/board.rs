//! Where a caller publishes a job, and workers take their shares of it. `README.md` in this folder
//! explains why it is correct.
//!
//! The loom model compiles this file too, so it takes its atomics from `super::sync`.

use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::split::{Pieces, Split, WorkQueue};
use super::sync::{AtomicBool, AtomicPtr, AtomicU64, Backoff, spin_loop};

const WORKER_BITS: u32 = 16;

pub(super) struct JobBoard {
    published: CachePadded<PublishedJob>,
    /// Slot `k` always gets share `k + 1`, so its worker sees the same elements in every launch.
    slots: Box<[CachePadded<WorkerSlot>]>,
    is_in_use: CachePadded<AtomicBool>,
}

#[derive(Default)]
struct PublishedJob {
    /// The job's serial number, above [`WORKER_BITS`] bits that count the slots it uses.
    announcement: AtomicU64,
    job: AtomicPtr<()>,
}

/// The threads that poll a board.
pub(super) trait Workers {
    /// Asks for a worker for each of the first `count` slots. None has to come.
    fn wake(&self, count: usize);

    /// How often the caller polls the open slots before it takes them itself.
    fn polls_to_wait(&self) -> u32;
}

/// The state of one worker's share. It holds twice the serial number of the last job that was taken
/// here, plus one if no worker is running that job.
#[derive(Default)]
struct WorkerSlot(AtomicU64);

impl WorkerSlot {
    fn is_taken(&self, serial: u64) -> bool {
        self.0.load(Relaxed) >= 2 * serial
    }

    /// Takes the slot's share. This succeeds once for each job, for the worker or for the caller.
    /// The caller marks the slot as finished at once, since it need not wait for itself.
    fn take(&self, serial: u64, is_worker: bool) -> bool {
        let taken = |state| (state < 2 * serial).then_some(2 * serial + u64::from(!is_worker));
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

/// Aligned to lie on cache lines of its own, which the caller does not write while workers read
/// them.
#[repr(align(64))]
struct Job<'a> {
    queue: WorkQueue,
    work: Work<'a>,
}

/// A caller's use of the board for one job. Dropping it waits for the workers, and frees the board.
struct JobGuard<'a> {
    board: &'a JobBoard,
    job: &'a Job<'a>,
    slots: &'a [CachePadded<WorkerSlot>],
    serial: Option<u64>,
}

impl JobGuard<'_> {
    /// Publishes the job, unless that has been done or another launch has the board.
    fn publish(&mut self, workers: &impl Workers) {
        let JobBoard { published, is_in_use, .. } = self.board;
        if self.serial.is_some() || self.slots.is_empty() || is_in_use.swap(true, Acquire) {
            return;
        }
        let serial = *self.serial.insert((published.announcement.load(Relaxed) >> WORKER_BITS) + 1);
        published.job.store(ptr::from_ref(self.job).cast_mut().cast(), Relaxed);
        published.announcement.store(serial << WORKER_BITS | self.slots.len() as u64, Release);
        workers.wake(self.slots.len());
    }

    /// Takes the shares that no worker has taken. The caller must run each before it asks for the
    /// next.
    fn untaken_shares(&self, mut polls_to_wait: u32) -> impl Iterator<Item = usize> {
        (1..self.job.queue.shares()).filter(move |share| {
            let Some((serial, slot)) = self.serial.zip(self.slots.get(share - 1)) else {
                return true;
            };
            while polls_to_wait > 0 && !slot.is_taken(serial) {
                polls_to_wait -= 1;
                spin_loop();
            }
            slot.take(serial, false)
        })
    }
}

impl Drop for JobGuard<'_> {
    fn drop(&mut self) {
        let Some(serial) = self.serial else { return };
        let mut backoff = Backoff::default();
        // These loads miss the cache, and overlap only without the branch that `all` would add.
        while !self.slots.iter().fold(true, |all, slot| all & slot.has_finished(serial)) {
            // Slots are still open here only if the caller is unwinding.
            self.slots.iter().for_each(|slot| _ = slot.take(serial, false));
            backoff.pause();
        }
        self.board.is_in_use.store(false, Release);
    }
}

impl JobBoard {
    /// A board for this many threads, including the caller.
    pub fn new(threads: usize) -> Self {
        let slots = (1..threads.min(1 << WORKER_BITS)).map(|_| CachePadded::default()).collect();
        Self { published: CachePadded::default(), slots, is_in_use: CachePadded::default() }
    }

    #[inline]
    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// Calls `work` exactly once for each share. The caller runs the first share, and then, in
    /// order, each share that its worker has not taken. Together the calls get every piece once. A
    /// call on a worker must not unwind.
    pub fn share(&self, split: Split, work: Work<'_>, workers: &impl Workers) {
        let job = Job { queue: WorkQueue::new(split), work };
        let slots = &self.slots[..self.slots.len().min(job.queue.shares() - 1)];
        let mut guard = JobGuard { board: self, job: &job, slots, serial: None };
        guard.publish(workers);
        work(&mut job.queue.pieces(0, Some(&mut || guard.publish(workers))));
        for share in guard.untaken_shares(workers.polls_to_wait()) {
            work(&mut job.queue.pieces(share, None));
        }
    }

    /// Runs this slot's share of the latest job, if the job is newer than `seen`. Returns whether
    /// there was a new job with a share for this slot, even if the caller took it.
    pub fn help(&self, slot: usize, seen: &mut u64) -> bool {
        let announcement = self.published.announcement.load(Acquire);
        if std::mem::replace(seen, announcement) == announcement
            || slot as u64 >= announcement % (1 << WORKER_BITS)
        {
            return false;
        }
        let serial = announcement >> WORKER_BITS;
        if self.slots[slot].take(serial, true) {
            // SAFETY: this thread took the slot for this serial number, and a caller keeps the
            // board and its job until all its slots have finished. Acquiring the announcement made
            // the job visible.
            let job = unsafe { &*self.published.job.load(Relaxed).cast::<Job<'_>>() };
            (job.work)(&mut job.queue.pieces(slot + 1, None));
            self.slots[slot].finish(serial);
        }
        true
    }
}
