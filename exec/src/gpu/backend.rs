//! How the GPU allocates, waits, runs launches and graphs, and copies. Each instance forwards these
//! to its [`Stream`].

use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wakeline_core::internal::{DeviceClock, DeviceStamp};
use wakeline_core::{Error, Result};
use wakeline_kernel::{Data, Reducer, Scalar};

use super::dispatch::Prepared;
use super::plan::plan_launch;
use super::replay::Replay;
use super::space::{Gpu, GpuState};
use super::vulkan::{DeviceMemory, Heap, PendingAnswer, Stamp, Stream};
use super::{shaders, sort, transfer};
use crate::faults::Fault;
use crate::gpu::vulkan::fork;
use crate::graph::{GraphBackend, Schedule};
use crate::instance::{Backend, Instance, MemoryKind};
use crate::launch::{KernelFn, Launch, LaunchBackend, LaunchKind, ScalarWords};
use crate::layout::ToDomain;
use crate::memory::{CopyBackend, HostWindow, Window};
use crate::space::ExecutionSpace;

impl ExecutionSpace for Gpu {}

impl Backend for Gpu {
    const IS_HOST: bool = false;

    type Memory = Arc<DeviceMemory>;
    type Stamp = Arc<Stamp>;

    fn instance(&self) -> &Instance {
        &self.shared.instance
    }

    fn detached(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), _fence: None }
    }

    fn sibling(&self) -> Result<Self> {
        Self::with_limits(self.stream().device, self.stream().limits)
    }

    fn memory_space(memory_kind: MemoryKind) -> &'static str {
        match memory_kind {
            MemoryKind::Space => "Device",
            MemoryKind::SpaceAndHost => "Shared",
        }
    }

    fn allocate(&self, bytes: usize, memory_kind: MemoryKind) -> Result<Arc<DeviceMemory>> {
        let (stream, bytes) = (self.stream(), bytes as u64);
        let heap = if memory_kind == MemoryKind::Space { Heap::Device } else { Heap::Host };
        let block = self.allocate_within_limit(heap, bytes)?;
        stream.enqueue(bytes, |recording| {
            recording.zero(&block);
            Ok(())
        })?;
        Ok(block)
    }

    fn host_address(memory: &Arc<DeviceMemory>) -> Option<NonNull<u8>> {
        memory.mapped()
    }

    fn follow(&self, producer: &Self) -> Result<()> {
        self.stream().follow(producer.stream())
    }

    fn finish(&self) -> Result<()> {
        self.stream().finish()
    }

    fn drain(&self) {
        // The stream keeps any failure, so that a view which outlives the instance can still report
        // it.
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

impl LaunchBackend for Gpu {
    type Code = ();

    type Prepared = Prepared;

    type Answer = Option<PendingAnswer>;

    fn code_for_each<F: KernelFn<Output = ()>, D: ToDomain + ?Sized>() {}

    fn code_to_reduce<F: KernelFn<Output: Data>, R: Reducer<F::Output>, D: ToDomain>() {}

    fn code_to_scan<F: KernelFn<Output: Data>, R: Reducer<F::Output>>() {}

    fn code_to_sort<K: Scalar, V: Copy>() {}

    fn prepare(&self, fused: &[&Launch<'_, Self>]) -> Result<Prepared> {
        let mut views = fused.iter().flat_map(|launch| launch.windows());
        views.try_for_each(|(view, _)| self.check_reach(view))?;
        let Stream { device, limits, .. } = &**self.stream();
        let compile = |spec| shaders::compiled(device, spec, limits.features);
        let mut storage = Vec::new();
        let reserve = |sizes| {
            let allocate = |bytes| self.allocate_within_limit(Heap::Device, bytes);
            let blocks = sort::storage::reserve(self.id(), sizes, allocate)?;
            storage.extend(blocks.iter().flatten().cloned());
            Ok(blocks.map(|block| block.map_or(0, |it| it.address())))
        };
        let plan = match fused[0].kind {
            LaunchKind::Sort => {
                sort::plan_sort(limits, fused[0], Window::address, &compile, reserve)?
            }
            _ => plan_launch(limits, fused, Window::address, &compile)?,
        };
        Ok(Prepared { plan, storage })
    }

    unsafe fn run(
        &self,
        fused: &[&Launch<'_, Self>],
        prepared: &Prepared,
    ) -> Result<Option<PendingAnswer>> {
        self.stream().enqueue(prepared.plan.traffic, |recording| {
            // SAFETY: `run` is given checked launches, with what `prepare` made of them.
            let slot =
                unsafe { prepared.record(fused, recording, self.stream().limits.workgroups)? }
                    .answer;
            // SAFETY: the slot is in this recording's read-back memory, which is reset only after
            // its log is cleared.
            let answer = slot.map(|slot| unsafe { recording.log.answer(slot) });
            recording.log.end_unit();
            Ok(answer)
        })
    }

    fn words(&self, answer: Option<PendingAnswer>) -> Result<ScalarWords> {
        let Some(answer) = answer else { return Ok(ScalarWords::new()) };
        // The fence may have been on another instance, which does not retire this one's batch.
        if answer.get().is_none() {
            self.stream().poll()?;
        }
        let words = answer.get().expect("the batch has been retired");
        words.as_deref().map(ScalarWords::from).map_err(Fault::report)
    }
}

impl CopyBackend for Gpu {
    type Staging = Vec<Arc<DeviceMemory>>;

    fn stage(&self, view: &Window<Self>) -> Result<Vec<Arc<DeviceMemory>>> {
        self.check_reach(view)?;
        transfer::staging_sizes(view).map(|bytes| self.allocate_block(Heap::Host, bytes)).collect()
    }

    unsafe fn upload(
        &self,
        to: &Window<Self>,
        from: &HostWindow,
        staging: Vec<Arc<DeviceMemory>>,
    ) -> Result<()> {
        // SAFETY: `CopyBackend::upload` requires the windows to have one shape and `from` to stay
        // unchanged, and `stage` made the blocks for `to`.
        unsafe { transfer::upload(self.stream(), to, from, &staging) }
    }

    unsafe fn download(
        &self,
        to: &HostWindow,
        from: &Window<Self>,
        staging: Vec<Arc<DeviceMemory>>,
    ) -> Result<()> {
        // SAFETY: `CopyBackend::download` requires the windows to have one shape and `to` to be
        // unused elsewhere, and `stage` made the blocks for `from`.
        unsafe { transfer::download(self.stream(), to, from, &staging) }
    }
}

impl GraphBackend for Gpu {
    type Replay = Replay;

    fn may_fuse(&self, launch: &Launch<'_, Self>) -> bool {
        // A team kernel has its own way of giving indices to threads. On a driver that limits loop
        // iterations, fused kernels would share one limit.
        let truncates_loops = self.stream().limits.truncates_loops;
        !launch.program.is_some_and(|it| it.has_team || truncates_loops && it.analysis().has_loops)
    }

    fn record(&self, schedule: &Schedule<'_, Self>) -> Result<Replay> {
        Replay::record(self, schedule)
    }

    unsafe fn replay(
        &self,
        schedule: &Schedule<'_, Self>,
        replay: &Replay,
        answered: &mut dyn FnMut(usize, Option<PendingAnswer>),
    ) -> Result<()> {
        replay.submit(self, schedule, answered)
    }

    unsafe fn replay_by_pass<Guard>(
        &self,
        schedule: &Schedule<'_, Self>,
        replay: &Replay,
        observe: impl Fn(&[&Launch<'_, Self>]) -> Guard,
        answered: &mut dyn FnMut(usize, Option<PendingAnswer>),
    ) -> Result<()> {
        // SAFETY: `GraphBackend::replay_by_pass` requires that `replay` was recorded for
        // `schedule`.
        unsafe { replay.submit_by_pass(self, schedule, observe, answered) }
    }
}

impl DeviceClock for GpuState {
    fn stamp(&self) -> Arc<dyn DeviceStamp> {
        Arc::new(QueuedStamp { stamp: self.stream.stamp(), stream: Arc::clone(&self.stream) })
    }
}

struct QueuedStamp {
    stamp: Result<Arc<Stamp>>,
    stream: Arc<Stream>,
}

impl DeviceStamp for QueuedStamp {
    fn is_ready(&self) -> bool {
        self.stamp.as_ref().map_or(true, |stamp| self.stream.has_taken(stamp))
    }

    fn resolve(&self) -> Result<Instant> {
        self.stream.instant(self.stamp.as_ref().map_err(Error::clone)?)
    }
}
