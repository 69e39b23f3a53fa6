//! A graph as a recorded command buffer.

use std::sync::Arc;

use super::Gpu;
use super::vulkan::{Answer, Replayable, Slot};
use crate::Result;
use crate::exec::{Schedule, prepare_pass};

pub(crate) struct Replay {
    recording: Arc<Replayable>,
    /// The passes that reduce to a value for the host.
    answers: Vec<(usize, Slot)>,
    traffic: u64,
}

impl Replay {
    pub fn record(exec: &Gpu, schedule: &Schedule<'_, Gpu>) -> Result<Self> {
        let (stream, launches) = (exec.stream(), schedule.launches());
        let mut recording = Replayable::new(stream.device)?;
        let (mut answers, mut traffic) = (Vec::new(), 0_u64);
        // Barriers come from the views alone: a GPU kernel has no other effects to order.
        for (at, pass) in schedule.passes.iter().enumerate() {
            let fused = &launches[pass.clone()];
            let prepared = prepare_pass(exec, fused)?;
            // SAFETY: it was prepared for these, and a graph checks its launches.
            let slot = unsafe { prepared.record(fused, &mut recording, stream.limits.workgroups)? };
            answers.extend(slot.map(|slot| (at, slot)));
            // Even an empty dispatch takes as long as moving a megabyte.
            traffic = traffic.saturating_add(prepared.traffic.max(1 << 20));
        }
        recording.end()?;
        Ok(Self { recording: Arc::new(recording), answers, traffic })
    }

    pub fn submit(
        &self,
        exec: &Gpu,
        answered: &mut dyn FnMut(usize, Option<Answer>),
    ) -> Result<()> {
        exec.stream().enqueue(self.traffic, |batch| {
            batch.replay(&self.recording);
            self.answers.iter().for_each(|&(at, slot)| answered(at, Some(batch.answer(slot))));
            Ok(())
        })
    }
}
