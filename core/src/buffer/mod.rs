//! Where a running recording keeps its events.
//!
//! `emit` moves an event straight into a vector of its own type, so this storage must be compiled with
//! `emit`. Each thread appends to a *lane* of its own, and the lanes are merged into one
//! [`EventLog`](log::EventLog) at the end. `README.md` in this folder explains how they are ordered.

pub mod aside;
pub mod collected;
pub mod erased;
pub mod lanes;
pub mod log;
pub mod order;
mod sync;
