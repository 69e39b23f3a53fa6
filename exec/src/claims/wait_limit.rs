//! Keeps a rayon worker from waiting for ever for a launch that is waiting for it.
//!
//! A closure may call `par_iter`, and so may need any worker. That includes a worker which has
//! meanwhile taken a job that wants the launch's view. Such a deadlock looks the same as a slow
//! closure, so a worker waits for one launch only for a limited time. A `#[kernel]` function waits
//! for nobody, and needs no limit.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use wakeline_core::internal::lock;

use crate::tuning;

const BEGUN: u64 = 1 << 32;

/// Counts the closures that run while an allocation is claimed for them.
#[derive(Default)]
pub(crate) struct ClosureCounts {
    /// The low half counts the running closures. The high half, in units of [`BEGUN`], counts all
    /// that have begun, so that a waiter can tell one long launch from many short ones.
    counts: AtomicU64,
    /// The same counts for the primary claim. There is at most one, so it needs no atomic update.
    primary: AtomicU64,
    /// When a worker last gave up waiting here. For [`tuning::FAIL_FAST_PERIOD`] after that, others
    /// give up at once.
    stalled_at: Mutex<Option<Instant>>,
}

impl ClosureCounts {
    fn total(&self) -> u64 {
        self.counts.load(Relaxed).wrapping_add(self.primary.load(Relaxed))
    }

    #[inline]
    pub fn enter(&self, is_primary: bool) {
        self.add(BEGUN + 1, is_primary);
    }

    #[inline]
    pub fn leave(&self, is_primary: bool) {
        self.add(1_u64.wrapping_neg(), is_primary);
    }

    #[inline]
    fn add(&self, change: u64, is_primary: bool) {
        if is_primary {
            self.primary.store(self.primary.load(Relaxed).wrapping_add(change), Relaxed);
        } else {
            self.counts.fetch_add(change, Relaxed);
        }
    }
}

/// How long one thread has waited for its claims.
#[derive(Default)]
pub(crate) struct WaitLimit {
    /// The closure counts that the thread saw last, and when it first saw them.
    seen: Option<(u64, Instant)>,
    nested_since: Option<Instant>,
}

impl WaitLimit {
    /// Whether this thread should give up waiting for an allocation.
    pub fn has_run_out(&mut self, closures: &ClosureCounts) -> bool {
        let counts = closures.total();
        if counts.is_multiple_of(BEGUN) || !is_worker() {
            return false;
        }
        self.seen.take_if(|(seen, _)| *seen != counts);
        let (_, since) = self.seen.get_or_insert_with(|| (counts, Instant::now()));
        let mut stalled_at = lock(&closures.stalled_at);
        if since.elapsed() > tuning::CLOSURE_WAIT_LIMIT {
            *stalled_at = Some(Instant::now());
        }
        stalled_at.is_some_and(|it| it.elapsed() < tuning::FAIL_FAST_PERIOD)
    }

    /// Whether a thread that is inside a launch may go on waiting for an allocation.
    ///
    /// A worker that waits in a closure's `par_iter` takes other jobs, whose launches only look
    /// nested. So a worker may wait for a launch that runs no closure. The wait is limited because
    /// a listener may be running under the very claim that it wants.
    pub fn allows_nested_wait(&mut self, closures: &ClosureCounts) -> bool {
        closures.total().is_multiple_of(BEGUN)
            && is_worker()
            && self.nested_since.get_or_insert_with(Instant::now).elapsed()
                <= tuning::CLOSURE_WAIT_LIMIT
    }
}

#[cfg(feature = "cpu")]
fn is_worker() -> bool {
    rayon::current_thread_index().is_some()
}

#[cfg(not(feature = "cpu"))]
fn is_worker() -> bool {
    false
}
