//! `Gpu`, and its side of an execution space's duties.

use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use wakeline_core::events::FenceCause;
use wakeline_core::internal::{DeviceClock, DeviceStamp};
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::{Data, Reducer};

use super::dispatch::Prepared;
use super::replay::Replay;
use super::vulkan::{Answer, Device, Heap, Limits, Memory, Stamp, Stream, fork};
use super::{plan, process, transfer};
use crate::common::{
    Backend, ExecutionSpace, Fault, FenceOnDrop, Function, HostWindow, Instance, Launch, Placement,
    Schedule, Window, Words, fence_events,
};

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
    shared: Arc<Shared>,
    /// The handles that views keep have none, so that dropping a view never waits.
    _fence: Option<Arc<FenceOnDrop<Self>>>,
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

struct Shared {
    instance: Instance,
    stream: Arc<Stream>,
}

/// Neither the instance nor any view that it wrote is left to report a fault, so a test that looked
/// only at events must fail here.
impl Drop for Shared {
    fn drop(&mut self) {
        if fork::is_child() {
            // The stream's resources are the parent's.
            return mem::forget(Arc::clone(&self.stream));
        }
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
        let shared = Arc::new(Shared { instance: Instance::new(), stream });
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

    /// An address means nothing on another device, nor in a forked child.
    fn check_reach(&self, view: &Window<Self>) -> Result<()> {
        fork::check()?;
        if view.buffer.memory.is_on(self.stream().device) {
            return Ok(());
        }
        let view = &view.buffer.label;
        let message = format!("view {view:?} or this instance is from a device that has been lost");
        Err(Error::new(ErrorKind::DeviceLost, message))
    }

    /// Allocates. If the device refuses, waits for all queued work, which may hold dropped memory,
    /// and tries once more.
    fn allocate_block(&self, heap: Heap, bytes: u64) -> Result<Arc<Memory>> {
        let device = self.stream().device;
        fork::check()?;
        Memory::new(device, heap, bytes).or_else(|_| {
            let fence = fence_events(self.instance(), "out of memory", FenceCause::OutOfMemory);
            device.drain_all();
            drop(fence);
            Memory::new(device, heap, bytes)
        })
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("id", &self.id()).field("device", &self.device_name()).finish()
    }
}

impl ExecutionSpace for Gpu {}

impl Window<Gpu> {
    /// Where shaders find its first element.
    pub(super) fn address(&self) -> u64 {
        self.buffer.memory.address() + (self.layout.offset * self.buffer.element_bytes) as u64
    }
}

impl Backend for Gpu {
    const IS_HOST: bool = false;

    type Memory = Arc<Memory>;
    type Code = ();
    type Prepared = Prepared;
    type Answer = Option<Answer>;
    type Replay = Replay;
    type Stamp = Arc<Stamp>;
    type Staging = Vec<Arc<Memory>>;

    fn instance(&self) -> &Instance {
        &self.shared.instance
    }

    fn detached(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), _fence: None }
    }

    fn sibling(&self) -> Result<Self> {
        Self::with_limits(self.stream().device, self.stream().limits)
    }

    fn memory_space(placement: Placement) -> &'static str {
        match placement {
            Placement::Space => "Device",
            Placement::SpaceAndHost => "Shared",
        }
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Arc<Memory>> {
        let (stream, bytes) = (self.stream(), bytes as u64);
        let most = stream.limits.allocation_bytes;
        if bytes > most {
            let message = format!("this device allocates at most {most} bytes at once");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        let heap = if placement == Placement::Space { Heap::Device } else { Heap::Host };
        let block = self.allocate_block(heap, bytes)?;
        stream.enqueue(bytes, |recording| {
            recording.zero(&block);
            Ok(())
        })?;
        Ok(block)
    }

    fn host_address(memory: &Arc<Memory>) -> Option<NonNull<u8>> {
        memory.mapped()
    }

    fn code_for_each<F: Function<Output = ()>>() {}

    fn code_to_reduce<F: Function<Output: Data>, R: Reducer<F::Output>>() {}

    fn code_to_scan<F: Function<Output: Data>, R: Reducer<F::Output>>() {}

    fn prepare(&self, fused: &[&Launch<'_, Self>]) -> Result<Prepared> {
        let mut views = fused.iter().flat_map(|launch| launch.windows());
        views.try_for_each(|(view, _)| self.check_reach(view))?;
        plan::prepare(self.stream().device, &self.stream().limits, fused)
    }

    unsafe fn run(
        &self,
        fused: &[&Launch<'_, Self>],
        prepared: &Prepared,
    ) -> Result<Option<Answer>> {
        self.stream().enqueue(prepared.traffic, |recording| {
            // SAFETY: `run` is given checked launches, with what `prepare` made of them.
            let slot =
                unsafe { prepared.record(fused, recording, self.stream().limits.workgroups)? }
                    .answer;
            // SAFETY: the slot is in this recording's mailbox, which outlasts its ledger's entries.
            let answer = slot.map(|slot| unsafe { recording.ledger.answer(slot) });
            recording.ledger.end_job();
            Ok(answer)
        })
    }

    fn words(&self, answer: Option<Answer>) -> Result<Words> {
        let Some(answer) = answer else { return Ok(Words::new()) };
        // The fence may have been another instance's, which leaves the batch to be retired.
        if answer.get().is_none() {
            self.stream().poll()?;
        }
        let words = answer.get().expect("the batch has been retired");
        words.as_deref().map(Words::from).map_err(Fault::report)
    }

    fn may_fuse(&self, launch: &Launch<'_, Self>) -> bool {
        // Fused kernels would share one budget of loop turns.
        !(self.stream().limits.cuts_loops
            && launch.program.is_some_and(|it| it.analysis().has_loops))
    }

    fn record(&self, schedule: &Schedule<'_, Self>) -> Result<Replay> {
        Replay::record(self, schedule)
    }

    unsafe fn replay(
        &self,
        schedule: &Schedule<'_, Self>,
        replay: &Replay,
        answered: &mut dyn FnMut(usize, Option<Answer>),
    ) -> Result<()> {
        replay.submit(self, schedule, answered)
    }

    unsafe fn replay_by_pass<Guard>(
        &self,
        schedule: &Schedule<'_, Self>,
        replay: &Replay,
        observe: impl Fn(&[&Launch<'_, Self>]) -> Guard,
        answered: &mut dyn FnMut(usize, Option<Answer>),
    ) -> Result<()> {
        // SAFETY: `Backend::replay_by_pass` requires that `replay` was recorded for `schedule`.
        unsafe { replay.submit_by_pass(self, schedule, observe, answered) }
    }

    fn stage(&self, view: &Window<Self>) -> Result<Vec<Arc<Memory>>> {
        self.check_reach(view)?;
        transfer::staging_sizes(view).map(|bytes| self.allocate_block(Heap::Host, bytes)).collect()
    }

    unsafe fn upload(
        &self,
        to: &Window<Self>,
        from: &HostWindow,
        staging: Vec<Arc<Memory>>,
    ) -> Result<()> {
        // SAFETY: `Backend::upload` requires the same of the windows, and `stage` made the blocks.
        unsafe { transfer::upload(self.stream(), to, from, &staging) }
    }

    unsafe fn download(
        &self,
        to: &HostWindow,
        from: &Window<Self>,
        staging: Vec<Arc<Memory>>,
    ) -> Result<()> {
        // SAFETY: `Backend::download` requires the same of the windows, and `stage` made the blocks.
        unsafe { transfer::download(self.stream(), to, from, &staging) }
    }

    fn follow(&self, producer: &Self) -> Result<()> {
        self.stream().follow(producer.stream())
    }

    fn finish(&self) -> Result<()> {
        self.stream().finish()
    }

    fn drain(&self) {
        // The stream keeps a failure for the views that outlive the instance.
        let _ = self.stream().drain();
    }

    fn fault(&self) -> Result<()> {
        fork::check().and_then(|()| self.stream().faults.report_own())
    }

    fn foreign_fault(&self) -> Result<()> {
        self.stream().faults.report_new()
    }

    fn poll(&self) -> Result<bool> {
        self.stream().poll()
    }

    fn clock(&self) -> Option<&dyn DeviceClock> {
        Some(&*self.shared)
    }

    fn stamp(&self) -> Result<Arc<Stamp>> {
        self.stream().stamp_promptly()
    }

    fn between(&self, start: &Arc<Stamp>, stop: &Arc<Stamp>) -> Result<Duration> {
        self.stream().between(start, stop)
    }
}

impl DeviceClock for Shared {
    fn stamp(&self) -> Arc<dyn DeviceStamp> {
        Arc::new(Queued { stamp: self.stream.stamp(), stream: Arc::clone(&self.stream) })
    }
}

struct Queued {
    stamp: Result<Arc<Stamp>>,
    stream: Arc<Stream>,
}

impl DeviceStamp for Queued {
    fn is_ready(&self) -> bool {
        self.stamp.as_ref().map_or(true, |stamp| self.stream.has_taken(stamp))
    }

    fn resolve(&self) -> Result<Instant> {
        self.stream.instant(self.stamp.as_ref().map_err(Error::clone)?)
    }
}
