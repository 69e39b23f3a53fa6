//! Counts the events of threads that have no scope, at the cost of a plain increment.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// A counter that one thread at a time owns. It keeps its count when it changes hands.
#[repr(align(64))]
pub(super) struct Tally {
    count: AtomicU64,
    taken: AtomicBool,
}

pub(super) const TALLIES: usize = 1024;

static ALL: [Tally; TALLIES] =
    [const { Tally { count: AtomicU64::new(0), taken: AtomicBool::new(false) } }; TALLIES];
static EVER_TAKEN: AtomicUsize = AtomicUsize::new(0);
/// For threads that are exiting, or that found every tally taken.
static SHARED: AtomicU64 = AtomicU64::new(0);

impl Tally {
    /// The first free tally and its index.
    pub fn take() -> Option<(usize, &'static Self)> {
        let free = |tally: &Self| !tally.taken.load(Relaxed) && !tally.taken.swap(true, Acquire);
        let index = ALL.iter().position(free)?;
        EVER_TAKEN.fetch_max(index + 1, Relaxed);
        Some((index, &ALL[index]))
    }

    pub fn give_back(&self) {
        self.taken.store(false, Release);
    }

    #[inline(always)]
    pub fn add(&self, events: u64) {
        self.count.store(self.count.load(Relaxed).wrapping_add(events), Relaxed);
    }
}

pub(super) fn add_shared(events: u64) {
    SHARED.fetch_add(events, Relaxed);
}

/// All events so far that were emitted with no scope.
pub(super) fn total() -> u64 {
    let tallies = ALL[..EVER_TAKEN.load(Relaxed)].iter().map(|tally| tally.count.load(Relaxed));
    tallies.sum::<u64>() + SHARED.load(Relaxed)
}
