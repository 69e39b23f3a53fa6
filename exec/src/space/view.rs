//! The methods of a [`View`]: its shape, its subviews, and copies to and from the host.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::{Element, HasRank, MAX_RANK};

use super::interface::{ExecutionSpace, View};
use crate::error::invalid;
use crate::layout::{Colour, Indices, Layout, checked_product};
use crate::memory::{Window, download, upload};

impl<T, E: ExecutionSpace, const R: usize> View<T, E, R> {
    /// The window's elements must be `T`s: kernels rely on it.
    pub(crate) fn new(window: Arc<Window<E>>) -> Self {
        const { assert!(1 <= R && R <= MAX_RANK, "a view's rank is from 1 to 6") };
        assert!(window.layout.rank == R && window.buffer.element_bytes == size_of::<T>());
        Self { window, element: PhantomData }
    }

    pub(crate) fn with_layout<const S: usize>(&self, layout: Layout) -> View<T, E, S> {
        View::new(Arc::new(self.window.with_layout(layout)))
    }

    /// The label of its allocation.
    pub fn label(&self) -> &str {
        &self.window.buffer.label
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.window.layout.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of each axis.
    pub fn extents(&self) -> [usize; R] {
        std::array::from_fn(|axis| self.window.layout.extents[axis])
    }

    /// The indices of all the view's [tiles](wakeline_kernel::Tile) of these extents, to launch over.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let image = Cpu::new().view_nd::<f32, 2>("image", [100, 64])?;
    /// assert_eq!(image.tiles([32, 32]), [0..4, 0..2]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn tiles<I: HasRank<R>>(&self, extents: I) -> I::Ranges {
        let (whole, tile) = (self.extents(), extents.to_array());
        // A launch refuses an extent of 0, and names it.
        I::from_array(std::array::from_fn(|axis| whole[axis].div_ceil(tile[axis].max(1)))).ranges()
    }

    /// The elements at `indices`, numbered from 0. Nothing is copied.
    ///
    /// # Errors
    /// `InvalidArgument` if the ranges are not one for each axis, within its extent, or if they are
    /// [`Coloured`](crate::Coloured).
    pub fn subview(&self, indices: impl Indices) -> Result<Self> {
        let extents = self.extents();
        let refused = format_args!("cannot take a subview of {:?}", self.label());
        let domain = indices.to_domain().map_err(|cause| cause.context(refused))?;
        if domain.colour != Colour::All {
            return Err(invalid(format_args!("{refused}: only a launch can be coloured")));
        }
        if domain.rank != R || (0..R).any(|axis| domain.end(axis) > extents[axis]) {
            return Err(invalid(format_args!("{refused}: {domain} is not within {extents:?}")));
        }
        Ok(self.with_layout(self.window.layout.part(&domain.ranges()[..R])))
    }

    /// The same elements with their axes in reverse order, so that a row-major view becomes a
    /// column-major one, and the other way round. Nothing is copied.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let from_fortran = Cpu::new().view_from("a", &[11, 21, 12, 22, 13, 23])?;
    /// let a = from_fortran.reshape([3, 2])?.transposed();
    /// assert_eq!((a.extents(), a.to_vec()?), ([2, 3], vec![11, 12, 13, 21, 22, 23]));
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn transposed(&self) -> Self {
        self.with_layout(self.window.layout.transposed())
    }

    /// The same elements in another shape. Nothing is copied.
    ///
    /// # Errors
    /// `InvalidArgument` if the number of elements differs, a subview has gaps between its rows, or
    /// the view is column-major.
    pub fn reshape<const S: usize>(&self, extents: [usize; S]) -> Result<View<T, E, S>> {
        let (label, old) = (self.label(), &self.window.layout);
        let refused = format_args!("cannot reshape view {label:?} to {extents:?}");
        if checked_product(&extents) != Some(old.len()) {
            return Err(invalid(format_args!("{refused}: it has {} elements", old.len())));
        }
        if let Some(reason) = old.why_not_contiguous() {
            return Err(invalid(format_args!("{refused}: {reason}")));
        }
        Ok(self.with_layout(Layout::dense(old.offset, &extents)))
    }
}

impl<T, E: ExecutionSpace, const R: usize> Clone for View<T, E, R> {
    fn clone(&self) -> Self {
        Self { window: Arc::clone(&self.window), element: PhantomData }
    }
}

impl<T, E: ExecutionSpace, const R: usize> fmt::Debug for View<T, E, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("label", &self.label())
            .field("extents", &self.extents())
            .finish()
    }
}

impl<T: Element, E: ExecutionSpace, const R: usize> View<T, E, R> {
    /// Copies the elements to the host, in row-major order whatever the view's layout. The instance
    /// that last wrote them does the copy, and is fenced.
    ///
    /// # Errors
    /// `KernelFault` if a launch that failed wrote an element last. Those of
    /// [`fence`](ExecutionSpace::fence) for this thread's launches, and `OutOfMemory`.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        elements.try_reserve_exact(self.len()).map_err(|_| {
            let message = format!("the host has no room for a copy of view {:?}", self.label());
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        let room = NonNull::from(elements.spare_capacity_mut()).cast::<T>();
        let host = self.window.slice_side(NonNull::slice_from_raw_parts(room, self.len()))?;
        // SAFETY: `slice_side` checked the length, and nothing else has the vector. A download only
        // writes there, and has written every element if it succeeds.
        unsafe {
            download(&self.window.last_writer(), &host, &self.window)?;
            elements.set_len(self.len());
        }
        Ok(elements)
    }

    /// Like [`to_vec`](Self::to_vec), into a slice of the same length.
    ///
    /// # Errors
    /// Those of `to_vec`, and `InvalidArgument` if the lengths differ.
    pub fn copy_to(&self, elements: &mut [T]) -> Result<()> {
        let host = self.window.slice_side(NonNull::from(elements))?;
        // SAFETY: `slice_side` checked the length, and the mutable borrow keeps all else from using
        // the slice.
        unsafe { download(&self.window.last_writer(), &host, &self.window) }
    }

    /// Overwrites the elements from a slice, in row-major order. The instance that last wrote them
    /// does the copy, and has read the slice when this returns.
    ///
    /// The copy also fences if it has more than 4 MiB, or goes to a subview with gaps between more
    /// than 65,536 rows.
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ, `OutOfMemory`, and the errors of
    /// [`fence`](ExecutionSpace::fence).
    pub fn copy_from(&self, elements: &[T]) -> Result<()> {
        let host = self.window.slice_side(NonNull::from(elements))?;
        // SAFETY: `slice_side` checked the length, and the borrow keeps all else from writing the
        // slice.
        unsafe { upload(&self.window.last_writer(), &self.window, &host) }
    }
}
