//! The primitives that `holders.rs` uses. The loom model replaces this module with loom's.

pub use std::sync::Mutex;
pub use std::sync::atomic::{AtomicU64, AtomicUsize};
pub use std::thread::yield_now;

#[derive(Default)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    #[inline(always)]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline(always)]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}
