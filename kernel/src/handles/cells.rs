//! What all handles hold: the address and the shape of a view.

use std::ptr;

use crate::for_each_axis;
use crate::index::{Index, MAX_RANK};

/// The pointer `$first.add($count)`, with the same safety conditions. In a debug build it avoids
/// the function call with which `add` checks them.
#[macro_export]
macro_rules! element {
    ($first:expr, $count:expr) => {
        if cfg!(debug_assertions) { $first.wrapping_add($count) } else { $first.add($count) }
    };
}

/// Where the elements of a view of rank `R` lie in host memory.
#[derive(Clone, Copy)]
pub struct Cells<T, const R: usize> {
    /// The element whose coordinates are all 0.
    pub first: *mut T,
    /// The length along each axis.
    pub extents: [usize; R],
    /// The distance between neighbours along each axis, in elements. At rank 1 it is taken to be 1.
    pub strides: [usize; R],
}

impl<T, const R: usize> Cells<T, R> {
    pub(crate) const EMPTY: Self =
        Self { first: ptr::null_mut(), extents: [0; R], strides: [0; R] };

    /// Calls `action` with the index of each element and its address, in row-major order.
    #[inline(always)]
    pub(super) fn for_each<I: Index>(self, mut action: impl FnMut(I, *mut T)) {
        let (len, step) =
            (self.extents[R - 1], if const { R == 1 } { 1 } else { self.strides[R - 1] });
        let (mut row, mut rows) = (0, usize::from(len > 0));
        for_each_axis!(AXIS < R - 1, {
            rows = rows.saturating_mul(self.extents[AXIS]);
        });
        while row < rows {
            let (mut at, mut offset) = ([0; MAX_RANK], 0);
            // The first coordinate holds what the faster axes have yet to take of the row's number.
            at[0] = row;
            for_each_axis!(PLACE < R - 1, {
                let axis = R - 2 - PLACE;
                if axis > 0 {
                    (at[axis], at[0]) = (at[0] % self.extents[axis], at[0] / self.extents[axis]);
                }
                offset += at[axis] * self.strides[axis];
            });
            while at[R - 1] < len {
                // SAFETY: the index is within the extents, whose elements lie in one allocation.
                let element = unsafe { element!(self.first, offset + at[R - 1] * step) };
                action(I::from_coordinates(&at), element);
                at[R - 1] += 1;
            }
            row += 1;
        }
    }
}

#[cold]
#[inline(never)]
#[track_caller]
pub(super) fn out_of_range(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}

/// The pointer to the element of `$cells` at `$index`, which is a `[usize; $R]`. It panics if the
/// index is out of bounds.
macro_rules! checked_pointer {
    ($cells:expr, $index:expr, $R:expr) => {{
        let mut offset = $index[0];
        $crate::for_each_axis!(AXIS < $R, {
            let (at, extent) = ($index[AXIS], $cells.extents[AXIS]);
            if at >= extent {
                super::cells::out_of_range(at, extent);
            }
            if const { AXIS > 0 } {
                offset += at * $cells.strides[AXIS];
            } else if const { $R > 1 } {
                offset *= $cells.strides[0];
            }
        });
        // SAFETY: the index was just checked against the extents, and each handle's `new` requires
        // the elements within them to lie in one allocation.
        unsafe { element!($cells.first, offset) }
    }};
}

/// Evaluates `$action` with `$cell` bound to the `T` at `$pointer`, seen as an atomic integer of the
/// same size.
macro_rules! with_atomic {
    ($pointer:expr, |$cell:ident| $action:expr) => {
        match const { size_of::<T>() } {
            1 => with_atomic!(AtomicU8, $pointer, |$cell| $action),
            2 => with_atomic!(AtomicU16, $pointer, |$cell| $action),
            4 => with_atomic!(AtomicU32, $pointer, |$cell| $action),
            _ => with_atomic!(AtomicU64, $pointer, |$cell| $action),
        }
    };
    ($Cell:ident, $pointer:expr, |$cell:ident| $action:expr) => {{
        // SAFETY: the pointer has been bounds-checked. The number has the cell's size and is
        // aligned to it, and any other thread that has these numbers accesses them atomically too.
        let $cell = unsafe { &*($pointer as *const std::sync::atomic::$Cell) };
        $action
    }};
}
