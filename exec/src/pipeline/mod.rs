//! Pipelines: chains of launches that are built first and run later, one by one or as a graph.
//!
//! A pipeline is a list of *stages*. A *scheduler* says where the next stage runs: directly on an
//! instance, in a graph on an instance, or on the host.
//!
//! ```
//! use wakeline::prelude::*;
//!
//! #[kernel]
//! fn add(_i: usize, y: &mut f64, amount: f64) {
//!     *y += amount;
//! }
//!
//! #[kernel]
//! fn value(_i: usize, y: &f64) -> f64 {
//!     *y
//! }
//!
//! let exec = Cpu::new();
//! let y = exec.view::<f64>("y", 10)?;
//! let mut graph = (exec.graph_scheduler().schedule())
//!     .parallel_for("add", 0..10, add(&y, 1.0))
//!     .parallel_reduce("total", 0..10, Sum, value(&y))
//!     .instantiate()?;
//! assert_eq!(graph.sync_wait()?, Some(10.0));
//!
//! graph.set_argument("add", "amount", 0.5)?;
//! assert_eq!(graph.sync_wait()?, Some(15.0));
//! # Ok::<(), wakeline::Error>(())
//! ```

// What a pipeline holds.
mod argument;
mod definition;
mod launch_stage;
mod stage;

// The ways to build one.
mod branches;
mod combinators;
mod launches;
mod schedulers;

// Checking it, and forming its graphs.
mod capture;
mod races;

// Running it.
mod frontier;
mod future;
mod graph;
mod run;

pub use branches::{Branches, when_all};
pub use combinators::{just, just_error, just_stopped, starts_on};
pub use definition::Pipeline;
pub use future::Running;
pub use graph::Graph;
pub use schedulers::{
    DirectScheduler, GraphScheduler, Host, RunsOn, Scheduler, Schedulers, Unplaced,
};

pub(crate) mod prelude {
    pub use super::{Host, Pipeline, RunsOn, Scheduler, Schedulers};
    pub use super::{just, just_error, just_stopped, starts_on, when_all};
}
