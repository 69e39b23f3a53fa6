//! Finds events that lack their counterpart, and fences that have nothing to wait for.
//!
//! The check exists only on traces of all types. On a narrower trace it could only fail falsely or
//! pass by accident.

use std::fmt;

use wakeline_core::events::{BeginFence, FenceCause, Record};
use wakeline_core::internal::{is_built_in, short_name};
use wakeline_core::{AnyEvent, Error, ErrorKind, Result};

use crate::filters::number_field;
use crate::map::Map;
use crate::nesting::{Activity, Blocks, Edge, OpenPairs};
use crate::sort::sorted_by_key;
use crate::trace::Trace;
use crate::trace::evidence::Claim;
use crate::tuning::FINDINGS_LISTED;

/// What is wrong with an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Flaw {
    /// A Begin has no End.
    UnmatchedBegin,
    /// An End has no Begin.
    UnmatchedEnd,
    /// A region is not closed on its thread.
    UnmatchedPush,
    /// A pop comes when its thread has no open region.
    UnmatchedPop,
    /// A block is allocated and not freed.
    Leak,
    /// A block is freed that is not allocated.
    UnknownFree,
    /// The program or a pipeline fences an execution space instance that has had no work since its
    /// last fence.
    IdleFence,
}

/// A [`Flaw`], and the event that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub flaw: Flaw,
    /// The index of the event in the trace.
    pub index: usize,
    /// The event, as it prints.
    pub event: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.flaw {
            Flaw::UnmatchedBegin => "has no End",
            Flaw::UnmatchedEnd => "has no Begin",
            Flaw::UnmatchedPush => "is never popped on its thread",
            Flaw::UnmatchedPop => "has no open region on its thread",
            Flaw::Leak => "is never freed",
            Flaw::UnknownFree => "frees a block that is not allocated",
            Flaw::IdleFence => "has no work to wait for",
        };
        write!(f, "event {}: {} {verdict}", self.index, self.event)
    }
}

impl Trace {
    /// Checks that every Begin has its End, every push its pop and every allocation its
    /// deallocation, and that every fence has work to wait for.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// assert!(record(|| drop(region("closed"))).check().is_ok());
    /// let error = record(|| std::mem::forget(region("open"))).check().unwrap_err();
    /// assert!(error.to_string().contains("never popped"));
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Mismatch`] if there are [findings](Self::findings). Also if the trace lacks
    /// events or was filtered, since it then cannot show that there are no flaws.
    pub fn check(&self) -> Result<()> {
        // A filter may have dropped the counterpart of any event.
        if let Some(doubt) = self.evidence().doubt(Claim::Unfiltered) {
            return Err(Error::new(ErrorKind::Mismatch, doubt).context("the check is refused"));
        }
        let findings = self.findings();
        let mut lines: Vec<_> =
            findings.iter().take(FINDINGS_LISTED).map(Finding::to_string).collect();
        if findings.len() > FINDINGS_LISTED {
            lines.push(format!("and {} more", findings.len() - FINDINGS_LISTED));
        }
        lines.extend(self.evidence().doubt(Claim::HasAll(&is_checked)).map(|it| it.to_string()));
        if lines.is_empty() {
            return Ok(());
        }
        let message = format!("the trace does not pass its check:\n  {}", lines.join("\n  "));
        Err(Error::new(ErrorKind::Mismatch, message))
    }

    /// The flaws that [`check`](Self::check) reports, in the order of the trace. If the trace [lost
    /// events](Self::loss), the flaws that the loss could have caused are left out.
    pub fn findings(&self) -> Vec<Finding> {
        let mut checker = Checker::default();
        checker.instances.unknown_is_busy = self.loss().before > 0;
        for (index, event) in self.raw_events().enumerate() {
            checker.visit(event, index, self.thread(index));
        }
        let Checker { open, blocks, mut flaws, .. } = checker;
        flaws.extend(open.into_values().map(|begin| begin.unmatched));
        flaws.extend(blocks.into_values().map(|index| (index, Flaw::Leak)));
        flaws.retain(|(_, flaw)| match flaw {
            Flaw::UnmatchedEnd | Flaw::UnmatchedPop | Flaw::UnknownFree => self.loss().before == 0,
            Flaw::UnmatchedBegin | Flaw::UnmatchedPush | Flaw::Leak => !self.loss().cut_short,
            Flaw::IdleFence => true,
        });
        if self.evidence().doubt(Claim::Runtime).is_some() {
            flaws.retain(|&(index, flaw)| is_reliable_in_kokkos(self.event(index), flaw));
        }
        let flaws = sorted_by_key(&flaws, |&(index, flaw)| [index as u64, flaw as u64]);
        let finding = |(index, flaw)| Finding { flaw, index, event: self.event(index).to_string() };
        flaws.into_iter().map(finding).collect()
    }
}

/// Whether a missing event of the type with this path could hide a flaw.
fn is_checked(path: &str) -> bool {
    let prefixes = ["GraphSubmit", "Begin", "End", "Push", "Pop", "Allocate", "Deallocate"];
    is_built_in(path) && prefixes.iter().any(|prefix| short_name(path).starts_with(prefix))
}

/// Whether this flaw means anything in a trace of C++ Kokkos.
///
/// Kokkos does not say which instance a copy or a graph runs on, so no fence is known to be idle.
/// It also allocates its own blocks before its tool starts, and frees them after the tool has
/// ended.
fn is_reliable_in_kokkos(event: &dyn AnyEvent, flaw: Flaw) -> bool {
    match Edge::of(event) {
        Some(Edge::Allocate(block) | Edge::Free(block)) => !block.label.starts_with("Kokkos::"),
        _ => flaw != Flaw::IdleFence,
    }
}

/// A Begin or a push whose end has not come yet.
struct OpenBegin {
    /// The index and the flaw to report if it never ends.
    unmatched: (usize, Flaw),
    /// For a launch or a copy, the instance and the launching thread.
    work: Option<(u32, u32)>,
}

#[derive(Default)]
struct Checker {
    open: OpenPairs<OpenBegin>,
    blocks: Blocks<usize>,
    instances: InstanceTracker,
    flaws: Vec<(usize, Flaw)>,
}

impl Checker {
    fn visit(&mut self, event: &dyn AnyEvent, index: usize, thread: u32) {
        if let Some(fence) = event.downcast_ref() {
            if self.instances.fence_is_idle(fence, thread) {
                self.flaws.push((index, Flaw::IdleFence));
            }
        } else if let Some(dev_id) = number_field(event, "dev_id").filter(|_| !event.is::<Record>())
        {
            self.instances.give_work(dev_id as u32);
        }
        match Edge::of(event) {
            Some(Edge::Begin(begin)) => {
                let activity = begin.key.activity;
                let is_region = activity == Activity::Region;
                let flaw = if is_region { Flaw::UnmatchedPush } else { Flaw::UnmatchedBegin };
                let work = begin.dev_id.filter(|_| activity != Activity::Fence).zip(Some(thread));
                let open = OpenBegin { unmatched: (index, flaw), work };
                let replaced = self.open.open(begin.key, (thread, index as u64), open);
                self.flaws.extend(replaced.map(|it| it.unmatched));
            }
            Some(Edge::End(key)) => match self.open.close(key, thread) {
                Some(begin) => self.instances.launched(begin.work),
                None if key.activity == Activity::Region => {
                    self.flaws.push((index, Flaw::UnmatchedPop));
                }
                None => self.flaws.push((index, Flaw::UnmatchedEnd)),
            },
            Some(Edge::Allocate(block)) => {
                self.instances.allocations += 1;
                self.blocks.allocate(block, index);
            }
            Some(Edge::Free(block)) if self.blocks.free(&block).is_none() => {
                self.flaws.push((index, Flaw::UnknownFree));
            }
            Some(Edge::Free(_)) | None => {}
        }
    }
}

/// Tracks which execution space instances have work that no fence has waited for.
#[derive(Default)]
struct InstanceTracker {
    by_id: Map<u32, InstanceState>,
    /// The allocations so far. A new view is zeroed on an instance that its event does not name, so
    /// an allocation counts as work for every instance.
    allocations: u64,
    /// Set if the start of the trace is lost, where any instance may have been given work.
    unknown_is_busy: bool,
}

#[derive(Clone, Copy)]
enum InstanceState {
    Busy,
    Fenced { thread: u32, allocations: u64 },
}

impl InstanceTracker {
    fn give_work(&mut self, dev_id: u32) {
        self.by_id.insert(dev_id, InstanceState::Busy);
    }

    /// Called at each End, with the `work` of its Begin. If another thread fenced the instance
    /// since the Begin, that fence may have come too early, so the work counts as not waited for.
    fn launched(&mut self, work: Option<(u32, u32)>) {
        let Some((dev_id, by)) = work else { return };
        let last = self.by_id.get(&dev_id);
        if matches!(last, Some(InstanceState::Fenced { thread, .. }) if *thread != by) {
            self.give_work(dev_id);
        }
    }

    fn fence_is_idle(&mut self, fence: &BeginFence, thread: u32) -> bool {
        // The runtime adds these fences only at times. A program cannot rely on them, so they do
        // not make its own next fence needless.
        use FenceCause::{Backpressure, OutOfMemory, Timer, Upload};
        if matches!(fence.cause, Timer | Backpressure | Upload | OutOfMemory) {
            return false;
        }
        let fenced = InstanceState::Fenced { thread, allocations: self.allocations };
        let idle = match self.by_id.insert(fence.dev_id, fenced) {
            Some(InstanceState::Busy) => false,
            Some(InstanceState::Fenced { allocations, .. }) => allocations == self.allocations,
            None => self.allocations == 0 && !self.unknown_is_busy,
        };
        idle && matches!(fence.cause, FenceCause::Explicit | FenceCause::Pipeline)
    }
}
