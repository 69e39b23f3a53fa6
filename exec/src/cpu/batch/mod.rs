//! Runs a kernel on many indices at once, one in each lane of the processor's vectors. `README.md` in
//! this folder explains how, and why the results are those of the native function.
//!
//! | File | Job |
//! |---|---|
//! | `batcher` | what a pass calls: finds a kernel's code, and runs it or the native function |
//! | `choice` | times each way, and remembers the fastest |
//! | `trace` | records the kernel's IR, with the loads and stores around it |
//! | `compile`, `lower`, `machine` | turn that into machine code |
//! | `frame` | what that code and its caller tell each other |
//! | `run`, `executable` | call it |
//! | `routines`, `transpose` | the Rust functions that it calls, and that rearrange rows for it |
//! | `tuning` | the numbers chosen by measurement or judgement |

mod batcher;
mod choice;
mod compile;
mod executable;
mod frame;
mod lower;
mod machine;
mod routines;
mod run;
mod trace;
mod transpose;
mod tuning;

pub(super) use batcher::Batcher;
pub(super) use frame::deliver;
