//! Loom takes a `SeqCst` access for acquire and release only. A fence between a thread's `SeqCst`
//! update and its later loads gives the order that the claims rely on, and nothing to weaker accesses.

use std::sync::atomic::Ordering::{self, SeqCst};

pub use loom::cell::UnsafeCell;
pub use loom::sync::Mutex;
use loom::sync::atomic::{self, fence};
pub use loom::thread::yield_now;

macro_rules! atomics {
    ($($Atomic:ident),*) => {$(
        #[derive(Default)]
        pub struct $Atomic(atomic::$Atomic);

        impl std::ops::Deref for $Atomic {
            type Target = atomic::$Atomic;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}
atomics!(AtomicU64, AtomicUsize);

fn fenced<T>(outcome: Result<T, T>, order: Ordering) -> Result<T, T> {
    if order == SeqCst && outcome.is_ok() {
        fence(SeqCst);
    }
    outcome
}

impl AtomicUsize {
    pub fn compare_exchange(
        &self,
        old: usize,
        new: usize,
        set: Ordering,
        get: Ordering,
    ) -> Result<usize, usize> {
        fenced(self.0.compare_exchange(old, new, set, get), set)
    }
}

impl AtomicU64 {
    pub fn fetch_or(&self, bits: u64, order: Ordering) -> u64 {
        fenced(Ok(self.0.fetch_or(bits, order)), order).unwrap()
    }

    pub fn fetch_update(
        &self,
        set: Ordering,
        get: Ordering,
        change: impl FnMut(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        fenced(self.0.fetch_update(set, get, change), set)
    }
}
