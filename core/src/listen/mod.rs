//! Registers listeners and recordings.

pub mod collector;
pub mod listener;
pub mod registration;
