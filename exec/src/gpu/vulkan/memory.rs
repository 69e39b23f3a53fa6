//! Blocks of device memory.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use vulkano::VulkanObject;
use vulkano::buffer::{Buffer, Subbuffer};
use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::allocator::{ALIGNMENT, Heap, address_of, out_of_memory};
use super::device::Device;
use super::{fork, slabs};

#[cfg(test)]
thread_local! {
    /// How many of this thread's next allocations fail.
    pub static REFUSALS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

/// A block of device memory: a whole buffer, or one slot of a slab.
pub struct DeviceMemory {
    device: &'static Device,
    buffer: Arc<Buffer>,
    heap: Heap,
    /// Where the block starts in the buffer.
    offset: u64,
    bytes: u64,
    address: u64,
    mapped: Option<NonNull<u8>>,
}

// SAFETY: `mapped` points into `buffer`'s mapping, which belongs to no thread.
unsafe impl Send for DeviceMemory {}
// SAFETY: the type only hands out the pointer; whoever uses it orders the accesses.
unsafe impl Sync for DeviceMemory {}

impl DeviceMemory {
    /// Allocates a block, and does not clear it.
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

    /// The block's device address. No two live blocks share one.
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

impl Drop for DeviceMemory {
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
