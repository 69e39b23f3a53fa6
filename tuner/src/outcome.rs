//! What comes of trying one configuration, and the trait of things that can be tried.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Config, Result};

/// How a configuration fared.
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
    /// How it fared.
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
    /// What to know about how it was checked. It is cached with the result, and the report repeats
    /// it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    /// A digest of the configurations that elected its reference, if the first one failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) voters: Option<String>,
}

impl Outcome {
    /// A success, ranked by the median of its samples. With none, or with one that is no
    /// duration, it is a failure.
    pub fn timed(samples_ms: Vec<f64>) -> Self {
        if samples_ms.is_empty()
            || !samples_ms.iter().all(|time| (0.0..f64::INFINITY).contains(time))
        {
            return Self::failed(Status::Crashed, format!("its times are {samples_ms:?}"));
        }
        Self {
            time_ms: Some(quantile(&samples_ms, 0.5)),
            samples_ms,
            ..Self::failed(Status::Ok, "")
        }
    }

    /// The time, if it may be ranked. An edited cache can hold a status and a time that disagree.
    pub(crate) fn time(&self) -> Option<f64> {
        self.time_ms.filter(|_| self.status == Status::Ok)
    }

    /// A failure.
    pub fn failed(status: Status, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self {
            status,
            time_ms: None,
            samples_ms: Vec::new(),
            build_ms: None,
            limit_ms: None,
            message,
            notes: Vec::new(),
            voters: None,
        }
    }
}

/// The value below which `share` of the `samples` lie. There must be at least one.
pub(crate) fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

/// Something to tune: a [region](crate::RegionTarget), a [closure](crate::ClosureTarget), a
/// [replay](crate::Replay) or a type of yours. So is any closure from a [`Config`] to an
/// [`Outcome`].
///
/// ```
/// use wakeline_tuner::{Config, Outcome, Result, Space, Status, Target, Tuner};
///
/// struct Model { cache_bytes: u32 }
///
/// impl Target for Model {
///     fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
///         let tile: u32 = config.int("tile")?;
///         Ok(match 8 * tile * tile <= self.cache_bytes {
///             true => Outcome::timed(vec![100.0 / f64::from(tile)]),
///             false => Outcome::failed(Status::Invalid, "the tile does not fit"),
///         })
///     }
/// }
///
/// let space = Space::builder().parameter("tile", [16, 64, 256]).build()?;
/// let report = Tuner::new(&space).run(&mut Model { cache_bytes: 32 << 10 })?;
/// assert_eq!(report.best().unwrap().config.to_string(), "tile=64");
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
pub trait Target {
    /// Tries one configuration.
    ///
    /// # Errors
    /// Only what should end the whole search. A bad configuration is an [`Outcome`].
    fn evaluate(&mut self, config: &Config) -> Result<Outcome>;

    /// Is told which configurations come next, so that it can build them side by side.
    ///
    /// # Errors
    /// As for `evaluate`.
    fn prepare(&mut self, _configs: &[Config]) -> Result<()> {
        Ok(())
    }

    /// How many configurations it can prepare at once.
    fn width(&self) -> usize {
        1
    }

    /// Everything but the configuration that an outcome depends on. A cache needs it.
    ///
    /// # Errors
    /// As for `evaluate`.
    fn fingerprint(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Whether a cached outcome with the same fingerprint can stand for a new one.
    fn trusts(&self, _cached: &Outcome) -> bool {
        true
    }

    /// What the user should know when reading the results.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

impl<F: FnMut(&Config) -> Outcome> Target for F {
    fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
        Ok(self(config))
    }
}
