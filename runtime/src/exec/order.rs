//! Orders work between instances and the host.
//!
//! Every decision comes from program order, never from how far a device has got, so one program
//! gives one trace. An instance's work is cut into epochs at each point that someone can wait for.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use smallvec::SmallVec;

use super::claim::{Claims, Touch};
use super::{Access, Backend, InKernel};
use crate::events::{BeginFence, EndFence, FenceCause};
use crate::listen::{lock, operation, record_and_wait};
use crate::{ErrorKind, Result};

/// After this many launches with no fence, the host waits, so that queued work stays bounded.
const MOST_UNFENCED: u32 = 1 << 16;
/// A hand-over or a timer stamp submits a batch, which holds as much as this many launches.
pub(super) const SUBMISSION_WEIGHT: u32 = 64;

/// What an instance of any space keeps.
pub(crate) struct Instance {
    pub id: u32,
    /// No two instances ever share an epoch, and later ones are greater.
    epoch: AtomicU64,
    /// Epochs below this have finished.
    fenced: AtomicU64,
    /// For another instance's id: its epochs below this come before this one's later work.
    followed: Mutex<HashMap<u32, u64>>,
    unfenced: AtomicU32,
}

fn next_epoch() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Instance {
    pub fn new() -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            epoch: next_epoch().into(),
            fenced: 0.into(),
            followed: Mutex::default(),
            unfenced: 0.into(),
        }
    }

    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    /// Starts a new epoch. Work from earlier ones has all been enqueued.
    fn cut(&self) -> u64 {
        let epoch = next_epoch();
        self.epoch.fetch_max(epoch, Ordering::AcqRel);
        epoch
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
}

/// Makes the host wait for `exec`, after `first`, which the fence's events enclose too.
pub(crate) fn fence_after<E: Backend>(
    exec: &E,
    name: &str,
    cause: FenceCause,
    first: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let instance = exec.instance();
    let begin = |event_id| BeginFence { name: name.into(), dev_id: instance.id, event_id, cause };
    let _fence = operation::<_, EndFence>(None, begin);
    first()?;
    let epoch = instance.cut();
    instance.unfenced.store(0, Ordering::Relaxed);
    let outcome = exec.finish();
    if outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::KernelFault) {
        instance.fenced.fetch_max(epoch, Ordering::AcqRel);
    }
    outcome
}

/// Makes the host wait for `exec`.
pub(crate) fn fence<E: Backend>(exec: &E, name: &str, cause: FenceCause) -> Result<()> {
    fence_after(exec, name, cause, || Ok(()))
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

/// Enqueues `work` on `exec`, after whatever other instances did to its allocations. The guard
/// from `begin` encloses it.
#[inline]
pub(crate) fn enqueue<E: Backend, Guard, T>(
    exec: &E,
    touches: &[Touch<'_, E>],
    begin: impl FnOnce() -> Guard,
    refused: impl FnOnce(crate::Error) -> crate::Error,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if exec.instance().weigh(1) {
        fence(exec, "backpressure", FenceCause::Backpressure)?;
    }
    let follow_others = || {
        (touches.iter()).try_for_each(|(buffer, access)| {
            buffer.uses.precede(exec.instance(), *access, |it| exec.follow(it))
        })
    };
    follow_others()?;
    let _operation = begin();
    let _claims = Claims::take(touches).map_err(refused)?;
    // Listeners run with no claims held, so they or another thread may have come between.
    let nested = InKernel::enter();
    follow_others()?;
    drop(nested);
    let outcome = work();
    // Noted last, so that a fence on another thread cannot cover work that it did not wait for.
    for (buffer, access) in touches {
        buffer.uses.note(exec, *access);
    }
    outcome
}

/// The last write to an allocation, and the reads since.
pub(crate) struct Uses<E> {
    /// The last use's epoch, doubled, plus one if that epoch also holds the last write.
    latest: AtomicU64,
    /// The write comes first.
    all: Mutex<SmallVec<[Use<E>; 2]>>,
}

#[derive(Clone)]
struct Use<E> {
    by: E,
    epoch: u64,
}

impl<E: Backend> Uses<E> {
    pub fn written_by(exec: &E) -> Self {
        let epoch = exec.instance().epoch();
        let write = Use { by: exec.detached(), epoch };
        Self { latest: (2 * epoch + 1).into(), all: Mutex::new([write].into_iter().collect()) }
    }

    pub fn last_writer(&self) -> E {
        lock(&self.all)[0].by.clone()
    }

    /// Whether this epoch has made such an access already, with nobody else in between.
    #[inline]
    fn is_repeat(&self, epoch: u64, access: Access) -> bool {
        self.latest.load(Ordering::Relaxed) | u64::from(access == Access::Read) == 2 * epoch + 1
    }

    /// The conflicting uses for which `is_settled` does not hold.
    fn unsettled(&self, access: Access, is_settled: impl Fn(&Use<E>) -> bool) -> Vec<Use<E>> {
        let all = lock(&self.all);
        let conflicting = if access == Access::Write { &all[..] } else { &all[..1] };
        conflicting.iter().filter(|earlier| !is_settled(earlier)).cloned().collect()
    }

    /// Puts the uses that conflict with `access` before the later work of `waiter`.
    #[inline]
    pub fn precede(
        &self,
        waiter: &Instance,
        access: Access,
        follow: impl Fn(&E) -> Result<()>,
    ) -> Result<()> {
        if self.is_repeat(waiter.epoch(), access) {
            return Ok(());
        }
        let is_settled =
            |earlier: &Use<E>| waiter.comes_after(earlier.by.instance(), earlier.epoch);
        for earlier in self.unsettled(access, is_settled) {
            if !is_settled(&earlier) {
                hand_over(earlier.by.instance(), waiter, || follow(&earlier.by))?;
            }
        }
        Ok(())
    }

    /// Fences the instances whose uses conflict with an access by the host.
    pub fn finish(&self, access: Access, name: &str) -> Result<()> {
        let is_settled = |earlier: &Use<E>| earlier.by.instance().has_finished(earlier.epoch);
        for earlier in self.unsettled(access, is_settled) {
            if !is_settled(&earlier) {
                fence(&earlier.by, name, FenceCause::ReadBack)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn note(&self, exec: &E, access: Access) {
        let epoch = exec.instance().epoch();
        if !self.is_repeat(epoch, access) {
            self.note_change(exec, epoch, access);
        }
    }

    fn note_change(&self, exec: &E, epoch: u64, access: Access) {
        let is_ours = |earlier: &Use<E>| earlier.by.instance().id == exec.instance().id;
        let mut all = lock(&self.all);
        let first_read = usize::from(access == Access::Read);
        // Dropped after the lock, since one may be the last handle of its instance.
        let mut spent = SmallVec::<[Use<E>; 2]>::new();
        let mut at = first_read;
        while let Some(earlier) = all.get(at) {
            let matters =
                access == Access::Read && !earlier.by.instance().has_finished(earlier.epoch);
            if matters || is_ours(earlier) && at == first_read {
                at += 1;
            } else {
                spent.push(all.remove(at));
            }
        }
        match all[first_read..].iter_mut().find(|earlier| is_ours(earlier)) {
            Some(ours) => ours.epoch = epoch,
            None => all.push(Use { by: exec.detached(), epoch }),
        }
        self.latest.store(2 * epoch + u64::from(access == Access::Write), Ordering::Relaxed);
        drop(all);
    }
}
