//! Enqueues work after the earlier work that it conflicts with.
//!
//! Two things order a use of a view. Its *claim* keeps other threads out while the work is being
//! run or queued. The allocation's [history](crate::instance::UseHistory) then names the instances
//! whose queued work must finish first.

use wakeline_core::Result;
use wakeline_core::events::FenceCause;

use super::window::{Buffer, Window};
use crate::claims::{Access, Claim, ClaimGuard, InKernel};
use crate::instance::{Backend, Instance, Use, apply_backpressure, fence, hand_over};

/// The views that some work uses, each with its access.
pub(crate) trait Views<'w, E: Backend>:
    Iterator<Item = (&'w Window<E>, Access)> + Clone
{
}

impl<'w, E: Backend, I: Iterator<Item = (&'w Window<E>, Access)> + Clone> Views<'w, E> for I {}

/// Enqueues `work` on `exec`, after other instances' conflicting uses of its views. `begin` emits
/// the work's Begin event and returns the guard for its End. `refused` adds context to an error
/// from `begin` or from the claims.
#[inline]
pub(crate) fn enqueue<'w, E: Backend, Guard, T>(
    exec: &E,
    (claims, views): (&[Claim<'_, Buffer<E>>], impl Views<'w, E>),
    begin: impl FnOnce() -> Result<Guard>,
    refused: impl FnOnce(wakeline_core::Error) -> wakeline_core::Error,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    apply_backpressure(exec, 1)?;
    if !is_in_order(exec, claims) {
        follow_others(exec, views.clone())?;
    }
    let _operation = match begin() {
        Ok(operation) => operation,
        Err(injected) => return Err(refused(injected)),
    };
    with_claims(exec, (claims, views), refused, work)
}

/// The part of [`enqueue`] that follows its `begin`.
#[inline(always)]
pub(crate) fn with_claims<'w, E: Backend, T>(
    exec: &E,
    (claims, views): (&[Claim<'_, Buffer<E>>], impl Views<'w, E>),
    refused: impl FnOnce(wakeline_core::Error) -> wakeline_core::Error,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let _claims = ClaimGuard::take(claims).map_err(refused)?;
    // `begin` ran with no claims held, so a listener or another thread may have used the views
    // since.
    if !is_in_order(exec, claims) {
        let _listeners = InKernel::enter();
        follow_others(exec, views.clone())?;
    }
    let outcome = work();
    // The uses are recorded last, so that a fence on another thread cannot seem to cover work that
    // it did not wait for.
    views.for_each(|(view, access)| view.buffer.uses.note(exec, view.part(), access));
    exec.instance().note_work();
    outcome
}

#[inline(always)]
fn is_in_order<E: Backend>(exec: &E, claims: &[Claim<'_, Buffer<E>>]) -> bool {
    claims.iter().all(|(buffer, access, _)| buffer.uses.is_before(exec.instance(), *access))
}

#[cold]
fn follow_others<'w, E: Backend>(exec: &E, mut views: impl Views<'w, E>) -> Result<()> {
    views.try_for_each(|(view, access)| {
        wait_for_conflicts(view, access, exec.instance(), |it| exec.follow(it))
    })
}

/// Makes the later work of `waiter` wait for each use that conflicts with this access to `view`.
/// `follow` tells the hardware to wait for one instance.
pub(crate) fn wait_for_conflicts<E: Backend>(
    view: &Window<E>,
    access: Access,
    waiter: &Instance,
    follow: impl Fn(&E) -> Result<()>,
) -> Result<()> {
    if view.buffer.uses.is_before(waiter, access) {
        return Ok(());
    }
    let is_settled = |by: &E, epoch| waiter.comes_after(by.instance(), epoch);
    for Use { by, epoch } in view.buffer.uses.conflicting(view.part(), access, is_settled) {
        if !is_settled(&by, epoch) {
            hand_over(by.instance(), waiter, || follow(&by))?;
        }
    }
    Ok(())
}

/// Prepares for the host to access `view`: fences the instances whose uses conflict, and checks
/// that the elements are valid.
pub(crate) fn fence_for_host<E: Backend>(view: &Window<E>, access: Access) -> Result<()> {
    // Earlier CPU work has finished, and a fence here would seem to cover the launch that is still
    // running.
    if E::IS_HOST && InKernel::is_entered() {
        return view.check_valid();
    }
    for Use { by, epoch } in view.buffer.uses.conflicting(view.part(), access, |_, _| false) {
        if !by.instance().has_finished(epoch) {
            fence(&by, &view.buffer.label, FenceCause::ReadBack)?;
        }
    }
    view.check_valid()
}
