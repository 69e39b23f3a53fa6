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

/// Waits for the work of every instance, if the device has been opened. It emits no event.
pub fn wait_for_all() {
    process::opened().inspect(|device| device.drain_all());
}

#[cfg(test)]
mod injection_tests;
