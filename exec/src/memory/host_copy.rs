//! Copies between a view and the host. The view is called the device's side, even if it is a CPU
//! view.

use std::iter;
use std::ptr::NonNull;

use wakeline_core::events::{Allocation, BeginDeepCopy, EndDeepCopy, FenceCause};
use wakeline_core::internal::{Operation, fallible_operation};
use wakeline_core::{Error, Result};

use super::enqueue::{enqueue, wait_for_conflicts, with_claims};
use super::host_window::{HostWindow, host_allocation};
use super::window::Window;
use crate::claims::{Access, ClaimGuard};
use crate::error::invalid;
use crate::instance::{Backend, fence_after};
use crate::tuning;

/// The host's side of a copy: a view of the space `H`, or a slice.
pub(crate) struct HostSide<'a, H: Backend> {
    elements: HostWindow,
    view: Option<(&'a Window<H>, Access)>,
}

impl<'a, H: Backend> HostSide<'a, H> {
    pub fn of(exec: &impl Backend, window: &'a Window<H>, access: Access) -> Result<Self> {
        // Work on the host has finished by now, so this wait only shows the order in the trace.
        wait_for_conflicts(window, access, exec.instance(), |_| Ok(()))?;
        let elements = window.on_host().expect("of two spaces, one is the host");
        Ok(Self { elements, view: Some((window, access)) })
    }

    fn describe(&self) -> Allocation {
        let HostWindow { layout, element_bytes, .. } = self.elements;
        let size = (layout.len() * element_bytes) as u64;
        let slice = || host_allocation("Slice", self.elements.at(0).addr(), size);
        self.view.map_or_else(slice, |(window, _)| window.describe())
    }

    /// Calls `copy` with the elements claimed. The device's side is always claimed first, so two
    /// copies cannot deadlock.
    fn claimed(&self, copy: impl FnOnce(&HostWindow) -> Result<()>) -> Result<()> {
        let claim = self.view.map(|(window, access)| (&*window.buffer, access, None));
        let _claim = ClaimGuard::take(claim.as_slice()).map_err(cannot_copy)?;
        copy(&self.elements)
    }
}

impl<E: Backend> Window<E> {
    /// The host side of a copy between this window and a slice, which must have the same length.
    pub fn slice_side<T>(&self, slice: NonNull<[T]>) -> Result<HostSide<'_, E>> {
        let (label, len, given) = (&self.buffer.label, self.layout.len(), slice.len());
        if len != given {
            return Err(invalid(format_args!(
                "cannot copy between view {label:?} of {len} elements and a slice of {given}"
            )));
        }
        Ok(HostSide { elements: HostWindow::of(slice, self.layout.shape()), view: None })
    }

    /// How many elements a copy to or from the host stages at once. Both spaces use this, so that
    /// both show the same fences.
    pub fn chunk_len(&self) -> usize {
        let mut runs = self.layout.in_memory_order().runs(0..self.layout.len());
        let run = runs.next().map_or(1, |run| run.len);
        tuning::COPY_CHUNK_BYTES
            .div_ceil(self.buffer.element_bytes)
            .min(run.saturating_mul(tuning::MAX_ROWS_PER_COPY_CHUNK))
    }
}

fn cannot_copy(cause: Error) -> Error {
    cause.context("cannot copy")
}

/// Copies from the host to a view.
///
/// # Safety
/// `from` has as many elements as `to`. If it is a slice, nothing writes it during the call.
pub(crate) unsafe fn upload<E: CopyBackend>(
    exec: &E,
    to: &Window<E>,
    from: &HostSide<'_, impl Backend>,
) -> Result<()> {
    let staging = exec.stage(to).map_err(cannot_copy)?;
    let uses = (&[to.claim(Access::Write)][..], iter::once((to, Access::Write)));
    let begin = || begin_copy(exec, || (to.describe(), from.describe()));
    let copy = || {
        from.claimed(|elements| {
            from.view.map_or(Ok(()), |(view, _)| view.check_valid()).map_err(cannot_copy)?;
            // SAFETY: `with_claims` claims and orders `to` around this closure, and `claimed`
            // claims the source if it is a view. This function's contract covers a source that is a
            // slice.
            unsafe { exec.upload(to, elements, staging)? };
            if E::IS_HOST {
                to.buffer.validity.write(&to.layout, None);
            }
            Ok(())
        })
    };
    if to.layout.len() <= to.chunk_len() {
        enqueue(exec, uses, begin, cannot_copy, copy)?;
        exec.instance().add_memory_load(to.layout.len() * to.buffer.element_bytes);
        return Ok(());
    }
    // A longer copy waits for the device before it refills a staging block. The device has then run
    // all earlier work, so the trace shows a fence.
    wait_for_conflicts(to, Access::Write, exec.instance(), |user| exec.follow(user))?;
    let _copy = begin().map_err(cannot_copy)?;
    fence_after(exec, &to.buffer.label, FenceCause::Upload, || {
        with_claims(exec, uses, cannot_copy, copy)
    })
}

/// Copies from a view to the host, and fences.
///
/// # Safety
/// `to` has as many elements as `from`. If it is a slice, nothing else uses it during the call.
pub(crate) unsafe fn download<E: CopyBackend>(
    exec: &E,
    to: &HostSide<'_, impl Backend>,
    from: &Window<E>,
) -> Result<()> {
    let staging = exec.stage(from).map_err(cannot_copy)?;
    wait_for_conflicts(from, Access::Read, exec.instance(), |writer| exec.follow(writer))?;
    let _copy = begin_copy(exec, || (to.describe(), from.describe())).map_err(cannot_copy)?;
    let mut validity = Ok(());
    let copy = || {
        to.claimed(|elements| {
            // SAFETY: `with_claims` claims and orders `from` around this closure, and `claimed`
            // claims the destination if it is a view. This function's contract covers one that is a
            // slice.
            unsafe { exec.download(elements, from, staging)? };
            validity = from.buffer.validity.read(&from.layout);
            if let Some((view, _)) = to.view {
                view.buffer
                    .validity
                    .write(&view.layout, validity.as_ref().err().map(|it| &it.cause));
            }
            Ok(())
        })
    };
    let uses = (&[from.claim(Access::Read)][..], iter::once((from, Access::Read)));
    fence_after(exec, &from.buffer.label, FenceCause::ReadBack, || {
        with_claims(exec, uses, cannot_copy, copy)
    })?;
    // This is reported after the fence, which would otherwise keep the same fault for a later call.
    validity.map_err(|read| read.fault().report())
}

fn begin_copy<E: Backend>(
    exec: &E,
    describe: impl FnOnce() -> (Allocation, Allocation),
) -> Result<Operation<'_, EndDeepCopy>> {
    fallible_operation(exec.clock(), |event_id| {
        let (dst, src) = describe();
        BeginDeepCopy { dst, src, dev_id: exec.instance().id, event_id }
    })
}

/// What a space must supply to copy to and from the host.
pub(crate) trait CopyBackend: Backend {
    /// The memory that a copy between a view and the host passes through.
    type Staging;

    /// Allocates the staging memory for one `upload` or `download` of `view`. It is called before
    /// the copy's events.
    fn stage(&self, view: &Window<Self>) -> Result<Self::Staging>;

    /// Copies from the host, and has read `from` when it returns. It waits for the device only if
    /// `to` is longer than its `chunk_len`. A device marks `to` as valid once the copy has run.
    ///
    /// # Safety
    /// `to` is claimed, and ordered after its use by other instances. The windows have one shape,
    /// and nothing writes `from` meanwhile. `staging` was made for `to`.
    unsafe fn upload(
        &self,
        to: &Window<Self>,
        from: &HostWindow,
        staging: Self::Staging,
    ) -> Result<()>;

    /// Copies to the host, and has written `to` when it returns.
    ///
    /// # Safety
    /// `from` is claimed, and ordered after its use by other instances. The windows have one shape,
    /// and nothing else uses `to` meanwhile. `staging` was made for `from`.
    unsafe fn download(
        &self,
        to: &HostWindow,
        from: &Window<Self>,
        staging: Self::Staging,
    ) -> Result<()>;
}
