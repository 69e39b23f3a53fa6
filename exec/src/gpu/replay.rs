//! A graph as a recorded command buffer.

use std::sync::{Arc, Mutex};

use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::Gpu;
use super::vulkan::{Answer, Replayable, Slot, fork};
use crate::common::{Schedule, prepare_pass};

pub(crate) struct Replay(Mutex<Recorded>);

struct Recorded {
    recording: Arc<Replayable>,
    /// The passes that reduce to a value for the host.
    answers: Vec<(usize, Slot)>,
    traffic: u64,
}

impl Replay {
    pub fn record(exec: &Gpu, schedule: &Schedule<'_, Gpu>) -> Result<Self> {
        Recorded::new(exec, schedule).map(Mutex::new).map(Self)
    }

    pub fn submit(
        &self,
        exec: &Gpu,
        schedule: &Schedule<'_, Gpu>,
        answered: &mut dyn FnMut(usize, Option<Answer>),
    ) -> Result<()> {
        let mut recorded = lock(&self.0);
        if recorded.recording.is_stale() {
            *recorded = Recorded::new(exec, schedule)?;
        }
        recorded.submit(exec, answered)
    }
}

impl Recorded {
    fn new(exec: &Gpu, schedule: &Schedule<'_, Gpu>) -> Result<Self> {
        fork::check()?;
        let (stream, launches) = (exec.stream(), schedule.launches());
        let mut recording = Replayable::new(stream.device, stream.limits.submission_nanos)?;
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

    fn submit(&self, exec: &Gpu, answered: &mut dyn FnMut(usize, Option<Answer>)) -> Result<()> {
        exec.stream().enqueue(self.traffic, |batch| {
            for &(at, slot) in &self.answers {
                // SAFETY: the slot is in the replay's mailbox, and the ledger holds the replay.
                answered(at, Some(unsafe { batch.ledger.answer(slot) }));
            }
            batch.replay(&self.recording);
            Ok(())
        })
    }
}
