//! What code under test calls: single events, regions, sections and spans, and the operations of a space.

pub mod kernel_run;
pub mod operation;
pub mod recipients;
pub mod region;
pub mod section;
pub mod single;
pub mod span;
