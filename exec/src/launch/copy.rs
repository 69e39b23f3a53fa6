//! Fills and copies. Within one space they are launches of the kernels below, so they run in
//! parallel, follow strides and can be fused.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use wakeline_core::Result;
use wakeline_kernel::param::Kind;
use wakeline_kernel::{Body, Element, Index, kernel};

use super::arguments::{Arguments, ScalarWords, ViewArgument, encode};
use super::host_arguments::HostParam;
use super::typed::{Launch, LaunchBackend, LaunchKind, TypedLaunch};
use crate::claims::Access;
use crate::error::invalid;
use crate::instance::Backend;
use crate::layout::Layout;
use crate::memory::{CopyBackend, HostSide, Window, download, upload};

#[kernel]
fn copy_run<T: Element>(_i: usize, destination: &mut T, source: &T) {
    *destination = *source;
}

#[kernel]
fn copy_rows<T: Element>(_at: [usize; 3], destination: &mut T, source: &T) {
    *destination = *source;
}

#[kernel]
fn copy_blocks<T: Element>(_at: [usize; 6], destination: &mut T, source: &T) {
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

#[kernel]
fn fill_blocks<T: Element>(_at: [usize; 6], destination: &mut T, value: T) {
    *destination = value;
}

type Boxed<E> = Box<Launch<'static, E>>;

/// A launch of `B`, which is one of the kernels above. It writes all of `views[0]`, and reads `views[1]` or else `words`.
fn over_whole<B: Body<Params: HostParam, Output = ()>, E: LaunchBackend>(
    label: &str,
    views: &[&Window<E>],
    words: ScalarWords,
) -> Result<Boxed<E>> {
    let mut arguments = Arguments { words, ..Arguments::default() };
    for (position, (view, kind)) in
        (0..).zip(views.iter().zip([Kind::ElementMut, Kind::ElementRef]))
    {
        let layout = match B::Index::RANK {
            1 => Layout::dense(view.layout.offset, &[view.layout.len()]),
            rank => view.layout.in_order_of(&views[0].layout).widened(rank),
        };
        let window = Arc::new(view.with_layout(layout));
        arguments.views.push(ViewArgument::new(window, kind, position));
    }
    let ranges = arguments.views[0].window.layout.extents.map(|extent| 0..extent);
    let kernel = (arguments, PhantomData::<fn() -> B>);
    let launch = TypedLaunch::each(label, &ranges[..B::Index::RANK], kernel)?;
    Ok(Box::new(TypedLaunch { kind: LaunchKind::Copy, ..launch }))
}

/// The launch that sets every element of `view`, whose elements must be `T`s and whose rank is `R`.
pub(crate) fn fill_launch<T: Element, E: LaunchBackend, const R: usize>(
    view: &Window<E>,
    value: T,
) -> Result<Boxed<E>> {
    assert_eq!(view.buffer.element_bytes, size_of::<T>());
    if const { R == 1 } || !view.layout.has_gaps() {
        over_whole::<fill_run<T>, E>("fill", &[view], encode(&value))
    } else if const { R <= 3 } {
        over_whole::<fill_rows<T>, E>("fill", &[view], encode(&value))
    } else {
        over_whole::<fill_blocks<T>, E>("fill", &[view], encode(&value))
    }
}

/// The launch that copies between two views of one space, whose elements must be `T`s and whose rank
/// is `R`.
pub(crate) fn copy_launch<T: Element, E: LaunchBackend, const R: usize>(
    to: &Window<E>,
    from: &Window<E>,
) -> Result<Boxed<E>> {
    assert_eq!([to, from].map(|it| it.buffer.element_bytes), [size_of::<T>(); 2]);
    check_shapes(to, from)?;
    let is_run = |view: &Window<E>| view.layout.in_order_of(&to.layout).is_contiguous();
    if const { R == 1 } || is_run(to) && is_run(from) {
        over_whole::<copy_run<T>, E>("deep_copy", &[to, from], ScalarWords::new())
    } else if const { R <= 3 } {
        over_whole::<copy_rows<T>, E>("deep_copy", &[to, from], ScalarWords::new())
    } else {
        over_whole::<copy_blocks<T>, E>("deep_copy", &[to, from], ScalarWords::new())
    }
}

fn check_shapes(to: &Window<impl Backend>, from: &Window<impl Backend>) -> Result<()> {
    let (to_shape, from_shape) = (to.layout.shape(), from.layout.shape());
    if to_shape == from_shape {
        return Ok(());
    }
    let (to, from) = (&to.buffer.label, &from.buffer.label);
    Err(invalid(format_args!(
        "cannot copy view {from:?} of shape {from_shape:?} to view {to:?} of shape {to_shape:?}"
    )))
}

/// Copies between views of any two spaces. It runs on `exec` if that belongs to the space that does
/// the copy, and otherwise on the instance that last wrote that space's view.
pub(crate) fn copy_between<
    T: Element,
    To: LaunchBackend + CopyBackend,
    From: CopyBackend,
    const R: usize,
>(
    exec: &dyn Any,
    to: &Window<To>,
    from: &Window<From>,
) -> Result<()> {
    fn runner<E: Backend>(exec: &dyn Any, window: &Window<E>) -> E {
        exec.downcast_ref().cloned().unwrap_or_else(|| window.last_writer())
    }

    if let Some(from) = (from as &dyn Any).downcast_ref() {
        return copy_launch::<T, To, R>(to, from)?.submit(&runner(exec, to)).map(drop);
    }
    check_shapes(to, from)?;
    if From::IS_HOST {
        let exec = runner(exec, to);
        let host = HostSide::of(&exec, from, Access::Read)?;
        // SAFETY: the shapes are equal, and the host side is a view, which `upload` claims.
        unsafe { upload(&exec, to, &host) }
    } else {
        let exec = runner(exec, from);
        let host = HostSide::of(&exec, to, Access::Write)?;
        // SAFETY: the shapes are equal, and the host side is a view, which `download` claims.
        unsafe { download(&exec, &host, from) }
    }
}
