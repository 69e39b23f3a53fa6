//! Tells when a search of events that are still arriving would find a match, or never can.
//!
//! A wait must notice a match at its last event, and running the search again at each event would take
//! quadratic time. So a monitor keeps the search's *states* (see `search`) between events: each is an
//! attempt that has come some way, and is filed under the step and the captured values that it needs next.
//! An event then costs only a look-up for each step that accepts it.
//!
//! A monitor gives no verdict. It only says when to ask the search, which still decides, reports and sets
//! the captures.
//!
//! `scan` finds the events that steps accept, `attempts` moves the states on by them, and `store` holds those.

mod attempts;
mod scan;
mod store;

pub(crate) use attempts::Signal;
pub(crate) use scan::Monitor;
