//! The events that a search emits. Record them or listen to them like any other Wakeline event.

use wakeline::{Event, Label};

use crate::Status;

/// A search starts.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct BeginTuning {
    /// How many configurations the search plans to try.
    pub planned: u64,
}

/// A configuration is about to be run, or read from the cache.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct BeginTrial {
    /// Its position in the search, from 0.
    pub index: u64,
    /// The configuration, as in `chunk=32 schedule=static`.
    pub config: Label,
}

/// A configuration has its outcome. If there is a cache, the outcome is already stored in it.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct EndTrial {
    /// Its position in the search, from 0.
    pub index: u64,
    /// Whether it succeeded.
    pub status: Status,
    /// Its time, if it succeeded.
    #[event(ignore)]
    pub time_ms: Option<f64>,
    /// Whether the outcome came from the cache.
    pub cached: bool,
}

/// The configuration that just ended is the fastest so far.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct NewBest {
    /// The configuration.
    pub config: Label,
    /// Its time.
    #[event(ignore)]
    pub time_ms: f64,
}

/// A search is over, whether it finished or failed.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct EndTuning {
    /// How many configurations it tried.
    pub evaluations: u64,
}
