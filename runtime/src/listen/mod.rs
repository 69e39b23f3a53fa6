//! Scopes, listeners, filters and recorders.

pub(crate) mod public {}

pub(crate) mod prelude {}
