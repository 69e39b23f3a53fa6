//! What is known of the clocks by which the events of several machines were put in one order.

use std::time::Duration;

/// By how much the clocks of two machines may differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Skew {
    /// Not all events have a time, so no bound can order them.
    NoTimes,
    /// The user has stated no bound.
    Unknown,
    /// The user has stated this bound.
    AtMost(Duration),
    /// The events were taken out of their trace, which alone knows their machines.
    Detached,
}

impl Skew {
    /// This, once the user has stated a bound.
    pub fn at_most(self, bound: Duration) -> Self {
        if let Self::Unknown | Self::AtMost(_) = self { Self::AtMost(bound) } else { self }
    }

    /// The bound in nanoseconds, or the greatest number if there is none.
    pub(crate) fn nanos(self) -> i64 {
        let Self::AtMost(bound) = self else { return i64::MAX };
        bound.as_nanos().try_into().unwrap_or(i64::MAX)
    }
}
