//! x

mod claim;
mod doubt;
mod gap;
mod inventory;
mod iterators;
mod loss;
mod type_set;

pub(crate) use claim::{Claim, Missed, Part, Steps};
pub(crate) use doubt::Doubt;
#[cfg(feature = "files")]
pub(crate) use gap::SavedGap;
pub(crate) use gap::{Cause, Gap, Lacks, Types};
pub(crate) use inventory::Evidence;
pub(crate) use iterators::{item_name, iterated_last, note_iterator, note_read, read_by};
pub use loss::Loss;
pub(crate) use type_set::TypeSet;
