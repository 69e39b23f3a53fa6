//! Sequence search and failure reports.

pub(crate) mod public {}

pub(crate) mod prelude {}

pub(crate) mod expansion {}
