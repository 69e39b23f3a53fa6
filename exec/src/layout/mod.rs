//! Index arithmetic, with no memory and no threads.
//!
//! | File | Job |
//! |---|---|
//! | `domain` | the indices of a launch |
//! | `strided` | where a view's elements lie in its allocation |
//! | `map` | finds the subviews that overlap a given one |
//!
//! An *index* has one coordinate for each axis. A *position* counts indices in row-major order,
//! from 0. An *offset* counts elements from the start of an allocation.

mod domain;
mod map;
mod strided;

pub(crate) use domain::Domain;
pub use domain::Indices;
pub(crate) use map::LayoutMap;
pub(crate) use strided::{Layout, checked_product};
