//! Sequence search and failure reports.

pub(crate) mod public {}

pub(crate) mod prelude {
    pub use crate::{Event, Trace, event_set};
}

pub(crate) mod expansion {}
