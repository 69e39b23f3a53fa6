//! A *recording*: Vulkan commands, together with everything that they need until they have run.

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;
use wakeline_core::Result;

use super::allocator::Heap;
use super::arena::{Arena, MappedWords};
use super::clock::Stamp;
use super::commands::{CommandLevel, Commands};
use super::completion::CompletionLog;
use super::device::Device;
use super::errors::driver_failure;
use super::hazards::{BarrierScope, Hazards};
use super::memory::DeviceMemory;
use super::shader::CompiledShader;
use super::workload::Workload;
use crate::claims::Access;
use crate::gpu::abi::{HEADER_WORDS, TABLES_WORD};
use crate::gpu::tuning;

pub struct Recording {
    pub(super) device: &'static Device,
    pub(super) commands: Commands,
    pub(super) workload: Workload,
    hazards: Hazards,
    /// The pipeline stage of the last command.
    stage: Option<BarrierScope>,
    /// The blocks that the commands use, which raw Vulkan does not keep alive. Each is listed by
    /// address, with its strongest access.
    pub(super) held: HashMap<u64, (Arc<DeviceMemory>, Access), foldhash::fast::FixedState>,
    /// Keeps alive the graphs whose commands or memory this recording uses.
    pub(super) graphs: Vec<Arc<dyn Send + Sync>>,
    readback: Arena,
    arguments: Arena,
    scratch: Option<Arc<DeviceMemory>>,
    /// It refers to `readback`, and so is cleared before that is reset.
    pub log: CompletionLog,
    /// Whether a dispatch moves the fault words for the host. They are then kept in memory that is
    /// fast for the device.
    pub moves_faults: bool,
    queries: vk::QueryPool,
    pub(super) stamps: Vec<Arc<Stamp>>,
    #[cfg(test)]
    pub barriers: usize,
}

impl Recording {
    pub fn new(device: &'static Device, level: CommandLevel, budget: f32) -> Result<Self> {
        Ok(Self {
            device,
            commands: Commands::new(device, level, budget)?,
            workload: Workload::default(),
            hazards: Hazards::default(),
            stage: None,
            held: HashMap::default(),
            graphs: Vec::new(),
            readback: Arena::new(Heap::Host),
            arguments: Arena::new(Heap::Arguments),
            scratch: None,
            log: CompletionLog::default(),
            moves_faults: false,
            queries: vk::QueryPool::null(),
            stamps: Vec::new(),
            #[cfg(test)]
            barriers: 0,
        })
    }

    /// Declares what the next dispatch touches, with a barrier if earlier commands conflict with it.
    pub fn access<'a>(
        &mut self,
        blocks: impl IntoIterator<Item = (&'a Arc<DeviceMemory>, Access)>,
    ) {
        self.access_in(BarrierScope::COMPUTE, blocks);
    }

    /// A barrier between commands names only their own stage, so a change of stage needs a full
    /// barrier.
    fn access_in<'a>(
        &mut self,
        stage: BarrierScope,
        blocks: impl IntoIterator<Item = (&'a Arc<DeviceMemory>, Access)>,
    ) {
        if self.stage.replace(stage).is_some_and(|earlier| earlier != stage) {
            self.barrier(BarrierScope::DEVICE, BarrierScope::DEVICE);
            self.hazards.clear();
        }
        let mut command = SmallVec::<[(u64, Access); 8]>::new();
        blocks.into_iter().for_each(|(block, access)| {
            let held =
                self.held.entry(block.address()).or_insert_with(|| (Arc::clone(block), access));
            held.1 = held.1.max(access);
            command.push((block.address(), access));
        });
        if self.hazards.admit(command.iter().copied()) {
            self.barrier(stage, stage);
        }
    }

    fn barrier(&mut self, earlier: BarrierScope, later: BarrierScope) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(earlier.writes)
            .dst_access_mask(later.writes | later.reads);
        let (raw, none) = (&self.device.raw, vk::DependencyFlags::empty());
        // SAFETY: the buffer is being recorded, and `&mut self` excludes other threads.
        unsafe {
            raw.cmd_pipeline_barrier(
                self.commands.current(),
                earlier.flags,
                later.flags,
                none,
                &[barrier],
                &[],
                &[],
            );
        }
        #[cfg(test)]
        {
            self.barriers += 1;
        }
    }

    /// Device memory for partial results, shared by all commands of this recording.
    pub fn scratch(&mut self, bytes: u64) -> Result<Arc<DeviceMemory>> {
        if let Some(scratch) = self.scratch.as_ref().filter(|block| block.bytes() >= bytes) {
            return Ok(Arc::clone(scratch));
        }
        let larger = DeviceMemory::new(self.device, Heap::Device, bytes.next_power_of_two())?;
        Ok(Arc::clone(self.scratch.insert(larger)))
    }

    /// Zeroed words for a shader to write and the host to read.
    pub fn readback(&mut self, words: usize) -> Result<MappedWords> {
        self.readback.take(self.device, iter::repeat_n(0, words))
    }

    /// A zeroed word for a shader to report its fault in.
    pub fn fault_word(&mut self) -> Result<MappedWords> {
        let arena = if self.moves_faults { &mut self.arguments } else { &mut self.readback };
        arena.take(self.device, iter::once(0))
    }

    /// Puts words where shaders can read them, and gives their address.
    pub fn spill(&mut self, words: &[u64]) -> Result<u64> {
        Ok(self.arguments.take(self.device, words.iter().copied())?.address)
    }

    /// Runs `groups` workgroups, which cover `indices` indices. It takes several dispatches if
    /// there are more than `most_groups`, or if one would take too long for a submission.
    ///
    /// # Safety
    /// `words` are what the shader expects, and it touches only what `access` has declared. If it
    /// can fault, `fault_word` is from this recording or from a graph that this one holds.
    pub unsafe fn dispatch(
        &mut self,
        shader: &'static CompiledShader,
        fault_word: Option<MappedWords>,
        words: &[u64],
        (groups, indices): (u64, u64),
        most_groups: u32,
    ) {
        let mut pushed = SmallVec::<[u64; 32]>::from_slice(&[0; HEADER_WORDS]);
        pushed.extend_from_slice(words);
        pushed[0] = fault_word.map_or(0, |word| word.address);
        pushed[TABLES_WORD] = shader.tables.as_ref().map_or(0, |tables| tables.address());
        let (slices, nanos) = shader.cost.slices(indices, self.commands.budget);
        self.workload.add(&shader.cost, indices);
        let step = groups.div_ceil(slices).clamp(1, most_groups.into());
        let nanos = nanos * (step * slices) as f32 / groups as f32;
        let (raw, layout, mut first) = (&self.device.raw, self.device.layout, 0);
        while first < groups {
            self.commands.reserve(nanos);
            let buffer = self.commands.current();
            pushed[1] = first;
            // SAFETY: the buffer is being recorded, and the pipeline was made for this layout. The
            // shader gets the words that it expects, so it touches only blocks that `held` keeps.
            unsafe {
                if std::mem::replace(&mut self.commands.bound, shader.pipeline) != shader.pipeline {
                    raw.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, shader.pipeline);
                }
                let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::cast_slice(&pushed));
                raw.cmd_push_constants(buffer, layout, stage, 0, bytes);
                raw.cmd_dispatch(buffer, (groups - first).min(step) as u32, 1, 1);
            }
            first += step;
        }
    }

    pub fn zero(&mut self, block: &Arc<DeviceMemory>) {
        self.access_in(BarrierScope::TRANSFER, [(block, Access::Write)]);
        for offset in (0..block.bytes()).step_by(tuning::MAX_ZEROED_BYTES as usize) {
            let bytes = (block.bytes() - offset).min(tuning::MAX_ZEROED_BYTES);
            self.commands.reserve(bytes as f32 * tuning::NANOS_PER_BYTE);
            let (buffer, (target, start)) = (self.commands.current(), block.place());
            // SAFETY: the buffer is being recorded and holds the block, which is whole words long.
            unsafe { self.device.raw.cmd_fill_buffer(buffer, target, start + offset, bytes, 0) };
        }
    }

    pub fn copy(
        &mut self,
        to: &Arc<DeviceMemory>,
        from: &Arc<DeviceMemory>,
        regions: &[vk::BufferCopy],
    ) {
        assert!(regions.iter().all(|region| region.dst_offset + region.size <= to.bytes()
            && region.src_offset + region.size <= from.bytes()));
        self.access_in(BarrierScope::TRANSFER, [(to, Access::Write), (from, Access::Read)]);
        let ((target, to), (source, from)) = (to.place(), from.place());
        for regions in regions.chunks(tuning::REGIONS_PER_COPY) {
            let regions = regions
                .iter()
                .map(|it| it.dst_offset(to + it.dst_offset).src_offset(from + it.src_offset));
            let regions: SmallVec<[_; 4]> = regions.collect();
            // SAFETY: the buffer is being recorded and holds both blocks; the assert bounds the regions.
            unsafe {
                self.device.raw.cmd_copy_buffer(self.commands.current(), source, target, &regions)
            };
        }
    }

    /// Makes later dispatches wait for all earlier commands, whatever those have declared.
    pub fn separate(&mut self) {
        self.access([]);
        self.barrier(BarrierScope::COMPUTE, BarrierScope::COMPUTE);
        self.hazards.clear();
    }

    /// Stamps the moment when all earlier commands have finished.
    pub(super) fn stamp(&mut self, stamp: Arc<Stamp>) -> Result<()> {
        assert!(self.stamps.len() < tuning::MAX_STAMPS_PER_BATCH);
        let raw = &self.device.raw;
        // SAFETY: the assert bounds the query, which was reset here or by `reuse`.
        unsafe {
            if self.queries == vk::QueryPool::null() {
                let info = vk::QueryPoolCreateInfo::default()
                    .query_type(vk::QueryType::TIMESTAMP)
                    .query_count(tuning::MAX_STAMPS_PER_BATCH as u32);
                self.queries = (raw.create_query_pool(&info, None))
                    .map_err(driver_failure("to create time stamps"))?;
                raw.reset_query_pool(self.queries, 0, tuning::MAX_STAMPS_PER_BATCH as u32);
            }
            let (end, query) = (vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.stamps.len() as u32);
            raw.cmd_write_timestamp(self.commands.current(), end, self.queries, query);
        }
        self.stamps.push(stamp);
        Ok(())
    }

    /// Ends the recording. A batch ends with a barrier, so that neither the next one nor the host
    /// needs to know what it did.
    pub fn end(&mut self) -> Result<()> {
        if self.commands.level == CommandLevel::Batch {
            self.barrier(BarrierScope::DEVICE, BarrierScope::DEVICE_AND_HOST);
        }
        self.commands.end()
    }

    /// Reads the time stamps of a finished batch.
    pub(super) fn read_stamps(&mut self) -> Result<()> {
        if !self.stamps.is_empty() {
            let mut ticks = vec![0_u64; self.stamps.len()];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: the finished batch wrote that many queries.
            unsafe { self.device.raw.get_query_pool_results(self.queries, 0, &mut ticks, flags) }
                .map_err(driver_failure("to read time stamps"))?;
            self.device.clock.hand_out(&self.stamps, &ticks)?;
        }
        Ok(())
    }

    /// Releases what the commands used. They must not run again.
    pub(super) fn release(&mut self) {
        self.held.clear();
        self.graphs.clear();
        self.log.clear();
    }

    /// Makes a released recording empty again.
    pub(super) fn reuse(&mut self) -> Result<()> {
        // SAFETY: a batch is released only when it has finished, and a replay when no batch holds
        // it, so the device is done with the buffers and the queries.
        unsafe {
            self.commands.reset()?;
            if !self.stamps.is_empty() {
                self.device.raw.reset_query_pool(self.queries, 0, self.stamps.len() as u32);
            }
        }
        #[cfg(test)]
        {
            self.barriers = 0;
        }
        self.stage = None;
        self.workload.clear();
        self.hazards.clear();
        self.stamps.clear();
        self.readback.reset();
        self.arguments.reset();
        Ok(())
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // SAFETY: a stream keeps each submitted recording until the device has finished with it.
        unsafe { self.device.raw.destroy_query_pool(self.queries, None) };
    }
}
