//! Turns a kernel's IR into instructions that run a batch of indices, one in each lane.
//!
//! It is one walk over the IR. Where paths join, it has to know the shape of each variable before it
//! has seen every path. So it assumes the narrowest, and walks again if that turns out wrong.
//!
//! | File | Job |
//! |---|---|
//! | `lanes`, `linear` | what a value is in each lane, and how it gets into registers |
//! | `operation`, `integer`, `float`, `convert` | the operations on numbers |
//! | `origin` | computes in 32 bits what was widened from that |
//! | `truth` | conditions, as scalar tests or as masks |
//! | `speculation` | assumes that neighbouring indices behave alike, and checks it |
//! | `memory`, `window` | loads, stores and local arrays |
//! | `flow`, `join`, `liveness` | branches and loops, and the variables that they change |

mod convert;
mod float;
mod flow;
mod integer;
mod join;
mod lanes;
mod linear;
mod liveness;
mod memory;
mod operation;
mod origin;
mod speculation;
mod truth;
mod walk;
mod window;

pub(super) use walk::{Geometry, Lowerer};
