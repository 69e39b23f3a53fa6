//! The GPU space, on Vulkan.

mod spirv;
mod vulkan;

mod skeleton;

mod dispatch;
mod shaders;
mod transfer;

mod plan;

mod replay;
mod space;

pub use space::Gpu;

/// A wait for the work of every instance, if the device has been opened.
#[cfg(all(feature = "kokkos-tools", unix))]
pub(crate) fn global_fence() -> Option<impl FnOnce()> {
    vulkan::Device::global_fence()
}

#[cfg(test)]
mod injection_tests;
