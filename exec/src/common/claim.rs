//! Keeps threads from racing on a view.
//!
//! A launch claims all its allocations at once, or none. It waits for other threads' launches,
//! which end by themselves. It never waits for a host slice, which might be waiting for it. So might a
//! closure, or any launch if this one is nested: [`stall`](super::stall) limits those waits.
//!
//! On the CPU, a launch that uses one subview of an allocation claims only that part.

use std::cell::Cell;
use std::ptr;

use smallvec::SmallVec;
use wakeline_core::{Error, ErrorKind, Result};

use super::buffer::Buffer;
use super::holders::{Access, HOST_SLICES, Holder};
use super::stall::Patience;
use super::{Backend, Backoff, Layout, Window};

/// An allocation, its use, and the part that is claimed unless that is the whole.
pub(crate) type Touch<'a, E> = (&'a Buffer<E>, Access, Option<&'a Layout>);

impl<E: Backend> Window<E> {
    /// A device's claims last only while work is queued, so they are always on the whole.
    #[inline(always)]
    pub(super) fn touch(&self, access: Access) -> Touch<'_, E> {
        (&self.buffer, access, if E::IS_HOST { self.part() } else { None })
    }
}

pub(crate) type Touches<'a, E> = SmallVec<[Touch<'a, E>; 8]>;

/// Keeps each allocation once, with its strongest access, and whole if the parts differ. Quadratic, so
/// for one launch only. Says whether the allocation was there already.
#[inline(always)]
pub(crate) fn merge<'a, E: Backend>(all: &mut Touches<'a, E>, touch: Touch<'a, E>) -> bool {
    if let Some(known) = all.iter_mut().find(|known| ptr::eq(known.0, touch.0)) {
        *known = (touch.0, known.1.max(touch.1), known.2.filter(|_| known.2 == touch.2));
        return true;
    }
    all.push(touch);
    false
}

/// A multiple of 4, and no other claim has it while `touches` is borrowed for this one.
#[inline(always)]
fn ticket<E: Backend>(touches: &[Touch<'_, E>]) -> usize {
    const { assert!(align_of::<Touch<'_, E>>() >= 4) };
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
/// Only a launch may name a part.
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
    for (at, &(buffer, access, part)) in touches.iter().enumerate() {
        let joined = match part {
            Some(part) => buffer.holders.join_part(part, access, ticket(touches)),
            None => buffer.holders.join(holder, access, ticket(touches)),
        };
        if let Err(in_the_way) = joined {
            for (held, access, part) in &touches[..at] {
                held.holders.leave_with(holder, *access, part.is_some(), ticket(touches));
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
        for (buffer, access, part) in self.0 {
            buffer.holders.leave_with(Holder::Launch, *access, part.is_some(), ticket(self.0));
        }
    }
}

/// Tells those who wait for claimed allocations that a closure runs under the claims.
pub(crate) struct RunningClosure<'a, E: Backend>(&'a [Touch<'a, E>]);

impl<'a, E: Backend> RunningClosure<'a, E> {
    #[inline]
    pub fn under(claimed: &'a [Touch<'a, E>]) -> Self {
        claimed.iter().for_each(|it| it.0.closures.enter(Self::is_foremost(it, claimed)));
        Self(claimed)
    }

    /// At most one claim on an allocation is the first of its holders or writes all of it.
    #[inline(always)]
    fn is_foremost(&(buffer, access, part): &Touch<'a, E>, claimed: &[Touch<'a, E>]) -> bool {
        access == Access::Write && part.is_none() || buffer.holders.is_first(ticket(claimed))
    }
}

impl<E: Backend> Drop for RunningClosure<'_, E> {
    #[inline]
    fn drop(&mut self) {
        self.0.iter().for_each(|it| it.0.closures.leave(Self::is_foremost(it, self.0)));
    }
}
