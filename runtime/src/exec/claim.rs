//! Keeps threads from racing on a view.
//!
//! A launch claims all its allocations at once, or none. It waits for other threads' launches,
//! which end by themselves. It never waits inside a kernel or for a host slice: those might be
//! waiting for it.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use super::buffer::Buffer;
use super::{Backend, Backoff};
use crate::{Error, ErrorKind, Result};

/// How something uses an allocation. Atomic updates count as writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

pub(crate) type Touch<'a, E> = (&'a Buffer<E>, Access);

/// Each allocation once, with its strongest access. Quadratic, so for one launch only.
#[inline]
pub(crate) fn merged<'a, E: Backend>(
    touches: impl Iterator<Item = Touch<'a, E>>,
) -> SmallVec<[Touch<'a, E>; 8]> {
    let mut merged = SmallVec::<[Touch<'a, E>; 8]>::new();
    for (buffer, access) in touches {
        match merged.iter_mut().find(|(known, _)| ptr::eq(*known, buffer)) {
            Some((_, strongest)) => *strongest = access.max(*strongest),
            None => merged.push((buffer, access)),
        }
    }
    merged
}

/// Who holds an allocation: launches in the low half of the word, host slices in the high half.
/// In each half the top bit is a writer, and the rest counts readers.
#[derive(Default)]
pub(crate) struct Holders(AtomicU64);

#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Launch = 0,
    HostSlice = 32,
}

const WRITERS: u64 = 1 << 31 | 1 << 63;
const HOST_SLICES: u64 = !0 << 32;

impl Holder {
    fn weight(self, access: Access) -> u64 {
        (if access == Access::Write { 1 << 31 } else { 1 }) << self as u32
    }
}

impl Holders {
    /// On failure, gives the holders that are in the way.
    #[inline]
    fn join(&self, holder: Holder, access: Access) -> Result<(), u64> {
        let excluded = if access == Access::Write { !0 } else { WRITERS };
        let joined = |now| (now & excluded == 0).then(|| now + holder.weight(access));
        let outcome = self.0.fetch_update(Ordering::Acquire, Ordering::Relaxed, joined);
        outcome.map(drop).map_err(|now| now & excluded)
    }

    #[inline]
    pub fn leave(&self, holder: Holder, access: Access) {
        match access {
            Access::Write => self.0.store(0, Ordering::Release),
            Access::Read => drop(self.0.fetch_sub(holder.weight(access), Ordering::Release)),
        }
    }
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
}

impl Drop for InKernel {
    #[inline]
    fn drop(&mut self) {
        IN_KERNEL.set(self.0);
    }
}

/// Takes a hold on each allocation, which the caller must give up with [`Holders::leave`].
#[inline]
pub(crate) fn hold<E: Backend>(holder: Holder, touches: &[Touch<'_, E>]) -> Result<()> {
    let mut backoff = Backoff::default();
    loop {
        let refusal = touches.iter().enumerate().find_map(|(at, (buffer, access))| {
            buffer.holders.join(holder, *access).err().map(|in_the_way| (at, in_the_way))
        });
        let Some((refused, in_the_way)) = refusal else { return Ok(()) };
        for (buffer, access) in &touches[..refused] {
            buffer.holders.leave(holder, *access);
        }
        let user = match (in_the_way & HOST_SLICES != 0, IN_KERNEL.get()) {
            (true, _) => "a slice from `on_host` or `on_host_mut`, which must be dropped first",
            (_, true) => "a running launch, which a nested one cannot wait for",
            _ => {
                backoff.pause();
                continue;
            }
        };
        let view = &touches[refused].0.label;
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
            buffer.holders.leave(Holder::Launch, *access);
        }
    }
}
