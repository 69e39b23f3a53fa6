//! What a user can set for the tuning of a region.

use std::time::Duration;

use crate::Config;
use crate::limits::{ALLOWED_SLOWDOWN, BASE_TIMEOUT, DEFAULT_REPEATS};
use crate::source::Options;

/// How a [`RegionTarget`](crate::RegionTarget) builds, runs and checks. Start from
/// `RegionSettings::default()`.
#[derive(Debug, Clone, Default)]
pub struct RegionSettings {
    /// How the file is read and compiled. Its `parameters` are taken from the space.
    pub source: Options,
    /// The name of the region to tune. It is needed only if the file has several.
    pub region: Option<String>,
    /// The limit for all calls of one configuration. By default it is 5 s plus 20 times the
    /// reference's time for each call; the reference itself gets 30 s.
    pub timeout: Option<Duration>,
    /// The number of timed calls, which follow one that warms up; by default 7.
    pub repeats: Option<usize>,
    /// The number of builds at once; by default one for each core.
    pub jobs: Option<usize>,
    /// Values that replace those of the first configuration in the reference run.
    pub reference: Option<Config>,
    /// Accepts any answer, and makes no reference run.
    pub unchecked: bool,
    /// The relative tolerance for real numbers. By default it is 2e-5 for `float` and 1e-10 for
    /// `double`, and more in a long reduction.
    pub relative_tolerance: Option<f64>,
    /// The absolute tolerance for real numbers. By default it is the relative tolerance times the
    /// median magnitude of the expected array.
    pub absolute_tolerance: Option<f64>,
}

impl RegionSettings {
    /// The number of calls of each configuration, including the one that warms up.
    pub(super) fn calls(&self) -> usize {
        self.repeats.unwrap_or(DEFAULT_REPEATS).max(1).saturating_add(1)
    }

    /// The time limit for `calls` calls, given how long the reference's one call `took`.
    pub(super) fn limit(&self, took: Duration, calls: usize) -> Duration {
        let calls = u32::try_from(calls).unwrap_or(u32::MAX);
        let allowance = took.saturating_mul(ALLOWED_SLOWDOWN).saturating_mul(calls);
        self.timeout.unwrap_or(BASE_TIMEOUT.saturating_add(allowance))
    }
}
