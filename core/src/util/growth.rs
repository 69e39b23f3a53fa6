//! Grows long vectors, and asks the system to back them with huge pages.
//!
//! In a virtual machine, faulting in a 4 KiB page costs more than recording the events that fill it.

use crate::tuning::HUGE_PAGE;

/// Like `Vec::push`, but a long vector grows by less than double, and gets huge pages.
#[inline(always)]
pub fn push<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        grow(items);
    }
    items.push(item);
}

/// The longer a vector is, the more its spare room matters, and the less of it a move has to copy.
#[cold]
fn grow<T>(items: &mut Vec<T>) {
    let share = match size_of_val(items.as_slice()) / HUGE_PAGE {
        ..2 => 1,
        2..16 => 2,
        _ => 4,
    };
    reserve(items, (items.len() / share).max(16));
}

/// Like `Vec::reserve_exact`, and a long vector gets huge pages.
pub fn reserve<T>(items: &mut Vec<T>, more: usize) {
    items.reserve_exact(more);
    let bytes = items.capacity() * size_of::<T>();
    if bytes >= HUGE_PAGE {
        prefer_huge_pages(items.as_ptr().addr(), bytes);
    }
}

/// Like `vec![item; len]`, and a long vector gets huge pages.
pub fn filled<T: Clone>(item: T, len: usize) -> Vec<T> {
    let mut items = Vec::new();
    reserve(&mut items, len);
    items.resize(len, item);
    items
}

/// Asks the system to back this memory with huge pages. It is only advice.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages(address: usize, bytes: usize) {
    use std::ffi::{c_int, c_void};

    // The crate `libc` would add a sixth to the time that this crate takes to build.
    const MADV_HUGEPAGE: c_int = 14;
    // SAFETY: these are the signatures in Linux's manual, and `getpagesize` only reads a setting.
    unsafe extern "C" {
        safe fn getpagesize() -> c_int;
        fn madvise(address: *mut c_void, bytes: usize, advice: c_int) -> c_int;
    }
    // Whole pages are advised, so that the allocator can still move them as one mapping.
    let lead = address % getpagesize() as usize;
    // SAFETY: this advice changes no contents and no access rights, whatever the address.
    unsafe { madvise((address - lead) as *mut _, lead + bytes, MADV_HUGEPAGE) };
}

/// Other systems are left to choose the size of pages.
#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages(_address: usize, _bytes: usize) {}
