//! Registers listeners, recordings and controllers.

pub mod collector;
pub mod listener;
pub mod registration;
pub mod steering;
