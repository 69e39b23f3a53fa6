//! Totals the kernels, fences, copies, allocations and graph events of one trace by label.

use std::fmt;
use std::time::Duration;

use wakeline_core::events::*;
use wakeline_core::{AnyEvent, Label, Result};

use crate::map::Map;
use crate::nesting::{Activity, Begin, Edge};
use crate::trace::Trace;

/// A kind of work. Events of one kind are totalled together, and a report lists kinds in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Work {
    Kernel(Activity, Label),
    GraphNode(Label),
    GraphSubmit,
    Fence(Label),
    Copy { to: Label, from: Label },
    // Copies are timed by destination alone, since a profile does not keep their source.
    CopiesInto(Label),
    Allocation { space: Label, label: Label },
}

impl Work {
    /// The work that `event` starts, and its size in bytes.
    fn started_by(event: &dyn AnyEvent) -> Option<(Self, u64)> {
        match Edge::of(event) {
            Some(Edge::Begin(Begin { key, label, bytes, .. })) => match event.downcast_ref() {
                Some(BeginDeepCopy { src, .. }) => {
                    Some((Self::Copy { to: label, from: src.label.clone() }, bytes))
                }
                None => Some((Self::of_activity(key.activity, label)?, bytes)),
            },
            Some(Edge::Allocate(Allocation { space, label, size, .. })) => {
                Some((Self::Allocation { space, label }, size))
            }
            Some(_) => None,
            None => match event.downcast_ref() {
                Some(GraphAddNode { name, .. }) => Some((Self::GraphNode(name.clone()), 0)),
                None => event.is::<GraphSubmit>().then_some((Self::GraphSubmit, 0)),
            },
        }
    }

    /// `None` for a region, since regions are not compared.
    fn of_activity(activity: Activity, label: Label) -> Option<Self> {
        match activity {
            Activity::Fence => Some(Self::Fence(label)),
            Activity::Copy => Some(Self::CopiesInto(label)),
            Activity::ParallelFor | Activity::ParallelReduce | Activity::ParallelScan => {
                Some(Self::Kernel(activity, label))
            }
            Activity::Region => None,
        }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kernel(activity, label) => write!(f, "parallel_{activity} {label:?}"),
            Self::GraphNode(label) => write!(f, "graph node {label:?}"),
            Self::GraphSubmit => f.write_str("graph submission"),
            Self::Fence(label) => write!(f, "fence {label:?}"),
            Self::Copy { to, from } => write!(f, "copy to {to:?} from {from:?}"),
            Self::CopiesInto(label) => write!(f, "copy to {label:?}"),
            Self::Allocation { space, label } => write!(f, "allocation {label:?} in {space:?}"),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub count: u64,
    pub bytes: u128,
    /// How many runs `time` covers. A graph's node is counted once, but timed at each submission.
    pub timed_runs: u64,
    time: Duration,
}

impl Totals {
    pub fn mean(&self) -> Option<Duration> {
        self.time.as_nanos().checked_div(self.timed_runs.into()).map(Duration::from_nanos_u128)
    }
}

/// The totals of one trace. It is small, so the trace need not stay in memory for the comparison.
pub struct TraceSummary {
    pub(super) totals: Map<Work, Totals>,
    pub(super) is_timed: bool,
}

impl TraceSummary {
    /// Totals `trace`.
    ///
    /// # Errors
    ///
    /// If the trace may lack events that are counted, since they would show as a false difference.
    pub fn of(trace: &Trace) -> Result<Self> {
        trace.has_all::<Counted>()?;
        let mut by_work = Map::<Work, Totals>::default();
        for (work, bytes) in trace.events().filter_map(Work::started_by) {
            let totals = by_work.entry(work).or_default();
            totals.count += 1;
            totals.bytes += u128::from(bytes);
        }
        let profile = trace.profile().ok();
        for row in profile.iter().flat_map(|profile| profile.rows()) {
            if let Some(work) = Work::of_activity(row.activity, row.label.clone()) {
                let totals = by_work.entry(work).or_default();
                totals.timed_runs += row.timing.count();
                totals.time = totals.time.saturating_add(row.timing.total());
            }
        }
        Ok(Self { totals: by_work, is_timed: profile.is_some() })
    }
}

/// The events that [`Work::started_by`] counts.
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
