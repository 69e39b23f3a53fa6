//! x

/// What picks how a capture is looked up.
pub mod indexing {
    pub use crate::matchers::capture::{ByBits, ByEquality, ByHash, Indexing};
}

pub use super::capture::capture_field;
#[cfg(feature = "dynamic")]
pub use super::keyed::{Scalar, under_key};
pub use crate::__wakeline_with_keys as with_keys;
#[cfg(feature = "files")]
pub use serde_json::Value as Json;

/// The expansion of `{ key: pattern }`, if there is anything that it could match.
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
