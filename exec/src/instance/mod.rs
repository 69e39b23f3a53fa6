//! Instances, and the order of work between them. An *instance* is one queue of a space: a `Cpu` or
//! a `Gpu` with its clones.
//!
//! | File | Job |
//! |---|---|
//! | `backend` | what a space must supply for an instance |
//! | `epochs` | how far an instance has got, and what it has waited for |
//! | `history` | which instances have used an allocation |
//! | `fence` | makes the host wait for an instance |
//! | `timer` | measures the time between two points of an instance's work |
//!
//! Every decision here follows from program order, never from how far a device has got, so one
//! program always gives one trace. The CPU emits the same waits and fences as the GPU although it
//! needs none, so that one test serves both spaces.

mod backend;
mod epochs;
mod fence;
mod history;
mod timer;

pub(crate) use backend::{Backend, MemoryKind};
pub(crate) use epochs::{Instance, hand_over};
pub(crate) use fence::{FenceOnDrop, apply_backpressure, fence, fence_after, fence_events};
pub(crate) use history::{Use, UseHistory};
pub use timer::Timer;
