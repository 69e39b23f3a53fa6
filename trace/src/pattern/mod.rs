//! Searches events for a pattern, and explains a failure.
//!
//! The macros only translate. They generate a constant description of the pattern (`syntax`), and
//! one closure for each alternative of each step (`leaf`). The search and the reports are compiled
//! once, here, which keeps assertions quick to build.
//!
//! | Term | Meaning |
//! |---|---|
//! | subject | the events that an assertion searches: a trace, a slice or a collected iterator |
//! | position | in this module, the index of an event in the subject |
//! | step | a test on one event, as the user wrote it |
//! | leaf | one alternative of a step: `a \| b` has two |
//! | guard | the `if` of a step |
//! | trigger | the step before the `=>` of `for_every!` |
//! | capture | a `?name`. Each distinct value gets an integer *id*, so the search compares only integers |
//! | node, stage, lane, variable | the parts of a pattern whose repeats are unrolled: see `plan` |
//! | hit | an event that a leaf accepts, whatever values its captures have |
//! | probe | what a leaf reports to as it tests an event: captured values, and fields that differ |
//! | move | the unit of the work budget. A search that runs out of moves is *undecided*, and never passes |
//!
//! An assertion enters at `compiled`, and goes through these layers. Each uses only those below it.
//!
//! | Layer | Files |
//! |---|---|
//! | the verdict, with the trace's evidence and the report | `verdict`, `risk`, `skew`, `report` |
//! | the question, on the events that are there | `question`, `every`, `invariants`, `direction` |
//! | the search for one match | `search`, `segment`, `greedy`, `binder`, `sweep`, `rate` |
//! | the next event that a step can take | `candidates`, `index`, `maxima`, `staircases`, `marks`, `times`, `table` |
//!
//! For events that are still arriving, `monitor` tells a wait or an `early_verdict` when to ask the search.
//! `turns` follows the pattern of a `force_order!`.

mod binder;
mod candidates;
mod collected;
mod compiled;
mod direction;
mod early_verdict;
mod every;
mod failure;
mod found;
mod greedy;
mod index;
mod invariants;
mod leaf;
mod macros;
mod marks;
mod maxima;
mod merged;
mod monitor;
mod plan;
mod question;
mod rate;
mod report;
mod risk;
mod scanner;
mod search;
mod segment;
mod skew;
mod staircases;
mod subject;
mod sweep;
mod syntax;
mod table;
mod times;
mod turns;
mod value;
mod verdict;
mod work;

pub(crate) use leaf::LeafBuilder;
pub(crate) use monitor::{Monitor, Signal};
pub(crate) use scanner::Scanner;
pub(crate) use turns::{Place, Turn, Turns};
pub(crate) use {compiled::Compiled, failure::Tone, failure::plural, verdict::Matches};

pub use collected::CollectEvents;
pub use failure::{Failure, FailureKind};
pub use found::Found;
pub use subject::{AsEvents, Events, LendEvents, Unread};
pub use value::Pattern;
#[cfg(feature = "files")]
pub use {leaf::Leaf, leaf::Probed, subject::HasProcesses, subject::Provenance};

/// What the output of the pattern macros refers to.
pub(crate) mod expansion {
    pub use super::compiled::Compiled;
    pub use super::failure::fail;
    pub use super::leaf::LeafBuilder;
    pub use super::subject::Source;
    pub use super::syntax::{Comparison, Item, Step, Syntax};
    pub use super::turns::{OrderBuilder, Turns};
    pub use crate::matchers::expansion::*;
    pub use crate::trace::step_process::Process;
    pub use wakeline_macros::translate_pattern;
}
