//! Allocations, and the untyped windows on them that views are.

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use wakeline_core::events::Allocation;
use wakeline_core::internal::{Allocated, allocated};
use wakeline_core::{Error, ErrorKind, Label, Result};
use wakeline_kernel::Element;
use wakeline_kernel::ir::Type;

use super::holders::Holders;
use super::order;
use super::stall::Closures;
use super::uses::Uses;
use super::validity::Validity;
use super::{Backend, Layout, Placement, layout};

pub(crate) struct Buffer<E: Backend> {
    pub label: Label,
    pub memory: E::Memory,
    pub scalar: Type,
    pub element_bytes: usize,
    pub validity: Arc<Validity>,
    pub(super) holders: Holders,
    pub(super) closures: Closures,
    pub(super) uses: Uses<E>,
    placement: Placement,
    len: usize,
    allocated: Allocated,
}

pub(crate) struct Window<E: Backend> {
    pub buffer: Arc<Buffer<E>>,
    pub layout: Layout,
    /// Whether it has all the allocation's elements.
    is_whole: bool,
}

impl<E: Backend> Window<E> {
    /// The whole of a new, zeroed allocation.
    pub fn allocate<T: Element>(
        exec: &E,
        label: &str,
        shape: &[usize],
        placement: Placement,
    ) -> Result<Self> {
        const { assert!(size_of::<T>() > 0, "a view's elements cannot be empty arrays") };
        let too_large = || Error::new(ErrorKind::OutOfMemory, "that is more than can be addressed");
        let len = layout::product(shape).filter(|&len| len <= isize::MAX as usize / size_of::<T>());
        order::apply_backpressure(exec, 0)?;
        // A faulted read on the GPU goes to element 0, so there always is one.
        let memory = (len.ok_or_else(too_large))
            .and_then(|len| exec.allocate(len.max(1) * size_of::<T>(), placement))
            .map_err(|cause| {
                let size = size_of::<T>();
                cause.context(format_args!(
                    "cannot allocate view {label:?} of {shape:?} elements of {size} bytes"
                ))
            })?;
        let layout = Layout::dense(0, shape);
        let mut buffer = Arc::new(Buffer {
            label: label.into(),
            memory,
            scalar: T::SCALAR,
            element_bytes: size_of::<T>(),
            validity: Arc::new(Validity::new(label.into())),
            holders: Holders::default(),
            closures: Closures::default(),
            uses: Uses::written_by(exec),
            placement,
            len: layout.len(),
            allocated: Allocated::default(),
        });
        let heard_by = allocated(|| buffer.describe(0, layout.len()));
        Arc::get_mut(&mut buffer).expect("it is not shared yet").allocated = heard_by;
        Ok(Self { buffer, layout, is_whole: true })
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { buffer: Arc::clone(&self.buffer), layout, is_whole: layout.len() == self.buffer.len }
    }

    /// Its layout, unless it is the whole allocation.
    #[inline]
    pub fn part(&self) -> Option<&Layout> {
        (!self.is_whole).then_some(&self.layout)
    }

    /// The instance that copies it when the program names none.
    pub fn last_writer(&self) -> E {
        self.buffer.uses.last_writer(self.part())
    }

    /// Whether both name the same elements by the same indices.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer) && self.layout == other.layout
    }

    /// Whether an element may lie in both.
    pub fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer) && self.layout.overlaps(&other.layout)
    }

    pub fn describe(&self) -> Allocation {
        self.buffer.describe(self.layout.offset, self.layout.len())
    }

    /// The same elements, if the host can reach them.
    #[inline]
    pub fn on_host(&self) -> Option<HostWindow> {
        let base = E::host_address(&self.buffer.memory)?;
        Some(HostWindow { base, layout: self.layout, element_bytes: self.buffer.element_bytes })
    }
}

impl<E: Backend> Buffer<E> {
    fn describe(&self, offset: usize, len: usize) -> Allocation {
        // Device addresses could equal host ones, so a block out of reach goes by its record's.
        let base =
            E::host_address(&self.memory).map_or(ptr::from_ref(self).addr(), |at| at.addr().get());
        Allocation {
            space: E::memory_space(self.placement).into(),
            label: self.label.clone(),
            address: (base + offset * self.element_bytes) as u64,
            size: (len * self.element_bytes) as u64,
        }
    }
}

impl<E: Backend> Drop for Buffer<E> {
    fn drop(&mut self) {
        self.uses.charge(self.len * self.element_bytes);
        self.allocated.free(|| self.describe(0, self.len));
    }
}

/// Elements in host memory. It borrows nothing, so each use says why they are still there.
pub(crate) struct HostWindow {
    base: NonNull<u8>,
    pub layout: Layout,
    pub element_bytes: usize,
}

// SAFETY: it is only an address; every access through it is `unsafe`.
unsafe impl Sync for HostWindow {}

impl HostWindow {
    pub fn of<T>(elements: NonNull<[T]>) -> Self {
        let layout = Layout::dense(0, &[elements.len()]);
        Self { base: elements.cast(), layout, element_bytes: size_of::<T>() }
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
            // SAFETY: a run lies within the window, which is readable, and `at + bytes` within the
            // positions' bytes, for which `packed` has room elsewhere.
            unsafe { packed.add(at).copy_from_nonoverlapping(element, bytes) };
        }
    }

    /// The reverse of `pack`.
    ///
    /// # Safety
    /// The window can be written, and `packed` holds enough and lies apart from it.
    pub unsafe fn unpack(&self, positions: Range<usize>, packed: *const u8) {
        for (element, at, bytes) in self.pieces(positions) {
            // SAFETY: a run lies within the window, which is writable, and `at + bytes` within the
            // positions' bytes, which `packed` holds elsewhere.
            unsafe { element.copy_from_nonoverlapping(packed.add(at), bytes) };
        }
    }

    fn pieces(&self, positions: Range<usize>) -> impl Iterator<Item = (*mut u8, usize, usize)> {
        let (first, size) = (positions.start, self.element_bytes);
        let runs = self.layout.runs(positions);
        runs.map(move |run| (self.at(run.offset), (run.position - first) * size, run.len * size))
    }
}
