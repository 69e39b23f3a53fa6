//! Index arithmetic, with no memory and no threads.
//!
//! | File | Job |
//! |---|---|
//! | `indices` | how a program writes the indices of a launch |
//! | `domain` | those indices once they are checked, and their order |
//! | `strided` | where a view's elements lie in its allocation |
//! | `map` | finds the subviews that overlap a given one |
//!
//! An *index* has one coordinate for each axis. A *position* counts indices from 0, in
//! row-major order unless a domain says otherwise. An *offset* counts elements from the start of an allocation.

mod domain;
mod indices;
mod map;
mod strided;

#[cfg(feature = "cpu")]
pub(crate) use domain::Line;
pub(crate) use domain::{Colour, Domain};
pub(crate) use indices::ToDomain;
pub use indices::{Coloured, Indices};
pub(crate) use map::LayoutMap;
pub(crate) use strided::{Layout, checked_product};
