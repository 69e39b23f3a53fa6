//! An open Vulkan device.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ash::vk;
use vulkano::VulkanObject;
use vulkano::device::physical::PhysicalDeviceType;
use vulkano::device::{DeviceCreateInfo, Queue, QueueCreateInfo};
use wakeline_core::Result;

use super::allocator::Allocator;
use super::capabilities::{EXTENSIONS, FEATURES};
use super::clock::Clock;
use super::errors::{driver_failure, no_device};
use super::pipeline_cache::PipelineCache;
use super::selection;
use super::submitter::Submitter;
use crate::gpu::limits::Limits;
use crate::gpu::tuning;

/// A device is never destroyed, since views and instances may outlive its loss.
pub struct Device {
    pub name: String,
    /// The limits as the driver states them. No float operation counts as exact until it has been
    /// probed.
    pub limits: Limits,
    /// Whether it runs on the host's cores, where a spinning wait would slow it.
    pub is_software: bool,
    pub(super) raw: ash::Device,
    pub(super) allocator: Allocator,
    /// Shaders take everything through push constants, so one layout serves them all.
    pub(super) layout: vk::PipelineLayout,
    pub(super) pipeline_cache: Option<PipelineCache>,
    pub(super) family: u32,
    pub(super) clock: Clock,
    pub(super) submitter: Submitter,

    /// Semaphores for reuse, each with its current value.
    pub(super) spare_semaphores: Mutex<Vec<(vk::Semaphore, u64)>>,
    queues: Vec<Arc<Queue>>,
    next_queue: AtomicUsize,
    is_lost: AtomicBool,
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
        self.submitter.streams().iter().for_each(|stream| stream.drain_quietly());
    }

    pub fn open() -> Result<Self> {
        let physical = selection::physical_device()?;
        let properties = physical.properties();
        let name = properties.device_name.clone();
        let family = selection::queue_family(&physical).expect("the choice checked for one");
        let family_properties = &physical.queue_family_properties()[family];
        let queue_count = family_properties.queue_count.min(tuning::MAX_QUEUES) as usize;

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
        selection::heed_validation(device.instance())?;
        // SAFETY: the allocator keeps `device` alive, and `Self` is never dropped.
        let raw = unsafe { ash::Device::load(&device.instance().fns().v1_0, device.handle()) };

        let limits = Limits::of(&physical);
        let pushed = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(limits.push_words as u32 * 8)];
        let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&pushed);
        // SAFETY: `Limits::of` keeps `push_words` within the device's limit on push constants.
        let layout = unsafe { raw.create_pipeline_layout(&layout, None) }
            .map_err(driver_failure("to create a pipeline layout"))?;

        Ok(Self {
            is_software: properties.device_type == PhysicalDeviceType::Cpu,
            clock: Clock::new(Arc::clone(&device), family_properties.timestamp_valid_bits),
            allocator: Allocator::new(device),
            pipeline_cache: PipelineCache::of(&physical),
            family: family as u32,
            submitter: Submitter::default(),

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

    /// Hands out the queues in turn, so that instances made together can run side by side.
    pub(super) fn next_queue(&self) -> &Arc<Queue> {
        &self.queues[self.next_queue.fetch_add(1, Ordering::Relaxed) % self.queues.len()]
    }

    /// Lets submitted work finish and keeps every queue locked. For the end of the process, when
    /// a driver that is still working would crash.
    pub fn close(&self) {
        self.submitter.stop();
        for queue in &self.queues {
            queue.with(|mut queue| {
                let _ = queue.wait_idle();
                std::mem::forget(queue);
            });
        }
    }
}
