//! What a trace lost at its start and its end.

use std::fmt;

/// What a [`Trace`](crate::Trace) lacks at its start and its end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// How many events were discarded before the trace's first, as by `keep_last`.
    pub before: u64,
    /// Whether the trace ends early, as when the program crashed or a region was never closed.
    pub cut_short: bool,
    /// Whether the region, section or pair that the recorder's filter waited for never opened.
    pub unopened: bool,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = fmt::from_fn(|f| match self.before {
            1 => f.write_str("lacks its first event"),
            before => write!(f, "lacks its first {before} events"),
        });
        match (self.before, self.cut_short) {
            _ if self.unopened => f.write_str("has a filter that never opened"),
            (0, false) => f.write_str("is complete"),
            (0, true) => f.write_str("is cut short"),
            (_, false) => write!(f, "{start}"),
            (_, true) => write!(f, "{start} and is cut short"),
        }
    }
}
