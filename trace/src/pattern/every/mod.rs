//! `for_every!`: assigns each trigger events of its own. A trigger *owns* the events that it is
//! assigned, and it is *answered* once each step after the `=>` has one.
//!
//! First each trigger in turn takes the earliest free events. If all are answered, the assertion passes. If
//! one is not, another assignment may still work, since an earlier trigger may have taken the only event that
//! a later one can use. These settle that, from the cheapest to the dearest:
//!
//! | File | Decides | Where |
//! |---|---|---|
//! | `greedy` | a trigger fails even if it may use every event | always |
//! | `counting` | there are too few events for the triggers with the same values | always; it is exact if the steps have the same captures and no guards |
//! | `by_order` | a best assignment, with no trial and error | one step whose guard compares it with the trigger |
//! | `matching` | a bipartite matching of triggers and events | triggers compete for the events of one step |
//! | `exhaustive` | all assignments of the triggers that are in conflict | the rest, which is NP-hard |

mod assign;
mod by_order;
mod counting;
mod exhaustive;
mod greedy;
mod matching;

pub(super) use greedy::{Assignment, Unanswered};
