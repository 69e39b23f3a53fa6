//! What an instance of any space knows of its own progress and of other instances'.
//!
//! An instance's work is cut into epochs at each point that someone can wait for.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use wakeline_core::Result;
use wakeline_core::internal::{lock, record_and_wait};

/// After this many launches with no fence, the host waits, so that queued work stays bounded.
const MOST_UNFENCED: u32 = 1 << 16;
/// A hand-over or a timer stamp submits a batch, which holds as much as this many launches.
pub(super) const SUBMISSION_WEIGHT: u32 = 64;
/// Memory that only queued work holds counts as one launch for each so many bytes, so that the host
/// waits when it adds up to 1 GiB.
const BYTES_PER_WEIGHT: usize = (1 << 30) / MOST_UNFENCED as usize;

/// What an instance of any space keeps.
pub(crate) struct Instance {
    pub id: u32,
    epoch: AtomicU64,
    /// Epochs below this have finished.
    fenced: AtomicU64,
    /// The epoch of the latest launch, copy or graph, or 0.
    last_work: AtomicU64,
    /// For another instance's id: its epochs below this come before this one's later work.
    followed: Mutex<HashMap<u32, u64>>,
    unfenced: AtomicU32,
}

impl Instance {
    pub fn new() -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            epoch: 1.into(),
            fenced: 1.into(),
            last_work: 0.into(),
            followed: Mutex::default(),
            unfenced: 0.into(),
        }
    }

    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    /// Starts a new epoch. Work from earlier ones has all been enqueued.
    #[inline]
    fn cut(&self) -> u64 {
        self.epoch.fetch_add(1, Ordering::AcqRel) + 1
    }

    pub fn has_finished(&self, epoch: u64) -> bool {
        epoch < self.fenced.load(Ordering::Acquire)
    }

    /// Whether the work of `other` in that epoch comes before this instance's later work.
    pub fn comes_after(&self, other: &Self, epoch: u64) -> bool {
        other.id == self.id
            || other.has_finished(epoch)
            || lock(&self.followed).get(&other.id).is_some_and(|&followed| epoch < followed)
    }

    /// Counts queued work, and says whether there is too much.
    #[inline]
    pub(super) fn weigh(&self, weight: u32) -> bool {
        // A lost update only delays the fence, and an atomic add would cost each launch more.
        let unfenced = self.unfenced.load(Ordering::Relaxed).saturating_add(weight);
        self.unfenced.store(unfenced, Ordering::Relaxed);
        unfenced >= MOST_UNFENCED
    }

    /// Counts memory that cannot be freed until the queued work has finished.
    pub(super) fn weigh_memory(&self, bytes: usize) {
        self.weigh(bytes.div_ceil(BYTES_PER_WEIGHT).try_into().unwrap_or(u32::MAX));
    }

    /// Starts a fence, and gives the first epoch that it does not cover.
    #[inline]
    pub(super) fn begin_fence(&self) -> u64 {
        self.unfenced.store(0, Ordering::Relaxed);
        self.cut()
    }

    #[inline]
    pub(super) fn end_fence(&self, epoch: u64) {
        self.fenced.fetch_max(epoch, Ordering::AcqRel);
    }

    pub(super) fn has_unfenced_work(&self) -> bool {
        !self.has_finished(self.last_work.load(Ordering::Relaxed))
    }

    #[inline]
    pub(super) fn note_work(&self) {
        let epoch = self.epoch();
        if self.last_work.load(Ordering::Relaxed) < epoch {
            self.last_work.store(epoch, Ordering::Relaxed);
        }
    }
}

/// Makes the later work of `waiter` wait for what `producer` holds now. `wait` tells the hardware.
pub(crate) fn hand_over(
    producer: &Instance,
    waiter: &Instance,
    wait: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let epoch = producer.cut();
    wait()?;
    producer.weigh(SUBMISSION_WEIGHT);
    waiter.weigh(SUBMISSION_WEIGHT);
    lock(&waiter.followed).insert(producer.id, epoch);
    record_and_wait(producer.id, waiter.id);
    Ok(())
}
