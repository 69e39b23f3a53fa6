//! How far a stream has got, and what went wrong on the way.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use ash::vk;

use super::{Device, driver_failure};
use crate::{Error, Result};

/// Polling sees the end of a batch some 30 us sooner than the driver's wait. A lost device would
/// be polled for ever, so polling stops when that gain has become small.
const POLL_FOR: Duration = Duration::from_millis(20);

const SPINS_PER_POLL: u32 = 8;

/// Outlives its stream for as long as other streams wait on it.
pub struct Timeline {
    device: &'static Device,
    pub semaphore: vk::Semaphore,
    /// Whether another stream has waited on it.
    pub is_awaited: AtomicBool,
    /// The first kernel fault of each batch, in order, until somebody is told.
    faults: Mutex<Vec<(u64, Error)>>,
}

impl Timeline {
    pub fn new(device: &'static Device) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        let semaphore = unsafe { device.raw.create_semaphore(&info, None) }
            .map_err(driver_failure("to create a semaphore"))?;
        Ok(Self { device, semaphore, is_awaited: false.into(), faults: Mutex::default() })
    }

    /// The last batch that has finished.
    pub fn reached(&self) -> Result<u64> {
        // SAFETY: the semaphore lives as long as `self`.
        unsafe { self.device.raw.get_semaphore_counter_value(self.semaphore) }
            .map_err(driver_failure("to report its progress"))
    }

    /// Waits for a batch that has been submitted.
    pub fn wait(&self, batch: u64) -> Result<()> {
        let start = Instant::now();
        while !self.device.is_software && start.elapsed() < POLL_FOR {
            if self.reached()? >= batch {
                return Ok(());
            }
            // The attendant and other launchers need the driver too.
            (0..SPINS_PER_POLL).for_each(|_| std::hint::spin_loop());
        }
        let (semaphores, values) = ([self.semaphore], [batch]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: as in `reached`.
        unsafe { self.device.raw.wait_semaphores(&info, u64::MAX) }
            .map_err(driver_failure("to finish its work"))
    }

    pub fn note_fault(&self, batch: u64, fault: Error) {
        self.faults.lock().unwrap().push((batch, fault));
    }

    /// Reports the first fault up to this batch, once. Later batches keep theirs for whoever waits
    /// for them.
    pub fn take_fault(&self, last_batch: u64) -> Result<()> {
        let mut faults = self.faults.lock().unwrap();
        let awaited = faults.partition_point(|(batch, _)| *batch <= last_batch);
        faults.drain(..awaited).next().map_or(Ok(()), |(_, fault)| Err(fault))
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        if let Err(fault) = self.take_fault(u64::MAX) {
            eprintln!("wakeline: no fence was left to report that {fault}");
        }
        // Lavapipe's queue thread lets go of a batch's waits after the batch is seen to finish.
        if self.device.is_software && *self.is_awaited.get_mut() {
            return;
        }
        // SAFETY: every batch that signals or awaits it holds `self` until it has finished.
        unsafe { self.device.raw.destroy_semaphore(self.semaphore, None) };
    }
}
