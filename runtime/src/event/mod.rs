//! The `Event` trait, labels and ids.

pub(crate) mod public {}
