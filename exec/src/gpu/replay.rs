//! A graph as a recorded command buffer.
//!
//! The commands hold the addresses of their fault words, so all runs write the same words. As long
//! as each run is retired before the next is queued, the host reads and clears the words in place.
//! The first time that two runs overlap, the graph is recorded again with new words. From then on
//! each run ends with a dispatch that moves the words to memory of that run's own, which costs a
//! few microseconds.
//!
//! A graph is also recorded again after `set_argument`, since its arguments are push constants in
//! the commands. Recording takes at most a few microseconds for each pass.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard};

use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::dispatch::PlacedPlan;
use super::skeleton::{ShaderSpec, Skeleton};
use super::space::Gpu;
use super::vulkan::{CompiledShader, PendingAnswer, Recording, Replayable, Stream};
use super::{shaders, tuning};
use crate::gpu::vulkan::fork;
use crate::graph::{Schedule, prepare_pass};
use crate::launch::Launch;

pub(crate) struct Replay(Mutex<Recorded>);

struct Recorded {
    recording: Arc<Replayable>,
    /// Each pass, with about how many bytes it moves.
    passes: Vec<(PlacedPlan, u64)>,
    /// The passes that reduce to a value for the host.
    answering: Vec<usize>,
    /// `None` until two runs have overlapped, and for a graph in which no kernel can fault.
    fault_words: Option<FaultWords>,
    traffic: u64,
}

/// What the dispatch that moves a graph's fault words needs.
struct FaultWords {
    mover: &'static CompiledShader,
    threads: u32,
    len: u64,
    /// The device address of the list of the words' addresses.
    list: u64,
}

impl Replay {
    pub fn record(exec: &Gpu, schedule: &Schedule<'_, Gpu>) -> Result<Self> {
        Recorded::new(exec, schedule, false).map(Mutex::new).map(Self)
    }

    /// The recording for the next run. It is made again if runs now overlap, or if its time
    /// estimate has changed much.
    fn current(
        &self,
        exec: &Gpu,
        schedule: &Schedule<'_, Gpu>,
    ) -> Result<MutexGuard<'_, Recorded>> {
        let mut recorded = lock(&self.0);
        let graph = &recorded.recording;
        let moves_faults = graph.moves_faults || graph.log.are_fault_words_in_use();
        if graph.is_stale() || moves_faults != graph.moves_faults {
            *recorded = Recorded::new(exec, schedule, moves_faults)?;
        }
        Ok(recorded)
    }

    pub fn submit(
        &self,
        exec: &Gpu,
        schedule: &Schedule<'_, Gpu>,
        answered: &mut dyn FnMut(usize, Option<PendingAnswer>),
    ) -> Result<()> {
        let recorded = self.current(exec, schedule)?;
        let replay = |batch: &mut Recording| batch.replay(&recorded.recording);
        recorded.end_run(exec.stream(), recorded.traffic, replay, answered)
    }

    /// Queues each pass by itself, since a recorded command buffer cannot be timed in parts. The
    /// passes use the graph's own fault words, so the run ends and fails as any other does.
    ///
    /// # Safety
    /// This was recorded for `schedule`.
    pub unsafe fn submit_by_pass<Guard>(
        &self,
        exec: &Gpu,
        schedule: &Schedule<'_, Gpu>,
        observe: impl Fn(&[&Launch<'_, Gpu>]) -> Guard,
        answered: &mut dyn FnMut(usize, Option<PendingAnswer>),
    ) -> Result<()> {
        let recorded = self.current(exec, schedule)?;
        let (stream, launches) = (exec.stream(), schedule.launches());
        let fused = |pass: usize| &launches[schedule.passes[pass].clone()];
        let queue = |pass: usize| {
            let (placed, traffic) = &recorded.passes[pass];
            stream.enqueue(*traffic, |batch| {
                batch.hold(&recorded.recording);
                // SAFETY: the pass was prepared for these launches, and the batch holds its memory.
                unsafe { placed.dispatch(fused(pass), batch, stream.limits.workgroups) };
                Ok(())
            })
        };
        let (len, mut queued) = (recorded.passes.len(), 0);
        let observed = panic::catch_unwind(AssertUnwindSafe(|| {
            (0..len).try_for_each(|pass| {
                let _guard = observe(fused(pass));
                queued += 1;
                queue(pass)
            })
        }));
        // A listener's panic must not leave half a run, whose faults would be blamed on the next.
        let outcome = (observed.as_ref().map_or(Ok(()), Clone::clone))
            .and_then(|()| (queued..len).try_for_each(queue))
            .and_then(|()| recorded.end_run(stream, 0, |_| (), answered))
            .inspect_err(|error| stream.abandon(error));
        observed.map_or_else(|payload| panic::resume_unwind(payload), |_| outcome)
    }
}

impl Recorded {
    fn new(exec: &Gpu, schedule: &Schedule<'_, Gpu>, moves_faults: bool) -> Result<Self> {
        fork::check()?;
        let (stream, launches) = (exec.stream(), schedule.launches());
        let mut recording = Replayable::new(stream.device, stream.limits.submission_nanos)?;
        recording.moves_faults = moves_faults;
        let mut passes = Vec::with_capacity(schedule.passes.len());
        let (mut answering, mut traffic) = (Vec::new(), 0_u64);
        // Barriers come from the views alone: a GPU kernel has no other effects to order.
        for (at, pass) in schedule.passes.iter().enumerate() {
            let fused = &launches[pass.clone()];
            let prepared = prepare_pass(exec, fused)?;
            // SAFETY: the plan has just been made for these launches, which were checked when they
            // were added to the graph.
            let placed =
                unsafe { prepared.record(fused, &mut recording, stream.limits.workgroups)? };
            answering.extend(placed.answer.map(|_| at));
            passes.push((placed, prepared.plan.traffic));
            traffic =
                traffic.saturating_add(prepared.plan.traffic.max(tuning::MIN_DISPATCH_TRAFFIC));
        }
        let fault_words =
            moves_faults.then(|| FaultWords::of(stream, &mut recording)).transpose()?;
        recording.end()?;
        Ok(Self { recording: Arc::new(recording), passes, answering, fault_words, traffic })
    }

    /// Queues the last `commands` of a run, and logs the whole run as one unit of work.
    fn end_run(
        &self,
        stream: &Stream,
        traffic: u64,
        commands: impl FnOnce(&mut Recording),
        answered: &mut dyn FnMut(usize, Option<PendingAnswer>),
    ) -> Result<()> {
        stream.enqueue(traffic, |batch| {
            let words = self.fault_words.as_ref();
            let moved = words.map(|words| batch.readback(words.len as usize)).transpose()?;
            batch.hold(&self.recording);
            commands(batch);
            if let Some((&FaultWords { mover, threads, len, list }, moved)) = words.zip(moved) {
                let (words, size) =
                    ([moved.address, len, list], (len.div_ceil(threads.into()), len));
                batch.separate();
                // SAFETY: these are the words of `Skeleton::MoveFaults`. It touches only this
                // batch's read-back memory and the memory of the graph that the batch holds, with a
                // barrier on each side.
                unsafe { batch.dispatch(mover, None, &words, size, stream.limits.workgroups) };
                batch.separate();
            }
            for &at in &self.answering {
                let slot = self.passes[at].0.answer.expect("the pass gives an answer");
                // SAFETY: the slot is in the graph's read-back memory, and the batch holds the
                // graph.
                answered(at, Some(unsafe { batch.log.answer(slot) }));
            }
            // SAFETY: the slot is in this batch's read-back memory, which is reset only after its
            // log is cleared.
            unsafe { batch.log.end_run(self.recording.clone(), moved) };
            Ok(())
        })
    }
}

impl FaultWords {
    fn of(stream: &Stream, graph: &mut Recording) -> Result<Self> {
        let addresses = graph.log.fault_addresses();
        let threads = stream.limits.workgroup_size.min(tuning::FAULT_MOVER_THREADS);
        let spec = ShaderSpec {
            skeleton: Skeleton::MoveFaults,
            kernels: None,
            threads,
            is_spilled: false,
            truncates_loops: false,
        };
        let mover = shaders::compiled(stream.device, spec, stream.limits.features)?;
        let (len, list) = (addresses.len() as u64, graph.spill(&addresses)?);
        Ok(Self { mover, threads, len, list })
    }
}
