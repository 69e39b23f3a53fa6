//! Allocations, and windows on them. A window is a view without its element type and rank.

use std::ptr;
use std::sync::Arc;

use wakeline_core::events::Allocation;
use wakeline_core::internal::{Allocated, allocated};
use wakeline_core::{Error, ErrorKind, Label, Result};
use wakeline_kernel::{Element, ElementLayout};

use super::host_window::HostWindow;
use crate::claims::{Access, Claim, ClaimState, Claimable};
use crate::faults::{Effect, Role, Validity};
use crate::instance::{Backend, MemoryKind, UseHistory, apply_backpressure};
use crate::layout::{Layout, checked_product};

/// One allocation, which all its views share.
pub(crate) struct Buffer<E: Backend> {
    pub label: Label,
    pub memory: E::Memory,
    pub element: &'static ElementLayout,
    pub element_bytes: usize,
    pub validity: Arc<Validity>,
    pub claims: ClaimState,
    pub(crate) uses: UseHistory<E>,
    memory_kind: MemoryKind,
    len: usize,
    allocated: Allocated,
}

/// Some or all of the elements of an allocation.
pub(crate) struct Window<E: Backend> {
    pub buffer: Arc<Buffer<E>>,
    pub layout: Layout,
    /// Whether the window covers all the allocation's elements.
    is_whole: bool,
}

impl<E: Backend> Window<E> {
    /// Makes a zeroed allocation, and returns a window on all of it.
    pub fn allocate<T: Element>(
        exec: &E,
        label: &str,
        shape: &[usize],
        memory_kind: MemoryKind,
    ) -> Result<Self> {
        let too_large = || Error::new(ErrorKind::OutOfMemory, "that is more than can be addressed");
        let len = checked_product(shape)
            .filter(|&len| len <= isize::MAX as usize / size_of::<T>().max(1));
        let cannot_allocate = |cause: Error| {
            let size = size_of::<T>();
            cause.context(format_args!(
                "cannot allocate view {label:?} of {shape:?} elements of {size} bytes"
            ))
        };
        apply_backpressure(exec, 0)?;
        // On the GPU, an index that is out of bounds reads element 0, so even an empty view needs
        // one.
        let memory = (len.ok_or_else(too_large))
            .and_then(|len| exec.allocate(len.max(1) * size_of::<T>(), memory_kind))
            .map_err(cannot_allocate)?;
        let mut window =
            Self::on::<T>(exec, label, (memory, memory_kind), Layout::dense(0, shape), false);
        let buffer = Arc::get_mut(&mut window.buffer).expect("it is not shared yet");
        let heard_by = allocated(|| buffer.describe(0, buffer.len)).map_err(cannot_allocate)?;
        buffer.allocated = heard_by;
        Ok(window)
    }

    /// A window on memory that holds `T`s at the offsets of `layout`. It emits no event.
    pub fn on<T: Element>(
        exec: &E,
        label: &str,
        (memory, memory_kind): (E::Memory, MemoryKind),
        layout: Layout,
        is_borrowed: bool,
    ) -> Self {
        const { assert!(size_of::<T>() > 0, "a view's elements cannot be empty") };
        const { assert!(align_of::<T>() <= 64, "a view's elements are aligned to at most 64 bytes") };
        let buffer = Arc::new(Buffer {
            label: label.into(),
            memory,
            element: T::LAYOUT,
            element_bytes: size_of::<T>(),
            validity: Arc::new(Validity::new(label.into())),
            claims: ClaimState {
                label: label.into(),
                holders: <_>::default(),
                closures: <_>::default(),
                is_borrowed,
            },
            uses: UseHistory::written_by(exec),
            memory_kind,
            len: layout.len(),
            allocated: Allocated::default(),
        });
        Self { buffer, layout, is_whole: true }
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { buffer: Arc::clone(&self.buffer), layout, is_whole: layout.len() == self.buffer.len }
    }

    /// The window's layout, or `None` if it is the whole allocation.
    #[inline]
    pub fn part(&self) -> Option<&Layout> {
        (!self.is_whole).then_some(&self.layout)
    }

    /// The instance that last wrote the elements. It runs a copy for which the program names no
    /// instance.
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

    /// The claim for this access. A device's claims last only while work is being queued, so they
    /// always cover the whole allocation.
    #[inline(always)]
    pub(crate) fn claim(&self, access: Access) -> Claim<'_, Buffer<E>> {
        (&self.buffer, access, if E::IS_HOST { self.part() } else { None })
    }

    pub fn effect(&self, role: Role) -> Effect<'_> {
        Effect { validity: &self.buffer.validity, elements: self.layout, role }
    }

    /// Fails if an element is invalid. Earlier writes must have finished.
    pub fn check_valid(&self) -> Result<()> {
        self.buffer.validity.read(&self.layout).map_err(|read| read.fault().report())
    }
}

impl<E: Backend> Buffer<E> {
    fn describe(&self, offset: usize, len: usize) -> Allocation {
        // A device address could equal a host one. So memory that the host cannot reach is
        // identified by the address of this struct.
        let base =
            E::host_address(&self.memory).map_or(ptr::from_ref(self).addr(), |at| at.addr().get());
        Allocation {
            space: E::memory_space(self.memory_kind).into(),
            label: self.label.clone(),
            address: (base + offset * self.element_bytes) as u64,
            size: (len * self.element_bytes) as u64,
        }
    }
}

impl<E: Backend> Drop for Buffer<E> {
    fn drop(&mut self) {
        if !self.claims.is_borrowed {
            self.uses.charge(self.len * self.element_bytes);
            self.allocated.free(|| self.describe(0, self.len));
        }
    }
}

impl<E: Backend> Claimable for Buffer<E> {
    #[inline(always)]
    fn state(&self) -> &ClaimState {
        &self.claims
    }
}
