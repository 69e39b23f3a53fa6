//! The type [`Gpu`].

use std::sync::Arc;
use std::{fmt, mem, thread};

use wakeline_core::events::FenceCause;
use wakeline_core::{Error, ErrorKind, Result};

use super::limits::Limits;
use super::vulkan::{Device, DeviceMemory, Heap, Stream};
use super::{process, sort};
use crate::gpu::vulkan::fork;
use crate::instance::{Backend, FenceOnDrop, Instance, fence_events};
use crate::memory::Window;
use crate::space::ExecutionSpace;

/// A Vulkan device as an execution space. A launch returns once its kernel is queued, and a fault
/// is reported by the next fence. Dropping an instance's last clone waits for its work.
///
/// A fault that no call has reported causes a panic when the instance and the views that it wrote
/// have all been dropped, or else the exit status 101.
///
/// A process uses one device: the best one, or the one that `WAKELINE_DEVICE` gives by its
/// position or by part of its name.
///
/// ```no_run
/// use wakeline::prelude::*;
///
/// let exec = Gpu::new()?;
/// let x = exec.view::<f32>("x", 3)?;
/// exec.fill(&x, 0.5)?;
/// assert_eq!(x.to_vec()?, [0.5; 3]);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    pub(super) shared: Arc<GpuState>,
    /// `None` in the handles that views keep, so that dropping a view never waits.
    pub(super) _fence: Option<Arc<FenceOnDrop<Self>>>,
}

/// What some devices lack. Ask with [`Gpu::supports`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GpuFeature {
    /// `f64` in kernels, fills and copies between views. Without it they give `Unsupported`.
    F64,
    /// An `Atomic` of a 64-bit number. Without it the launch gives `Unsupported`.
    Atomics64,
    /// Subnormal `f32`s in arithmetic. Without it they may count as zero.
    SubnormalF32,
    /// Timers and profiles of the device's work. Without it they give `Unsupported`.
    Timing,
}

pub(super) struct GpuState {
    pub(super) instance: Instance,
    pub(super) stream: Arc<Stream>,
}

/// Panics if the instance has a fault that was never reported. No handle or view is left to report
/// it, and a test that looked only at events must still fail.
impl Drop for GpuState {
    fn drop(&mut self) {
        if fork::is_child() {
            // The stream's resources belong to the parent process.
            return mem::forget(Arc::clone(&self.stream));
        }
        sort::storage::release(self.instance.id);
        match self.stream.faults.take_abandoned() {
            Some(fault) if thread::panicking() => eprintln!("{}", process::unreported(&fault)),
            Some(fault) => panic!("{}", process::unreported(&fault)),
            None => {}
        }
    }
}

impl Gpu {
    /// A new instance on the process's device. The first call opens the device, and so does the
    /// first call after the device has been lost.
    ///
    /// # Errors
    /// `NoDevice` if there is no Vulkan driver, no device with Vulkan 1.2 and 64-bit integers, or
    /// none that `WAKELINE_DEVICE` names; and in a child that was forked after the device was opened.
    pub fn new() -> Result<Self> {
        let (device, limits) = process::device()?;
        Self::with_limits(device, limits)
    }

    pub(super) fn with_limits(device: &'static Device, limits: Limits) -> Result<Self> {
        let stream = Stream::new(device, limits)?;
        let shared = Arc::new(GpuState { instance: Instance::new(), stream });
        let detached = Self { shared: Arc::clone(&shared), _fence: None };
        Ok(Self { shared, _fence: Some(Arc::new(FenceOnDrop(detached))) })
    }

    /// The device's name, as its driver gives it.
    pub fn device_name(&self) -> &str {
        &self.stream().device.name
    }

    /// Whether the device has an optional feature.
    ///
    /// ```no_run
    /// use wakeline::{Gpu, GpuFeature};
    ///
    /// let precision = if Gpu::new()?.supports(GpuFeature::F64) { "double" } else { "single" };
    /// println!("solving in {precision} precision");
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn supports(&self, feature: GpuFeature) -> bool {
        let features = &self.stream().limits.features;
        match feature {
            GpuFeature::F64 => features.float64,
            GpuFeature::Atomics64 => features.int64_atomics,
            GpuFeature::SubnormalF32 => features.exact_32.subnormals || !features.may_flush_32,
            GpuFeature::Timing => self.stream().device.can_stamp(),
        }
    }

    /// The most threads that [`workgroup_size`](crate::Bound::workgroup_size) may ask for.
    pub fn max_workgroup_size(&self) -> u32 {
        self.stream().limits.workgroup_size
    }

    /// The size of the largest view that the device allows, in bytes. Less may be free.
    pub fn max_view_bytes(&self) -> u64 {
        self.stream().limits.allocation_bytes
    }

    pub(super) fn stream(&self) -> &Arc<Stream> {
        &self.shared.stream
    }

    /// Fails unless this instance can use the view. Its address means nothing on another device, or
    /// in a forked child.
    pub(super) fn check_reach(&self, view: &Window<Self>) -> Result<()> {
        fork::check()?;
        if view.buffer.memory.is_on(self.stream().device) {
            return Ok(());
        }
        let view = &view.buffer.label;
        let message = format!("view {view:?} or this instance is from a device that has been lost");
        Err(Error::new(ErrorKind::DeviceLost, message))
    }

    /// Like [`allocate_block`](Self::allocate_block), for a size that may be over the device's limit.
    pub(super) fn allocate_within_limit(
        &self,
        heap: Heap,
        bytes: u64,
    ) -> Result<Arc<DeviceMemory>> {
        let most = self.stream().limits.allocation_bytes;
        if bytes > most {
            let message = format!("this device allocates at most {most} bytes at once");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        self.allocate_block(heap, bytes)
    }

    /// Allocates a block. If the device refuses, this releases the memory that is kept for sorts, waits
    /// for all queued work, which may be keeping dropped memory alive, and tries once more.
    pub(super) fn allocate_block(&self, heap: Heap, bytes: u64) -> Result<Arc<DeviceMemory>> {
        let device = self.stream().device;
        fork::check()?;
        DeviceMemory::new(device, heap, bytes).or_else(|_| {
            let fence = fence_events(self.instance(), "out of memory", FenceCause::OutOfMemory);
            sort::storage::release_all();
            device.drain_all();
            drop(fence);
            DeviceMemory::new(device, heap, bytes)
        })
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("id", &self.id()).field("device", &self.device_name()).finish()
    }
}

impl Window<Gpu> {
    /// The device address of the first element.
    pub(super) fn address(&self) -> u64 {
        self.buffer.memory.address() + (self.layout.offset * self.buffer.element_bytes) as u64
    }
}
