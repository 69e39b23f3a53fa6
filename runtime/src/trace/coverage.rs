//! How much of what happened a trace shows.

use std::fmt;
use std::sync::Arc;

/// The events that a [`Trace`](super::Trace) should have and lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// How many events before its first were let go.
    pub before: u64,
    /// Whether it stops before the program did.
    pub cut_short: bool,
    /// Whether the region, section or pair that its filter waited for never opened.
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

/// It prints as the end of the sentence "the trace ...".
#[derive(Clone, PartialEq)]
pub struct Coverage {
    pub loss: Loss,
    /// Whether its recorder had a filter. A file says the same of a part that was saved.
    pub filtered: bool,
    /// What its filter waited for in vain. A misspelt name looks just so.
    pub unopened: Option<Arc<str>>,
    /// Whether an iterator may have moved the edges at which events were lost.
    pub rearranged: bool,
    /// Whether the user has said that it shows all that happened.
    pub vouched_for: bool,
}

impl Coverage {
    pub const FULL: Self = Self {
        loss: Loss { before: 0, cut_short: false, unopened: false },
        filtered: false,
        unopened: None,
        rearranged: false,
        vouched_for: false,
    };

    #[inline]
    pub fn is_complete(&self) -> bool {
        self.loss.before == 0 && !self.loss.cut_short && !self.loss.unopened
    }

    /// Whether events may be missing from a gap between events, which may reach to either edge.
    pub fn may_lack(&self, from_start: bool, to_end: bool) -> bool {
        self.loss.unopened
            || (self.rearranged && !self.is_complete())
            || (from_start && self.loss.before > 0)
            || (to_end && self.loss.cut_short)
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unopened {
            Some(unopened) => write!(f, "has a filter in which {unopened}"),
            None => self.loss.fmt(f),
        }
    }
}
