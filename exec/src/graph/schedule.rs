//! The order in which a graph's launches run, and what a space must supply to run them.

use std::ops::Range;

use wakeline_core::Result;

use crate::launch::{Launch, LaunchBackend, cannot_launch};

/// What a space must supply to run graphs.
pub(crate) trait GraphBackend: LaunchBackend {
    /// What `record` makes of a schedule, to be run many times.
    type Replay: Send;

    /// Whether the launch gives the same result in a pass with others.
    fn may_fuse(&self, launch: &Launch<'_, Self>) -> bool;

    fn record(&self, schedule: &Schedule<'_, Self>) -> Result<Self::Replay>;

    /// Runs or queues the schedule. Calls `answered` for each pass that is a reduction with a
    /// result for the host.
    ///
    /// # Safety
    /// As for [`LaunchBackend::run`]. `replay` was recorded for `schedule`, and no two passes of
    /// one wave race.
    unsafe fn replay(
        &self,
        schedule: &Schedule<'_, Self>,
        replay: &Self::Replay,
        answered: &mut dyn FnMut(usize, Self::Answer),
    ) -> Result<()>;

    /// Like `replay`, but runs one pass at a time so that each can be timed. A pass runs while the
    /// guard that `observe` returns for it is alive. The graph must still fail as a whole, which
    /// the host leaves to the caller.
    ///
    /// # Safety
    /// As for [`LaunchBackend::run`]. `replay` was recorded for `schedule`.
    unsafe fn replay_by_pass<Guard>(
        &self,
        schedule: &Schedule<'_, Self>,
        replay: &Self::Replay,
        observe: impl Fn(&[&Launch<'_, Self>]) -> Guard,
        answered: &mut dyn FnMut(usize, Self::Answer),
    ) -> Result<()>;
}

/// A graph's launches in the order in which they run.
pub(crate) struct Schedule<'a, E: GraphBackend> {
    pub(super) launches: Vec<Box<Launch<'a, E>>>,
    /// Each pass, as a range of `launches`.
    pub passes: Vec<Range<usize>>,
    /// Each wave, as a range of `passes`.
    pub waves: Vec<Range<usize>>,
}

impl<'a, E: GraphBackend> Schedule<'a, E> {
    pub fn launches(&self) -> Vec<&Launch<'a, E>> {
        self.launches.iter().map(|launch| &**launch).collect()
    }
}

/// The labels of fused launches, as one name.
pub(crate) fn pass_name<E: GraphBackend>(fused: &[&Launch<'_, E>]) -> String {
    fused.iter().map(|launch| launch.label.as_str()).collect::<Vec<_>>().join(" + ")
}

/// Like `prepare`, with the launches' names in an error.
pub(crate) fn prepare_pass<E: GraphBackend>(
    exec: &E,
    fused: &[&Launch<'_, E>],
) -> Result<E::Prepared> {
    exec.prepare(fused).map_err(|cause| cannot_launch(&pass_name(fused), cause))
}
