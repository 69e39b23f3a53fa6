//! `Gpu`, and its side of an execution space's duties.

use std::fmt;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::dispatch::Prepared;
use super::replay::Replay;
use super::vulkan::{Answer, Compiled, Device, Heap, Limits, Memory, Stamp, Stream};
use super::{plan, spirv, transfer};
use crate::events::FenceCause;
use crate::exec::{
    Backend, ExecutionSpace, FenceOnDrop, Function, HostWindow, Instance, Launch, Placement,
    Schedule, Window, Words, fence_events,
};
use crate::kernel::{Data, Reducer, ir};
use crate::listen::{DeviceClock, DeviceStamp};
use crate::{Error, ErrorKind, Result};

/// A Vulkan device as an execution space. A launch returns once its kernel is queued, and a fault
/// is reported by the next fence. Dropping an instance's last clone waits for its work.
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

struct Shared {
    instance: Instance,
    stream: Arc<Stream>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.stream.finish_in_background();
    }
}

impl Gpu {
    /// A new instance on the process's device. The first call opens the device.
    ///
    /// # Errors
    /// `NoDevice` if there is no Vulkan driver, no device with Vulkan 1.2 and 64-bit integers, or
    /// none that `WAKELINE_DEVICE` names.
    pub fn new() -> Result<Self> {
        let device = Device::get()?;
        static PREPARED: OnceLock<Result<()>> = OnceLock::new();
        PREPARED.get_or_init(|| prepare_for_exit(device)).clone()?;
        Self::with_limits(device, device.limits)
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

    pub(super) fn stream(&self) -> &Arc<Stream> {
        &self.shared.stream
    }

    /// Allocates. If the device refuses, waits for all queued work, which may hold dropped memory,
    /// and tries once more.
    fn allocate_block(&self, heap: Heap, bytes: u64) -> Result<Arc<Memory>> {
        let device = self.stream().device;
        Memory::new(device, heap, bytes).or_else(|_| {
            let fence = fence_events(self.instance(), "out of memory", FenceCause::OutOfMemory);
            device.drain_all();
            drop(fence);
            Memory::new(device, heap, bytes)
        })
    }
}

/// A driver can crash if the process exits while it works. Its compiler registers its own exit
/// handlers at the first dispatch, and ours must come later in order to run before them.
fn prepare_for_exit(device: &'static Device) -> Result<()> {
    extern "C" fn close_device() {
        Device::get().iter().for_each(|device| device.close());
    }

    let nothing = spirv::lower(&ir::build([1; 3], || ())?, &device.limits.features)?;
    let stream = Stream::new(device, device.limits)?;
    // SAFETY: the shader reads no words and touches no memory.
    unsafe {
        let shader = Box::leak(Box::new(Compiled::new(device, &nothing, Vec::new())?));
        stream.enqueue(0, |recording| recording.dispatch(shader, &[], &[], (1, 1)))?;
    }
    stream.drain()?;
    // SAFETY: the handler does not unwind, and uses only what is never dropped.
    unsafe { libc::atexit(close_device) };
    Ok(())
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
        plan::prepare(self.stream().device, &self.stream().limits, fused)
    }

    unsafe fn run(
        &self,
        fused: &[&Launch<'_, Self>],
        prepared: &Prepared,
    ) -> Result<Option<Answer>> {
        self.stream().enqueue(prepared.traffic, |recording| {
            // SAFETY: the caller's promise.
            let slot =
                unsafe { prepared.record(fused, recording, self.stream().limits.workgroups)? };
            Ok(slot.map(|slot| recording.answer(slot)))
        })
    }

    fn words(&self, answer: Option<Answer>) -> Result<Words> {
        let Some(answer) = answer else { return Ok(Words::new()) };
        // The fence may have been another instance's, which leaves the batch to be retired.
        if answer.get().is_none() {
            self.stream().poll()?;
        }
        let words = answer.get().expect("the batch has been retired");
        words.as_deref().map(Words::from).map_err(Error::clone)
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
        _: &Schedule<'_, Self>,
        replay: &Replay,
        answered: &mut dyn FnMut(usize, Option<Answer>),
    ) -> Result<()> {
        replay.submit(self, answered)
    }

    fn stage(&self, view: &Window<Self>) -> Result<Vec<Arc<Memory>>> {
        transfer::staging_sizes(view).map(|bytes| self.allocate_block(Heap::Host, bytes)).collect()
    }

    unsafe fn upload(
        &self,
        to: &Window<Self>,
        from: &HostWindow,
        staging: Vec<Arc<Memory>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { transfer::upload(self.stream(), to, from, &staging) }
    }

    unsafe fn download(
        &self,
        to: &HostWindow,
        from: &Window<Self>,
        staging: Vec<Arc<Memory>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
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
        self.stream().remind()
    }

    fn inherit_faults(&self, producer: &Self) {
        self.stream().inherit_faults(producer.stream());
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
