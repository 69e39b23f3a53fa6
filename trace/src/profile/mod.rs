//! Times that are computed from events: timer listeners and profiles.
//!
//! | Term | Meaning |
//! |---|---|
//! | interval | one run of a region, kernel, copy or fence, from its opening event to its closing one |
//! | unfinished | of an interval: still open when the profile ends |
//! | accumulator | what adds up intervals: a list in `timer`, and a tree in `tree` |
//! | trigger | a filter that picks the intervals that a `TimerListener` times |
//! | device time | when a GPU really ran an operation, which is known only after its End |
//!
//! `intervals` turns timed events into intervals. `live` feeds it events as they happen, and
//! `profiler` can also feed it a finished trace. `memory` follows allocations, `sections` times
//! profile sections, and `table` lays out a report.

#[cfg(test)]
mod device_tests;
mod intervals;
mod live;
mod memory;
mod profiler;
mod report;
#[cfg(feature = "files")]
mod sections;
pub mod table;
mod timer;
mod timing;
mod tree;

pub use profiler::{Profiler, profile};
pub use report::{Profile, ProfileRow};
pub use timer::{Sample, TimerListener};
pub use timing::Timing;

/// What `wakeline show` needs besides the public interface.
pub mod for_show {
    pub use super::memory::{LiveBlocks, Peak};
    pub use super::report::peaks_of;
    #[cfg(feature = "files")]
    pub use super::sections::{SectionRuns, sections_of};
    pub use super::table as profile_table;
}
