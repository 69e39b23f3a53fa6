//! Compares two traces, for `wakeline diff`.
//!
//! `summary` reduces one trace to a count, a size and a time for each kind of work, such as the
//! kernel "axpy". `report` lists how two summaries differ. The order of events plays no part.

mod report;
mod summary;

pub use report::{SlowdownThresholds, compare_summaries};
pub use summary::TraceSummary;
