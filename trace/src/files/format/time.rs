//! Times as a file holds them: whole nanoseconds from the trace's *origin*, which is its time 0.

use std::time::{Duration, Instant, SystemTime};

use crate::trace::Trace;

#[inline]
pub fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}

/// The nanoseconds from `origin` to `time`, or 0 if `time` is earlier.
#[inline]
pub fn since(origin: Instant, time: Instant) -> u64 {
    nanoseconds(time.saturating_duration_since(origin))
}

/// Nanoseconds from 1970 to a past moment.
pub fn wall_time(moment: Instant) -> Option<u64> {
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    now.checked_sub(moment.elapsed()).map(nanoseconds)
}

impl<S: ?Sized> Trace<S> {
    /// The origin, and the nanoseconds from 1970 to it if they are known. `None` if the trace has
    /// no times.
    pub(in crate::files) fn start(&self) -> Option<(Instant, Option<u64>)> {
        if let Some(saved) = self.saved() {
            return saved.start;
        }
        let first = (0..self.len()).filter_map(|index| self.time(index)).min()?;
        Some((first, wall_time(first)))
    }
}
