//! Times as a file holds them: whole nanoseconds from the trace's *origin*, which is its time 0.

use std::time::{Duration, Instant, SystemTime};

use crate::files::tuning::CLOCK_READINGS;
use crate::trace::Trace;
use crate::trace::saved::MachineTime;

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
    reading_at(moment, || SystemTime::UNIX_EPOCH.elapsed().ok())
}

/// A past moment on this machine's steady clock. Unlike the wall clock it is never set, so it orders the
/// events of the machine's processes exactly.
#[cfg(target_os = "linux")]
pub fn machine_time(moment: Instant) -> Option<MachineTime> {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    // A container may have a time namespace, which shifts the clock.
    let namespace = std::fs::read_link("/proc/self/ns/time").unwrap_or_default();
    let start = reading_at(moment, || {
        // SAFETY: all-zero bytes are a valid `timespec`, and the call writes only to that local.
        let (status, now) = unsafe {
            let mut now = std::mem::zeroed();
            (libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now), now)
        };
        (status == 0).then(|| Duration::new(now.tv_sec as u64, now.tv_nsec as u32))
    })?;
    Some(MachineTime { id: format!("{} {}", boot.trim(), namespace.display()), start })
}

#[cfg(not(target_os = "linux"))]
pub fn machine_time(_: Instant) -> Option<MachineTime> {
    None
}

/// What another clock read at a past moment. The thread may be stopped between reading the two clocks, so
/// the quickest of several tries counts.
fn reading_at(moment: Instant, read: impl Fn() -> Option<Duration>) -> Option<u64> {
    let tries = (0..CLOCK_READINGS).map(|_| (moment.elapsed(), read(), moment.elapsed()));
    let (before, reading, after) = tries.min_by_key(|(before, _, after)| *after - *before)?;
    reading?.checked_sub((before + after) / 2).map(nanoseconds)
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

    /// `origin`, which is from [`start`](Self::start), on the clock of the trace's machine.
    pub(in crate::files) fn machine_time(&self, origin: Instant) -> Option<MachineTime> {
        match self.saved() {
            Some(saved) => saved.clock.clone(),
            None => self.shared.has_host_times.then(|| machine_time(origin))?,
        }
    }
}
