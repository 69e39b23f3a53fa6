//! [`Grid`], a whole view to read.

use std::marker::PhantomData;
use std::ops;

use super::Cells;

/// A read-only view of rank `R`, indexed by `[usize; R]`.
///
/// ```
/// use wakeline::kernel::{Grid, kernel};
///
/// #[kernel]
/// fn transpose([i, j]: [usize; 2], out: &mut f32, matrix: Grid<f32, 2>) {
///     *out = matrix[[j, i]];
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Grid<'a, T, const R: usize> {
    cells: Cells<T, R>,
    borrow: PhantomData<&'a [T]>,
}

impl<T, const R: usize> Grid<'_, T, R> {
    /// # Safety
    ///
    /// Every element within the extents must be readable, and must not be written while the handle
    /// lives.
    #[inline(always)]
    #[doc(hidden)]
    pub unsafe fn new(cells: Cells<T, R>) -> Self {
        Self { cells, borrow: PhantomData }
    }

    /// The length along each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.cells.extents
    }

    /// The element at `index`, or `None` if that is out of bounds.
    #[inline(always)]
    pub fn get(&self, index: [usize; R]) -> Option<&T> {
        let mut is_inside = true;
        crate::for_each_axis!(AXIS < R, {
            is_inside &= index[AXIS] < self.cells.extents[AXIS];
        });
        if is_inside { Some(&self[index]) } else { None }
    }
}

impl<T, const R: usize> ops::Index<[usize; R]> for Grid<'_, T, R> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; R]) -> &T {
        const { assert!(1 <= R && R <= crate::MAX_RANK, "a view's rank is from 1 to 6") };
        let pointer = checked_pointer!(self.cells, index, R);
        // SAFETY: the element is within the extents, so the caller of `new` guaranteed that it is
        // readable and is not written.
        unsafe { &*pointer }
    }
}
