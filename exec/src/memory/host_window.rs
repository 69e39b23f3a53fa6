//! Elements in memory that the host can address.

use std::ops::Range;
use std::ptr::NonNull;

use wakeline_core::events::Allocation;

use crate::layout::Layout;

/// An address with a layout. It borrows nothing, so each access must show that the memory is still
/// there.
pub(crate) struct HostWindow {
    pub(super) base: NonNull<u8>,
    pub layout: Layout,
    pub element_bytes: usize,
}

// SAFETY: sharing it shares only an address and a layout. Each access through it is `unsafe`, and
// says why no other thread conflicts.
unsafe impl Sync for HostWindow {}

impl HostWindow {
    /// A slice, read as a row-major array of a shape with as many elements.
    pub fn of<T>(elements: NonNull<[T]>, shape: &[usize]) -> Self {
        let layout = Layout::dense(0, shape);
        Self { base: elements.cast(), layout, element_bytes: size_of::<T>() }
    }

    /// See [`Layout::in_order_of`].
    pub fn in_order_of(&self, other: &Layout) -> Self {
        Self { layout: self.layout.in_order_of(other), ..*self }
    }

    /// The address of the element at an offset of its layout.
    #[inline]
    pub fn at(&self, offset: usize) -> *mut u8 {
        self.base.as_ptr().wrapping_add(offset * self.element_bytes)
    }

    /// Copies the elements at these positions to `packed`, one after another.
    ///
    /// # Safety
    /// The window can be read, and `packed` has room and lies apart from it.
    pub unsafe fn pack(&self, positions: Range<usize>, packed: *mut u8) {
        for (element, at, bytes) in self.pieces(positions) {
            // SAFETY: the run lies within the window, which is readable. `at + bytes` is at most
            // the size of all the positions, for which `packed` has room outside the window.
            unsafe { packed.add(at).copy_from_nonoverlapping(element, bytes) };
        }
    }

    /// The reverse of `pack`.
    ///
    /// # Safety
    /// The window can be written, and `packed` holds enough and lies apart from it.
    pub unsafe fn unpack(&self, positions: Range<usize>, packed: *const u8) {
        for (element, at, bytes) in self.pieces(positions) {
            // SAFETY: the run lies within the window, which is writable. `at + bytes` is at most
            // the size of all the positions, which `packed` holds outside the window.
            unsafe { element.copy_from_nonoverlapping(packed.add(at), bytes) };
        }
    }

    fn pieces(&self, positions: Range<usize>) -> impl Iterator<Item = (*mut u8, usize, usize)> {
        let (first, size) = (positions.start, self.element_bytes);
        let runs = self.layout.runs(positions);
        runs.map(move |run| (self.at(run.offset), (run.position - first) * size, run.len * size))
    }
}

/// Describes, for an event, a side of a copy that is a slice or a scalar.
pub(crate) fn host_allocation(label: &str, address: usize, size: u64) -> Allocation {
    Allocation { space: "Host".into(), label: label.into(), address: address as u64, size }
}
