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
pub(crate) mod expansion;
#[cfg(feature = "dynamic")]
mod field_values;
mod interner;
#[cfg(feature = "dynamic")]
pub(crate) mod keyed;
mod list;
mod logic;
mod text;

pub use capture::Capture;
pub(crate) use capture::Variable;
pub use collections::{Elements, Length, each, elements, has_element, is_empty, len};
pub use compare::{eq, ge, gt, is_nan, le, lt, ne, near, near_relative};
pub use list::MatcherList;
pub use logic::{all_of, any_of, anything, not};
pub use text::{contains, ends_with, regex, starts_with, text};
pub use wakeline_core::matchers::{IntoMatcher, Matcher, PartialMatcher, satisfies};
