//! Comparisons that have no sure answer, such as that of the text "503 Service Unavailable" with 500.
//!
//! They are false. An assertion that met one runs again with all of them true, and passes only if
//! that makes no difference.

use std::cell::{Cell, RefCell};
use std::fmt;

thread_local! {
    static COUNT: Cell<u64> = const { Cell::new(0) };
    /// While such comparisons are true, the words for the latest.
    static GRANTED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The answer to such a comparison. `words` completes the sentence "the trace ...".
#[cold]
#[cfg_attr(not(feature = "dynamic"), allow(dead_code))]
pub(crate) fn answer(words: fmt::Arguments<'_>) -> bool {
    COUNT.set(COUNT.get() + 1);
    GRANTED.with_borrow_mut(|granted| granted.as_mut().map(|it| *it = words.to_string()).is_some())
}

/// How many this thread has met.
#[inline]
pub(crate) fn count() -> u64 {
    COUNT.get()
}

/// Runs `work` with such comparisons true, and also gives the words for the last of them.
pub(crate) fn granting<R>(work: impl FnOnce() -> R) -> (R, String) {
    struct Restore(Option<String>);

    impl Drop for Restore {
        fn drop(&mut self) {
            GRANTED.set(self.0.take());
        }
    }

    let _restore = Restore(GRANTED.replace(Some(String::new())));
    (work(), GRANTED.take().unwrap_or_default())
}
