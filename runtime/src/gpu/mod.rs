//! The GPU space, on Vulkan.

mod spirv;
mod vulkan;

mod skeleton;

mod dispatch;
mod shaders;
mod transfer;

mod replay;
mod space;

pub use space::Gpu;

#[cfg(test)]
mod injection_tests;
