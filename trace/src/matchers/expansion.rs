//! What the output of the pattern macros refers to among the matchers.

/// The traits that pick a hash function for a capture's values.
pub mod indexing {
    pub use crate::matchers::capture::{ByBits, ByEquality, ByHash, Indexing};
}

/// The traits that pick the order of two captures' values.
pub mod comparing {
    pub use crate::matchers::order_keys::{Comparing, OfOneType, OfOtherTypes};
}

pub use super::capture::capture_field;
#[cfg(feature = "dynamic")]
pub use super::keyed::{Scalar, under_key};
pub use super::text::WholeMessage;
pub use crate::{__wakeline_json as json, __wakeline_with_keys as with_keys};
#[cfg(feature = "files")]
pub use serde_json::Value as Json;

/// Gives a method that does nothing to every type. The events of `tracing` hide it with one that does not compile.
pub trait OwnFields {
    /// Called where a step names a field that those events do not have.
    fn wakeline_unknown_field(&self) {}
}

impl<T> OwnFields for T {}

/// Wraps the expansion of `{ key: pattern }`. Without a feature that has values with keys, it gives
/// an error instead.
#[cfg(feature = "dynamic")]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_with_keys {
    ($test:expr) => {
        $test
    };
}

#[cfg(not(feature = "dynamic"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_with_keys {
    ($test:expr) => {
        ::core::compile_error!(
            "`{ key: pattern }` needs Wakeline's feature `tracing` or `files`; for a struct, write its name before the braces"
        )
    };
}

/// The type of the events that a step with only keys matches. Without the feature for it, it gives an error instead.
#[cfg(feature = "files")]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_json {
    ($krate:ident) => {
        $krate::__private::Json
    };
}

#[cfg(not(feature = "files"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __wakeline_json {
    ($krate:ident) => {
        ::core::compile_error!(
            "a step `{ key: pattern }` matches JSON, which needs Wakeline's feature `files`; for a struct, write its name before the braces"
        )
    };
}
