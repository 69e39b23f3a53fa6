//! [`Scatter`], a whole view to write.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::cast;

use super::cells::{Cells, out_of_range};
use crate::Number;

/// A view of numbers that any thread may write at any index. If several threads write the same
/// element, one of their values is kept.
///
/// It takes no arrays, since no device writes one in a single step. To move arrays, scatter their
/// indices and gather the arrays in a second kernel.
///
/// ```
/// use wakeline::kernel::{Scatter, kernel};
///
/// #[kernel]
/// fn permute(i: usize, out: Scatter<f64>, places: &[u32], x: &[f64]) {
///     out.set(places[i] as usize, x[i]);
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Scatter<'a, T> {
    cells: Cells<T, 1>,
    borrow: PhantomData<&'a [T]>,
}

impl<T> Scatter<'_, T> {
    /// # Safety
    ///
    /// The elements must be writable and aligned to their size. While the handle lives, only
    /// handles of this kind may access them.
    #[inline(always)]
    #[doc(hidden)]
    pub unsafe fn new(cells: Cells<T, 1>) -> Self {
        Self { cells, borrow: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.cells.extents[0]
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T: Number> Scatter<'_, T> {
    /// Writes `value` at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        if index >= self.len() {
            out_of_range(index, self.len());
        }
        // SAFETY: the index was just checked against the length.
        let pointer = unsafe { element!(self.cells.first, index) };
        with_atomic!(pointer, |cell| cell.store(cast(value), Relaxed));
    }
}
