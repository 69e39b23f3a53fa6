//! Views of the program's own slices, which last for a scope.
//!
//! A view is a shared handle with no lifetime, so a clone can outlive its scope. Every access to a
//! view's memory is made under a claim, and the end of the scope closes the view to new claims.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;
use wakeline_kernel::Element;

use super::memory::HostMemory;
use super::space::Cpu;
use crate::claims::{Access, HolderKind, acquire};
use crate::instance::MemoryKind;
use crate::layout::Layout;
use crate::memory::{Buffer, Window};
use crate::space::View;

/// Makes views of data that lives for `'data`. See [`Cpu::borrow_scope`].
pub struct BorrowScope<'data> {
    exec: Cpu,
    buffers: Mutex<Vec<Arc<Buffer<Cpu>>>>,
    /// The lifetime must not shrink to that of a variable inside the scope.
    data: PhantomData<fn(&'data ()) -> &'data ()>,
}

impl Cpu {
    /// Calls `work` with a scope, in which kernels can run on your own slices with no copy.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// #[kernel]
    /// fn add(i: usize, y: &mut f64, x: &[f64]) {
    ///     *y += x[i];
    /// }
    ///
    /// let (exec, x, mut y) = (Cpu::new(), vec![1.0, 2.0], vec![10.0, 20.0]);
    /// exec.borrow_scope(|scope| {
    ///     let (x, y) = (scope.view("x", &x), scope.view_mut("y", &mut y));
    ///     exec.parallel_for("add", 0..2, add(&y, &x))
    /// })?;
    /// assert_eq!(y, [11.0, 22.0]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// The scope ends by waiting for other threads' launches on its views. After that, any use of
    /// their elements is a `Conflict`.
    pub fn borrow_scope<'data, T>(&self, work: impl FnOnce(&BorrowScope<'data>) -> T) -> T {
        work(&BorrowScope { exec: self.clone(), buffers: Mutex::default(), data: PhantomData })
    }
}

impl<'data> BorrowScope<'data> {
    /// A view that can only be read. A launch that would write it is a `Conflict`.
    pub fn view<T: Element>(&self, label: impl AsRef<str>, data: &'data [T]) -> View<T, Cpu> {
        let layout = Layout::dense(0, &[data.len()]);
        // SAFETY: the layout is the slice's, which nothing writes during `'data`.
        unsafe { self.borrow(label.as_ref(), NonNull::from(data).cast(), layout, Access::Read) }
    }

    /// A view that can be read and written.
    pub fn view_mut<T: Element>(
        &self,
        label: impl AsRef<str>,
        data: &'data mut [T],
    ) -> View<T, Cpu> {
        let layout = Layout::dense(0, &[data.len()]);
        // SAFETY: the layout is the slice's, which nothing else uses during `'data`.
        unsafe { self.borrow(label.as_ref(), NonNull::from(data).cast(), layout, Access::Write) }
    }

    /// # Safety
    /// The elements of `layout`, counted from `first`, are borrowed for `'data`, and mutably if
    /// `access` is `Write`.
    pub(super) unsafe fn borrow<T: Element, const R: usize>(
        &self,
        label: &str,
        first: NonNull<T>,
        layout: Layout,
        access: Access,
    ) -> View<T, Cpu, R> {
        // Atomics need this, which a 32-bit target does not promise of 64-bit numbers.
        let alignment = T::LAYOUT.scalar().map_or(1, |ty| ty.size() as usize);
        assert!(
            layout.len() == 0 || first.addr().get().is_multiple_of(alignment),
            "{label:?} is not aligned"
        );
        let memory = (HostMemory::borrowed(first.cast()), MemoryKind::Space);
        let window = Window::on::<T>(&self.exec, label, memory, layout, true);
        if access == Access::Read {
            let claim = (&*window.buffer, Access::Read, None);
            acquire(HolderKind::HostSlice, &[claim]).expect("nothing else has the view yet");
        }
        lock(&self.buffers).push(Arc::clone(&window.buffer));
        View::new(Arc::new(window))
    }
}

impl Drop for BorrowScope<'_> {
    fn drop(&mut self) {
        lock(&self.buffers).iter().for_each(|buffer| buffer.claims.close());
    }
}

impl fmt::Debug for BorrowScope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BorrowScope").finish_non_exhaustive()
    }
}
