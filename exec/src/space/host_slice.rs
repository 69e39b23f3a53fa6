//! A view's elements as a slice on the host.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::{fmt, slice};

use wakeline_core::Result;
use wakeline_kernel::Element;

use super::interface::{ExecutionSpace, View};
use crate::claims::{Access, HolderKind, Holders, acquire};
use crate::error::invalid;
use crate::memory::fence_for_host;

/// A view's elements, from [`View::on_host`]. While it lives, a launch that writes them fails.
pub struct HostSlice<'a, T> {
    first: NonNull<T>,
    len: usize,
    holders: &'a Holders,
    access: Access,
}

/// A view's elements, from [`View::on_host_mut`]. While it lives, a launch that uses them fails.
pub struct HostSliceMut<'a, T>(HostSlice<'a, T>, PhantomData<&'a mut T>);

// SAFETY: it is a slice together with a claim, and any thread may release that claim.
unsafe impl<T: Send + Sync> Send for HostSlice<'_, T> {}
// SAFETY: sharing it shares only a `&[T]`.
unsafe impl<T: Sync> Sync for HostSlice<'_, T> {}

impl<T: Element, E: ExecutionSpace, const R: usize> View<T, E, R> {
    /// Borrows the elements as a slice, in row-major order.
    ///
    /// This first fences the instance that last wrote them, unless it has been fenced since. Inside
    /// a launch's closure, borrowing a CPU view does not fence.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let residual = Cpu::new().shared_view::<f64>("residual", 1)?;
    /// residual.on_host_mut()?[0] = 0.5;
    /// assert_eq!(residual.on_host()?[0], 0.5);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument` for a GPU view that is not from
    /// [`shared_view`](ExecutionSpace::shared_view), a borrowed view, a column-major view and a
    /// subview with gaps; `Conflict` while
    /// a mutable slice of it lives; the errors of [`fence`](ExecutionSpace::fence).
    pub fn on_host(&self) -> Result<HostSlice<'_, T>> {
        self.host_slice(Access::Read)
    }

    /// Like [`on_host`](Self::on_host), for writing. It also fences the instances that have read
    /// the elements.
    ///
    /// # Errors
    /// Those of `on_host`, and `Conflict` while any other slice of it lives.
    pub fn on_host_mut(&self) -> Result<HostSliceMut<'_, T>> {
        Ok(HostSliceMut(self.host_slice(Access::Write)?, PhantomData))
    }

    fn host_slice(&self, access: Access) -> Result<HostSlice<'_, T>> {
        let (buffer, layout) = (&*self.window.buffer, &self.window.layout);
        let refused = format_args!("view {:?} is no slice on the host", self.label());
        let Some(window) = self.window.on_host() else {
            let advice = "it is in device memory; use `to_vec`, or allocate it with `shared_view`";
            return Err(invalid(format_args!("{refused}: {advice}")));
        };
        // A slice could outlive the scope of the borrow.
        if buffer.claims.is_borrowed {
            let advice = "it borrows its data; use `to_vec`, or the data itself after the scope";
            return Err(invalid(format_args!("{refused}: {advice}")));
        }
        if let Some(reason) = layout.why_not_contiguous() {
            return Err(invalid(format_args!("{refused}: {reason}")));
        }
        let first = NonNull::new(window.at(layout.offset).cast()).expect("it is allocated");
        fence_for_host(&self.window, access)?;
        acquire(HolderKind::HostSlice, &[(buffer, access, None)])?;
        let slice = HostSlice { first, len: layout.len(), holders: &buffer.claims.holders, access };
        // Another thread may have launched between the first fence and the claim.
        fence_for_host(&self.window, access)?;
        Ok(slice)
    }
}

impl<T> Deref for HostSlice<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the borrowed view keeps the memory alive. Earlier writes have finished, and the
        // claim prevents new ones.
        unsafe { slice::from_raw_parts(self.first.as_ptr(), self.len) }
    }
}

impl<T> Deref for HostSliceMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for HostSliceMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the borrowed view keeps the memory alive. Earlier uses have finished, the claim
        // for writing prevents all others, and `self` is borrowed mutably.
        unsafe { slice::from_raw_parts_mut(self.0.first.as_ptr(), self.0.len) }
    }
}

impl<T> Drop for HostSlice<'_, T> {
    fn drop(&mut self) {
        self.holders.release_counted(HolderKind::HostSlice, self.access);
    }
}

impl<T: fmt::Debug> fmt::Debug for HostSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for HostSliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
