//! Finds events that lack their counterpart, and fences that have nothing to wait for.
//!
//! The check exists only on traces of all types. On a narrower trace it could only fail falsely or
//! pass by accident.
//!
//! This file pairs Begins with Ends. `blocks` pairs allocations with frees, and `fences` finds the
//! idle fences.

mod blocks;
mod fences;

use std::fmt;

use wakeline_core::events::{PushRegion, Record};
use wakeline_core::internal::{is_built_in, short_name};
use wakeline_core::{AnyEvent, Error, ErrorKind, Label, Result};

use crate::filters::number_field;
use crate::kokkos_traces::is_kokkos;
use crate::map::Map;
use crate::nesting::{Activity, Begin, Edge, Key, OpenPairs};
use crate::sort::sorted_by_key;
use crate::trace::Trace;
use crate::trace::evidence::Claim;
use crate::tuning::FINDINGS_LISTED;
use blocks::BlockChecker;
use fences::InstanceTracker;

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
    /// A pop does not name its region, so the mistake may be in another region than the event's.
    /// For an unmatched pop, this is the last region that its thread closed. For an unmatched push,
    /// it is the last one that closed directly inside.
    last_closed: Option<Label>,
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
        write!(f, "event {}: {} {verdict}", self.index, self.event)?;
        let place = if self.flaw == Flaw::UnmatchedPush { "inside it" } else { "there" };
        match &self.last_closed {
            Some(name) => write!(f, "; the last pop {place} closed {name:?}"),
            None => Ok(()),
        }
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
        if self.members().is_none() {
            return self.findings_of_one_process();
        }
        let processes = self.processes();
        let mut indices = vec![Vec::new(); processes.len()];
        (0..self.len())
            .for_each(|it| indices[self.member_at(self.selection.position(it))].push(it));
        let mut all = Vec::new();
        for (process, indices) in processes.iter().zip(indices) {
            all.extend(process.findings_of_one_process().into_iter().map(|own| {
                let event = format!("[{}] {}", process.own_process().label(), own.event);
                Finding { index: indices[own.index], event, ..own }
            }));
        }
        all.sort_by_key(|finding| finding.index);
        all
    }

    fn findings_of_one_process(&self) -> Vec<Finding> {
        let is_kokkos = is_kokkos(self);
        let mut checker = Checker::new(self);
        for (index, event) in self.raw_events().enumerate() {
            checker.visit(event, index, self.thread(index));
        }
        let Checker { open, memory, mut flaws, suspects, .. } = checker;
        flaws.extend(open.into_values().map(|begin| begin.unmatched));
        flaws.extend(memory.leaks().map(|index| (index, Flaw::Leak)));
        flaws.extend(memory.unknown_frees().map(|index| (index, Flaw::UnknownFree)));
        flaws.retain(|(_, flaw)| match flaw {
            Flaw::UnmatchedEnd | Flaw::UnmatchedPop | Flaw::UnknownFree => self.loss().before == 0,
            Flaw::UnmatchedBegin | Flaw::UnmatchedPush | Flaw::Leak => !self.loss().cut_short,
            // Kokkos does not say which instance a copy or a graph runs on.
            Flaw::IdleFence => !is_kokkos,
        });
        let flaws = sorted_by_key(&flaws, |&(index, flaw)| [index as u64, flaw as u64]);
        let finding = |(index, flaw)| {
            let push = suspects.get(&index).and_then(|&push| self.typed::<PushRegion>(push));
            let last_closed = push.map(|push| push.name.clone());
            Finding { flaw, index, event: self.event(index).to_string(), last_closed }
        };
        flaws.into_iter().map(finding).collect()
    }
}

/// Whether a missing event of the type with this path could hide a flaw.
fn is_checked(path: &str) -> bool {
    let prefixes = ["GraphSubmit", "Begin", "End", "Push", "Pop", "Allocate", "Deallocate"];
    is_built_in(path) && prefixes.iter().any(|prefix| short_name(path).starts_with(prefix))
}

/// A Begin or a push whose end has not come yet.
struct OpenBegin {
    /// The index and the flaw to report if it never ends.
    unmatched: (usize, Flaw),
    /// For a launch or a copy, the instance and the launching thread.
    work: Option<(u32, u32)>,
}

struct Checker {
    open: OpenPairs<OpenBegin>,
    memory: BlockChecker,
    instances: InstanceTracker,
    flaws: Vec<(usize, Flaw)>,
    /// For each thread, the index of the push that it closed last.
    last_closed: Map<u32, usize>,
    /// By the index of an open push or an unmatched pop, the push of [`Finding::last_closed`].
    suspects: Map<usize, usize>,
}

impl Checker {
    fn new(trace: &Trace) -> Self {
        let (open, flaws, last_closed, suspects) = Default::default();
        let memory = BlockChecker::new(trace);
        let instances = InstanceTracker::new(trace.loss().before > 0);
        Self { open, memory, instances, flaws, last_closed, suspects }
    }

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
            Some(Edge::Begin(begin)) => self.begin(&begin, index, thread),
            Some(Edge::End(key)) if key.activity == Activity::Region => {
                self.pop(key, index, thread)
            }
            Some(Edge::End(key)) => match self.open.close(key, thread) {
                Some(begin) => self.instances.launched(begin.work),
                None => self.flaws.push((index, Flaw::UnmatchedEnd)),
            },
            Some(Edge::Allocate(block)) => {
                self.instances.allocated();
                self.memory.allocate(block, index, thread);
            }
            Some(Edge::Free(block)) => self.memory.free(&block, index, thread),
            None => {}
        }
    }

    fn begin(&mut self, begin: &Begin, index: usize, thread: u32) {
        let activity = begin.key.activity;
        let is_region = activity == Activity::Region;
        let flaw = if is_region { Flaw::UnmatchedPush } else { Flaw::UnmatchedBegin };
        let work = begin.dev_id.filter(|_| activity != Activity::Fence).zip(Some(thread));
        let open = OpenBegin { unmatched: (index, flaw), work };
        let replaced = self.open.open(begin.key, (thread, index as u64), open);
        self.flaws.extend(replaced.map(|begin| begin.unmatched));
    }

    fn pop(&mut self, key: Key, index: usize, thread: u32) {
        let Some(OpenBegin { unmatched: (push, _), .. }) = self.open.close(key, thread) else {
            self.flaws.push((index, Flaw::UnmatchedPop));
            return self.suspects.extend(self.last_closed.get(&thread).map(|&push| (index, push)));
        };
        self.last_closed.insert(thread, push);
        self.suspects.remove(&push);
        if let Some((_, OpenBegin { unmatched: (outer, Flaw::UnmatchedPush), .. })) =
            self.open.innermost((thread, index as u64))
        {
            self.suspects.insert(*outer, push);
        }
    }
}
