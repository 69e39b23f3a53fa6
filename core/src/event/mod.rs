//! What an event is: its traits, its fields, sets of event types, labels, and the built-in events.

pub mod built_in;
pub mod fields;
pub mod label;
pub mod pair;
pub mod path;
pub mod print;
pub mod set;
pub mod traits;
