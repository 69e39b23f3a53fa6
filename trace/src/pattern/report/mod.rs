//! x

mod builder;
mod excerpt;
mod misses;
mod outcomes;
mod steps;

pub(super) use builder::Report;
