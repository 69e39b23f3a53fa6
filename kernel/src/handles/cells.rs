//! What all handles hold: the address and the shape of a view.

use std::ptr;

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
