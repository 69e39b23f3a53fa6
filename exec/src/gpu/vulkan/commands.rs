//! The command buffers of one recording. A new one begins when the last has enough work for one
//! submission. Barriers reach from each to the next, since all go to one queue in order.

use ash::vk;
use wakeline_core::{Error, Result};

use super::device::Device;
use super::errors::driver_failure;

#[derive(Clone, Copy, PartialEq)]
pub enum CommandLevel {
    /// Submitted once, then reused.
    Batch,
    /// Run from any number of batches.
    Replay,
}

pub struct Commands {
    device: &'static Device,
    pub level: CommandLevel,
    /// The estimated time that one buffer may take, in nanoseconds.
    pub budget: f32,
    pool: vk::CommandPool,
    /// In order, each with its estimated time. The last is being recorded, until `end`.
    parts: Vec<(vk::CommandBuffer, f32)>,
    spare: Vec<vk::CommandBuffer>,
    /// The pipeline that is bound in the last buffer.
    pub bound: vk::Pipeline,
    /// Kept for `end`, so that recording a command cannot fail halfway.
    failure: Option<Error>,
}

impl Commands {
    pub fn new(device: &'static Device, level: CommandLevel, budget: f32) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.family);
        // SAFETY: `device.family` is the queue family that the device was opened with.
        let pool = unsafe { device.raw.create_command_pool(&info, None) }
            .map_err(driver_failure("to create a command pool"))?;
        let (parts, spare, bound) = (Vec::new(), Vec::new(), vk::Pipeline::null());
        let mut commands = Self { device, level, budget, pool, parts, spare, bound, failure: None };
        commands.begin()?;
        Ok(commands)
    }

    /// The buffer that is being recorded.
    pub fn current(&self) -> vk::CommandBuffer {
        self.parts[self.parts.len() - 1].0
    }

    pub fn parts(&self) -> &[(vk::CommandBuffer, f32)] {
        &self.parts
    }

    /// Counts a command of this estimated duration, and first starts a new buffer if the current
    /// one would exceed the budget.
    pub fn reserve(&mut self, nanos: f32) {
        let (full, used) = self.parts[self.parts.len() - 1];
        if used > 0.0 && used + nanos > self.budget && self.failure.is_none() {
            self.failure = self.begin().and_then(|()| self.end_buffer(full)).err();
        }
        self.parts.last_mut().expect("a buffer has been begun").1 += nanos;
    }

    fn begin(&mut self) -> Result<()> {
        let (level, usage) = match self.level {
            CommandLevel::Batch => {
                (vk::CommandBufferLevel::PRIMARY, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
            }
            CommandLevel::Replay => {
                (vk::CommandBufferLevel::SECONDARY, vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            }
        };
        let (raw, failed) = (&self.device.raw, driver_failure("to begin a command buffer"));
        let one = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        let buffer = match self.spare.pop() {
            Some(buffer) => buffer,
            // SAFETY: `&mut self` excludes other users of the pool.
            None => unsafe { raw.allocate_command_buffers(&one.level(level)) }.map_err(&failed)?[0],
        };
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let info =
            vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance).flags(usage);
        // SAFETY: the buffer is new, or its pool has been reset since its last use.
        unsafe { raw.begin_command_buffer(buffer, &info) }.map_err(failed)?;
        self.parts.push((buffer, 0.0));
        self.bound = vk::Pipeline::null();
        Ok(())
    }

    pub fn end(&mut self) -> Result<()> {
        self.failure.take().map_or_else(|| self.end_buffer(self.current()), Err)
    }

    fn end_buffer(&mut self, buffer: vk::CommandBuffer) -> Result<()> {
        // SAFETY: both callers pass a buffer that has been begun, and neither passes one twice.
        unsafe { self.device.raw.end_command_buffer(buffer) }
            .map_err(driver_failure("to end a command buffer"))
    }

    /// Begins again with no commands.
    ///
    /// # Safety
    /// The device has finished with the buffers.
    pub unsafe fn reset(&mut self) -> Result<()> {
        // SAFETY: no buffer is pending, and `&mut self` excludes other users of the pool.
        unsafe {
            self.device.raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())
        }
        .map_err(driver_failure("to reset a command buffer"))?;
        self.spare.extend(self.parts.drain(..).map(|(buffer, _)| buffer));
        self.failure = None;
        self.begin()
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // SAFETY: a stream keeps each submitted recording until the device has finished with it.
        unsafe { self.device.raw.destroy_command_pool(self.pool, None) };
    }
}
