//! Grows and trims the long vectors of a trace.
//!
//! Faulting in a 4 KiB page costs more than recording the events that fill it.

/// From this size on, a vector is worth huge pages, and its spare room is worth giving back.
const LARGE: usize = 2 << 20;

#[inline(always)]
pub(super) fn push<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        reserve(items, items.len().max(16));
    }
    items.push(item);
}

#[cold]
pub(super) fn reserve<T>(items: &mut Vec<T>, more: usize) {
    items.reserve_exact(more);
    let bytes = items.capacity() * size_of::<T>();
    if bytes >= LARGE {
        prefer_huge_pages(items.as_ptr().addr(), bytes);
    }
}

pub(super) fn trim<T>(items: &mut Vec<T>) {
    if (items.capacity() - items.len()) * size_of::<T>() >= 2 * LARGE {
        items.shrink_to_fit();
    }
}

#[cfg(target_os = "linux")]
fn prefer_huge_pages(address: usize, bytes: usize) {
    // SAFETY: `sysconf` only reads a setting, and this advice changes no contents and no access
    // rights. Whole pages are advised, so that the allocator can still move them as one mapping.
    unsafe {
        let lead = address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise((address - lead) as *mut _, lead + bytes, libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_address: usize, _bytes: usize) {}
