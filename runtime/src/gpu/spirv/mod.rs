//! Lowers a recorded shader to SPIR-V 1.5, as Vulkan 1.2 takes it.

mod arithmetic;
mod control;
mod memory;
mod module;
#[cfg(test)]
mod tests;

use crate::error::Result;
use crate::kernel::ir::{Feature, Shader, Type};

/// What a device offers beyond 64-bit integers and buffer device addresses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Features {
    pub float64: bool,
    pub int64_atomics: bool,
    pub float32_atomic_add: bool,
    pub float64_atomic_add: bool,
    /// Signed zeros, infinities and NaN.
    pub preserve_special_floats_32: bool,
    pub preserve_special_floats_64: bool,
    pub preserve_subnormals_32: bool,
    pub preserve_subnormals_64: bool,
    /// The device's multiply-add rounds once.
    pub fused_multiply_add: bool,
    /// The driver drops `x + 0.0` and zeroes `x * 0.0` whatever it is told, as lavapipe does.
    pub folds_float_zeros: bool,
    /// A subgroup can be asked to come together again after each branch.
    pub reconverges: bool,
}

impl Features {
    fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::Float64 => self.float64,
            Feature::AtomicAdd(Type::F32) => self.float32_atomic_add,
            Feature::AtomicAdd(_) => self.float64_atomic_add,
            Feature::FusedMultiplyAdd => self.fused_multiply_add,
        }
    }
}

/// The words of a module whose entry point is `main`.
///
/// # Errors
///
/// `Unsupported`, with the name of a feature that the shader needs and the device lacks.
pub(crate) fn lower(shader: &Shader, features: &Features) -> Result<Vec<u32>> {
    let mut module = module::Module::new(shader, features);
    module.block(&shader.body);
    module.finish()
}
