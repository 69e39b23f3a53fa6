//! Allocates Vulkan buffers: one for each large block, and shared slabs for small blocks.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage};
use vulkano::memory::MemoryPropertyFlags as Flags;
use vulkano::memory::allocator::{
    AllocationCreateInfo, DeviceLayout, GenericMemoryAllocatorCreateInfo, MemoryTypeFilter,
    StandardMemoryAllocator,
};
use wakeline_core::internal::lock;
use wakeline_core::{Error, ErrorKind, Result};

use super::slabs::{self, Slabs};
use crate::gpu::tuning;

/// A whole number of cache lines on every GPU, so that neighbours share none.
pub(super) const ALIGNMENT: u64 = 256;

/// Where a block lives. All memory that the host can reach is coherent, so nothing needs flushing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heap {
    /// Only the device reaches it.
    Device,
    /// The host reads and writes it at full speed.
    Host,
    /// The host writes it once, and every invocation reads it.
    Arguments,
}

type BufferSlabs = Slabs<Arc<Buffer>>;

pub struct Allocator {
    general: Arc<StandardMemoryAllocator>,
    /// The slabs, by their heap and the size of their slots.
    pub(super) slabs: Mutex<BTreeMap<(Heap, u64), BufferSlabs>>,
}

impl Allocator {
    pub fn new(device: Arc<vulkano::device::Device>) -> Self {
        let types = &device.physical_device().memory_properties().memory_types;
        let special = Flags::LAZILY_ALLOCATED | Flags::PROTECTED | Flags::DEVICE_COHERENT;
        let ordinary =
            (0..).zip(types).filter(|(_, kind)| !kind.property_flags.intersects(special));
        let info = GenericMemoryAllocatorCreateInfo {
            block_sizes: &vec![tuning::ALLOCATOR_BLOCK_BYTES; types.len()],
            memory_type_bits: ordinary.map(|(at, _)| 1_u32 << at).sum(),
            ..Default::default()
        };
        let general = Arc::new(StandardMemoryAllocator::new(Arc::clone(&device), info));
        Self { general, slabs: Mutex::default() }
    }

    /// Allocates `bytes`, and returns their buffer and their offset in it.
    pub(super) fn take(&self, heap: Heap, bytes: u64) -> Result<(Arc<Buffer>, u64)> {
        let Some(slot) = slabs::slot_bytes(bytes, ALIGNMENT) else {
            return Ok((self.buffer(heap, bytes)?, 0));
        };
        let slab = |bytes| self.buffer(heap, bytes).map(|it| (address_of(&it), it));
        lock(&self.slabs).entry((heap, slot)).or_default().take(slot, slab)
    }

    fn buffer(&self, heap: Heap, bytes: u64) -> Result<Arc<Buffer>> {
        let reachable = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let (required_flags, preferred_flags, not_preferred_flags) = match heap {
            Heap::Device => (Flags::DEVICE_LOCAL, Flags::empty(), Flags::HOST_VISIBLE),
            Heap::Host => (reachable, Flags::HOST_CACHED, Flags::DEVICE_LOCAL),
            Heap::Arguments => (reachable, Flags::DEVICE_LOCAL, Flags::HOST_CACHED),
        };
        let memory_type_filter =
            MemoryTypeFilter { required_flags, preferred_flags, not_preferred_flags };
        let usage = BufferUsage::STORAGE_BUFFER
            | BufferUsage::SHADER_DEVICE_ADDRESS
            | BufferUsage::TRANSFER_SRC
            | BufferUsage::TRANSFER_DST;
        Buffer::new(
            self.general.clone(),
            BufferCreateInfo { usage, ..Default::default() },
            AllocationCreateInfo { memory_type_filter, ..Default::default() },
            DeviceLayout::from_size_alignment(bytes, ALIGNMENT)
                .ok_or_else(|| out_of_memory(&bytes))?,
        )
        .map_err(|cause| out_of_memory(&cause))
    }
}

pub(super) fn address_of(buffer: &Buffer) -> u64 {
    buffer.device_address().expect("the usage allows it").get()
}

pub(super) fn out_of_memory(cause: &dyn std::fmt::Debug) -> Error {
    Error::new(ErrorKind::OutOfMemory, format_args!("the GPU is out of memory ({cause:?})"))
}
