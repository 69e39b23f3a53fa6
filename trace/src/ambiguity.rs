//! Comparisons that have no sure answer, such as that of the text "503 Service Unavailable" with
//! the number 500, or of "1.5s" with 2.
//!
//! Only the assertion knows whether a match would help it or break it. So such a comparison is
//! false at first. An assertion that met one then runs a second time, with all of them true, and
//! passes only if both runs pass.

use std::cell::{Cell, RefCell};
use std::fmt;

thread_local! {
    /// How many ambiguous comparisons this thread has made.
    static COUNT: Cell<u64> = const { Cell::new(0) };
    /// `Some` during the second run. It holds the description of the latest ambiguous comparison.
    static ASSUMED_TRUE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Notes an ambiguous comparison, and returns the result to use for it in this run. `words`
/// describes the comparison by completing the sentence "the trace ...".
#[cold]
#[cfg_attr(not(feature = "dynamic"), allow(dead_code))]
pub(crate) fn answer(words: fmt::Arguments<'_>) -> bool {
    COUNT.set(COUNT.get() + 1);
    ASSUMED_TRUE
        .with_borrow_mut(|granted| granted.as_mut().map(|it| *it = words.to_string()).is_some())
}

/// How many ambiguous comparisons this thread has made so far.
#[inline]
pub(crate) fn count() -> u64 {
    COUNT.get()
}

/// Runs `work` with all ambiguous comparisons true. Also returns the description of the last one.
pub(crate) fn assuming_true<R>(work: impl FnOnce() -> R) -> (R, String) {
    struct Restore(Option<String>);

    impl Drop for Restore {
        fn drop(&mut self) {
            ASSUMED_TRUE.set(self.0.take());
        }
    }

    let _restore = Restore(ASSUMED_TRUE.replace(Some(String::new())));
    (work(), ASSUMED_TRUE.take().unwrap_or_default())
}
