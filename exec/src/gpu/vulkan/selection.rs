//! Opens Vulkan and chooses the device.

use std::cmp::Reverse;
use std::sync::Arc;
use std::{env, process};

use vulkano::device::QueueFlags;
use vulkano::device::physical::{PhysicalDevice, PhysicalDeviceType};
use vulkano::instance::debug::{
    DebugUtilsMessageSeverity, DebugUtilsMessageType, DebugUtilsMessenger,
    DebugUtilsMessengerCallback, DebugUtilsMessengerCreateInfo, ValidationFeatureEnable,
};
use vulkano::instance::{Instance, InstanceCreateFlags, InstanceCreateInfo};
use vulkano::{Validated, Version, VulkanError, VulkanLibrary};
use wakeline_core::{Error, ErrorKind, Result};

use super::errors::no_device;
use crate::gpu::tuning;

const CHOICE: &str = "WAKELINE_DEVICE";
const VALIDATE: &str = "WAKELINE_VALIDATE";
const VALIDATION_LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// The device that the environment names, or else the best one that can run kernels.
pub fn physical_device() -> Result<Arc<PhysicalDevice>> {
    let devices: Vec<_> = instance()?
        .enumerate_physical_devices()
        .map_err(|cause| no_device(format_args!("no Vulkan driver has a device ({cause})")))?
        .collect();
    let candidates: Vec<_> = devices.iter().map(|device| Candidate::of(device)).collect();
    let chosen = choose(&candidates, env::var(CHOICE).unwrap_or_default().trim())?;
    Ok(Arc::clone(&devices[chosen]))
}

/// The family of queues to compute on.
pub fn queue_family(device: &PhysicalDevice) -> Option<usize> {
    let families = device.queue_family_properties().iter();
    best_family(
        families.map(|it| (it.queue_flags, it.timestamp_valid_bits.is_some(), it.queue_count)),
    )
}

/// Takes each family's flags, whether it has time stamps, and its number of queues. On some devices
/// the family that also draws has one queue, which instances would share with the display.
fn best_family(families: impl Iterator<Item = (QueueFlags, bool, u32)>) -> Option<usize> {
    let computing = families.enumerate().filter(|(_, it)| it.0.contains(QueueFlags::COMPUTE));
    let best = computing.max_by_key(|&(at, (flags, can_stamp, queues))| {
        (
            can_stamp,
            queues.min(tuning::MAX_QUEUES),
            !flags.contains(QueueFlags::GRAPHICS),
            Reverse(at),
        )
    });
    best.map(|(at, _)| at)
}

fn instance() -> Result<Arc<Instance>> {
    let library = VulkanLibrary::new()
        .map_err(|cause| no_device(format_args!("no Vulkan loader is installed ({cause})")))?;
    let mut info = InstanceCreateInfo {
        flags: InstanceCreateFlags::ENUMERATE_PORTABILITY,
        max_api_version: Some(Version::V1_2),
        ..Default::default()
    };
    if env::var_os(VALIDATE).is_some_and(|value| !value.is_empty() && value != "0") {
        let mut layers = library.layer_properties().into_iter().flatten();
        if !layers.any(|layer| layer.name() == VALIDATION_LAYER) {
            let message = format!("{VALIDATE} is set, but {VALIDATION_LAYER} is not installed");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        validate(&mut info);
    }
    Instance::new(library, info).map_err(|cause| match cause {
        Validated::Error(VulkanError::IncompatibleDriver) => {
            no_device("no Vulkan driver is installed")
        }
        cause => no_device(format_args!("no Vulkan driver would start ({cause:?})")),
    })
}

/// Makes each later message of the validation layer fatal. This comes after the device is open,
/// since a layer that is older than the driver objects to the queries for its newest features.
pub fn heed_validation(instance: &Arc<Instance>) -> Result<()> {
    if instance.enabled_extensions().ext_debug_utils {
        let messenger = DebugUtilsMessenger::new(Arc::clone(instance), aborting_messenger());
        // The instance is never destroyed, so its messenger is not either.
        std::mem::forget(messenger.map_err(no_device)?);
    }
    Ok(())
}

fn validate(info: &mut InstanceCreateInfo) {
    info.enabled_layers.push(VALIDATION_LAYER.into());
    info.enabled_extensions.ext_debug_utils = true;
    info.enabled_extensions.ext_validation_features = true;
    info.enabled_validation_features.push(ValidationFeatureEnable::SynchronizationValidation);
}

/// A message can come from a drop or another thread, where only an abort fails the test.
fn aborting_messenger() -> DebugUtilsMessengerCreateInfo {
    // SAFETY: the callback makes no Vulkan call.
    let callback = unsafe {
        DebugUtilsMessengerCallback::new(|_, _, data| {
            // Not `eprintln!`: the test harness would hold that back, and the abort lose it.
            let line = format!("Vulkan validation failed: {}\n", data.message);
            let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
            process::abort()
        })
    };
    DebugUtilsMessengerCreateInfo {
        message_severity: DebugUtilsMessageSeverity::ERROR | DebugUtilsMessageSeverity::WARNING,
        message_type: DebugUtilsMessageType::VALIDATION,
        ..DebugUtilsMessengerCreateInfo::user_callback(callback)
    }
}

struct Candidate {
    name: String,
    /// Higher is better. A device that runs on the host's cores has 0.
    rank: u8,
    has_f64: bool,
    lacks: Option<&'static str>,
}

impl Candidate {
    fn of(device: &PhysicalDevice) -> Self {
        let features = device.supported_features();
        let needs = [
            (device.api_version() >= Version::V1_2, "Vulkan 1.2"),
            (features.timeline_semaphore, "timelineSemaphore"),
            (features.buffer_device_address, "bufferDeviceAddress"),
            (features.host_query_reset, "hostQueryReset"),
            (features.shader_int64, "shaderInt64"),
            (queue_family(device).is_some(), "a compute queue"),
        ];
        Self {
            name: device.properties().device_name.clone(),
            rank: match device.properties().device_type {
                PhysicalDeviceType::DiscreteGpu => 3,
                PhysicalDeviceType::IntegratedGpu => 2,
                PhysicalDeviceType::VirtualGpu => 1,
                _ => 0,
            },
            has_f64: features.shader_float64,
            lacks: needs.into_iter().find(|(has, _)| !has).map(|(_, name)| name),
        }
    }
}

/// `wanted` is empty, a position in the driver's list, or part of a name in any letter case.
fn choose(candidates: &[Candidate], wanted: &str) -> Result<usize> {
    let is_wanted = |&(at, candidate): &(usize, &Candidate)| match wanted.parse::<usize>() {
        Ok(position) if position < candidates.len() => at == position,
        Ok(..10) => false,
        _ => candidate.name.to_lowercase().contains(&wanted.to_lowercase()),
    };
    let best = (candidates.iter().enumerate().rev().filter(is_wanted))
        .max_by_key(|(_, it)| (it.lacks.is_none(), it.rank > 0, it.has_f64, it.rank));
    match best {
        Some((at, Candidate { lacks: None, .. })) => Ok(at),
        Some((_, Candidate { name, lacks: Some(feature), .. })) => {
            Err(no_device(format_args!("the Vulkan device \"{name}\" lacks {feature}")))
        }
        None if candidates.is_empty() => Err(no_device("no Vulkan driver has a device")),
        None => {
            let names = candidates.iter().enumerate().map(|(at, c)| format!("{at}: {}", c.name));
            let names = names.collect::<Vec<_>>().join(", ");
            Err(no_device(format_args!("{CHOICE}={wanted} fits none of the devices ({names})")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> Vec<Candidate> {
        let device =
            |name: &str, rank, lacks| Candidate { name: name.into(), rank, has_f64: true, lacks };
        vec![
            device("llvmpipe (LLVM 15)", 0, None),
            device("Old Card", 3, Some("shaderInt64")),
            device("GeForce 4090", 3, None),
            device("GeForce 4090", 3, None),
        ]
    }

    #[test]
    fn the_first_capable_device_of_the_best_kind_is_the_default() {
        assert_eq!(choose(&machine(), "").unwrap(), 2);
    }

    #[test]
    fn hardware_with_f64_comes_first_and_software_last() {
        let device = |rank, has_f64| Candidate { name: String::new(), rank, has_f64, lacks: None };
        assert_eq!(choose(&[device(3, false), device(2, true)], "").unwrap(), 1);
        assert_eq!(choose(&[device(0, true), device(2, false)], "").unwrap(), 1);
    }

    #[test]
    fn the_family_with_time_stamps_and_the_most_queues_is_chosen() {
        let (compute, draw) = (QueueFlags::COMPUTE, QueueFlags::GRAPHICS | QueueFlags::COMPUTE);
        let best = |families: [_; 2]| best_family(families.into_iter());
        assert_eq!(best([(draw, true, 1), (compute, true, 4)]), Some(1));
        assert_eq!(best([(draw, true, 1), (compute, true, 1)]), Some(1));
        assert_eq!(best([(draw, true, 1), (compute, false, 4)]), Some(0));
        assert_eq!(best([(draw, true, 2), (compute, true, 1)]), Some(0));
        assert_eq!(best([(QueueFlags::TRANSFER, true, 8); 2]), None);
    }

    #[test]
    fn a_position_or_part_of_a_name_chooses() {
        assert_eq!(choose(&machine(), "3").unwrap(), 3);
        assert_eq!(choose(&machine(), "LLVMpipe").unwrap(), 0);
        assert_eq!(choose(&machine(), "4090").unwrap(), 2);
    }

    #[test]
    fn a_bad_choice_names_the_cause() {
        let message = |wanted| choose(&machine(), wanted).unwrap_err().to_string();
        assert_eq!(message("old"), "the Vulkan device \"Old Card\" lacks shaderInt64");
        assert!(message("4").starts_with("WAKELINE_DEVICE=4 fits none of the devices (0: llvm"));
        assert_eq!(choose(&[], "").unwrap_err().kind(), ErrorKind::NoDevice);
    }
}
