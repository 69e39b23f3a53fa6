//! Orders work between instances and the host.
//!
//! Every decision comes from program order, never from how far a device has got, so one program
//! gives one trace.

use wakeline_core::events::{BeginFence, EndFence, FenceCause};
use wakeline_core::internal::{Operation, operation};
use wakeline_core::{ErrorKind, Result};

use super::claim::{Claims, Touch};
use super::instance::hand_over;
use super::uses::Use;
use super::{Access, Backend, InKernel, Instance, Window};

/// The views of some work, each with its use. Their allocations are the work's touches.
pub(super) trait Views<'w, E: Backend>:
    Iterator<Item = (&'w Window<E>, Access)> + Clone
{
}

impl<'w, E: Backend, I: Iterator<Item = (&'w Window<E>, Access)> + Clone> Views<'w, E> for I {}

/// Shared by the program's clones of an instance, so that dropping the last one waits for its work.
/// It holds a [detached](Backend::detached) handle.
pub(crate) struct FenceOnDrop<E: Backend>(pub E);

impl<E: Backend> Drop for FenceOnDrop<E> {
    fn drop(&mut self) {
        let instance = self.0.instance();
        if instance.has_unfenced_work() {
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
    let epoch = instance.begin_fence();
    let outcome = exec.finish();
    if outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::KernelFault) {
        instance.end_fence(epoch);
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

/// Enqueues `work` on `exec`, after whatever other instances did to its allocations. The guard
/// from `begin` encloses it.
#[inline]
pub(super) fn enqueue<'w, E: Backend, Guard, T>(
    exec: &E,
    (touches, views): (&[Touch<'_, E>], impl Views<'w, E>),
    begin: impl FnOnce() -> Guard,
    refused: impl FnOnce(wakeline_core::Error) -> wakeline_core::Error,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    apply_backpressure(exec, 1)?;
    if !is_in_order(exec, touches) {
        follow_others(exec, views.clone())?;
    }
    let _operation = begin();
    with_claims(exec, (touches, views), refused, work)
}

/// The part of [`enqueue`] that follows its `begin`.
#[inline(always)]
pub(super) fn with_claims<'w, E: Backend, T>(
    exec: &E,
    (touches, views): (&[Touch<'_, E>], impl Views<'w, E>),
    refused: impl FnOnce(wakeline_core::Error) -> wakeline_core::Error,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let _claims = Claims::take(touches).map_err(refused)?;
    // Listeners run with no claims held, so they or another thread may have come between.
    if !is_in_order(exec, touches) {
        let _listeners = InKernel::enter();
        follow_others(exec, views.clone())?;
    }
    let outcome = work();
    // Noted last, so that a fence on another thread cannot cover work that it did not wait for.
    views.for_each(|(view, access)| view.buffer.uses.note(exec, view.part(), access));
    exec.instance().note_work();
    outcome
}

#[inline(always)]
fn is_in_order<E: Backend>(exec: &E, touches: &[Touch<'_, E>]) -> bool {
    touches.iter().all(|(buffer, access, _)| buffer.uses.is_before(exec.instance(), *access))
}

#[cold]
fn follow_others<'w, E: Backend>(exec: &E, mut views: impl Views<'w, E>) -> Result<()> {
    views
        .try_for_each(|(view, access)| precede(view, access, exec.instance(), |it| exec.follow(it)))
}

/// Puts the uses that conflict with this use of `view` before the later work of `waiter`.
pub(super) fn precede<E: Backend>(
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

/// Fences the instances whose uses conflict with this use of `view` by the host, and checks that
/// its elements are valid.
pub(super) fn finish<E: Backend>(view: &Window<E>, access: Access) -> Result<()> {
    // There is nothing to wait for, and a fence would seem to cover the work that is running.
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
