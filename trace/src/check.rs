//! Finds what does not add up in a trace.

use std::fmt;

use wakeline_core::events::{BeginFence, FenceCause, Record};
use wakeline_core::internal::{is_built_in, short_name};
use wakeline_core::{AnyEvent, Error, ErrorKind, Result};

use crate::filters::number_field;
use crate::map::Map;
use crate::nesting::brackets::{Activity, Blocks, Brackets, Edge};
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
    /// The program or a pipeline fences an instance that has had no work since its last fence.
    IdleFence,
}

/// A [`Flaw`] and its place.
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
    /// Checks that every Begin, push and allocation has its other half, and that every fence has
    /// work to wait for.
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
    /// [`ErrorKind::Mismatch`] if there are [findings](Self::findings), or if the trace
    /// lacks events or was filtered, and so cannot be cleared.
    pub fn check(&self) -> Result<()> {
        // The flaws of a filtered trace may be the filter's work.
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

    /// All that [`check`](Self::check) finds, in the order of the trace. A flaw that the events
    /// which the trace [lacks](Self::loss) could explain is left out.
    pub fn findings(&self) -> Vec<Finding> {
        let mut checker = Checker::default();
        checker.instances.unknown_is_busy = self.loss().before > 0;
        for (index, event) in self.stored().enumerate() {
            checker.see(event, index, self.thread(index));
        }
        let mut flaws = checker.finish();
        flaws.retain(|(_, flaw)| match flaw {
            Flaw::UnmatchedEnd | Flaw::UnmatchedPop | Flaw::UnknownFree => self.loss().before == 0,
            Flaw::UnmatchedBegin | Flaw::UnmatchedPush | Flaw::Leak => !self.loss().cut_short,
            Flaw::IdleFence => true,
        });
        if self.evidence().doubt(Claim::Runtime).is_some() {
            flaws.retain(|&(index, flaw)| shows_in_kokkos(self.event(index), flaw));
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

/// Kokkos does not say which instance a copy or a graph runs on, so a fence cannot be called idle.
/// It also allocates before its tool starts, and frees after the tool has ended.
fn shows_in_kokkos(event: &dyn AnyEvent, flaw: Flaw) -> bool {
    match Edge::of(event) {
        Some(Edge::Allocate(block) | Edge::Free(block)) => !block.label.starts_with("Kokkos::"),
        _ => flaw != Flaw::IdleFence,
    }
}

struct Begun {
    /// What is reported if it never ends.
    unmatched: (usize, Flaw),
    /// The instance that it gives work to, and the thread that does.
    work: Option<(u32, u32)>,
}

#[derive(Default)]
struct Checker {
    open: Brackets<Begun>,
    blocks: Blocks<usize>,
    instances: Instances,
    flaws: Vec<(usize, Flaw)>,
}

impl Checker {
    fn see(&mut self, event: &dyn AnyEvent, index: usize, thread: u32) {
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
                let begun = Begun { unmatched: (index, flaw), work };
                let replaced = self.open.open(begin.key, (thread, index as u64), begun);
                self.flaws.extend(replaced.map(|it| it.unmatched));
            }
            Some(Edge::End(key)) => match self.open.close(key, thread) {
                Some(Begun { work: Some((dev_id, by)), .. }) => self.instances.launched(dev_id, by),
                Some(_) => {}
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

    fn finish(mut self) -> Vec<(usize, Flaw)> {
        self.flaws.extend(self.open.into_values().map(|begun| begun.unmatched));
        self.flaws.extend(self.blocks.into_values().map(|index| (index, Flaw::Leak)));
        self.flaws
    }
}

/// Knows which instances have work that no fence has waited for.
#[derive(Default)]
struct Instances {
    by_id: Map<u32, Instance>,
    /// A new view is zeroed on an instance that its event does not name, so it is work for any.
    allocations: u64,
    unknown_is_busy: bool,
}

#[derive(Clone, Copy)]
enum Instance {
    Busy,
    Fenced { thread: u32, allocations: u64 },
}

impl Instances {
    fn give_work(&mut self, dev_id: u32) {
        self.by_id.insert(dev_id, Instance::Busy);
    }

    /// A fence by another thread in the middle of a launch may have come too early for it.
    fn launched(&mut self, dev_id: u32, by: u32) {
        let last = self.by_id.get(&dev_id);
        if matches!(last, Some(Instance::Fenced { thread, .. }) if *thread != by) {
            self.give_work(dev_id);
        }
    }

    fn fence_is_idle(&mut self, fence: &BeginFence, thread: u32) -> bool {
        // A program cannot count on these, so they do not make its own next fence needless.
        use FenceCause::{Backpressure, OutOfMemory, Timer, Upload};
        if matches!(fence.cause, Timer | Backpressure | Upload | OutOfMemory) {
            return false;
        }
        let fenced = Instance::Fenced { thread, allocations: self.allocations };
        let idle = match self.by_id.insert(fence.dev_id, fenced) {
            Some(Instance::Busy) => false,
            Some(Instance::Fenced { allocations, .. }) => allocations == self.allocations,
            None => self.allocations == 0 && !self.unknown_is_busy,
        };
        idle && matches!(fence.cause, FenceCause::Explicit | FenceCause::Pipeline)
    }
}
