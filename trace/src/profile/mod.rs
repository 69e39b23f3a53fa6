//! Times that are computed from events: timer listeners and profiles.
//!
//! | Term | Meaning |
//! |---|---|
//! | interval | one run of a region, kernel, copy or fence, from its opening event to its closing one |
//! | accumulator | what adds up intervals: a list in `timer`, and a tree in `tree` |
//! | trigger | a filter that picks the intervals that a `TimerListener` times |
//! | device time | when a GPU really ran an operation, which is known only after its End |
//!
//! `intervals` turns timed events into intervals. `live` feeds it events as they happen, and
//! `profiler` can also feed it a finished trace.

#[cfg(test)]
mod device_tests;
mod intervals;
mod live;
mod profiler;
mod report;
mod timer;
mod timing;
mod tree;

pub use profiler::{Profiler, profile};
pub use report::{Profile, ProfileRow};
pub use timer::{Sample, TimerListener};
pub use timing::Timing;
