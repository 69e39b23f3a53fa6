//! Host memory for views.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use wakeline_core::internal::growth::prefer_huge_pages;
use wakeline_core::{Error, ErrorKind, Result};

use super::tuning;

pub(crate) struct HostMemory {
    first: NonNull<u8>,
    /// The allocation, with room to align `first` by hand. Asked for that alignment, the allocator
    /// would write the zeros itself instead of taking fresh pages from the system. It is `None`
    /// for memory that is borrowed.
    whole: Option<NonNull<[u8]>>,
}

// SAFETY: it owns its bytes or borrows elements that are `Send`, and claims order the accesses to them.
unsafe impl Send for HostMemory {}
// SAFETY: a shared block gives out only its address, and claims order the accesses through that.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn zeroed(bytes: usize) -> Result<Self> {
        let is_large = bytes >= tuning::LARGE_VIEW_BYTES;
        let (alignment, stagger) =
            if is_large { (tuning::PAGE_BYTES, stagger()) } else { (tuning::CACHE_LINE_BYTES, 0) };
        let whole =
            bytemuck::allocation::try_zeroed_slice_box::<u8>(bytes + alignment + stagger)
                .map_err(|()| Error::new(ErrorKind::OutOfMemory, "the host is out of memory"))?;
        let whole = NonNull::from(Box::leak(whole));
        // SAFETY: the block has room for the alignment and the stagger.
        let first = unsafe {
            let aligned = whole.cast::<u8>().add(whole.cast::<u8>().align_offset(alignment));
            if is_large {
                // Huge pages spare a streaming kernel most of its TLB misses.
                prefer_huge_pages(aligned.addr().get(), bytes);
            }
            aligned.add(stagger)
        };
        Ok(Self { first, whole: Some(whole) })
    }

    pub fn borrowed(first: NonNull<u8>) -> Self {
        Self { first, whole: None }
    }

    #[inline]
    pub fn first(&self) -> NonNull<u8> {
        self.first
    }
}

/// Starts each large view at a different place in a page. Otherwise the elements at one index of
/// several views would compete for one cache set.
fn stagger() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(tuning::STAGGER_BYTES, Ordering::Relaxed) % tuning::PAGE_BYTES
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: `whole` is the box that `zeroed` leaked.
        drop(self.whole.map(|whole| unsafe { Box::from_raw(whole.as_ptr()) }));
    }
}
