//! Keeps threads from racing on a view.
//!
//! A launch claims all its allocations at once, or none. It waits for other threads' launches,
//! which end by themselves. It never waits for a host slice, which might be waiting for it. So might a
//! closure, or any launch if this one is nested: [`stall`](super::stall) limits those waits.

use std::cell::Cell;
use std::ptr;

use smallvec::SmallVec;
use wakeline_core::{Error, ErrorKind, Result};

use super::buffer::Buffer;
use super::holders::{Access, HOST_SLICES, Holder};
use super::stall::Patience;
use super::{Backend, Backoff};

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

/// Takes a hold on each allocation, which a host slice must give up with [`leave`](super::holders::Holders::leave).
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
            (_, true) if !patience.allows_nested_wait(&buffer.closures) => {
                "a running launch, which a nested one cannot wait for"
            }
            (_, false) if patience.has_run_out(&buffer.closures) => {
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
