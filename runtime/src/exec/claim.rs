//! Keeps threads from racing on a view.
//!
//! A launch claims all its allocations at once, or none. It waits for other threads' launches,
//! which end by themselves. It never waits inside a kernel or for a host slice: those might be
//! waiting for it. So might a closure, which [`stall`](super::stall) deals with.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use smallvec::SmallVec;

use super::buffer::Buffer;
use super::stall::Patience;
use super::{Backend, Backoff};
use crate::{Error, ErrorKind, Result};

/// How something uses an allocation. Atomic updates count as writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

pub(crate) type Touch<'a, E> = (&'a Buffer<E>, Access);

pub(crate) type Touches<'a, E> = SmallVec<[Touch<'a, E>; 8]>;

/// Keeps each allocation once, with its strongest access. Quadratic, so for one launch only.
/// Says whether the allocation was there already.
#[inline(always)]
pub(crate) fn merge<'a, E: Backend>(
    all: &mut Touches<'a, E>,
    (buffer, access): Touch<'a, E>,
) -> bool {
    if let Some((_, strongest)) = all.iter_mut().find(|(known, _)| ptr::eq(*known, buffer)) {
        *strongest = access.max(*strongest);
        return true;
    }
    all.push((buffer, access));
    false
}

/// Who holds an allocation. A newcomer enters itself in one field and then looks at the other, so
/// of two that conflict at least one sees the other.
#[derive(Default)]
pub(crate) struct Holders {
    /// The ticket of one launch, plus one if it writes, or else 0. It can leave with a plain store,
    /// which costs far less than an atomic update.
    first: AtomicUsize,
    /// More launches in the low half of the word, and host slices in the high half. In each half
    /// the top bit is a writer, and the rest counts readers.
    others: AtomicU64,
}

#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Launch = 0,
    HostSlice = 32,
}

/// Stands for `first` among the holders that are in the way.
const A_LAUNCH: u64 = 1;
const WRITERS: u64 = 1 << 31 | 1 << 63;
const HOST_SLICES: u64 = !0 << 32;

impl Holder {
    #[inline]
    fn weight(self, access: Access) -> u64 {
        (if access == Access::Write { 1 << 31 } else { 1 }) << self as u32
    }
}

impl Holders {
    /// On failure, gives the holders that are in the way.
    #[inline(always)]
    fn join(&self, holder: Holder, access: Access, ticket: usize) -> Result<(), u64> {
        let excluded = if access == Access::Write { !0 } else { WRITERS };
        let entry = ticket + usize::from(access == Access::Write);
        let is_launch = matches!(holder, Holder::Launch);
        if !(is_launch && self.first.compare_exchange(0, entry, SeqCst, Relaxed).is_ok()) {
            return self.join_others(holder, access, excluded);
        }
        let in_the_way = self.others.load(SeqCst) & excluded;
        if in_the_way != 0 {
            self.first.store(0, Release);
            return Err(in_the_way);
        }
        Ok(())
    }

    #[inline(never)]
    fn join_others(&self, holder: Holder, access: Access, excluded: u64) -> Result<(), u64> {
        let is_first_in_the_way = || match (self.first.load(SeqCst), access) {
            (first, Access::Write) => first != 0,
            (first, Access::Read) => first % 2 == 1,
        };
        // Looking first too keeps a holder that must wait from getting in the way of others.
        if is_first_in_the_way() {
            return Err(A_LAUNCH | self.others.load(Relaxed) & excluded);
        }
        let joined = |now| (now & excluded == 0).then(|| now + holder.weight(access));
        self.others.fetch_update(SeqCst, Relaxed, joined).map_err(|now| now & excluded)?;
        if is_first_in_the_way() {
            self.leave(holder, access);
            return Err(A_LAUNCH);
        }
        Ok(())
    }

    /// For a holder that is not `first`, which a host slice never is.
    #[inline]
    pub fn leave(&self, holder: Holder, access: Access) {
        self.others.fetch_sub(holder.weight(access), Release);
    }

    #[inline(always)]
    fn leave_with(&self, holder: Holder, access: Access, ticket: usize) {
        if self.first.load(Relaxed) & !1 == ticket {
            self.first.store(0, Release);
        } else {
            self.leave(holder, access);
        }
    }
}

/// Even, and no other claim has it while `touches` is borrowed for this one.
#[inline(always)]
fn ticket<E: Backend>(touches: &[Touch<'_, E>]) -> usize {
    touches.as_ptr().addr()
}

thread_local! {
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
}

/// Marks a thread that runs the program's code while some launch holds claims and waits for it.
pub(crate) struct InKernel(bool);

impl InKernel {
    #[inline]
    pub fn enter() -> Self {
        Self(IN_KERNEL.replace(true))
    }

    pub fn is_entered() -> bool {
        IN_KERNEL.get()
    }
}

impl Drop for InKernel {
    #[inline]
    fn drop(&mut self) {
        IN_KERNEL.set(self.0);
    }
}

/// Takes a hold on each allocation, which a host slice must give up with [`Holders::leave`].
#[inline]
pub(crate) fn hold<E: Backend>(holder: Holder, touches: &[Touch<'_, E>]) -> Result<()> {
    try_hold(holder, touches).or_else(|_| wait_to_hold(holder, touches))
}

/// On failure, holds nothing and gives the allocation that is in use, with its holders.
#[inline(always)]
fn try_hold<'a, E: Backend>(
    holder: Holder,
    touches: &[Touch<'a, E>],
) -> Result<(), (&'a Buffer<E>, u64)> {
    for (at, &(buffer, access)) in touches.iter().enumerate() {
        if let Err(in_the_way) = buffer.holders.join(holder, access, ticket(touches)) {
            for (held, access) in &touches[..at] {
                held.holders.leave_with(holder, *access, ticket(touches));
            }
            return Err((buffer, in_the_way));
        }
    }
    Ok(())
}

#[cold]
fn wait_to_hold<E: Backend>(holder: Holder, touches: &[Touch<'_, E>]) -> Result<()> {
    let (mut backoff, mut patience) = (Backoff::default(), Patience::default());
    loop {
        let Err((buffer, in_the_way)) = try_hold(holder, touches) else { return Ok(()) };
        let user = match (in_the_way & HOST_SLICES != 0, IN_KERNEL.get()) {
            (true, _) => "a slice from `on_host` or `on_host_mut`, which must be dropped first",
            (_, true) => "a running launch, which a nested one cannot wait for",
            _ if patience.has_run_out(&buffer.closures) => {
                "a launch whose closure may be waiting for this rayon worker"
            }
            _ => {
                backoff.pause();
                continue;
            }
        };
        let view = &buffer.label;
        return Err(Error::new(
            ErrorKind::Conflict,
            format_args!("view {view:?} is in use by {user}"),
        ));
    }
}

/// A launch's hold on its allocations.
pub(crate) struct Claims<'a, E: Backend>(&'a [Touch<'a, E>]);

impl<'a, E: Backend> Claims<'a, E> {
    #[inline]
    pub fn take(touches: &'a [Touch<'a, E>]) -> Result<Self> {
        hold(Holder::Launch, touches)?;
        Ok(Self(touches))
    }
}

impl<E: Backend> Drop for Claims<'_, E> {
    #[inline]
    fn drop(&mut self) {
        for (buffer, access) in self.0 {
            buffer.holders.leave_with(Holder::Launch, *access, ticket(self.0));
        }
    }
}

/// Tells those who wait for claimed allocations that a closure runs under the claims.
pub(crate) struct RunningClosure<'a, E: Backend>(&'a [Touch<'a, E>]);

impl<'a, E: Backend> RunningClosure<'a, E> {
    #[inline]
    pub fn under(claimed: &'a [Touch<'a, E>]) -> Self {
        claimed.iter().for_each(|(buffer, access)| buffer.closures.enter(*access == Access::Write));
        Self(claimed)
    }
}

impl<E: Backend> Drop for RunningClosure<'_, E> {
    #[inline]
    fn drop(&mut self) {
        self.0.iter().for_each(|(buffer, access)| buffer.closures.leave(*access == Access::Write));
    }
}
