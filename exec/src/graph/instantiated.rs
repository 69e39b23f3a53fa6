//! A graph that has been planned and recorded, and how it is submitted.

use std::sync::{Arc, OnceLock};

use wakeline_core::events::GraphSubmit;
use wakeline_core::internal::{
    EventLog, LogBuilder, enter_kernel, graph_submitted, is_timed, timed_pass,
};
use wakeline_core::{Error, Result};

use super::schedule::{GraphBackend, Schedule, pass_name};
use super::view_set::ViewSet;
use crate::claims::{InKernel, RunningClosure};
use crate::launch::{Launch, run_with_effects};
use crate::memory::{enqueue, with_claims};

/// A graph that is ready to submit.
pub(crate) struct InstantiatedGraph<'a, E: GraphBackend> {
    pub(super) exec: E,
    pub(super) id: u64,
    /// Usually one segment. If the graph has a closure, each wave is a segment, since the closure
    /// may borrow the views of other waves.
    pub(super) segments: Vec<Segment<'a, E>>,
    /// The views of all segments. It is empty if there is only one.
    pub(super) view_set: ViewSet<E>,
    /// The Begin event that each node would emit as a direct launch. It is built when a recording
    /// first needs it.
    pub(super) begins: OnceLock<Arc<EventLog>>,
}

/// Consecutive waves whose views are claimed together.
pub(super) struct Segment<'a, E: GraphBackend> {
    pub(super) schedule: Schedule<'a, E>,
    /// The node of each launch in the schedule.
    pub(super) nodes: Vec<usize>,
    pub(super) view_set: ViewSet<E>,
    /// The space's recording of the schedule. `change` drops it, and the next submission records it
    /// again.
    pub(super) replay: Option<E::Replay>,
}

impl<'a, E: GraphBackend> InstantiatedGraph<'a, E> {
    pub fn exec(&self) -> &E {
        &self.exec
    }

    /// Calls `change` for each launch. It may change only by-value arguments, and returns whether
    /// it did. Queued submissions may still need the old values, so the recording is replaced, not
    /// updated in place.
    pub fn change(&mut self, mut change: impl FnMut(&mut Launch<'a, E>) -> bool) {
        for Segment { schedule, replay, .. } in &mut self.segments {
            if schedule.launches.iter_mut().fold(false, |any, launch| change(launch) | any) {
                *replay = None;
            }
        }
    }

    fn list_begins(&self) -> Arc<EventLog> {
        let mut begins = LogBuilder::default();
        for launch in self.segments.iter().flat_map(|segment| &segment.schedule.launches) {
            launch.push_begin(self.exec.instance().id, &mut begins);
        }
        Arc::new(begins.finish())
    }

    /// Enqueues the graph. Calls `answered` for each node that is a reduction with a result for the
    /// host.
    pub fn submit(&mut self, mut answered: impl FnMut(usize, E::Answer)) -> Result<()> {
        let exec = &self.exec;
        for segment in self.segments.iter_mut().filter(|segment| segment.replay.is_none()) {
            segment.replay = Some(exec.record(&segment.schedule)?);
        }

        let submit = || GraphSubmit { graph: self.id, dev_id: exec.instance().id };
        let begin = || graph_submitted(submit(), || self.begins.get_or_init(|| self.list_begins()));
        let refused = |cause: Error| cause.context("cannot submit the graph");
        // SAFETY: both uses below call this inside `with_claims`, which claims and orders the
        // segment's views.
        let mut run = |segment: &Segment<'a, E>| unsafe { segment.run(exec, &mut answered) };
        let launches = self.segments.iter().flat_map(|it| &it.schedule.launches).map(|it| &**it);
        if let [whole] = &self.segments[..] {
            let uses = (&whole.view_set.claims()[..], whole.view_set.views());
            let (claims, run) = (uses.0, || run(whole));
            let run = || run_with_effects(launches, claims, run);
            return enqueue(exec, uses, begin, refused, run);
        }
        // This empty work makes the waits, and the error for a view that is in use, come before the
        // first node.
        let uses = (&self.view_set.claims()[..], self.view_set.views());
        enqueue(exec, uses, begin, refused, || Ok(()))?;
        let _body = enter_kernel();
        // A failure invalidates what all segments write. But each segment applies its own effects
        // when it runs. Otherwise a closure could borrow invalid elements that only a later segment
        // overwrites.
        run_with_effects(launches, &[], || {
            self.segments.iter().try_for_each(|it| {
                let claims = &it.view_set.claims()[..];
                let launches = it.schedule.launches.iter().map(|it| &**it);
                let run = || run_with_effects(launches, claims, || run(it));
                with_claims(exec, (claims, it.view_set.views()), refused, run)
            })
        })
    }
}

impl<E: GraphBackend> Segment<'_, E> {
    /// Runs or queues the segment's passes.
    ///
    /// # Safety
    /// Its views are claimed, and ordered after their use by other instances.
    unsafe fn run(&self, exec: &E, answered: &mut impl FnMut(usize, E::Answer)) -> Result<()> {
        let schedule = &self.schedule;
        let has_closure = E::IS_HOST && schedule.launches.iter().any(|it| it.is_closure());
        let claimed = if has_closure { self.view_set.claims() } else { Vec::new() };
        let _closure = RunningClosure::under(&claimed);
        let mut answered = |pass: usize, answer| {
            answered(self.nodes[schedule.passes[pass].end - 1], answer);
        };
        let replay = self.replay.as_ref().expect("a submission records it first");
        if !is_timed() {
            // SAFETY: the views are claimed, the replay was recorded for this schedule, and its
            // waves hold only launches with no order between them, which `instantiate` requires not
            // to race.
            return unsafe { exec.replay(schedule, replay, &mut answered) };
        }

        let _listeners = InKernel::enter();
        let _body = schedule.launches.iter().any(|it| it.is_closure()).then(enter_kernel);
        let time = |fused: &[&Launch<'_, E>]| {
            timed_pass(exec.clock(), &pass_name(fused), exec.instance().id)
        };
        // SAFETY: the views are claimed, and the replay was recorded for this schedule.
        unsafe { exec.replay_by_pass(schedule, replay, time, &mut answered) }
    }
}
