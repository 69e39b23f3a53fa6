//! Makes a trace of the events that `wakeline-core` collects.
//!
//! A `Recorder` holds the options, and a `Recording` is one in progress. A recording hears the
//! threads and tasks in its *scope*: the thread that started it, and those that the scope was
//! handed to. Core *sets aside* the events that are not recorded but could make an assertion fail,
//! and `gaps` turns those into the trace's evidence.
//!
//! Waits and snapshots read a recording while it runs: see `history` and `feed`.

mod builder;
mod clock;
mod feed;
mod gaps;
mod history;
mod recording;

pub use builder::{Recorder, record, record_all, record_async, record_with};
pub use feed::RecordingSource;
pub use recording::Recording;
