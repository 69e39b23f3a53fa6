//! Timer listeners and reports.

pub(crate) mod public {}

pub(crate) mod prelude {}
