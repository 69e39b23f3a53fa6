//! Turns a shader into a SPIR-V module.

use wakeline_core::Result;
use wakeline_kernel::ir::Shader;

use super::module::Module;
use crate::gpu::limits::Features;

/// The words of a module whose entry point is `main`. It is pushed the address of its [`tables`](super::tables()).
///
/// # Errors
///
/// `Unsupported`, with the name of a feature that the shader needs and the device lacks.
pub(crate) fn lower(shader: &Shader, features: &Features) -> Result<Vec<u32>> {
    let mut module = Module::new(shader, features);
    module.block(&shader.body);
    module.finish()
}
