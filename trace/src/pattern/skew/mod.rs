//! Decides whether a verdict could change if the clocks of the machines differ.
//!
//! The events of several machines are in the order of their times, and each machine's clock may be off by some
//! unknown amount. A verdict stands if it is the same for all amounts within the user's bound.
//!
//! | Term | Meaning |
//! |---|---|
//! | link | two steps such that the order of their events, or the time between them, can matter |
//! | conflict | two events for a link that agree on its captures, come from two machines, and are so close that the skew could swap them or carry one past a deadline |
//!
//! With no conflict, every order that the skew allows gives the same verdict. With conflicts, a claim that some
//! events exist still stands if it can do without the events in conflict. `proof` looks for such a subset, and
//! runs the search on it.

mod conflicts;
mod links;
mod proof;
mod subset;

pub(super) use proof::{doubt, doubt_listing};
