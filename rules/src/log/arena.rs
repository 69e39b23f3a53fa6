//! Memory for what is kept of a log. It is never freed, since the command ends with the log.
//!
//! The lists of one block are short. Allocated one by one they would get small pages, which are slow to fault in.

use std::mem::MaybeUninit;

use wakeline_core::internal::growth;

use crate::tuning::{FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES};

pub struct Arena<T: 'static> {
    free: &'static mut [MaybeUninit<T>],
    /// The bytes of all its chunks.
    bytes: usize,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self { free: &mut [], bytes: 0 }
    }
}

impl<T: Copy> Arena<T> {
    /// Moves the items into the arena.
    pub fn take(&mut self, items: &mut Vec<T>) -> &'static [T] {
        if items.len() > self.free.len() {
            let len = (self.bytes.clamp(FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES) / size_of::<T>())
                .max(items.len());
            let mut chunk = Vec::new();
            growth::reserve(&mut chunk, len);
            self.free = Box::leak(Box::new(chunk)).spare_capacity_mut();
            self.bytes += size_of_val(self.free);
        }
        let kept = self
            .free
            .split_off_mut(..items.len())
            .expect("there is room")
            .write_copy_of_slice(items);
        items.clear();
        kept
    }
}
