//! Builds the errors that come from the driver.

use std::fmt;

use wakeline_core::{Error, ErrorKind};

/// The error for a driver call that should not have failed.
pub(super) fn driver_failure(doing: &'static str) -> impl Fn(ash::vk::Result) -> Error {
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

pub(super) fn no_device(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::NoDevice, cause)
}
