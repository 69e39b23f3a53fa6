//! Copies between views, and between a view and the host.

use std::any::Any;
use std::iter;
use std::ops::Range;
use std::ptr::NonNull;

use wakeline_core::events::{Allocation, BeginDeepCopy, EndDeepCopy, FenceCause};
use wakeline_core::internal::operation;
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::{Element, kernel};

use super::claim::Claims;
use super::launch::{self, Typed};
use super::{
    Access, Backend, ExecutionSpace, Form, HostWindow, Launch, Layout, Parts, View, Window,
};
use super::{invalid, order};

// Within a space, copies and fills are kernels: they run in parallel, take strides, and fuse.
#[kernel]
fn copy_run<T: Element>(_i: usize, destination: &mut T, source: &T) {
    *destination = *source;
}

#[kernel]
fn copy_rows<T: Element>(_at: [usize; 3], destination: &mut T, source: &T) {
    *destination = *source;
}

#[kernel]
fn fill_run<T: Element>(_i: usize, destination: &mut T, value: T) {
    *destination = value;
}

#[kernel]
fn fill_rows<T: Element>(_at: [usize; 3], destination: &mut T, value: T) {
    *destination = value;
}

type Boxed<E> = Box<Launch<'static, E>>;

fn boxed<E: Backend, I>(
    label: &str,
    ranges: &[Range<usize>],
    kernel: impl Parts<E, I, (), Function: 'static>,
) -> Result<Boxed<E>> {
    Ok(Box::new(Typed { form: Form::Copy, ..Typed::each(label, ranges, kernel)? }))
}

pub(crate) fn filling<T: Element, E: ExecutionSpace, const R: usize>(
    view: &View<T, E, R>,
    value: T,
) -> Result<Boxed<E>> {
    if view.window.layout.is_contiguous() {
        boxed("fill", &view.as_run().whole(), fill_run(&view.as_run(), value))
    } else {
        boxed("fill", &view.as_rows().whole(), fill_rows(&view.as_rows(), value))
    }
}

pub(crate) fn copying<T: Element, E: ExecutionSpace, const R: usize>(
    to: &View<T, E, R>,
    from: &View<T, E, R>,
) -> Result<Boxed<E>> {
    check_shapes(to, from)?;
    if to.window.layout.is_contiguous() && from.window.layout.is_contiguous() {
        boxed("deep_copy", &to.as_run().whole(), copy_run(&to.as_run(), &from.as_run()))
    } else {
        boxed("deep_copy", &to.as_rows().whole(), copy_rows(&to.as_rows(), &from.as_rows()))
    }
}

fn check_shapes<T, To: ExecutionSpace, From: ExecutionSpace, const R: usize>(
    to: &View<T, To, R>,
    from: &View<T, From, R>,
) -> Result<()> {
    if to.extents() == from.extents() {
        return Ok(());
    }
    Err(invalid(format_args!(
        "cannot copy view {:?} of shape {:?} to view {:?} of shape {:?}",
        from.label(),
        from.extents(),
        to.label(),
        to.extents(),
    )))
}

/// Runs on `exec` if that can reach the device memory involved, and otherwise on the instance that
/// last wrote it.
pub(super) fn deep_copy<T: Element, To: ExecutionSpace, From: ExecutionSpace, const R: usize>(
    exec: &dyn Any,
    to: &View<T, To, R>,
    from: &View<T, From, R>,
) -> Result<()> {
    fn runner<E: Backend>(exec: &dyn Any, window: &Window<E>) -> E {
        exec.downcast_ref().cloned().unwrap_or_else(|| window.last_writer())
    }

    if let Some(from) = (from as &dyn Any).downcast_ref() {
        return copying(to, from)?.submit(&runner(exec, &to.window)).map(drop);
    }
    check_shapes(to, from)?;
    if From::IS_HOST {
        let exec = runner(exec, &to.window);
        let host = HostSide::of(&exec, &from.window, Access::Read)?;
        // SAFETY: the shapes are equal, and the host side is claimed for the copy.
        unsafe { upload(&exec, &to.window, &host) }
    } else {
        let exec = runner(exec, &from.window);
        let host = HostSide::of(&exec, &to.window, Access::Write)?;
        // SAFETY: the shapes are equal, and the host side is a view, which `download` claims.
        unsafe { download(&exec, &host, &from.window) }
    }
}

/// The host's side of a copy: a view of the space `H`, or a slice.
struct HostSide<'a, H: Backend> {
    elements: HostWindow,
    view: Option<(&'a Window<H>, Access)>,
}

impl<'a, H: Backend> HostSide<'a, H> {
    fn of(exec: &impl Backend, window: &'a Window<H>, access: Access) -> Result<Self> {
        // Host work has finished by now, so this wait only shows the order in the trace.
        order::precede(window, access, exec.instance(), |_| Ok(()))?;
        let elements = window.on_host().expect("of two spaces, one is the host");
        Ok(Self { elements, view: Some((window, access)) })
    }

    fn describe(&self) -> Allocation {
        let HostWindow { layout, element_bytes, .. } = self.elements;
        let size = (layout.len() * element_bytes) as u64;
        let slice = || launch::on_host("Slice", self.elements.at(0).addr(), size);
        self.view.map_or_else(slice, |(window, _)| window.describe())
    }

    /// Claims on the device's side always come first, so two copies cannot block each other.
    fn claimed(&self, copy: impl FnOnce(&HostWindow) -> Result<()>) -> Result<()> {
        let touch = self.view.map(|(window, access)| (&*window.buffer, access, None));
        let _claim = Claims::take(touch.as_slice()).map_err(cannot_copy)?;
        copy(&self.elements)
    }
}

impl<E: Backend> Window<E> {
    /// How many elements a copy to or from the host stages at once. Every space goes by this, so
    /// that all show the same fences.
    pub fn chunk_len(&self) -> usize {
        /// Long enough to hide a submission, and short enough to stay in a cache.
        const CHUNK_BYTES: usize = 4 << 20;
        /// A chunk of a narrow subview takes a copy region for each row.
        const MOST_REGIONS: usize = 1 << 16;
        let run = self.layout.runs(0..self.layout.len()).next().map_or(1, |run| run.len);
        CHUNK_BYTES.div_ceil(self.buffer.element_bytes).min(run.saturating_mul(MOST_REGIONS))
    }
}

fn cannot_copy(cause: Error) -> Error {
    cause.context("cannot copy")
}

/// # Safety
/// `from` has as many elements as `to`. If it is a slice, nothing writes it during the call.
unsafe fn upload<E: Backend>(
    exec: &E,
    to: &Window<E>,
    from: &HostSide<'_, impl Backend>,
) -> Result<()> {
    let staging = exec.stage(to).map_err(cannot_copy)?;
    let uses = (&[to.touch(Access::Write)][..], iter::once((to, Access::Write)));
    let begin = || begin_copy(exec, || (to.describe(), from.describe()));
    let copy = || {
        from.claimed(|elements| {
            from.view.map_or(Ok(()), |(view, _)| view.check_valid()).map_err(cannot_copy)?;
            // SAFETY: `order` claims and orders `to` around this closure, and `claimed` holds the
            // source if it is a view. This function requires the rest of a slice.
            unsafe { exec.upload(to, elements, staging)? };
            if E::IS_HOST {
                to.buffer.validity.write(&to.layout, None);
            }
            Ok(())
        })
    };
    if to.layout.len() <= to.chunk_len() {
        order::enqueue(exec, uses, begin, cannot_copy, copy)?;
        exec.instance().weigh_memory(to.layout.len() * to.buffer.element_bytes);
        return Ok(());
    }
    // A staging block is filled again only when the device has read it, and so has run all before.
    order::precede(to, Access::Write, exec.instance(), |user| exec.follow(user))?;
    let _copy = begin();
    order::fence_after(exec, &to.buffer.label, FenceCause::Upload, || {
        order::with_claims(exec, uses, cannot_copy, copy)
    })
}

/// # Safety
/// `to` has as many elements as `from`. If it is a slice, nothing else uses it during the call.
unsafe fn download<E: Backend>(
    exec: &E,
    to: &HostSide<'_, impl Backend>,
    from: &Window<E>,
) -> Result<()> {
    let staging = exec.stage(from).map_err(cannot_copy)?;
    order::precede(from, Access::Read, exec.instance(), |writer| exec.follow(writer))?;
    let _copy = begin_copy(exec, || (to.describe(), from.describe()));
    let mut validity = Ok(());
    let copy = || {
        to.claimed(|elements| {
            // SAFETY: `order` claims and orders `from` around this closure, and `claimed` holds the
            // destination if it is a view. This function requires the rest of a slice.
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
    let uses = (&[from.touch(Access::Read)][..], iter::once((from, Access::Read)));
    order::fence_after(exec, &from.buffer.label, FenceCause::ReadBack, || {
        order::with_claims(exec, uses, cannot_copy, copy)
    })?;
    // After the fence, which would otherwise keep the same fault for a later call.
    validity.map_err(|read| read.fault().report())
}

fn begin_copy<E: Backend>(
    exec: &E,
    describe: impl FnOnce() -> (Allocation, Allocation),
) -> wakeline_core::internal::Operation<'_, EndDeepCopy> {
    operation(exec.clock(), |event_id| {
        let (dst, src) = describe();
        BeginDeepCopy { dst, src, dev_id: exec.instance().id, event_id }
    })
}

impl<T: Element, E: ExecutionSpace, const R: usize> View<T, E, R> {
    /// Copies the elements to the host, in row-major order. This is a copy and a fence on the
    /// instance that last wrote them.
    ///
    /// # Errors
    /// `KernelFault` if a launch that failed wrote an element last. Those of
    /// [`fence`](ExecutionSpace::fence) for this thread's launches, and `OutOfMemory`.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = bytemuck::allocation::try_zeroed_vec(self.len()).map_err(|()| {
            let message = format!("the host has no room for a copy of view {:?}", self.label());
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        self.copy_to(&mut elements)?;
        Ok(elements)
    }

    /// Like [`to_vec`](Self::to_vec), into a slice of the same length.
    ///
    /// # Errors
    /// Those of `to_vec`, and `InvalidArgument` if the lengths differ.
    pub fn copy_to(&self, elements: &mut [T]) -> Result<()> {
        let host = self.slice_side(NonNull::from(elements))?;
        // SAFETY: the slice has the right length, and is borrowed mutably.
        unsafe { download(&self.window.last_writer(), &host, &self.window) }
    }

    /// Overwrites the elements from a slice, on the instance that last wrote them. The slice is free
    /// again when this returns. A copy of more than 4 MiB, or to a subview with gaps between more
    /// than 65,536 rows, is a fence too.
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ, `OutOfMemory`, and the errors of
    /// [`fence`](ExecutionSpace::fence).
    pub fn copy_from(&self, elements: &[T]) -> Result<()> {
        let host = self.slice_side(NonNull::from(elements))?;
        // SAFETY: the slice has the right length, and is borrowed.
        unsafe { upload(&self.window.last_writer(), &self.window, &host) }
    }

    fn slice_side(&self, slice: NonNull<[T]>) -> Result<HostSide<'_, E>> {
        let (label, len, given) = (self.label(), self.len(), slice.len());
        if len != given {
            return Err(invalid(format_args!(
                "cannot copy between view {label:?} of {len} elements and a slice of {given}"
            )));
        }
        Ok(HostSide { elements: HostWindow::of(slice), view: None })
    }

    /// A contiguous view at rank 1.
    fn as_run(&self) -> View<T, E> {
        self.with_layout(Layout::dense(self.window.layout.offset, &[self.len()]))
    }

    fn as_rows(&self) -> View<T, E, 3> {
        self.with_layout(self.window.layout.widened())
    }

    fn whole(&self) -> [Range<usize>; R] {
        self.extents().map(|extent| 0..extent)
    }
}
