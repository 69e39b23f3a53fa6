//! Runs a test again and again under seeded schedules, and explains the run that fails.
//!
//! `schedule` decides which thread goes on at each event. After a failure, `spelling` writes the events as
//! steps, and `shrink` looks for a short order of those that makes the test fail again. `watchdog` reports a run
//! that never ends, and `report` writes what either prints.

mod report;
mod runner;
mod schedule;
mod shrink;
mod spelling;
mod watchdog;

pub use runner::{shake, shake_with_seed};
