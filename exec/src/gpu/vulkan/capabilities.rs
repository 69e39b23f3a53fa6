//! What Wakeline asks a device to enable, and the [`Limits`] that the driver states.

use vulkano::device::physical::{DriverId, PhysicalDevice, PhysicalDeviceType, SubgroupFeatures};
use vulkano::device::{DeviceExtensions, DeviceFeatures};

use crate::gpu::limits::{Features, Limits};
use crate::gpu::tuning;

pub(super) const EXTENSIONS: DeviceExtensions = DeviceExtensions {
    ext_calibrated_timestamps: true,
    ext_shader_atomic_float: true,
    ext_subgroup_size_control: true,
    khr_shader_subgroup_uniform_control_flow: true,
    ..DeviceExtensions::empty()
};

pub(super) const FEATURES: DeviceFeatures = DeviceFeatures {
    buffer_device_address: true,
    compute_full_subgroups: true,
    subgroup_size_control: true,
    host_query_reset: true,
    timeline_semaphore: true,
    shader_int64: true,
    shader_subgroup_extended_types: true,
    shader_subgroup_uniform_control_flow: true,
    shader_float64: true,
    storage_buffer8_bit_access: true,
    storage_buffer16_bit_access: true,
    shader_buffer_int64_atomics: true,
    shader_buffer_float32_atomic_add: true,
    shader_buffer_float64_atomic_add: true,
    ..DeviceFeatures::empty()
};

impl Limits {
    pub(super) fn of(physical: &PhysicalDevice) -> Self {
        let (properties, has) = (physical.properties(), physical.supported_features());
        let largest_heap = physical.memory_properties().memory_heaps.iter().map(|heap| heap.size);
        let largest = [largest_heap.max(), properties.max_buffer_size];
        // Some devices can only keep subnormals at every width or at none.
        let keeps_subnormals = |can: Option<bool>| {
            let are_alike = properties.shader_denorm_preserve_float32
                == properties.shader_denorm_preserve_float64;
            let are_independent = properties.denorm_behavior_independence
                != Some(vulkano::device::physical::ShaderFloatControlsIndependence::None);
            can == Some(true) && (are_alike || are_independent)
        };
        // Shuffles of any scalar, in subgroups that are full and come together again after a branch.
        let shuffles = SubgroupFeatures::BASIC
            | SubgroupFeatures::SHUFFLE
            | SubgroupFeatures::VOTE
            | SubgroupFeatures::BALLOT;
        // Lavapipe runs a subgroup as one vector, which never comes apart.
        let is_lavapipe = properties.driver_id == Some(DriverId::MesaLLVMpipe);
        let has_subgroups = properties.subgroup_size.is_some_and(|lanes| lanes > 1)
            && properties.subgroup_supported_operations.is_some_and(|it| it.contains(shuffles))
            && physical.supported_extensions().ext_subgroup_size_control
            && has.compute_full_subgroups
            && has.shader_subgroup_extended_types
            && (has.shader_subgroup_uniform_control_flow || is_lavapipe);
        Self {
            features: Features {
                float64: has.shader_float64,
                int64_atomics: has.shader_buffer_int64_atomics,
                storage_8: has.storage_buffer8_bit_access,
                storage_16: has.storage_buffer16_bit_access,
                float32_atomic_add: has.shader_buffer_float32_atomic_add,
                float64_atomic_add: has.shader_buffer_float64_atomic_add,
                reconverges: has.shader_subgroup_uniform_control_flow,
                runs_in_step: is_lavapipe,
                preserve_subnormals_32: keeps_subnormals(properties.shader_denorm_preserve_float32),
                preserve_subnormals_64: keeps_subnormals(properties.shader_denorm_preserve_float64),
                preserve_special_floats_32: properties.shader_signed_zero_inf_nan_preserve_float32
                    == Some(true),
                preserve_special_floats_64: properties.shader_signed_zero_inf_nan_preserve_float64
                    == Some(true),
                ..Features::default()
            },
            calibrates: physical.supported_extensions().ext_calibrated_timestamps,
            submission_nanos: match properties.device_type {
                // A software device has no display watchdog.
                PhysicalDeviceType::Cpu => f32::INFINITY,
                _ => tuning::SUBMISSION_NANOS,
            },
            workgroups: properties.max_compute_work_group_count[0],
            workgroup_size: properties.max_compute_work_group_size[0]
                .min(properties.max_compute_work_group_invocations),
            shared_bytes: properties.max_compute_shared_memory_size,
            push_words: properties.max_push_constants_size.min(tuning::MAX_PUSH_BYTES) as usize / 8,
            allocation_bytes: (largest.into_iter().chain([properties.max_memory_allocation_size]))
                .flatten()
                .min()
                .unwrap_or(0),
            truncates_loops: is_lavapipe,
            has_subgroups,
            lanes: properties.subgroup_size.unwrap_or(1),
            // On the host's cores, a waiting tile takes processor time from the tile that it waits
            // for.
            scans_in_one_pass: has_subgroups
                && has.shader_buffer_int64_atomics
                && properties.device_type != PhysicalDeviceType::Cpu,
            scan_polls: tuning::SCAN_POLLS,
            scans_backwards: false,
            treats_launches_as_large: false,
        }
    }
}
