//! Keeps rayon's workers from waiting for ever for a launch that is waiting for them.
//!
//! A closure may call `par_iter`, and so need any worker, also one that has meanwhile taken a job that
//! wants the launch's view. Nothing tells that from a closure that is merely slow, so a worker waits
//! for one launch only so long. A `#[kernel]` function waits for nobody, and needs no such limit.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use wakeline_core::internal::lock;

const PATIENCE: Duration = Duration::from_secs(2);
const IMPATIENCE: Duration = Duration::from_secs(10);

const BEGUN: u64 = 1 << 32;

/// The closures that run while an allocation is claimed for them.
#[derive(Default)]
pub(super) struct Closures {
    /// How many are running and, in units of [`BEGUN`], how many have begun.
    counts: AtomicU64,
    /// The same for the foremost claim. There is one at a time, so it can spare the atomic update.
    foremost: AtomicU64,
    /// When a worker last gave up here. For [`IMPATIENCE`] after that, others do so at once, or each job
    /// would stall the pool anew.
    stalled_at: Mutex<Option<Instant>>,
}

impl Closures {
    fn total(&self) -> u64 {
        self.counts.load(Relaxed).wrapping_add(self.foremost.load(Relaxed))
    }

    #[inline]
    pub fn enter(&self, is_foremost: bool) {
        self.add(BEGUN + 1, is_foremost);
    }

    #[inline]
    pub fn leave(&self, is_foremost: bool) {
        self.add(1_u64.wrapping_neg(), is_foremost);
    }

    #[inline]
    fn add(&self, change: u64, is_foremost: bool) {
        if is_foremost {
            self.foremost.store(self.foremost.load(Relaxed).wrapping_add(change), Relaxed);
        } else {
            self.counts.fetch_add(change, Relaxed);
        }
    }
}

/// One thread's wait for its claims.
#[derive(Default)]
pub(super) struct Patience {
    /// The counts that it saw last, and since when.
    seen: Option<(u64, Instant)>,
    nested_since: Option<Instant>,
}

impl Patience {
    /// Whether this thread should give up waiting for an allocation.
    pub fn has_run_out(&mut self, closures: &Closures) -> bool {
        let counts = closures.total();
        if counts.is_multiple_of(BEGUN) || !is_worker() {
            return false;
        }
        self.seen.take_if(|(seen, _)| *seen != counts);
        let (_, since) = self.seen.get_or_insert_with(|| (counts, Instant::now()));
        let mut stalled_at = lock(&closures.stalled_at);
        if since.elapsed() > PATIENCE {
            *stalled_at = Some(Instant::now());
        }
        stalled_at.is_some_and(|it| it.elapsed() < IMPATIENCE)
    }

    /// Whether a thread that is inside a launch may go on waiting for an allocation.
    ///
    /// A worker that waits in a closure's `par_iter` takes other jobs, whose launches only look nested.
    /// They take turns with launches that run no closure. The limit is for a listener, which may run
    /// under the very claim that it wants.
    pub fn allows_nested_wait(&mut self, closures: &Closures) -> bool {
        closures.total().is_multiple_of(BEGUN)
            && is_worker()
            && self.nested_since.get_or_insert_with(Instant::now).elapsed() <= PATIENCE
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
