//! The ways to get a profile: from running code, or from a trace.

use std::time::Instant;

use wakeline_core::internal::{HAS_CLOCK, Strand};
use wakeline_core::{Error, ErrorKind, Listening, Result};

use super::intervals::{IntervalTracker, TimedEvent};
use super::live::LiveTracker;
use super::report::Profile;
use super::tree::Tree;
use crate::kokkos_traces::{copied_bytes, is_kokkos};
use crate::nesting::Edge;
use crate::trace::Trace;
use crate::trace::evidence::Claim;
use crate::trace::saved::EventInContext;

/// Runs `work`, and reports where its time and memory went.
///
/// Work on a GPU is timed by the device, and no fence is added. The only wait is at the end, for
/// the device to finish what `work` launched.
///
/// `wasm32-unknown-unknown` has no clock. There the report has no rows, and asking it for a time
/// gives [`ErrorKind::NotMeasured`].
///
/// ```
/// use wakeline::prelude::*;
///
/// let (sum, report) = profile(|| {
///     let _solve = region("solve");
///     (0..4).map(|round| { let _round = region("round"); round }).sum::<u32>()
/// });
/// println!("{report}");
/// assert_eq!((sum, report.region("round")?.count()), (6, 4));
/// # Ok::<(), wakeline::Error>(())
/// ```
pub fn profile<T>(work: impl FnOnce() -> T) -> (T, Profile) {
    let profiler = Profiler::start();
    (work(), profiler.finish())
}

/// A [`profile`] in progress, for code that does not fit in a closure.
///
/// ```
/// let profiler = wakeline::Profiler::start();
/// drop(wakeline::region("solve"));
/// assert_eq!(profiler.finish().rows()[0].label, "solve");
/// ```
#[must_use = "the profile is discarded when this is dropped"]
pub struct Profiler {
    live: Listening<LiveTracker<Tree>>,
    began: Option<Instant>,
}

impl Profiler {
    /// Starts to profile this thread's scope.
    pub fn start() -> Self {
        let live = LiveTracker::start(Tree::default(), Vec::new());
        Self { live, began: HAS_CLOCK.then(Instant::now) }
    }

    /// Waits for the device work that was launched, and reports.
    pub fn finish(self) -> Profile {
        let extent = self.began.map(|began| (began, Instant::now()));
        self.live.read(|tracker, failure| {
            let length = extent.map(|(began, ended)| tracker.length(began, ended));
            let unfinished = tracker.unfinished(extent.map(|(_, ended)| ended));
            tracker.accumulator.report(length.unwrap_or_default(), unfinished, failure.cloned())
        })
    }
}

impl Trace {
    /// The profile of a [timed](crate::Recorder::timed) recording or of a trace file.
    ///
    /// Only a file that `WAKELINE_TRACE` wrote has device times. In any other trace, the time of a
    /// GPU kernel is only the time that its launch took.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let trace = Recorder::all().timed().record(|| drop(region("solve")));
    /// assert_eq!(trace.profile()?.region("solve")?.count(), 1);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotMeasured`] if the trace has no times, and [`ErrorKind::InvalidArgument`] if it is merged.
    pub fn profile(&self) -> Result<Profile> {
        self.check_one_process()?;
        let is_kokkos = is_kokkos(self);
        let mut tracker = IntervalTracker::new(Tree::new(is_kokkos));
        let (mut extent, mut hidden) = (None, 0);
        for (entry, tick) in self.entries().zip(0..) {
            let EventInContext { event, thread, strand, time, is_hidden } = entry;
            hidden += u64::from(is_hidden);
            let time = time.ok_or_else(|| {
                let advice = "the trace has no times; record it with `Recorder::timed`";
                Error::new(ErrorKind::NotMeasured, advice)
            })?;
            let (first, last) = extent.unwrap_or((time, time));
            extent = Some((time.min(first), time.max(last)));
            if let Some(mut edge) = Edge::of(event) {
                if is_kokkos
                    && !is_hidden
                    && let Edge::Begin(begin) = &mut edge
                    && let Some(copy) = event.downcast_ref()
                {
                    begin.bytes = copied_bytes(self, (tick - hidden) as usize, copy);
                }
                let device = edge.ended_id().and_then(|event_id| self.device_run(event_id));
                let spans = strand.into_iter().flat_map(Strand::spans).map(|span| (span, tick));
                let host = strand.and_then(|strand| strand.host).map(|host| (host, tick));
                let (handle, forks, triggers) =
                    ((thread, tick), spans.chain(host).collect(), Vec::new());
                tracker.advance(TimedEvent { edge, handle, forks, time, device, triggers });
            }
        }
        let length = extent.map(|(first, last)| tracker.length(first, last));
        let end = extent.map(|(_, last)| last).filter(|_| hides_no_ends(self));
        Ok(tracker.accumulator.report(length.unwrap_or_default(), tracker.unfinished(end), None))
    }
}

/// Whether what has no closing event in `trace` did last to its end. A filter may have dropped
/// that event.
pub(super) fn hides_no_ends(trace: &Trace) -> bool {
    trace.evidence().doubt(Claim::Unfiltered).is_none()
}
