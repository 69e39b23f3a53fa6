//! What is known of the clocks by which the events of several machines were put in one order.

use std::time::Duration;

/// By how much the clocks of two machines may differ.
///
/// A merge keeps the order of each process. If the times of a process do not rise, an event is held back by an
/// earlier one with a later time, and its own time does not tell where it was merged in.
#[derive(Clone, Copy, PartialEq)]
pub enum Skew {
    /// Not all events have a time, so no bound can order them.
    NoTimes,
    /// The user has stated no bound.
    Unknown {
        /// The most by which an event was held back.
        lateness: Duration,
    },
    /// The user has stated this bound.
    AtMost {
        /// The bound.
        bound: Duration,
        /// The most by which an event was held back.
        lateness: Duration,
    },
    /// The events were taken out of their trace, which alone knows their machines.
    Detached,
}

impl Skew {
    /// The skew of a new merge. `times` are those of all its events, in nanoseconds and in the merged order.
    pub fn of_merged(times: impl Iterator<Item = i64>) -> Self {
        let (mut latest, mut lateness) = (i64::MIN, 0);
        for time in times {
            latest = latest.max(time);
            lateness = lateness.max(latest.abs_diff(time));
        }
        Self::Unknown { lateness: Duration::from_nanos(lateness) }
    }

    /// This, once the user has stated a bound.
    pub fn at_most(self, bound: Duration) -> Self {
        match self {
            Self::Unknown { lateness } | Self::AtMost { lateness, .. } => {
                Self::AtMost { bound, lateness }
            }
            Self::NoTimes | Self::Detached => self,
        }
    }

    /// How close the times of two events of two machines must be for their order to be in doubt, in nanoseconds.
    /// It is the greatest number if there is no bound.
    pub(crate) fn margin(self) -> i64 {
        let Self::AtMost { bound, lateness } = self else { return i64::MAX };
        bound.saturating_add(lateness).as_nanos().try_into().unwrap_or(i64::MAX)
    }
}
