//! x

mod builder;
mod gaps;
mod recording;

pub use builder::{Recorder, record, record_all, record_async, record_with};
pub use recording::Recording;
