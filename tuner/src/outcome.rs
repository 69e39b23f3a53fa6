//! The result of trying one configuration.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::statistics::quantile;

/// Whether a configuration succeeded, or how it failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It ran, and its answer was right.
    Ok,
    /// The compiler refused it.
    CompileFailed,
    /// It died, panicked, returned an error or left the region early.
    Crashed,
    /// It ran past the time limit.
    TimedOut,
    /// Its answer differs from the reference.
    WrongAnswer,
    /// A replayed cache marks it as breaking a restriction or a limit of the device.
    Invalid,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::CompileFailed => "compile failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::WrongAnswer => "wrong answer",
            Self::Invalid => "invalid",
        })
    }
}

/// The result of one configuration. Only one whose status is `Ok` has a time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether it succeeded.
    pub status: Status,
    /// The time by which it is ranked.
    pub time_ms: Option<f64>,
    /// The time of each call.
    #[serde(default)]
    pub samples_ms: Vec<f64>,
    /// How long it took to build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_ms: Option<f64>,
    /// The limit that it ran into, if it timed out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit_ms: Option<f64>,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// Warnings about how it was checked. They are cached, so a resumed search repeats them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// If a vote chose the reference, a digest of the configurations that could vote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) voters: Option<String>,
}

impl Outcome {
    /// A success, ranked by the median of its samples. It is a failure instead if there is no
    /// sample, or if a sample is negative or not finite.
    pub fn timed(samples_ms: Vec<f64>) -> Self {
        let is_duration = |time: &f64| (0.0..f64::INFINITY).contains(time);
        if samples_ms.is_empty() || !samples_ms.iter().all(is_duration) {
            return Self::failed(Status::Crashed, format!("its times are {samples_ms:?}"));
        }
        let time_ms = Some(quantile(&samples_ms, 0.5));
        Self { time_ms, samples_ms, ..Self::failed(Status::Ok, "") }
    }

    /// The time, if the status is `Ok`. An edited cache can hold a time for a failure.
    pub(crate) fn time(&self) -> Option<f64> {
        self.time_ms.filter(|_| self.status == Status::Ok)
    }

    /// A failure, with a message that gives its cause.
    pub fn failed(status: Status, message: impl fmt::Display) -> Self {
        let (message, samples_ms, notes) = (message.to_string(), Vec::new(), Vec::new());
        let (time_ms, build_ms, limit_ms) = (None, None, None);
        Self { status, time_ms, samples_ms, build_ms, limit_ms, message, notes, voters: None }
    }
}
