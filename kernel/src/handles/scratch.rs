//! [`Scratch`], an array that the lanes of a team share.

use std::alloc::{self, Layout};
use std::{ops, ptr, slice};

use super::Cells;
use crate::for_each_axis;
use crate::index::{HasRank, Index};
use crate::tuning::{HOST_SCRATCH_ALIGNMENT, MAX_HOST_SCRATCH_BYTES};

/// An array of rank `R` that the lanes of a team share. [`scratch`](super::Lanes::scratch) makes one.
/// At rank 1 it derefs to a slice.
///
/// On a GPU it is in shared memory. If phases touch it only at their own index, each lane keeps its
/// part in registers instead.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn reverse(_row: usize, team: Team, row: &mut [u32]) {
///     let copy = team.scratch(3, |k| row[k]);
///     team.each(row, |k, x| *x = copy[2 - k]);
/// }
///
/// let exec = Cpu::new();
/// let rows = exec.view_from("rows", &[1, 2, 3])?.reshape([1, 3])?;
/// exec.parallel_for("reverse", 0..1, reverse(&rows))?;
/// assert_eq!(rows.to_vec()?, [3, 2, 1]);
/// # Ok::<(), wakeline::Error>(())
/// ```
// On the CPU it is on the heap, so that no size overflows a worker's stack. It calls the allocator
// itself, which tells the compiler that no other pointer reaches the elements.
pub struct Scratch<T, const R: usize = 1> {
    pub(super) cells: Cells<T, R>,
    start: *mut u8,
    layout: Layout,
}

impl<T: Copy, const R: usize> Scratch<T, R> {
    /// The array that has `element(index)` at each index.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn from_fn<I: HasRank<R>>(extents: I, element: impl Fn(I) -> T) -> Self {
        let (extents, mut strides, mut len) = (extents.to_array(), [1; R], 1_usize);
        for_each_axis!(PLACE < R, {
            strides[R - 1 - PLACE] = len;
            len = len.saturating_mul(extents[R - 1 - PLACE]);
        });
        let bytes = len.saturating_mul(size_of::<T>().max(1));
        assert!(
            bytes <= MAX_HOST_SCRATCH_BYTES,
            "a scratch array takes {bytes} bytes, and the CPU allows {MAX_HOST_SCRATCH_BYTES}"
        );
        // Aligning by hand is several times faster than the C library's aligned allocation.
        let alignment = align_of::<T>().max(HOST_SCRATCH_ALIGNMENT);
        let layout = Layout::array::<u8>(bytes + alignment).expect("the size is within the limit");
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc(layout) };
        assert!(!start.is_null(), "there is no memory for a scratch array of {bytes} bytes");
        // SAFETY: the allocation has room for a gap that is smaller than the alignment.
        let first = unsafe { start.add(start.addr().wrapping_neg() % alignment) }.cast::<T>();
        let array = Self { cells: Cells { first, extents, strides }, start, layout };
        array.cells.for_each(
            // SAFETY: the allocation has room for each element. If `element` panics, the array is
            // dropped without being read.
            #[inline(always)]
            |index, to| unsafe { *to = element(index) },
        );
        array
    }
}

impl<T, const R: usize> Drop for Scratch<T, R> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `from_fn` allocated it with this layout, and its elements are `Copy`.
        unsafe { alloc::dealloc(self.start, self.layout) }
    }
}

impl<T, const R: usize> Scratch<T, R>
where
    [usize; R]: Index,
{
    /// The length along each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.cells.extents
    }
}

impl<T> ops::Deref for Scratch<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the array owns its elements, and `from_fn` has written them all.
        unsafe { &*ptr::slice_from_raw_parts(self.cells.first, self.cells.extents[0]) }
    }
}

impl<T> ops::DerefMut for Scratch<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the array owns its elements, and `from_fn` has written them all.
        unsafe { slice::from_raw_parts_mut(self.cells.first, self.cells.extents[0]) }
    }
}

impl<T, const R: usize> ops::Index<[usize; R]> for Scratch<T, R>
where
    [usize; R]: Index,
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; R]) -> &T {
        let pointer = checked_pointer!(self.cells, index, R);
        // SAFETY: the array owns the element, and `from_fn` has written it.
        unsafe { &*pointer }
    }
}

impl<T, const R: usize> ops::IndexMut<[usize; R]> for Scratch<T, R>
where
    [usize; R]: Index,
{
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; R]) -> &mut T {
        let pointer = checked_pointer!(self.cells, index, R);
        // SAFETY: the array owns the element, and `from_fn` has written it.
        unsafe { &mut *pointer }
    }
}
