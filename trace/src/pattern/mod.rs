//! Sequence search and failure reports.
//!
//! The macros only translate: a pattern becomes a constant `Syntax`, and one small test for each
//! alternative of each step. `plan` unrolls the syntax, `table` lists the events that a test
//! accepts, `search` and `every` work on those lists alone, and `report` explains a failure.
//! `risk` asks a trace's evidence whether a pass could be due to events that it lacks.

mod candidates;
mod collected;
mod compiled;
mod every;
mod failure;
mod leaf;
mod macros;
mod merged;
mod plan;
mod report;
mod risk;
mod scanner;
mod search;
mod subject;
mod syntax;
mod table;
mod value;
mod verdict;

pub(crate) use {compiled::Compiled, failure::Tone, failure::plural, verdict::Matches};

pub use failure::{Failure, FailureKind};
pub use subject::AsEvents;
pub use value::Pattern;

pub(crate) mod expansion {
    /// What turns a macro's first argument into events.
    pub mod subjects {
        pub use crate::pattern::collected::CollectEvents as _;
        pub use crate::pattern::subject::LendEvents as _;
    }

    pub use super::compiled::Compiled;
    pub use super::failure::fail;
    pub use super::leaf::{Over, guard};
    pub use super::syntax::{Item, Step, Syntax};
    pub use crate::matchers::expansion::*;
    pub use wakeline_macros::translate_pattern;
}
