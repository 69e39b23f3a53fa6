//! The *handles* through which a kernel accesses a view when a plain slice or reference will not
//! do. This module has their CPU side, and `twin` their GPU side.
//!
//! Tests run in debug builds, where a function call costs more than a small kernel. So the code
//! that runs for each element calls only `#[inline(always)]` functions, unless it needs an atomic
//! operation anyway.

#[macro_use]
mod cells;

mod atomic;
mod grid;
mod in_place;
mod scatter;
mod scratch;
mod slices;
mod target;
mod team;
mod tile;

pub use atomic::Atomic;
pub use cells::Cells;
pub use grid::Grid;
pub use in_place::{InPlace, InPlaceCells};
pub use scatter::Scatter;
pub use scratch::Scratch;
pub use slices::{Offset, Row, Segment, SegmentMut};
pub use target::PhaseTarget;
pub use team::{Lanes, Team};
pub use tile::{Tile, TileCells};
