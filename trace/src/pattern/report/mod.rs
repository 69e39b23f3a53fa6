//! The report of a failed pattern. However long the trace is, each section has a bounded length.
//!
//! | Section | File | Shows |
//! |---|---|---|
//! | headline | `outcomes` | what went wrong. This file also picks the other sections |
//! | `pattern:` | `steps` | each step, and the event that it matched |
//! | `nearest misses:` | `misses` | events of the right type that did not match, and why |
//! | `events:` | `excerpt` | the events around the failure |
//! | `help:` | `advice` | what to change in the assertion |
//!
//! A *mark* is a label beside an event of the excerpt, such as "step 2" or "near miss".

mod advice;
mod builder;
mod excerpt;
mod misses;
mod outcomes;
mod steps;

pub(super) use builder::Report;
