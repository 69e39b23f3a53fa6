//! Small tools that all of Wakeline's crates use.

pub mod clip;
pub mod exit;
pub mod growth;
mod lock;

pub use lock::lock;
