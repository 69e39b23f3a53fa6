//! Orders work between instances and the host.
//!
//! Every decision comes from program order, never from how far a device has got, so one program
//! gives one trace. An instance's work is cut into epochs at each point that someone can wait for.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{iter, mem};

use super::claim::{Claims, Touch};
use super::{Access, Backend, InKernel};
use crate::events::{BeginFence, EndFence, FenceCause};
use crate::listen::{Operation, lock, operation, record_and_wait};
use crate::{ErrorKind, Result};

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

    #[inline]
    fn note_work(&self) {
        let epoch = self.epoch();
        if self.last_work.load(Ordering::Relaxed) < epoch {
            self.last_work.store(epoch, Ordering::Relaxed);
        }
    }
}

/// Shared by the program's clones of an instance, so that dropping the last one waits for its work.
/// It holds a [detached](Backend::detached) handle.
pub(crate) struct FenceOnDrop<E: Backend>(pub E);

impl<E: Backend> Drop for FenceOnDrop<E> {
    fn drop(&mut self) {
        let instance = self.0.instance();
        if !instance.has_finished(instance.last_work.load(Ordering::Relaxed)) {
            let _fence = fence_events(instance, "drop", FenceCause::Drop);
            // A drop cannot report a fault. The epoch stays open, so that reading a view still does.
            self.0.drain();
        }
    }
}

/// The events around a wait for all the work that `instance` holds now.
#[inline]
pub(crate) fn fence_events(
    instance: &Instance,
    name: &str,
    cause: FenceCause,
) -> Operation<'static, EndFence> {
    operation(None, |event_id| BeginFence {
        name: name.into(),
        dev_id: instance.id,
        event_id,
        cause,
    })
}

/// Makes the host wait for `exec`, after `first`, which the fence's events enclose too.
#[inline]
pub(crate) fn fence_after<E: Backend>(
    exec: &E,
    name: &str,
    cause: FenceCause,
    first: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let instance = exec.instance();
    let _fence = fence_events(instance, name, cause);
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

/// Counts work that is about to be queued, and fences first if there is too much.
#[inline]
pub(super) fn apply_backpressure<E: Backend>(exec: &E, weight: u32) -> Result<()> {
    if exec.instance().weigh(weight) {
        fence(exec, "backpressure", FenceCause::Backpressure)?;
    }
    Ok(())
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
    apply_backpressure(exec, 1)?;
    if !is_in_order(exec, touches) {
        follow_others(exec, touches)?;
    }
    let _operation = begin();
    with_claims(exec, touches, refused, work)
}

/// The part of [`enqueue`] that follows its `begin`.
#[inline(always)]
pub(super) fn with_claims<E: Backend, T>(
    exec: &E,
    touches: &[Touch<'_, E>],
    refused: impl FnOnce(crate::Error) -> crate::Error,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let _claims = Claims::take(touches).map_err(refused)?;
    // Listeners run with no claims held, so they or another thread may have come between.
    if !is_in_order(exec, touches) {
        let _listeners = InKernel::enter();
        follow_others(exec, touches)?;
    }
    let outcome = work();
    // Noted last, so that a fence on another thread cannot cover work that it did not wait for.
    for (buffer, access) in touches {
        buffer.uses.note(exec, *access);
    }
    exec.instance().note_work();
    outcome
}

#[inline(always)]
fn is_in_order<E: Backend>(exec: &E, touches: &[Touch<'_, E>]) -> bool {
    touches.iter().all(|(buffer, access)| buffer.uses.is_before(exec.instance(), *access))
}

#[cold]
fn follow_others<E: Backend>(exec: &E, touches: &[Touch<'_, E>]) -> Result<()> {
    touches.iter().try_for_each(|(buffer, access)| {
        buffer.uses.precede(exec.instance(), *access, |it| exec.follow(it))?;
        // If another thread has fenced the writer, there was no wait to bring its faults along.
        if !E::IS_HOST {
            exec.inherit_faults(&buffer.uses.last_writer());
        }
        Ok(())
    })
}

/// The last write to an allocation, and the reads since. The instance that wrote it last can go on
/// using it without taking the lock.
pub(crate) struct Uses<E> {
    writer_id: AtomicU32,
    /// The writer's epochs: of its write, and of its last use of either kind.
    written: AtomicU64,
    used: AtomicU64,
    /// The id of the latest guest, or [`NO_GUEST`].
    guest_id: AtomicU32,
    users: Mutex<Users<E>>,
}

const NO_GUEST: u32 = 0;

struct Users<E> {
    writer: E,
    /// The other instances that have read it since.
    guests: Vec<Use<E>>,
}

#[derive(Clone)]
struct Use<E> {
    by: E,
    epoch: u64,
}

impl<E: Backend> Uses<E> {
    pub fn written_by(exec: &E) -> Self {
        let (id, epoch) = (exec.instance().id, exec.instance().epoch());
        Self {
            writer_id: id.into(),
            written: epoch.into(),
            used: epoch.into(),
            guest_id: NO_GUEST.into(),
            users: Mutex::new(Users { writer: exec.detached(), guests: Vec::new() }),
        }
    }

    pub fn last_writer(&self) -> E {
        lock(&self.users).writer.clone()
    }

    /// Charges a dropped allocation to each instance whose queued work may still hold it.
    pub fn charge(&mut self, bytes: usize) {
        let Users { writer, guests } = self.users.get_mut().unwrap_or_else(PoisonError::into_inner);
        iter::once((&*writer, *self.used.get_mut()))
            .chain(guests.iter().map(|guest| (&guest.by, guest.epoch)))
            .filter(|(by, epoch)| !by.instance().has_finished(*epoch))
            .for_each(|(by, _)| by.instance().weigh_memory(bytes));
    }

    /// Whether it is plain, with no lock, that all conflicting uses come before `user`'s next work.
    #[inline]
    fn is_before(&self, user: &Instance, access: Access) -> bool {
        let is_writer = self.writer_id.load(Ordering::Relaxed) == user.id;
        let guest_id = self.guest_id.load(Ordering::Relaxed);
        match access {
            Access::Read => is_writer || guest_id == user.id,
            Access::Write => is_writer && guest_id == NO_GUEST,
        }
    }

    /// The conflicting uses for which `is_settled` does not hold, the writer's first.
    fn unsettled(&self, access: Access, is_settled: impl Fn(&E, u64) -> bool) -> Vec<Use<E>> {
        let Users { writer, guests } = &*lock(&self.users);
        let (epoch, guests) = match access {
            Access::Read => (&self.written, &[][..]),
            Access::Write => (&self.used, &guests[..]),
        };
        iter::once((writer, epoch.load(Ordering::Relaxed)))
            .chain(guests.iter().map(|guest| (&guest.by, guest.epoch)))
            .filter(|&(by, epoch)| !is_settled(by, epoch))
            .map(|(by, epoch)| Use { by: by.clone(), epoch })
            .collect()
    }

    /// Puts the uses that conflict with `access` before the later work of `waiter`.
    pub fn precede(
        &self,
        waiter: &Instance,
        access: Access,
        follow: impl Fn(&E) -> Result<()>,
    ) -> Result<()> {
        if self.is_before(waiter, access) {
            return Ok(());
        }
        let is_settled = |by: &E, epoch| waiter.comes_after(by.instance(), epoch);
        for Use { by, epoch } in self.unsettled(access, is_settled) {
            if !is_settled(&by, epoch) {
                hand_over(by.instance(), waiter, || follow(&by))?;
            }
        }
        Ok(())
    }

    /// Fences the instances whose uses conflict with an access by the host.
    pub fn finish(&self, access: Access, name: &str) -> Result<()> {
        // There is nothing to wait for, and a fence would seem to cover the work that is running.
        if E::IS_HOST && InKernel::is_entered() {
            return Ok(());
        }
        let is_settled = |by: &E, epoch| by.instance().has_finished(epoch);
        for Use { by, epoch } in self.unsettled(access, is_settled) {
            if !is_settled(&by, epoch) {
                fence(&by, name, FenceCause::ReadBack)?;
            }
        }
        if E::IS_HOST { Ok(()) } else { self.last_writer().fault() }
    }

    /// The allocation must be claimed for `access`, so only readers can get here side by side.
    #[inline]
    fn note(&self, exec: &E, access: Access) {
        let (instance, epoch) = (exec.instance(), exec.instance().epoch());
        if access == Access::Write {
            if !self.is_before(instance, access) {
                self.change_writer(exec, epoch);
            }
            self.written.store(epoch, Ordering::Relaxed);
            self.used.store(epoch, Ordering::Relaxed);
        } else if self.writer_id.load(Ordering::Relaxed) != instance.id {
            self.note_guest(exec, epoch);
        } else if E::IS_HOST {
            // Another thread's later epoch may be lost, but its work has finished.
            self.used.store(epoch, Ordering::Relaxed);
        } else if self.used.load(Ordering::Relaxed) < epoch {
            self.used.fetch_max(epoch, Ordering::Relaxed);
        }
    }

    #[cold]
    fn change_writer(&self, exec: &E, epoch: u64) {
        let mut users = lock(&self.users);
        // Dropped after the lock, since one may be the last handle of its instance.
        let _spent =
            mem::replace(&mut *users, Users { writer: exec.detached(), guests: Vec::new() });
        self.writer_id.store(exec.instance().id, Ordering::Relaxed);
        self.guest_id.store(NO_GUEST, Ordering::Relaxed);
        self.written.store(epoch, Ordering::Relaxed);
        self.used.store(epoch, Ordering::Relaxed);
        drop(users);
    }

    #[inline(never)]
    fn note_guest(&self, exec: &E, epoch: u64) {
        let id = exec.instance().id;
        let mut users = lock(&self.users);
        self.guest_id.store(id, Ordering::Relaxed);
        if let Some(ours) = users.guests.iter_mut().find(|guest| guest.by.instance().id == id) {
            ours.epoch = epoch.max(ours.epoch);
            return;
        }
        let has_finished = |guest: &mut Use<E>| guest.by.instance().has_finished(guest.epoch);
        // Dropped after the lock, as in `change_writer`.
        let _spent: Vec<_> = users.guests.extract_if(.., has_finished).collect();
        users.guests.push(Use { by: exec.detached(), epoch });
        drop(users);
    }
}
