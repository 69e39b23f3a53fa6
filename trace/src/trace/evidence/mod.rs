//! What a trace can prove.
//!
//! A trace may lack events: a thread emitted them outside the recording's scope, say, or a filter
//! dropped them. `contains_none!` must not pass merely because the forbidden event is one of those.
//! This module alone decides whether a conclusion is safe. Assertions, `check`, `diff` and `graphs`
//! all ask it.
//!
//! | Term | Meaning |
//! |---|---|
//! | [gap](Gap) | events that happened, or may have, and are not in the trace, with the [`Cause`] |
//! | [loss](Loss) | events that are missing before the trace's first event or after its last |
//! | [evidence](Evidence) | the gaps and the loss of one trace or part |
//! | [claim](Claim) | a conclusion that someone is about to draw from the trace |
//! | [doubt](Doubt) | the reason why the trace cannot prove a claim, with advice for the user |
//! | slot | the place of a missing event, named by the position of the recorded event after it |
//! | sample | a made-up event that stands for missing ones, of which only some fields are known |
//! | stray | a thread that emitted outside the recording's scope, perhaps for another test |
//! | namesake | a type in a trace file that has the name of a type in this program |
//!
//! A gap holds as much as is known: the events themselves, samples, or only their types. The more
//! is known, the fewer claims it puts in doubt. [`Evidence::doubt`] takes a claim, and returns
//! `None` if the trace proves it.

mod claim;
mod doubt;
mod gap;
mod inventory;
mod iterators;
mod loss;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
mod skew;
mod type_set;

pub(crate) use claim::{Claim, Missing, MissingAt, PatternClaim};
pub(crate) use doubt::Doubt;
#[cfg(feature = "files")]
pub(crate) use gap::SavedGap;
pub(crate) use gap::{Cause, Gap, GapContents, Types};
pub(crate) use inventory::Evidence;
pub(crate) use iterators::{item_name, last_iterated, note_iterator, note_read, read_during};
pub use loss::Loss;
pub use skew::Skew;
pub(crate) use type_set::TypeSet;
