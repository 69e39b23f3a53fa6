//! Re-exports Wakeline.

pub use wakeline as events;
pub use wakeline::{contains_in_order, for_every};
