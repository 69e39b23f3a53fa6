//! [`Trace`], a finished recording or a part of one.
//!
//! The events are in an `EventLog` of `wakeline-core`, which a trace shares with its clones and
//! parts. The log has a *column*, a plain `Vec`, for each event type and thread, and a list of
//! *entries* that gives the column and row of each event in order. So recording neither boxes nor
//! pads an event, and a search for one type reads only that type's columns.
//!
//! | Term | Meaning |
//! |---|---|
//! | part | a trace with some of the events of another, from `slice`, `only` or `regions` |
//! | position | the number of an event in the whole recording |
//! | index | the number of an event in one trace or part |
//! | path | the `type_name` of an event type |
//! | strand | the thread, scope, kernel and `tracing` span in which an event was emitted |
//!
//! A trace is a `Selection` of the log's events, plus [`evidence`] of the events that it lacks.

mod base;
mod cuts;
mod entries;
pub(crate) mod evidence;
#[cfg(feature = "files")]
mod for_files;
mod iter;
mod parts;
mod print;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
mod processes;
mod runs;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
pub(crate) mod saved;
mod selection;
pub(crate) mod step_process;

pub(crate) use base::SharedData;
pub use base::Trace;
#[cfg(feature = "files")]
pub(crate) use base::{Member, Members, Parent};
pub use evidence::Loss;
pub use iter::Iter;
pub(crate) use selection::Selection;
