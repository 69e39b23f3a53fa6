//! Hands SPIR-V to the driver.

use std::sync::Arc;

use ash::vk;
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::ir::Shader;

use super::device::Device;
use super::errors::driver_failure;
use super::memory::DeviceMemory;
use super::workload::CostEstimate;

/// A compute pipeline. One that is ever dispatched is never destroyed, so recordings need not hold it.
pub struct CompiledShader {
    pub(super) pipeline: vk::Pipeline,
    /// What went wrong, for each fault code from 1.
    pub(super) faults: Vec<String>,
    pub(super) cost: CostEstimate,
    /// The shader's long tables of constants.
    pub(super) tables: Option<Arc<DeviceMemory>>,
}

impl CompiledShader {
    pub fn can_fault(&self) -> bool {
        !self.faults.is_empty()
    }

    /// # Safety
    /// It was compiled for this device.
    pub unsafe fn destroy(self, device: &Device) {
        // SAFETY: only a `&'static CompiledShader` can be dispatched, so no command uses one that is owned.
        unsafe { device.raw.destroy_pipeline(self.pipeline, None) };
    }

    /// # Safety
    /// `spirv` is valid for the device, and takes nothing but push constants.
    pub unsafe fn new(
        device: &Device,
        spirv: &[u32],
        shader: Shader,
        tables: Option<Arc<DeviceMemory>>,
    ) -> Result<Self> {
        let raw = &device.raw;
        let flags = match shader.needs_full_subgroups {
            true => vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS,
            false => vk::PipelineShaderStageCreateFlags::empty(),
        };
        // SAFETY: valid SPIR-V with only push constants fits the device's one layout, and a pipeline
        // outlives the module that it was made from. The cache is the device's own.
        let pipeline = unsafe {
            let module = raw
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)
                .map_err(driver_failure("to load a shader"))?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .flags(flags)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(device.layout);
            let compile = |cache| match raw.create_compute_pipelines(cache, &[info], None) {
                Ok(pipelines) => Ok(pipelines[0]),
                Err((_, code)) => Err(code),
            };
            let made = match &device.pipeline_cache {
                Some(cache) => cache.compile(raw, spirv, compile),
                None => compile(vk::PipelineCache::null()),
            };
            raw.destroy_shader_module(module, None);
            made
        };
        let pipeline = pipeline.map_err(|code| {
            Error::new(
                ErrorKind::Unsupported,
                format_args!("the driver cannot compile it ({code:?})"),
            )
        })?;
        let cost = CostEstimate::guess(&shader);
        Ok(Self { pipeline, faults: shader.fault_sites, cost, tables })
    }
}
