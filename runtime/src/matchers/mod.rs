//! Tests on one value: the fields of a step, or a whole event.
//!
//! Inside the assertion macros these functions need no import.
//!
//! ```
//! use wakeline::matchers::{Matcher, all_of, ends_with, not, starts_with};
//!
//! let output = all_of((starts_with("out/"), not(ends_with(".tmp"))));
//! assert!(output.matches("out/3.h5"));
//! assert!(!output.matches("out/3.tmp"));
//! ```

mod capture;
mod collections;
mod compare;
mod convert;
mod intern;
#[cfg(any(feature = "files", feature = "tracing"))]
pub(crate) mod keyed;
mod logic;
mod partial;
mod probe;
mod shape;
mod text;

use std::fmt;

pub use capture::Capture;
pub(crate) use capture::Variable;
pub use collections::{Elements, Length, each, elements, has_element, is_empty, len};
pub use compare::{eq, ge, gt, is_nan, le, lt, ne, near, near_relative};
pub use convert::{IntoMatcher, MatcherList};
pub use logic::{all_of, any_of, anything, not, satisfies};
pub use partial::PartialMatcher;
pub(crate) use probe::{Bindings, Difference, Explanation, Probe};
pub use text::{contains, ends_with, regex, starts_with, text};

pub(crate) mod expansion {
    /// What picks how a capture is looked up.
    pub mod indexing {
        pub use crate::matchers::capture::{ByBits, ByEquality, ByHash, Indexing};
    }

    pub use super::convert::Converted;
    #[cfg(any(feature = "files", feature = "tracing"))]
    pub use super::keyed::Scalar;
    pub use super::logic::predicate;
    pub use super::probe::Probe;
    pub use super::shape::{AnyOfType, WithField, shape, with_field};
    pub use crate::__wakeline_with_keys as with_keys;
    #[cfg(feature = "files")]
    pub use serde_json::Value as Json;
}

/// The expansion of `{ key: pattern }`, if there is anything that it could match.
#[cfg(any(feature = "files", feature = "tracing"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_with_keys {
    ($test:expr) => {
        $test
    };
}

#[cfg(not(any(feature = "files", feature = "tracing")))]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_with_keys {
    ($test:expr) => {
        ::core::compile_error!(
            "`{ key: pattern }` needs Wakeline's feature `tracing` or `files`; for a struct, write its name before the braces"
        )
    };
}

/// A test on a `T` that can say what it wants. A matcher for an event type is a step.
///
/// ```
/// use std::fmt;
/// use wakeline::{contains_in_order, matchers::Matcher};
///
/// struct Even;
///
/// impl Matcher<u32> for Even {
///     fn matches(&self, value: &u32) -> bool {
///         value % 2 == 0
///     }
///
///     fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
///         f.write_str("an even number")
///     }
/// }
///
/// contains_in_order!([Some(3_u32), Some(4)], [Some({ Even })]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a step or a matcher",
    label = "not a matcher",
    note = "a step is a pattern such as `Type {{ field: value }}`, or an expression that gives a matcher, such as `step!(..)` or `value.partial()`"
)]
pub trait Matcher<T: ?Sized> {
    /// Whether `value` passes. The answer must depend on nothing but `value`.
    fn matches(&self, value: &T) -> bool;

    /// Completes the sentence "expected ...".
    ///
    /// # Errors
    ///
    /// Those of the formatter.
    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// What [`describe`](Self::describe) writes.
    fn description(&self) -> String {
        fmt::from_fn(|f| self.describe(f)).to_string()
    }

    /// Like `matches`, but binds captures and notes the fields that differ.
    #[doc(hidden)]
    #[inline]
    fn probe(&self, value: &T, _probe: &mut Probe<'_>) -> bool {
        self.matches(value)
    }
}

macro_rules! forward_matcher {
    ($($pointer:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: ?Sized, M: Matcher<T> + ?Sized> Matcher<T> for $pointer {
            #[inline]
            fn matches(&self, value: &T) -> bool {
                (**self).matches(value)
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).describe(f)
            }

            #[inline]
            fn probe(&self, value: &T, probe: &mut Probe<'_>) -> bool {
                (**self).probe(value, probe)
            }
        }
    )+};
}

forward_matcher!(&M, Box<M>);
