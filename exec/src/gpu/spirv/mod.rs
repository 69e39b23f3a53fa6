//! Lowers a recorded shader to SPIR-V 1.5, as Vulkan 1.2 takes it.

mod arithmetic;
mod control;
mod memory;
mod module;
mod tables;
#[cfg(test)]
mod tests;

pub(crate) use self::tables::tables;
use wakeline_core::Result;
use wakeline_kernel::ir::{Feature, Shader, Type};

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
    pub exact_32: Exact,
    pub exact_64: Exact,
    /// Subnormal `f32`s are left to the device even if it flushes them. Keeping them in software
    /// would make every sum and product of a GPU's main type many times dearer.
    pub may_flush_32: bool,
    /// The driver drops `x + 0.0`, zeroes `x * 0.0` or skips a conversion to `f32` and back,
    /// whatever it is told, as lavapipe does.
    pub rewrites_floats: bool,
    /// A subgroup can be asked to come together again after each branch.
    pub reconverges: bool,
}

/// Where a device's own instructions for one float type give IEEE 754's results.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Exact {
    pub division: bool,
    pub roots: bool,
    pub subnormals: bool,
}

impl Features {
    /// Whether operations on this type need software to keep subnormal numbers.
    pub fn emulates_subnormals(&self, ty: Type) -> bool {
        match ty {
            Type::F32 => !self.exact_32.subnormals && !self.may_flush_32,
            Type::F64 => self.float64 && !self.exact_64.subnormals,
            _ => false,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::AtomicAdd(ty) if self.emulates_subnormals(ty) => false,
            Feature::AtomicAdd(Type::F32) => self.float32_atomic_add,
            Feature::AtomicAdd(_) => self.float64_atomic_add,
            Feature::FusedMultiplyAdd => {
                self.fused_multiply_add
                    && !self.emulates_subnormals(Type::F32)
                    && !self.emulates_subnormals(Type::F64)
            }
        }
    }
}

/// The words of a module whose entry point is `main`. It expects its [`tables`] at `tables_address`.
///
/// # Errors
///
/// `Unsupported`, with the name of a feature that the shader needs and the device lacks.
pub(crate) fn lower(shader: &Shader, features: &Features, tables_address: u64) -> Result<Vec<u32>> {
    let mut module = module::Module::new(shader, features, tables_address);
    module.block(&shader.body);
    module.finish()
}
