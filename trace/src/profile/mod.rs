//! What is computed from events: timer listeners and profiles.
//!
//! `timeline` turns timed events into spans, whether `live` feeds it as they happen or a trace does
//! later. `timer` and `tree` each add up those spans in their own way.

#[cfg(test)]
mod device_tests;
mod live;
mod profiler;
mod report;
mod timeline;
mod timer;
mod timing;
mod tree;

pub use profiler::{Profiler, profile};
pub use report::{Profile, ProfileRow};
pub use timer::{Sample, TimerListener};
pub use timing::Timing;
