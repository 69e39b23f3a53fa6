//! Labelled arrays in the memory of a space.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use wakeline_core::Result;

use super::{Domain, ExecutionSpace, Indices, Layout, Window, invalid, layout};

/// A labelled array of rank `R`, from 1 to 3, in the memory of the space `E`. It is row-major.
///
/// A view is a shared handle: clones and subviews name the same elements, and the memory is freed
/// when the last one is dropped and queued work has finished with it.
///
/// ```
/// use wakeline::prelude::*;
///
/// let exec = Cpu::new();
/// let grid = exec.view_from("grid", &[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
/// exec.fill(&grid.subview([0..2, 1..2])?, 0)?;
/// assert_eq!(grid.to_vec()?, [1, 0, 3, 4, 0, 6]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub struct View<T, E: ExecutionSpace, const R: usize = 1> {
    pub(crate) window: Arc<Window<E>>,
    element: PhantomData<fn(T) -> T>,
}

impl<T, E: ExecutionSpace, const R: usize> View<T, E, R> {
    /// The window's elements must be `T`s: kernels rely on it.
    pub(super) fn new(window: Arc<Window<E>>) -> Self {
        const { assert!(1 <= R && R <= 3, "a view's rank is 1, 2 or 3") };
        assert!(window.layout.rank == R && window.buffer.element_bytes == size_of::<T>());
        Self { window, element: PhantomData }
    }

    pub(super) fn with_layout<const S: usize>(&self, layout: Layout) -> View<T, E, S> {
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

    /// The elements at `indices`, numbered from 0. Nothing is copied.
    ///
    /// # Errors
    /// `InvalidArgument` if the ranges are not one for each axis, within its extent.
    pub fn subview(&self, indices: impl Indices) -> Result<Self> {
        let (ranges, extents) = (indices.ranges(), self.extents());
        let refused = format_args!("cannot take a subview of {:?}", self.label());
        let domain = Domain::new(ranges).map_err(|cause| cause.context(refused))?;
        if ranges.len() != R || ranges.iter().zip(extents).any(|(range, len)| range.end > len) {
            return Err(invalid(format_args!("{refused}: {domain} is not within {extents:?}")));
        }
        Ok(self.with_layout(self.window.layout.part(ranges)))
    }

    /// The same elements in another shape. Nothing is copied.
    ///
    /// # Errors
    /// `InvalidArgument` if the number of elements differs, or a subview has gaps between its rows.
    pub fn reshape<const S: usize>(&self, extents: [usize; S]) -> Result<View<T, E, S>> {
        let (label, old) = (self.label(), &self.window.layout);
        let refused = format_args!("cannot reshape view {label:?} to {extents:?}");
        if layout::product(&extents) != Some(old.len()) {
            return Err(invalid(format_args!("{refused}: it has {} elements", old.len())));
        }
        if !old.is_contiguous() {
            return Err(invalid(format_args!("{refused}: it has gaps between its rows")));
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
