//! Statistics of durations.

use std::time::Duration;

/// How long the runs of one kernel, copy, fence or region took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Timing {
    count: u64,
    total: Duration,
    min: Duration,
    max: Duration,
    launch: Duration,
}

impl Timing {
    pub(super) fn of(elapsed: Duration, launch: Duration) -> Self {
        Self { count: 1, total: elapsed, min: elapsed, max: elapsed, launch }
    }

    pub(super) fn merged(self, other: Self) -> Self {
        match (self.count, other.count) {
            (0, _) => other,
            (_, 0) => self,
            _ => Self {
                count: self.count + other.count,
                total: self.total.saturating_add(other.total),
                min: self.min.min(other.min),
                max: self.max.max(other.max),
                launch: self.launch.saturating_add(other.launch),
            },
        }
    }

    /// The number of runs.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The time of all runs together. For work on a GPU, this is the device's time.
    pub fn total(&self) -> Duration {
        self.total
    }

    /// The mean time of a run.
    pub fn mean(&self) -> Duration {
        Duration::from_nanos_u128(self.total.as_nanos() / u128::from(self.count.max(1)))
    }

    /// The shortest run.
    pub fn min(&self) -> Duration {
        self.min
    }

    /// The longest run.
    pub fn max(&self) -> Duration {
        self.max
    }

    /// How long the calling threads were held up, over all runs. On a GPU this is the cost of
    /// launching. The CPU runs a kernel inside its launch, so there it equals
    /// [`total`](Self::total).
    pub fn launch(&self) -> Duration {
        self.launch
    }
}
