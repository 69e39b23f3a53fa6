//! Machine code in memory that the processor may run. That memory is never writable at the same time.

use memmap2::{Mmap, MmapMut};

use super::frame::Exit;
use super::machine::MachineCode;

/// Whether this processor has every instruction that batches use.
pub(super) fn is_supported() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx512f")
        && has!("avx512dq")
        && has!("avx512vl")
        && has!("avx512bw")
        && has!("avx512cd")
        && has!("fma")
        && has!("bmi2")
        && has!("popcnt")
}

pub(super) struct Executable {
    pages: Mmap,
    entry: usize,
    pub frame_bytes: usize,
}

impl Executable {
    /// `None` if the system refuses.
    pub fn new(code: &MachineCode) -> Option<Self> {
        let mut pages = MmapMut::map_anon(code.bytes.len()).ok()?;
        pages.copy_from_slice(&code.bytes);
        Some(Self {
            pages: pages.make_exec().ok()?,
            entry: code.entry,
            frame_bytes: code.frame_bytes as usize,
        })
    }

    /// Runs the code, and tells why it stopped early if it did.
    ///
    /// # Safety
    /// [`is_supported`] holds. The frame has `frame_bytes` bytes and is aligned for vectors. Its inputs
    /// are those of a launch of the kernel that the code was compiled from, for indices that the
    /// native function could be called with now.
    pub unsafe fn call(&self, frame: *mut u8) -> Option<Exit> {
        // SAFETY: `emit` wrote a function of this type at the entry. It makes the accesses that the
        // native function would make, each after the same check.
        Exit::from_code(unsafe {
            let function: unsafe extern "sysv64" fn(*mut u8) -> u32 =
                std::mem::transmute(self.pages[self.entry..].as_ptr());
            function(frame)
        })
    }
}
