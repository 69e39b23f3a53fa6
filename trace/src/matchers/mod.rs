//! Tests on one value: the fields of a step, or a whole event.
//!
//! A *matcher* is a value that tests another and describes what it expects. Inside the assertion
//! macros, the functions that make them need no import.
//!
//! ```
//! use wakeline::matchers::{Matcher, all_of, ends_with, not, starts_with};
//!
//! let output = all_of((starts_with("out/"), not(ends_with(".tmp"))));
//! assert!(output.matches("out/3.h5"));
//! assert!(!output.matches("out/3.tmp"));
//! ```

// To add a matcher:
//
// 1. Write it in the file for its kind: `compare`, `text`, `collections` or `logic`. It is a `pub`
//    struct that implements `Matcher<T>`, and a function that makes it, with an example. `describe`
//    completes the sentence "expected ...". If the file has a macro for such matchers, one more
//    entry there does all of this.
// 2. Re-export the function below.
// 3. Add its name to `MATCHERS` in `syntax/src/mistakes.rs`, so that patterns need no
//    import for it. The macros rewrite those names one by one, because a `use matchers::*` in their
//    output would hide a user's variable called `len` or `text`.
// 4. If it should work on the fields of `tracing` events and trace files, implement
//    `Matcher<FieldValue>` too: in `field_values`, or with `also_dynamic!` for a matcher of text.
// 5. Add a case for it to `rules/src/parse/matcher.rs`, so that `wakeline check` has it.
// 6. In `tests/tests/patterns/fields.rs`, test values that it accepts and values that it rejects.
// 7. Add it to the table under "Fields" in `docs/patterns.md`, and to `CHANGELOG.md`.
//
// A type parameter `K` is the marker of `IntoMatcher`. It tells a plain value from a matcher, so
// that a function can accept both.

pub(crate) mod capture;
mod collections;
mod compare;
pub(crate) mod expansion;
#[cfg(feature = "dynamic")]
mod field_values;
mod interner;
#[cfg(feature = "dynamic")]
pub(crate) mod keyed;
mod list;
mod logic;
mod order_keys;
mod text;

pub(crate) use capture::AnyCapture;
pub use capture::Capture;
pub use collections::{Elements, Length, each, elements, has_element, is_empty, len};
pub use compare::{eq, ge, gt, is_nan, le, lt, ne, near, near_relative};
#[cfg(feature = "dynamic")]
pub use field_values::is_null;
pub use list::MatcherList;
pub use logic::{all_of, any_of, anything, not};
pub(crate) use order_keys::OrderKeys;
pub use text::{contains, ends_with, regex, starts_with, text};
pub use wakeline_core::matchers::{IntoMatcher, Matcher, PartialMatcher, satisfies};
