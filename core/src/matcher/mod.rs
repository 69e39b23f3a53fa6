//! The `Matcher` trait, and the matchers that `#[derive(Event)]` builds.
//!
//! They are in this crate because the derive's output needs them. The matchers that tests call by name,
//! such as `gt` and `regex`, are in `wakeline-trace`.

pub mod basic;
pub mod convert;
pub mod partial;
pub mod probe;
pub mod shape;
pub mod traits;
