//! A finished recording.

pub(crate) mod public {}
