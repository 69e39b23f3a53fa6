//! What `order` is built on. The loom model puts its own types in place of these.

pub use std::sync::atomic::{AtomicBool, AtomicU64};
pub use std::sync::{Arc, Mutex};
pub use std::thread::yield_now;

#[derive(Default)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    #[inline(always)]
    pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}
