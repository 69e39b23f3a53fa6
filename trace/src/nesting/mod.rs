//! x

mod edge;
pub(crate) mod names;
mod open;
pub(crate) mod regions;

/// The events that come in pairs, and the tables that match each closing event to its opening one.
pub(crate) mod brackets {
    pub use super::edge::Activity;
    pub(crate) use super::edge::{Begin, Edge, Key};
    pub(crate) use super::open::{Blocks, Brackets};
}
