//! The timeline semaphore that says how many of a stream's batches have finished.

use std::time::Instant;

use ash::vk;
use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::device::Device;
use super::errors::driver_failure;
use crate::gpu::tuning;

const MOST_BATCHES: u64 = 1 << 48;

pub struct Timeline {
    device: &'static Device,
    pub semaphore: vk::Semaphore,
    /// The value at which an earlier stream left the semaphore.
    start: u64,
}

impl Timeline {
    pub fn new(device: &'static Device) -> Result<Self> {
        let spare = lock(&device.spare_semaphores).pop();
        let (semaphore, start) = spare.map_or_else(|| create(device).map(|it| (it, 0)), Ok)?;
        Ok(Self { device, semaphore, start })
    }

    /// The semaphore's value once this batch has finished.
    pub fn value(&self, batch: u64) -> u64 {
        self.start + batch
    }

    /// The last batch that has finished.
    pub fn reached(&self) -> Result<u64> {
        // SAFETY: the semaphore lives as long as `self`.
        let value = unsafe { self.device.raw.get_semaphore_counter_value(self.semaphore) };
        Ok(value.map_err(driver_failure("to report its progress"))?.wrapping_sub(self.start))
    }

    /// Waits for a batch that has been submitted.
    pub fn wait(&self, batch: u64) -> Result<()> {
        let start = Instant::now();
        while !self.device.is_software && start.elapsed() < tuning::POLL_FOR {
            if self.reached()? >= batch {
                return Ok(());
            }
            // The submitter and other threads need the driver too.
            (0..tuning::SPINS_PER_POLL).for_each(|_| std::hint::spin_loop());
        }
        let (semaphores, values) = ([self.semaphore], [self.value(batch)]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is never destroyed, and each list has one entry.
        unsafe { self.device.raw.wait_semaphores(&info, u64::MAX) }
            .map_err(driver_failure("to finish its work"))
    }
}

fn create(device: &Device) -> Result<vk::Semaphore> {
    let mut kind =
        vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    // SAFETY: the device was chosen for having timeline semaphores, and was opened with them
    // enabled.
    unsafe { device.raw.create_semaphore(&info, None) }
        .map_err(driver_failure("to create a semaphore"))
}

/// Keeps the semaphore for reuse. Destroying it is not safe on lavapipe, which still uses a batch's
/// semaphores after the batch is seen to finish. Reuse is safe, since every batch that signals or
/// awaits it kept this stream alive until it finished.
impl Drop for Timeline {
    fn drop(&mut self) {
        // A lost device may have set its counters to the greatest value.
        if let Ok(reached @ ..MOST_BATCHES) = self.reached() {
            lock(&self.device.spare_semaphores).push((self.semaphore, self.value(reached)));
        }
    }
}
