//! A command buffer, with all that it needs until it has run.

use std::iter;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};

use ash::vk;
use smallvec::SmallVec;

use super::arena::Arena;
use super::faults::Watch;
use super::hazards::{Hazards, Stages};
use super::{Access, Compiled, Device, Heap, Memory, Replayable, Slot, Stamp, driver_failure};
use crate::{Error, Label, Result};

/// Pushed before a shader's own words: its fault word's address, and its first workgroup.
pub const HEADER_WORDS: usize = 2;
pub(super) const MOST_STAMPS: usize = 512;

/// The validation layer compares each region of a command with every other.
const REGIONS_PER_COPY: usize = 64;

/// Words that a batch hands to the host when it has finished. They go with the batch's fault, since
/// another thread's fence may be the one that reports it.
pub type Answer = Arc<OnceLock<Result<Vec<u64>>>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    /// Submitted once, then reused.
    Batch,
    /// Run from any number of batches.
    Replay,
}

pub struct Recording {
    pub(super) device: &'static Device,
    level: Level,
    pool: vk::CommandPool,
    pub(super) commands: vk::CommandBuffer,
    bound: vk::Pipeline,
    hazards: Hazards,
    /// The last command's.
    stage: Option<Stages>,
    /// Raw commands keep nothing alive.
    held: Vec<(Arc<Memory>, Access)>,
    mailbox: Arena,
    arguments: Arena,
    scratch: Option<Arc<Memory>>,
    /// In order, each with the thread that launched it.
    watched: Vec<(Watched, ThreadId)>,
    answers: Vec<(Slot, Answer)>,
    queries: vk::QueryPool,
    pub(super) stamps: Vec<Arc<Stamp>>,
    #[cfg(test)]
    pub barriers: usize,
}

enum Watched {
    Dispatch(Watch),
    Replay(Arc<Replayable>),
}

impl Watched {
    /// The first fault. All are taken, since a replay's words must be clear for its next run.
    fn take(&self) -> Option<Error> {
        match self {
            Self::Dispatch(watch) => watch.take(),
            Self::Replay(replay) => {
                replay.watched.iter().fold(None, |first, (it, _)| first.or(it.take()))
            }
        }
    }
}

impl Recording {
    pub fn new(device: &'static Device, level: Level) -> Result<Self> {
        let failed = driver_failure("to create a command buffer");
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.family);
        let mut recording = Self {
            device,
            level,
            // SAFETY: the device has that family.
            pool: unsafe { device.raw.create_command_pool(&info, None) }.map_err(&failed)?,
            commands: vk::CommandBuffer::null(),
            bound: vk::Pipeline::null(),
            hazards: Hazards::default(),
            stage: None,
            held: Vec::new(),
            mailbox: Arena::new(Heap::Host),
            arguments: Arena::new(Heap::Arguments),
            scratch: None,
            watched: Vec::new(),
            answers: Vec::new(),
            queries: vk::QueryPool::null(),
            stamps: Vec::new(),
            #[cfg(test)]
            barriers: 0,
        };
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(recording.pool)
            .command_buffer_count(1)
            .level(match level {
                Level::Batch => vk::CommandBufferLevel::PRIMARY,
                Level::Replay => vk::CommandBufferLevel::SECONDARY,
            });
        // SAFETY: nobody else knows the pool.
        recording.commands =
            unsafe { device.raw.allocate_command_buffers(&info) }.map_err(failed)?[0];
        recording.begin()?;
        Ok(recording)
    }

    fn begin(&mut self) -> Result<()> {
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let info =
            vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance).flags(match self
                .level
            {
                Level::Batch => vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT,
                Level::Replay => vk::CommandBufferUsageFlags::SIMULTANEOUS_USE,
            });
        // SAFETY: the buffer is new or was just reset.
        unsafe { self.device.raw.begin_command_buffer(self.commands, &info) }
            .map_err(driver_failure("to begin a command buffer"))
    }

    /// Declares what the next dispatch touches, with a barrier if earlier commands conflict with it.
    pub fn access<'a>(&mut self, blocks: impl IntoIterator<Item = (&'a Arc<Memory>, Access)>) {
        self.access_in(Stages::COMPUTE, blocks);
    }

    /// A barrier names only the stage that needs it, so every change of stage takes a full one.
    fn access_in<'a>(
        &mut self,
        stage: Stages,
        blocks: impl IntoIterator<Item = (&'a Arc<Memory>, Access)>,
    ) {
        if self.stage.replace(stage).is_some_and(|earlier| earlier != stage) {
            self.barrier(Stages::DEVICE, Stages::DEVICE);
            self.hazards.clear();
        }
        let first = self.held.len();
        self.held.extend(blocks.into_iter().map(|(block, access)| (Arc::clone(block), access)));
        let command = self.held[first..].iter().map(|(block, access)| (block.address(), *access));
        if self.hazards.admit(command) {
            self.barrier(stage, stage);
        }
    }

    fn barrier(&mut self, earlier: Stages, later: Stages) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(earlier.writes)
            .dst_access_mask(later.writes | later.reads);
        let (raw, none) = (&self.device.raw, vk::DependencyFlags::empty());
        // SAFETY: the buffer is being recorded, and `&mut self` excludes other threads.
        unsafe {
            raw.cmd_pipeline_barrier(
                self.commands,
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
    pub fn scratch(&mut self, bytes: u64) -> Result<Arc<Memory>> {
        if let Some(scratch) = self.scratch.as_ref().filter(|block| block.bytes() >= bytes) {
            return Ok(Arc::clone(scratch));
        }
        let larger = Memory::new(self.device, Heap::Device, bytes.next_power_of_two())?;
        Ok(Arc::clone(self.scratch.insert(larger)))
    }

    /// Zeroed words for a shader to write and the host to read.
    pub fn mailbox(&mut self, words: usize) -> Result<Slot> {
        self.mailbox.take(self.device, iter::repeat_n(0, words))
    }

    /// Puts words where shaders can read them, and gives their address.
    pub fn spill(&mut self, words: &[u64]) -> Result<u64> {
        Ok(self.arguments.take(self.device, words.iter().copied())?.address)
    }

    /// Copies out a slot, of this recording or of a replay in it, when the batch has finished.
    pub fn answer(&mut self, slot: Slot) -> Answer {
        let answer = Answer::default();
        self.answers.push((slot, Arc::clone(&answer)));
        answer
    }

    /// Runs `groups` workgroups, in as many dispatches as `most_groups` makes it take.
    ///
    /// # Safety
    /// The shader reads `words` as they are meant, and touches only what `access` has declared.
    pub unsafe fn dispatch(
        &mut self,
        shader: &'static Compiled,
        labels: &[Label],
        words: &[u64],
        (groups, most_groups): (u64, u32),
    ) -> Result<()> {
        let mut pushed = SmallVec::<[u64; 32]>::from_slice(&[0; HEADER_WORDS]);
        pushed.extend_from_slice(words);
        if !shader.faults.is_empty() {
            let word = self.mailbox(1)?;
            pushed[0] = word.address;
            let watch = Watch { word, shader, labels: labels.into() };
            self.watched.push((Watched::Dispatch(watch), thread::current().id()));
        }
        let (raw, layout) = (&self.device.raw, self.device.layout);
        // SAFETY: the buffer is being recorded; the rest is the caller's promise.
        unsafe {
            if std::mem::replace(&mut self.bound, shader.pipeline) != shader.pipeline {
                raw.cmd_bind_pipeline(self.commands, vk::PipelineBindPoint::COMPUTE, self.bound);
            }
            for first in (0..groups).step_by(most_groups as usize) {
                pushed[1] = first;
                let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::cast_slice(&pushed));
                raw.cmd_push_constants(self.commands, layout, stage, 0, bytes);
                let count = (groups - first).min(most_groups.into()) as u32;
                raw.cmd_dispatch(self.commands, count, 1, 1);
            }
        }
        Ok(())
    }

    pub fn zero(&mut self, block: &Arc<Memory>) {
        self.access_in(Stages::TRANSFER, [(block, Access::Write)]);
        // SAFETY: the buffer is being recorded, and holds the block.
        unsafe {
            self.device.raw.cmd_fill_buffer(self.commands, block.handle(), 0, vk::WHOLE_SIZE, 0);
        }
    }

    pub fn copy(&mut self, to: &Arc<Memory>, from: &Arc<Memory>, regions: &[vk::BufferCopy]) {
        assert!(regions.iter().all(|region| region.dst_offset + region.size <= to.bytes()
            && region.src_offset + region.size <= from.bytes()));
        self.access_in(Stages::TRANSFER, [(to, Access::Write), (from, Access::Read)]);
        // SAFETY: the buffer is being recorded and holds both blocks; the assert bounds the regions.
        regions.chunks(REGIONS_PER_COPY).for_each(|regions| unsafe {
            self.device.raw.cmd_copy_buffer(self.commands, from.handle(), to.handle(), regions);
        });
    }

    /// Runs a recording that has been ended.
    pub fn replay(&mut self, replay: &Arc<Replayable>) {
        self.access(replay.held.iter().map(|(block, access)| (block, *access)));
        self.watched.push((Watched::Replay(Arc::clone(replay)), thread::current().id()));
        self.bound = vk::Pipeline::null();
        // SAFETY: `self` holds the replay, which allows simultaneous use.
        unsafe { self.device.raw.cmd_execute_commands(self.commands, &[replay.commands]) };
    }

    /// Stamps the moment when all earlier commands have finished.
    pub(super) fn stamp(&mut self, stamp: Arc<Stamp>) -> Result<()> {
        assert!(self.stamps.len() < MOST_STAMPS);
        let raw = &self.device.raw;
        // SAFETY: the assert bounds the query, which was reset here or by `reuse`.
        unsafe {
            if self.queries == vk::QueryPool::null() {
                let info = vk::QueryPoolCreateInfo::default()
                    .query_type(vk::QueryType::TIMESTAMP)
                    .query_count(MOST_STAMPS as u32);
                self.queries = (raw.create_query_pool(&info, None))
                    .map_err(driver_failure("to create time stamps"))?;
                raw.reset_query_pool(self.queries, 0, MOST_STAMPS as u32);
            }
            let (end, query) = (vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.stamps.len() as u32);
            raw.cmd_write_timestamp(self.commands, end, self.queries, query);
        }
        self.stamps.push(stamp);
        Ok(())
    }

    /// Ends the recording. A batch ends with a barrier, so that neither the next one nor the host
    /// needs to know what it did.
    pub fn end(&mut self) -> Result<()> {
        if self.level == Level::Batch {
            self.barrier(Stages::DEVICE, Stages::DEVICE_AND_HOST);
        } else {
            // Each replay declares these again, so keep one entry for a block, with its strongest use.
            self.held.sort_by_key(|(block, access)| (block.address(), std::cmp::Reverse(*access)));
            self.held.dedup_by_key(|(block, _)| block.address());
        }
        // SAFETY: the buffer is being recorded.
        unsafe { self.device.raw.end_command_buffer(self.commands) }
            .map_err(driver_failure("to end a command buffer"))
    }

    /// Hands out a finished batch's answers and stamps, and gives each thread's first fault.
    pub(super) fn collect(&mut self) -> Result<Vec<(ThreadId, Error)>> {
        let mut faults = Vec::new();
        for &(ref watched, launcher) in &self.watched {
            if let Some(fault) = watched.take()
                && faults.iter().all(|(known, _)| *known != launcher)
            {
                faults.push((launcher, fault));
            }
        }
        let read = |slot: &Slot| -> Vec<u64> {
            // SAFETY: slots are valid until `reuse`, and `self` holds the replays that own the others.
            unsafe { slot.words() }.iter().map(|word| word.load(Ordering::Relaxed)).collect()
        };
        for (slot, answer) in self.answers.drain(..) {
            answer.get_or_init(|| match faults.first() {
                Some((_, fault)) => Err(fault.clone()),
                None => Ok(read(&slot)),
            });
        }
        if !self.stamps.is_empty() {
            let mut ticks = vec![0_u64; self.stamps.len()];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: the finished batch wrote that many queries.
            unsafe { self.device.raw.get_query_pool_results(self.queries, 0, &mut ticks, flags) }
                .map_err(driver_failure("to read time stamps"))?;
            for (stamp, ticks) in self.stamps.iter().zip(ticks) {
                stamp.ticks.get_or_init(|| ticks);
            }
        }
        Ok(faults)
    }

    /// Lets go of what the commands used. They cannot run again.
    pub(super) fn release(&mut self) {
        self.held.clear();
        self.watched.clear();
    }

    /// Makes a released recording empty again.
    pub(super) fn reuse(&mut self) -> Result<()> {
        // SAFETY: the device has finished with the pool and the queries.
        unsafe {
            let raw = &self.device.raw;
            raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())
                .map_err(driver_failure("to reset a command buffer"))?;
            if !self.stamps.is_empty() {
                raw.reset_query_pool(self.queries, 0, self.stamps.len() as u32);
            }
        }
        #[cfg(test)]
        {
            self.barriers = 0;
        }
        (self.bound, self.stage) = (vk::Pipeline::null(), None);
        self.hazards.clear();
        self.stamps.clear();
        self.mailbox.reset();
        self.arguments.reset();
        self.begin()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // SAFETY: a stream keeps each submitted recording until the device has finished with it.
        unsafe {
            self.device.raw.destroy_command_pool(self.pool, None);
            self.device.raw.destroy_query_pool(self.queries, None);
        }
    }
}
