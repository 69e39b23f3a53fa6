//! Blocks of device memory.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use ash::vk;
use vulkano::VulkanObject;
use vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use vulkano::memory::MemoryPropertyFlags as Flags;
use vulkano::memory::allocator::{
    AllocationCreateInfo, DeviceLayout, GenericMemoryAllocatorCreateInfo, MemoryTypeFilter,
    StandardMemoryAllocator,
};
use wakeline_core::internal::lock;
use wakeline_core::{Error, ErrorKind, Result};

use super::slabs::{self, Slabs};
use super::{Device, fork};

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
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heap {
    /// Only the device reaches it.
    Device,
    /// The host reads and writes it at full speed.
    Host,
    /// The host writes it once, and every invocation reads it.
    Arguments,
}

/// A buffer with its own memory, or a slot of one.
pub struct Memory {
    device: &'static Device,
    buffer: Arc<Buffer>,
    heap: Heap,
    /// Its place in the buffer.
    offset: u64,
    bytes: u64,
    address: u64,
    mapped: Option<NonNull<u8>>,
}

// SAFETY: `mapped` points into `buffer`'s mapping, which belongs to no thread.
unsafe impl Send for Memory {}
// SAFETY: the type only hands out the pointer; whoever uses it orders the accesses.
unsafe impl Sync for Memory {}

impl Memory {
    /// Its contents are whatever was there before.
    pub fn new(device: &'static Device, heap: Heap, bytes: u64) -> Result<Arc<Self>> {
        #[cfg(test)]
        if REFUSALS.replace(REFUSALS.get().saturating_sub(1)) > 0 {
            return Err(out_of_memory(&"on purpose"));
        }
        // Vulkan has no empty buffers.
        let bytes = bytes
            .max(1)
            .checked_next_multiple_of(ALIGNMENT)
            .ok_or_else(|| out_of_memory(&bytes))?;
        let (buffer, offset) = device.allocator.take(heap, bytes)?;
        let mapped = match heap {
            Heap::Device => None,
            _ => Subbuffer::new(Arc::clone(&buffer))
                .slice(offset..)
                .mapped_slice()
                .ok()
                .map(NonNull::cast),
        };
        let address = address_of(&buffer) + offset;
        Ok(Arc::new(Self { device, buffer, heap, offset, bytes, address, mapped }))
    }

    /// A block for shaders to read these words from.
    pub fn constant(device: &'static Device, words: &[u64]) -> Result<Arc<Self>> {
        let block = Self::new(device, Heap::Arguments, size_of_val(words) as u64)?;
        let first = block.mapped.expect("that heap is mapped").cast::<u64>();
        // SAFETY: the block is new, aligned, and has room for the words.
        unsafe { first.as_ptr().copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        Ok(block)
    }

    /// Where shaders find it. No two live blocks share one.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Where the host finds it, unless it is in [`Heap::Device`].
    pub fn mapped(&self) -> Option<NonNull<u8>> {
        self.mapped
    }

    pub fn is_on(&self, device: &Device) -> bool {
        std::ptr::eq(self.device, device)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Its buffer, and where it starts there.
    pub(super) fn place(&self) -> (vk::Buffer, u64) {
        (self.buffer.handle(), self.offset)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if fork::is_child() {
            return std::mem::forget(Arc::clone(&self.buffer));
        }
        if let Some(slot) = slabs::slot_bytes(self.bytes, ALIGNMENT) {
            let mut all = lock(&self.device.allocator.slabs);
            let slab = (self.address - self.offset, &self.buffer);
            all.entry((self.heap, slot)).or_default().give_back(slot, slab, self.offset);
        }
    }
}

type BufferSlabs = Slabs<Arc<Buffer>>;

pub struct Allocator {
    general: Arc<StandardMemoryAllocator>,
    /// By the size of their slots.
    slabs: Mutex<BTreeMap<(Heap, u64), BufferSlabs>>,
}

impl Allocator {
    pub fn new(device: Arc<vulkano::device::Device>) -> Self {
        let types = &device.physical_device().memory_properties().memory_types;
        let special = Flags::LAZILY_ALLOCATED | Flags::PROTECTED | Flags::DEVICE_COHERENT;
        let ordinary =
            (0..).zip(types).filter(|(_, kind)| !kind.property_flags.intersects(special));
        let info = GenericMemoryAllocatorCreateInfo {
            block_sizes: &vec![BLOCK_BYTES; types.len()],
            memory_type_bits: ordinary.map(|(at, _)| 1_u32 << at).sum(),
            ..Default::default()
        };
        let general = Arc::new(StandardMemoryAllocator::new(Arc::clone(&device), info));
        Self { general, slabs: Mutex::default() }
    }

    /// A buffer, and the offset of so many free bytes in it.
    fn take(&self, heap: Heap, bytes: u64) -> Result<(Arc<Buffer>, u64)> {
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

fn address_of(buffer: &Buffer) -> u64 {
    buffer.device_address().expect("the usage allows it").get()
}

fn out_of_memory(cause: &dyn std::fmt::Debug) -> Error {
    Error::new(ErrorKind::OutOfMemory, format_args!("the GPU is out of memory ({cause:?})"))
}
