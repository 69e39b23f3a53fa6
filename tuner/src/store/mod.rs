//! Results in files: the tuner's own cache, Kernel Tuner's, and T4.

mod cache;
mod replay;
mod t4;

pub(crate) use cache::Cache;
pub use replay::Replay;
