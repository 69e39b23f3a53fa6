//! The GPU space, on Vulkan.

mod spirv;
mod vulkan;

mod hiding;
mod probe;
mod rewrite;

mod skeleton;

mod dispatch;
mod shaders;
mod transfer;

mod plan;
mod process;

mod replay;
mod space;

pub use space::{Gpu, GpuFeature};

/// A wait for the work of every instance, if the device has been opened.
#[cfg(all(feature = "kokkos-tools", unix))]
pub(crate) fn global_fence() -> Option<impl FnOnce()> {
    process::opened().map(|device| || device.drain_all())
}

#[cfg(test)]
mod injection_tests;
