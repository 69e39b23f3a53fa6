//! Host memory for views.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use wakeline_core::internal::growth::prefer_huge_pages;
use wakeline_core::{Error, ErrorKind, Result};

const CACHE_LINE: usize = 64;
const LARGE_BYTES: usize = 4 << 20;
const PAGE: usize = 4096;

pub(crate) struct Block {
    first: NonNull<u8>,
    /// Asking the allocator itself for the alignment would make it write the zeros, where it can
    /// otherwise take fresh pages from the system.
    whole: NonNull<[u8]>,
}

// SAFETY: it owns its bytes, and claims order the accesses to them.
unsafe impl Send for Block {}
// SAFETY: a shared block gives out only its address, and claims order the accesses through that.
unsafe impl Sync for Block {}

impl Block {
    pub fn zeroed(bytes: usize) -> Result<Self> {
        let is_large = bytes >= LARGE_BYTES;
        let (alignment, stagger) = if is_large { (PAGE, stagger()) } else { (CACHE_LINE, 0) };
        let whole =
            bytemuck::allocation::try_zeroed_slice_box::<u8>(bytes + alignment + stagger)
                .map_err(|()| Error::new(ErrorKind::OutOfMemory, "the host is out of memory"))?;
        let whole = NonNull::from(Box::leak(whole));
        // SAFETY: the block has room for the alignment and the stagger.
        let first = unsafe {
            let aligned = whole.cast::<u8>().add(whole.cast::<u8>().align_offset(alignment));
            if is_large {
                // They spare a streaming kernel its misses in the TLB.
                prefer_huge_pages(aligned.addr().get(), bytes);
            }
            aligned.add(stagger)
        };
        Ok(Self { first, whole })
    }

    #[inline]
    pub fn first(&self) -> NonNull<u8> {
        self.first
    }
}

/// Large views start at different places in a page, or their elements would share cache sets.
fn stagger() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(9 * CACHE_LINE, Ordering::Relaxed) % PAGE
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `whole` is the box that `zeroed` leaked.
        drop(unsafe { Box::from_raw(self.whole.as_ptr()) });
    }
}
