//! How much of its last events a failed test shows.

/// The number of events. So many fit on a screen beside the failure's own message.
pub const EVENTS_SHOWN: usize = 32;

/// The bytes for one event. Longer text is cut, so that each event has a fixed place in the file.
pub const LINE_BYTES: usize = 512;
