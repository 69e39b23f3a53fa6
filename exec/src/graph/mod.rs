//! Graphs: launches with an order between them, planned once and submitted many times. Pipelines
//! build them.
//!
//! A *pass* is one launch, or several neighbours that are *fused* into one loop over their indices.
//! A *wave* is a set of passes with no order between them, and each wave comes after the one
//! before.
//!
//! | File | Job |
//! |---|---|
//! | `builder` | collects nodes, and groups them into passes and waves |
//! | `fusion` | decides which launches may share a pass |
//! | `schedule` | the passes and waves, and what a space must supply to run them |
//! | `view_set` | the views and claims of many launches |
//! | `instantiated` | submits a finished graph |

mod builder;
mod fusion;
mod instantiated;
mod schedule;
mod view_set;

pub(crate) use builder::GraphBuilder;
pub(crate) use instantiated::InstantiatedGraph;
pub(crate) use schedule::{GraphBackend, Schedule, prepare_pass};
