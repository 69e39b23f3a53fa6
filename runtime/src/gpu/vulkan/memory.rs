//! Blocks of device memory.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use vulkano::VulkanObject;
use vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use vulkano::memory::MemoryPropertyFlags as Flags;
use vulkano::memory::allocator::{
    AllocationCreateInfo, DeviceLayout, GenericMemoryAllocatorCreateInfo, MemoryTypeFilter,
    StandardMemoryAllocator,
};

use super::Device;
use crate::{Error, ErrorKind, Result};

/// A whole number of cache lines on every GPU, so that neighbours share none.
const ALIGNMENT: u64 = 256;
/// The allocator's default, 256 MiB, takes a tenth of a second to pin.
const BLOCK_BYTES: u64 = 32 << 20;

#[cfg(test)]
thread_local! {
    /// How many of this thread's next allocations fail.
    pub static REFUSALS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

/// Where a block lives. All that the host can reach is coherent, so nothing needs flushing.
#[derive(Clone, Copy)]
pub enum Heap {
    /// Only the device reaches it.
    Device,
    /// The host reads and writes it at full speed.
    Host,
    /// The host writes it once, and every invocation reads it.
    Arguments,
}

/// A buffer with its own memory.
pub struct Memory {
    buffer: Arc<Buffer>,
    address: u64,
    mapped: Option<NonNull<u8>>,
}

// SAFETY: `mapped` points into `buffer`'s mapping, which belongs to no thread.
unsafe impl Send for Memory {}
// SAFETY: as above; whoever uses the pointer orders the accesses.
unsafe impl Sync for Memory {}

impl Memory {
    /// Its contents are whatever was there before.
    pub fn new(device: &'static Device, heap: Heap, bytes: u64) -> Result<Arc<Self>> {
        let reachable = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let (required_flags, preferred_flags, not_preferred_flags) = match heap {
            Heap::Device => (Flags::DEVICE_LOCAL, Flags::empty(), Flags::HOST_VISIBLE),
            Heap::Host => (reachable, Flags::HOST_CACHED, Flags::DEVICE_LOCAL),
            Heap::Arguments => (reachable, Flags::DEVICE_LOCAL, Flags::HOST_CACHED),
        };
        let out_of_memory = |cause: &dyn std::fmt::Debug| {
            Error::new(ErrorKind::OutOfMemory, format_args!("the GPU is out of memory ({cause:?})"))
        };
        #[cfg(test)]
        if REFUSALS.replace(REFUSALS.get().saturating_sub(1)) > 0 {
            return Err(out_of_memory(&"on purpose"));
        }
        // Vulkan has no empty buffers.
        let layout = DeviceLayout::from_size_alignment(bytes.max(ALIGNMENT), ALIGNMENT);
        let buffer = Buffer::new(
            device.allocator.clone(),
            BufferCreateInfo {
                usage: BufferUsage::STORAGE_BUFFER
                    | BufferUsage::SHADER_DEVICE_ADDRESS
                    | BufferUsage::TRANSFER_SRC
                    | BufferUsage::TRANSFER_DST,
                ..Default::default()
            },
            AllocationCreateInfo {
                memory_type_filter: MemoryTypeFilter {
                    required_flags,
                    preferred_flags,
                    not_preferred_flags,
                },
                ..Default::default()
            },
            layout.ok_or_else(|| out_of_memory(&bytes))?,
        )
        .map_err(|cause| out_of_memory(&cause))?;
        let mapped = match heap {
            Heap::Device => None,
            _ => Subbuffer::new(Arc::clone(&buffer)).mapped_slice().ok().map(NonNull::cast),
        };
        let address = buffer.device_address().expect("the usage allows it").get();
        Ok(Arc::new(Self { buffer, address, mapped }))
    }

    /// Where shaders find it. No two live blocks share one.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Where the host finds it, unless it is in [`Heap::Device`].
    pub fn mapped(&self) -> Option<NonNull<u8>> {
        self.mapped
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.size()
    }

    pub(super) fn handle(&self) -> vk::Buffer {
        self.buffer.handle()
    }
}

pub fn allocator(device: Arc<vulkano::device::Device>) -> StandardMemoryAllocator {
    let types = &device.physical_device().memory_properties().memory_types;
    let special = Flags::LAZILY_ALLOCATED | Flags::PROTECTED | Flags::DEVICE_COHERENT;
    let ordinary = (0..).zip(types).filter(|(_, kind)| !kind.property_flags.intersects(special));
    let info = GenericMemoryAllocatorCreateInfo {
        block_sizes: &vec![BLOCK_BYTES; types.len()],
        memory_type_bits: ordinary.map(|(at, _)| 1_u32 << at).sum(),
        ..Default::default()
    };
    StandardMemoryAllocator::new(Arc::clone(&device), info)
}
