//! Compares two traces, for `wakeline diff`.
//!
//! `work` defines the kinds of work, such as the kernel "axpy". `summary` reduces one trace to a
//! count, a size and a time for each kind. `compare` lists how two summaries differ. The order of
//! events plays no part.

mod compare;
mod summary;
mod work;

pub use compare::{Difference, SlowdownThresholds, compare_summaries};
pub use summary::TraceSummary;
