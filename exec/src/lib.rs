//! Wakeline's execution spaces: views, launches, graphs and timers on the CPU and the GPU.
//!
//! **Should you use this crate?** No. Depend on `wakeline`, which re-exports all of it. This page is
//! a tour for those who work on it.
//!
//! # An example
//!
//! ```
//! use wakeline::prelude::*;
//!
//! #[kernel]
//! fn scale(_i: usize, y: &mut f64, factor: f64) {
//!     *y *= factor;
//! }
//!
//! let exec = Cpu::new(); // an instance of a space
//! let y = exec.view_from("y", &[1.0, 2.0])?; // a view
//! exec.parallel_for("double", 0..2, scale(&y, 2.0))?; // a launch
//!
//! let stages = exec.graph_scheduler().schedule().parallel_for("triple", 0..2, scale(&y, 3.0));
//! stages.sync_wait()?; // a pipeline, run as a graph
//! assert_eq!(y.to_vec()?, [6.0, 12.0]);
//! # Ok::<(), wakeline::Error>(())
//! ```
//!
//! `scale(&y, 2.0)` runs nothing. It makes a [`Bound`]: the kernel with its arguments (`space`).
//! [`parallel_for`](ExecutionSpace::parallel_for) checks that the range fits `y` (`launch`), waits for
//! other instances that have used `y` (`instance`, `memory`), and locks `y` against other threads
//! (`claims`). Only then does the space run the kernel (`cpu` or `gpu`). The pipeline collects
//! launches of the same kind (`pipeline`), and plans them together (`graph`).
//!
//! Checks, order and events are written once, so both spaces give the same trace. A space supplies
//! only memory and a way to run work, through four private traits: `Backend`, `LaunchBackend`,
//! `CopyBackend` and `GraphBackend`.
//!
//! # The parts
//!
//! Each part imports only from the rows above it.
//!
//! | Part | Job |
//! |---|---|
//! | `tuning`, `backoff`, `error` | tuning constants, and two small helpers |
//! | `layout` | ranges of indices, and where elements lie in an allocation |
//! | `claims` | the locks that keep threads from racing on a view |
//! | `faults` | kernels' faults, and the elements that they leave invalid |
//! | `instance` | an instance's progress, its fences, and the [`Timer`] |
//! | `memory` | allocations, the order of the work that uses them, and host copies |
//! | `launch` | one kernel with its arguments: its checks and its events |
//! | `graph` | many launches, fused and submitted together |
//! | `space` | the public interface: [`ExecutionSpace`] and [`View`] |
//! | `cpu` | `Cpu`, which runs kernels as native code on rayon's threads |
//! | `gpu` | `Gpu`, which compiles kernels to SPIR-V and runs them through Vulkan |
//! | [`pipeline`] | chains of launches that are built first and run later |
//!
//! The two lock-free protocols have pages of their own: `src/claims/README.md` and
//! `src/cpu/scheduler/README.md`.

// Each space uses some of the shared code that the other does not.
#![cfg_attr(not(all(feature = "cpu", feature = "gpu")), allow(dead_code, unused_imports))]

// Lets `#[kernel]` name this crate from inside it.
extern crate self as wakeline;

// Each module imports only from the groups above it.
mod backoff;
mod error;
mod layout;
mod tuning;

mod claims;
mod faults;

mod instance;

mod memory;

mod launch;

mod graph;

mod space;

#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
pub mod pipeline;

#[cfg(test)]
mod twin_tests;

#[cfg(feature = "cpu")]
pub use cpu::{BorrowScope, Cpu, writing};
#[cfg(feature = "gpu")]
pub use gpu::{Gpu, GpuFeature};
pub use instance::Timer;
pub use layout::{Coloured, Indices};
pub use space::Scan::{self, Exclusive, Inclusive};
pub use space::{Bound, ExecutionSpace, HostSlice, HostSliceMut, Kernel, Target, View};

/// This crate's part of `wakeline::prelude`.
pub mod prelude {
    #[cfg(feature = "gpu")]
    pub use crate::Gpu;
    pub use crate::pipeline::prelude::*;
    pub use crate::{Coloured, Exclusive, ExecutionSpace, Inclusive, Kernel, Scan, Timer, View};
    #[cfg(feature = "cpu")]
    pub use crate::{Cpu, writing};
}

/// Used by the macros' output and by the crate `wakeline`. It is not part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use wakeline_kernel::__private::*;

    #[cfg(feature = "gpu")]
    pub use crate::gpu::wait_for_all as wait_for_gpu;
    pub use crate::space::{FieldArguments, OwnsViews};
    pub use crate::{Bound, ExecutionSpace, View};
}
