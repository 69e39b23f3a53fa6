//! What is computed from events: timer listeners, profiles and `check`.
//!
//! `timeline` turns timed events into spans, whether `live` feeds it as they happen or a trace does
//! later. `timer` and `tree` each add up those spans in their own way.

mod check;
#[cfg(test)]
mod device_tests;
mod live;
mod report;
mod timeline;
mod timer;
mod timing;
mod tree;

pub(crate) mod public {
    pub use super::check::{Finding, Flaw};
    pub use super::prelude::*;
    pub use super::report::{Profile, ProfileRow};
    pub use super::timer::Sample;
    pub use super::timing::Timing;
    pub use super::tree::Profiler;
}

pub(crate) mod prelude {
    pub use super::timer::TimerListener;
    pub use super::tree::profile;
}
