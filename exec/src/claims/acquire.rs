//! Takes all the claims of a launch at once, or none of them.
//!
//! A launch waits for other threads' launches, since those end by themselves. It never waits for a
//! host slice, whose owner might be waiting for the launch. A closure might be too, and so might
//! the outer launch if this one is nested: [`WaitLimit`] limits those waits.

use std::ptr;

use smallvec::SmallVec;
use wakeline_core::{Error, ErrorKind, Label, Result};

use super::holders::{Access, HOST_SLICES, HolderKind, Holders, WRITERS};
use super::in_kernel::InKernel;
use super::wait_limit::{ClosureCounts, WaitLimit};
use crate::backoff::Backoff;
use crate::layout::Layout;

/// What each allocation keeps in order to be claimed.
pub(crate) struct ClaimState {
    /// The allocation's label, for errors.
    pub label: Label,
    pub holders: Holders,
    pub closures: ClosureCounts,
    /// Whether the memory is the program's own. Its only host slice is then the program's borrow.
    pub is_borrowed: bool,
}

impl ClaimState {
    /// Waits for the launches that hold a claim, and lets nothing take one again.
    pub fn close(&self) {
        let mut backoff = Backoff::default();
        while !self.holders.close() {
            backoff.pause();
        }
    }
}

/// An allocation that can be claimed.
pub(crate) trait Claimable {
    fn state(&self) -> &ClaimState;
}

/// An allocation, how it is used, and the subview to claim, or `None` for the whole.
pub(crate) type Claim<'a, B> = (&'a B, Access, Option<&'a Layout>);

pub(crate) type ClaimList<'a, B> = SmallVec<[Claim<'a, B>; 8]>;

/// Adds a claim to the list, and returns whether its allocation was already there. In that case the
/// one entry gets the stronger access, and covers the whole allocation if the subviews differ. The
/// search is linear, so this suits only the few views of one launch.
#[inline(always)]
pub(crate) fn merge_claim<'a, B: Claimable>(
    all: &mut ClaimList<'a, B>,
    claim: Claim<'a, B>,
) -> bool {
    if let Some(known) = all.iter_mut().find(|known| ptr::eq(known.0, claim.0)) {
        *known = (claim.0, known.1.max(claim.1), known.2.filter(|_| known.2 == claim.2));
        return true;
    }
    all.push(claim);
    false
}

/// Identifies the holder of these claims by the list's address. That is a multiple of 4, and no
/// other holder has it while the list is borrowed.
#[inline(always)]
fn ticket<B: Claimable>(claims: &[Claim<'_, B>]) -> usize {
    const { assert!(align_of::<Claim<'_, B>>() >= 4) };
    claims.as_ptr().addr()
}

/// Takes all the claims, and waits if it may. A host slice must later call
/// [`Holders::release_counted`]. Only a launch may claim a subview.
#[inline]
pub(crate) fn acquire<B: Claimable>(holder: HolderKind, claims: &[Claim<'_, B>]) -> Result<()> {
    try_acquire(holder, claims).or_else(|_| wait_to_acquire(holder, claims))
}

/// Takes all the claims without waiting. On failure it holds nothing, and returns the allocation
/// that is in use with the holders that block it.
#[inline(always)]
fn try_acquire<'a, B: Claimable>(
    holder: HolderKind,
    claims: &[Claim<'a, B>],
) -> Result<(), (&'a B, u64)> {
    for (at, &(buffer, access, part)) in claims.iter().enumerate() {
        let acquired = match part {
            Some(part) => buffer.state().holders.try_acquire_part(part, access, ticket(claims)),
            None => buffer.state().holders.try_acquire(holder, access, ticket(claims)),
        };
        if let Err(blockers) = acquired {
            release(holder, &claims[..at]);
            return Err((buffer, blockers));
        }
    }
    Ok(())
}

/// Releases a list of claims, or the first few of one. Both start at the same address, and so have the same ticket.
#[inline(always)]
fn release<B: Claimable>(holder: HolderKind, claims: &[Claim<'_, B>]) {
    for (buffer, access, part) in claims {
        buffer.state().holders.release(holder, *access, part.is_some(), ticket(claims));
    }
}

#[cold]
fn wait_to_acquire<B: Claimable>(holder: HolderKind, claims: &[Claim<'_, B>]) -> Result<()> {
    let (mut backoff, mut limit) = (Backoff::default(), WaitLimit::default());
    loop {
        let Err((buffer, blockers)) = try_acquire(holder, claims) else { return Ok(()) };
        if blockers & HOST_SLICES != 0 && buffer.state().is_borrowed {
            return Err(borrow_in_the_way(&buffer.state().label, blockers));
        }
        let user = match (blockers & HOST_SLICES != 0, InKernel::is_entered()) {
            (true, _) => "a slice from `on_host` or `on_host_mut`, which must be dropped first",
            (_, true) if !limit.allows_nested_wait(&buffer.state().closures) => {
                "a running launch, which a nested one cannot wait for"
            }
            (_, false) if limit.has_run_out(&buffer.state().closures) => {
                "a launch whose closure may be waiting for this rayon worker"
            }
            _ => {
                backoff.pause();
                continue;
            }
        };
        let view = &buffer.state().label;
        let message = format_args!("view {view:?} is in use by {user}");
        return Err(Error::new(ErrorKind::Conflict, message));
    }
}

fn borrow_in_the_way(view: &Label, blockers: u64) -> Error {
    let problem = match blockers & HOST_SLICES & WRITERS {
        0 => "borrows data that is not mutable, so it cannot be written",
        _ => "borrowed its data for a scope that has ended",
    };
    Error::new(ErrorKind::Conflict, format_args!("view {view:?} {problem}"))
}

/// A launch's claims, which are released when this is dropped.
pub(crate) struct ClaimGuard<'a, B: Claimable>(&'a [Claim<'a, B>]);

impl<'a, B: Claimable> ClaimGuard<'a, B> {
    #[inline]
    pub fn take(claims: &'a [Claim<'a, B>]) -> Result<Self> {
        acquire(HolderKind::Launch, claims)?;
        Ok(Self(claims))
    }
}

impl<B: Claimable> Drop for ClaimGuard<'_, B> {
    #[inline]
    fn drop(&mut self) {
        release(HolderKind::Launch, self.0);
    }
}

/// While this lives, threads that wait for the claimed allocations can see that a closure is
/// running.
pub(crate) struct RunningClosure<'a, B: Claimable>(&'a [Claim<'a, B>]);

impl<'a, B: Claimable> RunningClosure<'a, B> {
    #[inline]
    pub fn under(claimed: &'a [Claim<'a, B>]) -> Self {
        claimed.iter().for_each(|it| it.0.state().closures.enter(Self::is_primary(it, claimed)));
        Self(claimed)
    }

    /// Whether this claim writes the whole allocation or is its `first` holder. At most one claim
    /// on an allocation is either.
    #[inline(always)]
    fn is_primary(&(buffer, access, part): &Claim<'a, B>, claimed: &[Claim<'a, B>]) -> bool {
        access == Access::Write && part.is_none()
            || buffer.state().holders.is_first(ticket(claimed))
    }
}

impl<B: Claimable> Drop for RunningClosure<'_, B> {
    #[inline]
    fn drop(&mut self) {
        self.0.iter().for_each(|it| it.0.state().closures.leave(Self::is_primary(it, self.0)));
    }
}
