//! Wakeline's execution spaces. Use them through the crate `wakeline`, which re-exports all of this one.
//! This page is a tour for those who work on it.
//!
//! | Part | Job | Start at |
//! |---|---|---|
//! | `common` | what both spaces share: views, launches, their order and events, timers and graphs | [`ExecutionSpace`], [`View`] |
//! | `cpu` | runs kernels as native code on rayon's threads | `Cpu` |
//! | `gpu` | compiles kernels to SPIR-V and runs them through Vulkan | `Gpu` |
//! | [`pipeline`] | lazy chains of launches, which run one by one or as a graph | [`pipeline::Pipeline`] |

// Lets `#[kernel]` name this crate from inside it.
extern crate self as wakeline;

// Each module imports only from the groups above it.
mod common;

#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
pub mod pipeline;

#[cfg(test)]
mod twin_tests;

pub use common::public::*;
#[cfg(feature = "cpu")]
pub use cpu::{Cpu, writing};
#[cfg(feature = "gpu")]
pub use gpu::{Gpu, GpuFeature};

/// What `wakeline::prelude` has of this crate.
pub mod prelude {
    #[cfg(feature = "gpu")]
    pub use crate::Gpu;
    #[cfg(feature = "cpu")]
    pub use crate::{Cpu, writing};
    pub use crate::{common::prelude::*, pipeline::prelude::*};
}

/// What the macros' output and the crate `wakeline` call. No part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use wakeline_kernel::__private::*;

    #[cfg(feature = "gpu")]
    pub use crate::gpu::wait_for_all as wait_for_gpu;
    pub use crate::{Bound, ExecutionSpace, View};
}
