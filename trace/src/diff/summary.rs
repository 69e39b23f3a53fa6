//! Totals the work of one trace by kind.

use std::time::Duration;

use wakeline_core::events::*;
use wakeline_core::{Label, Result};

use super::work::Work;
use crate::kokkos_traces::labels::{duplicated_view, is_scratch, is_sized_by_threads};
use crate::kokkos_traces::{copied_bytes, is_blocking_copy, is_kokkos, unlabeled_scratch};
use crate::map::{Map, Set};
use crate::nesting::{Activity, Edge};
use crate::profile::for_show::sections_of;
use crate::profile::{Profile, Timing};
use crate::trace::Trace;

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub count: u64,
    pub bytes: u128,
    /// Whether `bytes` grows with the number of threads.
    pub is_sized_by_threads: bool,
    /// How many of the copies of C++ Kokkos made the host wait.
    pub blocking: u64,
    /// How many runs `time` covers. A graph's node is counted once, but timed at each submission.
    pub timed_runs: u64,
    time: Duration,
}

impl Totals {
    pub fn mean(&self) -> Option<Duration> {
        self.time.as_nanos().checked_div(self.timed_runs.into()).map(Duration::from_nanos_u128)
    }

    fn add_time(&mut self, runs: Timing) {
        self.timed_runs += runs.count();
        self.time = self.time.saturating_add(runs.total());
    }
}

/// The totals of one trace. It is small, so the trace need not stay in memory for the comparison.
pub struct TraceSummary {
    pub(super) totals: Map<Work, Totals>,
    pub(super) is_timed: bool,
    pub(super) is_kokkos: bool,
    /// Whether the trace lacks no event of a region or a section.
    pub(super) has_all_phases: bool,
}

impl TraceSummary {
    /// Totals `trace`.
    ///
    /// # Errors
    ///
    /// If the trace may lack events that are counted, since they would show as a false difference.
    pub fn of(trace: &Trace) -> Result<Self> {
        trace.has_all::<Counted>()?;
        let profile = trace.profile().ok();
        let mut summary = Self {
            totals: Map::default(),
            is_timed: profile.is_some(),
            is_kokkos: is_kokkos(trace),
            has_all_phases: trace.has_all::<OfPhases>().is_ok(),
        };
        summary.count(trace);
        if let Some(profile) = profile {
            summary.add_times(&profile);
        }
        for section in sections_of(trace) {
            let totals = summary.of_work(Work::Section(section.name));
            totals.add_time(section.timing);
            totals.add_time(section.unfinished);
        }
        if summary.is_kokkos {
            summary.mark_sized_by_threads();
        }
        Ok(summary)
    }

    fn of_work(&mut self, work: Work) -> &mut Totals {
        self.totals.entry(work).or_default()
    }

    fn count(&mut self, trace: &Trace) {
        let unlabeled = if self.is_kokkos { unlabeled_scratch(trace) } else { Set::default() };
        let mut sections = Map::default();
        for (index, event) in trace.raw_events().enumerate() {
            let mut is_blocking = false;
            let (work, bytes) = match Edge::of(event) {
                Some(Edge::Begin(begin))
                    if let Some(copy) = event.downcast_ref::<BeginDeepCopy>() =>
                {
                    is_blocking = self.is_kokkos && is_blocking_copy(trace, index);
                    let bytes =
                        if self.is_kokkos { copied_bytes(trace, index, copy) } else { begin.bytes };
                    (Work::Copy { to: begin.label, from: copy.src.label.clone() }, bytes)
                }
                Some(Edge::Begin(begin)) => (Work::of_activity(begin.key.activity, begin.label), 0),
                Some(Edge::Allocate(Allocation { space, label, size, .. })) => {
                    let is_scratch =
                        self.is_kokkos && is_scratch(&label) || unlabeled.contains(&index);
                    (Work::Allocation { space, label, is_scratch }, size)
                }
                None if let Some(GraphAddNode { name, .. }) = event.downcast_ref() => {
                    (Work::GraphNode(name.clone()), 0)
                }
                None if event.is::<GraphSubmit>() => (Work::GraphSubmit, 0),
                None if let Some(CreateProfileSection { name, section_id }) =
                    event.downcast_ref() =>
                {
                    sections.insert(section_id, name);
                    continue;
                }
                None if let Some(StartProfileSection { section_id }) = event.downcast_ref()
                    && let Some(&name) = sections.get(section_id) =>
                {
                    (Work::Section(name.clone()), 0)
                }
                Some(Edge::End(_) | Edge::Free(_)) | None => continue,
            };
            let totals = self.of_work(work);
            totals.count += 1;
            totals.bytes += u128::from(bytes);
            totals.blocking += u64::from(is_blocking);
        }
    }

    fn add_times(&mut self, profile: &Profile) {
        // A region inside another of its name is part of that one's time. For each row around the
        // present one, `around` has its name if it is the outermost region of that name.
        let (mut around, mut open_regions) = (Vec::<Option<&Label>>::new(), Set::default());
        for row in profile.rows() {
            around.drain(row.depth..).flatten().for_each(|name| _ = open_regions.remove(name));
            let is_region = row.activity == Activity::Region;
            let is_outermost = is_region && open_regions.insert(&row.label);
            around.push(is_outermost.then_some(&row.label));
            let totals = self.of_work(Work::of_activity(row.activity, row.label.clone()));
            if is_outermost || !is_region {
                totals.add_time(row.timing);
            }
            if is_outermost {
                totals.add_time(row.unfinished);
            }
        }
    }

    /// A random pool has a state for each thread, and a `ScatterView` a copy of its view. The size of
    /// that view is compared.
    fn mark_sized_by_threads(&mut self) {
        let label = |work: &Work| match work {
            Work::Allocation { label, .. } => Some(label.clone()),
            _ => None,
        };
        let views: Set<_> = self.totals.keys().filter_map(label).collect();
        for (work, totals) in &mut self.totals {
            let Some(label) = label(work) else { continue };
            let is_duplicate =
                duplicated_view(&label).is_some_and(|it| views.contains(&Label::new(it)));
            totals.is_sized_by_threads = is_duplicate || is_sized_by_threads(&label);
        }
    }
}

/// The events without which there is no comparison.
#[wakeline_macros::core_event_set]
enum Counted {
    BeginParallelFor,
    BeginParallelReduce,
    BeginParallelScan,
    BeginFence,
    BeginDeepCopy,
    AllocateData,
    GraphAddNode,
    GraphSubmit,
}

/// The events without which regions and sections are not compared.
#[wakeline_macros::core_event_set]
enum OfPhases {
    PushRegion,
    PopRegion,
    CreateProfileSection,
    StartProfileSection,
    StopProfileSection,
}
