//! Finds out for all events of a plan's first node at once whether a match starts there.
//!
//! It takes a *chain*: a plan of plain steps in which each step, with the `!step`s before it and its guard, depends
//! only on the step before it. Whether the rest of a chain matches after an event then depends on that event alone.
//! So the steps are joined pairwise, from the last to the first, each pair in one pass over their hits. Databases
//! call this a semi-join reduction. It is several times as fast as a search from each event.

mod chain;
mod join;
mod rows;

pub(super) use chain::Sweep;
