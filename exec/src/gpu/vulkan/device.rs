//! An open Vulkan device.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ash::vk;
use vulkano::VulkanObject;
use vulkano::device::physical::{DriverId, PhysicalDevice, PhysicalDeviceType, SubgroupFeatures};
use vulkano::device::{DeviceCreateInfo, DeviceExtensions, DeviceFeatures, Queue, QueueCreateInfo};
use wakeline_core::Result;

use super::attendant::Attendant;
use super::clock::Clock;
use super::memory::Allocator;
use super::{Recording, choice, driver_failure, no_device};
use crate::gpu::spirv::Features;

/// A twentieth of the shortest limit that a display's watchdog is known to set.
const SUBMISSION_NANOS: f32 = 1e8;
/// Some milliseconds, which is far longer than a tile takes once it has started.
const SCAN_POLLS: u32 = 1 << 14;
const MOST_PUSH_BYTES: u32 = 256;

/// Never destroyed, since views and instances may outlive its loss.
pub struct Device {
    pub name: String,
    /// As the driver states them, with no float operation taken to be exact.
    pub limits: Limits,
    /// Runs on the host's cores, so waiting by spinning would slow it.
    pub is_software: bool,
    pub(super) raw: ash::Device,
    pub(super) allocator: Allocator,
    /// Shaders take everything through push constants, so one layout serves them all.
    pub(super) layout: vk::PipelineLayout,
    pub(super) family: u32,
    pub(super) clock: Clock,
    pub(super) attendant: Attendant,
    pub(super) spare_replays: Mutex<Vec<Recording>>,
    /// Each with its value.
    pub(super) spare_semaphores: Mutex<Vec<(vk::Semaphore, u64)>>,
    queues: Vec<Arc<Queue>>,
    next_queue: AtomicUsize,
    is_lost: AtomicBool,
}

/// What launches must stay within. Tests shrink it, since software drivers ignore their own.
#[derive(Clone, Copy)]
pub struct Limits {
    pub features: Features,
    /// The device can tell its time without queueing.
    pub calibrates: bool,
    /// The estimated time at which a submission ends.
    pub submission_nanos: f32,
    pub workgroups: u32,
    pub workgroup_size: u32,
    pub shared_bytes: u32,
    pub push_words: usize,
    pub allocation_bytes: u64,
    /// The driver ends an invocation's loops, without a word, after some 65,000 turns.
    pub cuts_loops: bool,
    /// The threads of a subgroup.
    pub lanes: u32,
    /// The device has what a scan in one pass needs, and is of a kind that gains from it.
    pub chains_workgroups: bool,
    /// How often a tile of such a scan looks for an earlier tile's total before it computes that itself.
    pub scan_polls: u32,
    /// Gives the last tile of such a scan to the first workgroup. Tests set it to get the worst order.
    pub scans_backwards: bool,
}

impl Device {
    pub fn can_stamp(&self) -> bool {
        self.clock.check().is_ok()
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    pub(super) fn note_loss(&self) {
        self.is_lost.store(true, Ordering::Relaxed);
    }

    /// Waits for every stream, which frees the memory that only their work holds.
    pub fn drain_all(&self) {
        for stream in self.attendant.streams() {
            // The stream keeps a failure for its own users.
            let _ = stream.drain();
        }
    }

    pub fn open() -> Result<Self> {
        let physical = choice::physical_device()?;
        let properties = physical.properties();
        let name = properties.device_name.clone();
        let family = choice::queue_family(&physical).expect("the choice checked for one");
        let family_properties = &physical.queue_family_properties()[family];
        let queue_count = family_properties.queue_count.min(choice::MOST_QUEUES) as usize;

        let info = DeviceCreateInfo {
            queue_create_infos: vec![QueueCreateInfo {
                queue_family_index: family as u32,
                queues: vec![0.5; queue_count],
                ..Default::default()
            }],
            enabled_extensions: physical.supported_extensions().intersection(&EXTENSIONS),
            enabled_features: physical.supported_features().intersection(&FEATURES),
            ..Default::default()
        };
        let (device, queues) = vulkano::device::Device::new(Arc::clone(&physical), info)
            .map_err(|cause| no_device(format_args!("\"{name}\" did not open ({cause:?})")))?;
        choice::heed_validation(device.instance())?;
        // SAFETY: the allocator keeps `device` alive, and `Self` is never dropped.
        let raw = unsafe { ash::Device::load(&device.instance().fns().v1_0, device.handle()) };

        let limits = Limits::of(&physical);
        let pushed = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(limits.push_words as u32 * 8)];
        let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&pushed);
        // SAFETY: the range is within the device's limit.
        let layout = unsafe { raw.create_pipeline_layout(&layout, None) }
            .map_err(driver_failure("to create a pipeline layout"))?;

        Ok(Self {
            is_software: properties.device_type == PhysicalDeviceType::Cpu,
            clock: Clock::new(Arc::clone(&device), family_properties.timestamp_valid_bits),
            allocator: Allocator::new(device),
            family: family as u32,
            attendant: Attendant::default(),
            spare_replays: Mutex::default(),
            spare_semaphores: Mutex::default(),
            queues: queues.collect(),
            next_queue: AtomicUsize::new(0),
            is_lost: AtomicBool::new(false),
            name,
            limits,
            raw,
            layout,
        })
    }

    /// The queues in turn, so that instances made together can run side by side.
    pub(super) fn next_queue(&self) -> &Arc<Queue> {
        &self.queues[self.next_queue.fetch_add(1, Ordering::Relaxed) % self.queues.len()]
    }

    /// Lets submitted work finish and keeps every queue locked. For the end of the process, when
    /// a driver that is still working would crash.
    pub fn close(&self) {
        self.attendant.stop();
        for queue in &self.queues {
            queue.with(|mut queue| {
                let _ = queue.wait_idle();
                std::mem::forget(queue);
            });
        }
    }
}

const EXTENSIONS: DeviceExtensions = DeviceExtensions {
    ext_calibrated_timestamps: true,
    ext_shader_atomic_float: true,
    ext_subgroup_size_control: true,
    khr_shader_subgroup_uniform_control_flow: true,
    ..DeviceExtensions::empty()
};

const FEATURES: DeviceFeatures = DeviceFeatures {
    buffer_device_address: true,
    compute_full_subgroups: true,
    subgroup_size_control: true,
    host_query_reset: true,
    timeline_semaphore: true,
    shader_int64: true,
    shader_subgroup_extended_types: true,
    shader_subgroup_uniform_control_flow: true,
    shader_float64: true,
    shader_buffer_int64_atomics: true,
    shader_buffer_float32_atomic_add: true,
    shader_buffer_float64_atomic_add: true,
    ..DeviceFeatures::empty()
};

impl Limits {
    fn of(physical: &PhysicalDevice) -> Self {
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
        let shuffles = SubgroupFeatures::BASIC | SubgroupFeatures::SHUFFLE;
        let has_subgroups = properties.subgroup_size.is_some_and(|lanes| lanes > 1)
            && properties.subgroup_supported_operations.is_some_and(|it| it.contains(shuffles))
            && physical.supported_extensions().ext_subgroup_size_control
            && has.compute_full_subgroups
            && has.shader_subgroup_extended_types
            && has.shader_subgroup_uniform_control_flow;
        Self {
            features: Features {
                float64: has.shader_float64,
                int64_atomics: has.shader_buffer_int64_atomics,
                float32_atomic_add: has.shader_buffer_float32_atomic_add,
                float64_atomic_add: has.shader_buffer_float64_atomic_add,
                reconverges: has.shader_subgroup_uniform_control_flow,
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
                // No watchdog looks at the host's threads.
                PhysicalDeviceType::Cpu => f32::INFINITY,
                _ => SUBMISSION_NANOS,
            },
            workgroups: properties.max_compute_work_group_count[0],
            workgroup_size: properties.max_compute_work_group_size[0]
                .min(properties.max_compute_work_group_invocations),
            shared_bytes: properties.max_compute_shared_memory_size,
            push_words: properties.max_push_constants_size.min(MOST_PUSH_BYTES) as usize / 8,
            allocation_bytes: (largest.into_iter().chain([properties.max_memory_allocation_size]))
                .flatten()
                .min()
                .unwrap_or(0),
            cuts_loops: properties.driver_id == Some(DriverId::MesaLLVMpipe),
            lanes: properties.subgroup_size.unwrap_or(1),
            // On the host's cores, a tile that waits takes the time of the tile that it waits for.
            chains_workgroups: has_subgroups
                && has.shader_buffer_int64_atomics
                && properties.device_type != PhysicalDeviceType::Cpu,
            scan_polls: SCAN_POLLS,
            scans_backwards: false,
        }
    }
}
