//! The file formats: the tuner's own cache, Kernel Tuner's cache, T1 specifications and T4 results.

mod cache;
pub mod kernel_tuner;
mod t1;
mod t4;

pub use cache::Cache;
