//! Bridges to other tools.

pub(crate) mod public {}
