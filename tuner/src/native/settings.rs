//! What a user can set for the tuning of a region.

use std::time::Duration;

use crate::source::Options;
use crate::{Config, DEFAULT_REPEATS};

pub(super) const REFERENCE_LIMIT: Duration = Duration::from_secs(30);
/// By default a configuration gets this long, plus `SLOWDOWN` times the reference for each call.
const BASE_LIMIT: Duration = Duration::from_secs(5);
const SLOWDOWN: u32 = 20;

/// How a [`RegionTarget`](crate::RegionTarget) builds, runs and checks. Start from
/// `RegionSettings::default()`.
#[derive(Debug, Clone, Default)]
pub struct RegionSettings {
    /// How the file is read and compiled. Its `parameters` are taken from the space.
    pub source: Options,
    /// The region to tune, which a file with only one need not name.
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
    /// By default 2e-5 for `float` and 1e-10 for `double`, and more in a long reduction.
    pub relative_tolerance: Option<f64>,
    /// By default the relative tolerance times the median magnitude of the expected array.
    pub absolute_tolerance: Option<f64>,
}

impl RegionSettings {
    /// With the one that warms up.
    pub(super) fn calls(&self) -> usize {
        self.repeats.unwrap_or(DEFAULT_REPEATS).max(1).saturating_add(1)
    }

    /// The limit for so many calls, where the reference's one call `took` this long.
    pub(super) fn limit(&self, took: Duration, calls: usize) -> Duration {
        let calls = u32::try_from(calls).unwrap_or(u32::MAX);
        let allowance = took.saturating_mul(SLOWDOWN).saturating_mul(calls);
        self.timeout.unwrap_or(BASE_LIMIT.saturating_add(allowance))
    }
}
