//! Works out how events nest: which End closes which Begin, and which region an event is in.
//!
//! | Term | Meaning |
//! |---|---|
//! | edge | an event that opens or closes something: a Begin, End, push, pop, allocation or deallocation |
//! | operation | a kernel, a copy or a fence, whose Begin and End share an `event_id` |
//! | bracket | a region or an operation, from its opening edge to its closing one |
//! | handle | a thread's number and a tick of its own counter, which together name one event |
//! | wanted | of a region or a span: its name matches the one that the user asked for |
//! | span | a `tracing` span. Its push and pop have a thread number of their own, and the real thread is their *host* |

mod edge;
pub(crate) mod names;
mod open;
pub(crate) mod regions;

pub use edge::Activity;
pub(crate) use edge::{Begin, Edge, Key};
pub(crate) use open::{Blocks, OpenPairs};
