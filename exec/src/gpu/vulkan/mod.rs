//! Queues work on a Vulkan device. Knows nothing of views, kernels or events.

mod arena;
mod attendant;
mod choice;
mod clock;
mod commands;
mod device;
mod faults;
pub(super) mod fork;
mod hazards;
mod ledger;
mod memory;
mod recording;
mod replayable;
mod shader;
mod slabs;
mod stream;
mod timeline;
mod workload;

pub(super) use arena::Slot;
pub(super) use clock::Stamp;
pub(super) use device::{Device, Limits};
pub(super) use ledger::{Answer, STAGE_SHIFT};
#[cfg(test)]
pub(super) use memory::REFUSALS;
pub(super) use memory::{Heap, Memory};
pub(super) use recording::{HEADER_WORDS, Recording};
pub(super) use replayable::Replayable;
pub(super) use shader::Compiled;
pub(super) use stream::Stream;

use std::fmt;

use wakeline_core::{Error, ErrorKind};

use crate::common::Access;

/// The error for a driver call that should not have failed.
fn driver_failure(doing: &'static str) -> impl Fn(ash::vk::Result) -> Error {
    use ash::vk::Result as Code;
    move |code| {
        let kind = match code {
            Code::ERROR_OUT_OF_HOST_MEMORY | Code::ERROR_OUT_OF_DEVICE_MEMORY => {
                ErrorKind::OutOfMemory
            }
            _ => ErrorKind::DeviceLost,
        };
        Error::new(kind, format_args!("the Vulkan driver failed {doing} ({code:?})"))
    }
}

fn no_device(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::NoDevice, cause)
}
