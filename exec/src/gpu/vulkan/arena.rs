//! Small pieces of mapped memory that live as long as one recording.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wakeline_core::Result;

use super::allocator::Heap;
use super::device::Device;
use super::memory::DeviceMemory;
use crate::gpu::tuning;

pub struct Arena {
    heap: Heap,
    pages: Vec<Arc<DeviceMemory>>,
    /// The page in use, and the words taken from it.
    cursor: (usize, usize),
}

/// A *slot*: words that both the host and the device can reach. It is valid until its arena is
/// reset or dropped.
#[derive(Clone, Copy)]
pub struct MappedWords {
    pub address: u64,
    words: NonNull<[AtomicU64]>,
}

// SAFETY: the words are atomics in a mapping that belongs to no thread.
unsafe impl Send for MappedWords {}
// SAFETY: shared access reaches only those atomics.
unsafe impl Sync for MappedWords {}

impl Arena {
    pub fn new(heap: Heap) -> Self {
        Self { heap, pages: Vec::new(), cursor: (0, 0) }
    }

    /// A slot that holds `contents`.
    pub fn take(
        &mut self,
        device: &'static Device,
        contents: impl ExactSizeIterator<Item = u64>,
    ) -> Result<MappedWords> {
        let len = contents.len();
        loop {
            let (page, taken) = self.cursor;
            let Some(memory) = self.pages.get(page) else {
                self.pages.push(DeviceMemory::new(
                    device,
                    self.heap,
                    8 * len.max(tuning::ARENA_PAGE_WORDS) as u64,
                )?);
                continue;
            };
            if 8 * (taken + len) as u64 > memory.bytes() {
                self.cursor = (page + 1, 0);
                continue;
            }
            self.cursor.1 += len;
            let start = memory.mapped().expect("arenas are mapped").cast::<AtomicU64>();
            // SAFETY: the page holds `taken + len` words, as checked above.
            let words = NonNull::slice_from_raw_parts(unsafe { start.add(taken) }, len);
            // SAFETY: the words are aligned and within the page, which `self` keeps mapped.
            for (word, value) in unsafe { words.as_ref() }.iter().zip(contents) {
                word.store(value, Ordering::Relaxed);
            }
            let offset = 8 * taken as u64;
            let address = memory.address() + offset;
            return Ok(MappedWords { address, words });
        }
    }

    pub fn reset(&mut self) {
        self.cursor = (0, 0);
    }
}

impl MappedWords {
    /// # Safety
    /// The slot is still valid.
    pub unsafe fn words(&self) -> &[AtomicU64] {
        // SAFETY: a valid slot lies in a page that its arena keeps mapped, and atomics may be shared.
        unsafe { self.words.as_ref() }
    }
}
