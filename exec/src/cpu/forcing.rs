//! Lets a test run its launches in batches, however short they are, and see what became of them.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::space::Cpu;

/// What has become of the indices of forced launches.
#[derive(Debug, Default)]
pub struct Tally {
    batched: AtomicUsize,
    refuted: AtomicUsize,
}

impl Tally {
    /// How many ran in batches.
    pub fn batched(&self) -> usize {
        self.batched.load(Relaxed)
    }

    /// How many were in a batch that had wrongly assumed its indices to behave alike.
    pub fn refuted(&self) -> usize {
        self.refuted.load(Relaxed)
    }

    #[cfg(all(
        target_arch = "x86_64",
        target_pointer_width = "64",
        not(any(miri, target_os = "macos"))
    ))]
    pub(super) fn add(&self, batched: usize, refuted: usize) {
        self.batched.fetch_add(batched, Relaxed);
        self.refuted.fetch_add(refuted, Relaxed);
    }
}

/// How many threads are forcing their launches. Mostly none is, and a launch then reads only this.
static FORCING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CURRENT: RefCell<Option<Arc<Tally>>> = const { RefCell::new(None) };
}

impl Cpu {
    /// Calls `work`, whose launches on the calling thread use batches wherever they can, whatever their
    /// speed. It is for Wakeline's own tests.
    #[doc(hidden)]
    pub fn forcing_batches<T>(work: impl FnOnce(&Tally) -> T) -> T {
        struct Restore(Option<Arc<Tally>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
                FORCING.fetch_sub(1, Relaxed);
            }
        }

        let tally = Arc::default();
        FORCING.fetch_add(1, Relaxed);
        let _restore = Restore(CURRENT.replace(Some(Arc::clone(&tally))));
        work(&tally)
    }
}

/// The tally, if the calling thread's launches are forced.
#[inline]
pub(super) fn current() -> Option<Arc<Tally>> {
    if FORCING.load(Relaxed) == 0 {
        return None;
    }
    CURRENT.try_with(|it| it.borrow().clone()).ok()?
}
