//! What an instance knows of its own progress and of other instances'.
//!
//! An instance's work is divided into numbered *epochs*. Each fence, and each wait by another
//! instance, starts a new one. So "has this launch finished?" is a comparison of two numbers.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use wakeline_core::Result;
use wakeline_core::internal::{Recorded, lock};

use crate::tuning;

/// The state that an instance of any space keeps.
pub(crate) struct Instance {
    pub id: u32,
    epoch: AtomicU64,
    /// Epochs below this have finished.
    fenced: AtomicU64,
    /// The epoch of the latest launch, copy or graph, or 0.
    last_work: AtomicU64,
    /// For each instance that this one has waited for, by id: the first epoch that the wait did not
    /// cover.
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

    /// Starts a new epoch and returns it. The work of earlier epochs has all been enqueued.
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

    /// Counts `weight` more launches since the last fence, and returns whether backpressure is due.
    #[inline]
    pub(crate) fn add_load(&self, weight: u32) -> bool {
        // A lost update only delays the fence, and an atomic add would cost each launch more.
        let unfenced = self.unfenced.load(Ordering::Relaxed).saturating_add(weight);
        self.unfenced.store(unfenced, Ordering::Relaxed);
        unfenced >= tuning::MAX_UNFENCED_LAUNCHES
    }

    /// Counts memory that cannot be freed until the queued work has finished, as a number of
    /// launches.
    pub(crate) fn add_memory_load(&self, bytes: usize) {
        self.add_load(bytes.div_ceil(tuning::BYTES_PER_LAUNCH).try_into().unwrap_or(u32::MAX));
    }

    /// Starts a fence, and gives the first epoch that it does not cover.
    #[inline]
    pub(crate) fn begin_fence(&self) -> u64 {
        self.unfenced.store(0, Ordering::Relaxed);
        self.cut()
    }

    #[inline]
    pub(crate) fn end_fence(&self, epoch: u64) {
        self.fenced.fetch_max(epoch, Ordering::AcqRel);
    }

    pub(crate) fn has_unfenced_work(&self) -> bool {
        !self.has_finished(self.last_work.load(Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn note_work(&self) {
        let epoch = self.epoch();
        if self.last_work.load(Ordering::Relaxed) < epoch {
            self.last_work.store(epoch, Ordering::Relaxed);
        }
    }
}

/// Makes the later work of `waiter` wait for the work that `producer` has queued so far, and emits
/// the `Record` and the `Wait`. The function `wait` tells the hardware.
pub(crate) fn hand_over(
    producer: &Instance,
    waiter: &Instance,
    wait: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let epoch = producer.cut();
    wait()?;
    producer.add_load(tuning::LAUNCHES_PER_SUBMISSION);
    waiter.add_load(tuning::LAUNCHES_PER_SUBMISSION);
    lock(&waiter.followed).insert(producer.id, epoch);
    Recorded::on(producer.id).wait_on(waiter.id);
    Ok(())
}
