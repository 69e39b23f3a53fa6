//! What happens after a kernel *faults*, which means that it does what would panic in Rust.
//!
//! | File | Job |
//! |---|---|
//! | `fault` | makes sure that the program is told of each fault |
//! | `validity` | tracks the elements that a failed launch left invalid |
//! | `overwrites` | decides whether a kernel makes such elements valid again |
//!
//! A kernel's panic on the CPU becomes an error too. The GPU cannot panic, and generic code must
//! see the same outcome on both spaces.
//!
//! The GPU keeps a fault for the thread that launched the kernel, since that thread must learn that
//! its launch failed. Other threads are protected by the views, which stay invalid until they are
//! overwritten.

mod fault;
mod overwrites;
mod validity;

pub(crate) use fault::Fault;
pub(crate) use validity::{Effect, InvalidRead, Role, Validity, apply_effects, invalidate};
