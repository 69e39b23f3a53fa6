//! Waits for a pattern among events that are still arriving.
//!
//! | Term | Meaning |
//! |---|---|
//! | source | what the user waits on: a recording, a channel, an iterator or a stream |
//! | feed | a source for the length of one wait, with the events that the wait has read |
//! | step function | code that does what it can now, and says how long it may sleep. See `sleep` |
//!
//! `wait` reads a feed and shows its events to a `pattern::Monitor`, which says when a match may have
//! ended. The search of the other assertions then gives the verdict. `items` has the feeds of all sources
//! but a recording, whose feed is in `recorder`.

mod awaited;
mod feed;
mod items;
mod macros;
mod sleep;
mod timeout;
pub(crate) mod tuning;
mod wait;

pub use awaited::must_be_awaited;
pub(crate) use feed::{Extent, Feed, Read, TimeLeft};
pub use items::{ChannelSource, IteratorSource, StreamSource, TokioSource};
pub(crate) use sleep::{Progress, Sleeper, block, is_in_async_code};
pub(crate) use timeout::{DEFAULT_TIMEOUT, scaled};
pub use wait::Wait;
