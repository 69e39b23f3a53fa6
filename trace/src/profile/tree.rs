//! Adds up spans into a tree, from a running program or from a trace.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use wakeline_core::events::Allocation;
use wakeline_core::internal::HAS_CLOCK;
use wakeline_core::internal::Strand;
use wakeline_core::{Error, ErrorKind, Label, Listening, Result};

use super::live::Live;
use super::report::{Profile, ProfileRow};
use super::timeline::{Ledger, Moment, Timeline};
use super::timing::Timing;
use crate::map::Map;
use crate::nesting::brackets::{Activity, Begin, Blocks, Edge};
use crate::trace::Trace;
use crate::trace::saved::Entry;

/// Runs `work`, and reports where its time and memory went.
///
/// Work on a GPU is timed by the device, and no fence is added. The only wait is at the end, for
/// the device to finish what `work` launched.
///
/// `wasm32-unknown-unknown` has no clock. There the report has no rows, and asking it for a time gives
/// [`ErrorKind::NotMeasured`].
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
    live: Listening<Live<Tree>>,
    began: Option<Instant>,
}

impl Profiler {
    /// Starts to profile this thread's scope.
    pub fn start() -> Self {
        Self { live: Live::start(Tree::default(), Vec::new()), began: HAS_CLOCK.then(Instant::now) }
    }

    /// Waits for the device work that was launched, and reports.
    pub fn finish(self) -> Profile {
        let extent = self.began.map(|began| (began, Instant::now()));
        self.live.read(|timeline, failure| {
            let length = extent.map(|(began, ended)| timeline.length(began, ended));
            timeline.ledger.report(length.unwrap_or_default(), failure.cloned())
        })
    }
}

impl Trace {
    /// The profile of a [timed](crate::Recorder::timed) recording or of a trace file. Only a
    /// file from `WAKELINE_TRACE` has device times; elsewhere a GPU kernel shows its launch.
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
    /// [`ErrorKind::NotMeasured`] if the trace has no times.
    pub fn profile(&self) -> Result<Profile> {
        let mut timeline = Timeline::new(Tree::default());
        let mut extent = None;
        for (Entry { event, thread, strand, time, .. }, tick) in self.entries().zip(0..) {
            let time = time.ok_or_else(|| {
                let advice = "the trace has no times; record it with `Recorder::timed`";
                Error::new(ErrorKind::NotMeasured, advice)
            })?;
            let (first, last) = extent.unwrap_or((time, time));
            extent = Some((time.min(first), time.max(last)));
            if let Some(edge) = Edge::of(event) {
                let device = edge.ended_id().and_then(|event_id| self.device_run(event_id));
                let spans = strand.into_iter().flat_map(Strand::spans).map(|span| (span, tick));
                let host = strand.and_then(|strand| strand.host).map(|host| (host, tick));
                let (handle, forks, triggers) =
                    ((thread, tick), spans.chain(host).collect(), Vec::new());
                timeline.advance(Moment { edge, handle, forks, time, device, triggers });
            }
        }
        let length = extent.map(|(first, last)| timeline.length(first, last));
        Ok(timeline.ledger.report(length.unwrap_or_default(), None))
    }
}

struct Node {
    row: ProfileRow,
    children: Vec<usize>,
}

#[derive(Default)]
struct Memory {
    now: u64,
    peak: u64,
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    roots: Vec<usize>,
    by_path: Map<(Option<usize>, Activity, Label), usize>,
    blocks: Blocks<()>,
    memory: BTreeMap<Label, Memory>,
}

impl Tree {
    fn report(&self, total: Duration, failure: Option<Error>) -> Profile {
        let mut rows = Vec::with_capacity(self.nodes.len());
        let mut pending: Vec<_> = self.roots.iter().rev().collect();
        while let Some(&index) = pending.pop() {
            let Node { row, children } = &self.nodes[index];
            let share = row.timing.total().div_duration_f64(total.max(Duration::from_nanos(1)));
            rows.push(ProfileRow { share, ..row.clone() });
            pending.extend(children.iter().rev());
        }
        let peaks = self.memory.iter().map(|(space, memory)| (space.clone(), memory.peak));
        Profile { rows, total, peaks: peaks.collect(), failure }
    }
}

impl Ledger for Tree {
    /// The index of its node.
    type Mark = usize;

    fn begin(&mut self, begin: Begin, _: &[usize], parent: Option<&usize>) -> usize {
        let (parent, activity) = (parent.copied(), begin.key.activity);
        let path = (parent, activity, begin.label);
        let index = *self.by_path.entry(path).or_insert_with_key(|(_, _, label)| {
            let index = self.nodes.len();
            let depth = parent.map_or(0, |parent| self.nodes[parent].row.depth + 1);
            parent.map_or(&mut self.roots, |parent| &mut self.nodes[parent].children).push(index);
            let (label, timing) = (label.clone(), Timing::default());
            let row = ProfileRow { depth, activity, label, timing, share: 0.0, bytes: 0 };
            self.nodes.push(Node { row, children: Vec::new() });
            index
        });
        let row = &mut self.nodes[index].row;
        row.bytes = row.bytes.saturating_add(begin.bytes);
        index
    }

    fn end(&mut self, index: usize, run: Timing) {
        let timing = &mut self.nodes[index].row.timing;
        *timing = timing.merged(run);
    }

    fn allocate(&mut self, block: Allocation) {
        let memory = self.memory.entry(block.space.clone()).or_default();
        memory.now = memory.now.saturating_add(block.size);
        memory.peak = memory.peak.max(memory.now);
        self.blocks.allocate(block, ());
    }

    fn free(&mut self, block: &Allocation) {
        if let (Some(()), Some(memory)) =
            (self.blocks.free(block), self.memory.get_mut(&block.space))
        {
            memory.now = memory.now.saturating_sub(block.size);
        }
    }
}
