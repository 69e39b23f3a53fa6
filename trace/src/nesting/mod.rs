//! Works out how events nest: which End closes which Begin, and which region an event is in.

pub(crate) mod brackets;
pub(crate) mod regions;
