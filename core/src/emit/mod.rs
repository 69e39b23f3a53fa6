//! What code under test calls: single events, regions, sections and spans, and the operations of a space.
//!
//! Each event type that is sent needs its own storage code. So the functions that send rarely used types are
//! `#[inline]`, which leaves compiling them to the crates that call them.

pub mod kernel_run;
pub mod operation;
pub mod recipients;
pub mod region;
pub mod section;
pub mod single;
pub mod span;
pub mod steerable;
