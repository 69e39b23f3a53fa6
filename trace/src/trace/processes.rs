//! The processes of a trace.
//!
//! A *merged* trace has the events of several processes in one order. It also keeps the trace of each, which
//! is called a *member*. Threads, ids and addresses mean something only within one process, so whatever needs
//! those works on the members.

use std::iter::successors;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use wakeline_core::{Error, ErrorKind, Result};

use super::base::{Member, Members, Trace};
use super::evidence::{Cause, Gap, Loss, Skew, Types};
use super::saved::Process;
use super::step_process;
use crate::map::Set;

impl Members {
    pub fn new(all: Vec<Member>, of_column: Vec<u32>) -> Self {
        let (mut children, mut orphans) = (vec![Vec::new(); all.len()], Vec::new());
        for (number, member) in all.iter().enumerate() {
            let Some(parent) = member.parent else { continue };
            children[parent.member].push(number);
            orphans.extend((!parent.is_nearest).then_some(number));
        }
        Self { all, of_column, children, orphans, positions: OnceLock::new() }
    }

    /// The members that `member` has started, directly or through others.
    pub fn descendants(&self, member: usize) -> Set<usize> {
        self.with_all_children(self.children[member].clone(), member)
    }

    /// The members that `member` may have started, although their known ancestors do not include it.
    pub fn possible_descendants(&self, member: usize) -> Set<usize> {
        if self.orphans.is_empty() {
            return Set::default();
        }
        let parent = |&it: &usize| Some(self.all[it].parent?.member);
        let ancestors = Set::from_iter(successors(parent(&member), parent).take(self.all.len()));
        let may_descend = |orphan: &usize| {
            !ancestors.contains(orphan) && parent(orphan).is_some_and(|it| ancestors.contains(&it))
        };
        self.with_all_children(self.orphans.iter().copied().filter(may_descend).collect(), member)
    }

    /// The `pending` members and their descendants, without passing through `excluded`.
    fn with_all_children(&self, mut pending: Vec<usize>, excluded: usize) -> Set<usize> {
        let mut found = Set::default();
        while let Some(member) = pending.pop() {
            // Process ids are reused, so the parents may form a circle.
            if member != excluded && found.insert(member) {
                pending.extend(&self.children[member]);
            }
        }
        found
    }
}

impl<S: ?Sized> Trace<S> {
    /// One part for each process of a merged trace, in the order in which they were given. Any other trace is
    /// its own only part. If a merged trace may lack events, so may at least one of these parts.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// for process in record(|| marker("done")).processes() {
    ///     contains_times!(process, ProfileEvent { name: "done" }, 1);
    /// }
    /// ```
    pub fn processes(&self) -> Vec<Self> {
        let Some(members) = self.members() else { return vec![self.clone()] };
        let picked = self.selection.is_part().then(|| self.indices_in_members());
        // What a region lacks, as opposed to a process, may be the events of any of its processes.
        // The gaps of cuts are shared out below.
        let is_own =
            |gap: &&Arc<Gap>| !gap.is_of_member && gap.cause != Cause::Merged && gap.cut.is_none();
        let gaps = self.evidence.shared_gaps().filter(is_own).map(|gap| Arc::new(gap.anywhere()));
        let gaps = Vec::from_iter(gaps);
        let is_left_open =
            self.loss().cut_short && !members.all.iter().any(|it| it.trace.loss().cut_short);
        let part = |(number, Member { trace, .. }): (usize, &Member)| {
            let mut part: Self = match &picked {
                Some(picked) => trace.with_selection(trace.selection.pick(&picked[number])),
                None => trace.clone().cast(),
            };
            if !self.evidence.types.is_all() {
                part.evidence.types = self.evidence.types;
            }
            if self.evidence.is_assumed_complete {
                part.evidence.assume_complete();
            }
            part.evidence.loss.cut_short |= is_left_open;
            let (after, before) = self.bounds_in_member(number, trace);
            part.between(after, before).with_gaps(gaps.iter().cloned())
        };
        self.share_cuts(members.all.iter().enumerate().map(part).collect())
    }

    /// The process that emitted the event at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline]
    pub fn process_of(&self, index: usize) -> &Process {
        self.member_of(index).map_or_else(|| self.own_process(), |it| it.trace.own_process())
    }

    /// States that the clocks of any two machines in a merged trace differ by at most `bound`. An assertion
    /// may then rest on the order of two events that are further apart than that.
    #[must_use]
    pub fn with_clock_skew(&self, bound: Duration) -> Self {
        let mut trace = self.clone();
        trace.evidence.skew = trace.evidence.skew.map(|skew| skew.at_most(bound));
        trace.with_cuts_renewed()
    }

    /// Fails if the trace is merged.
    pub(crate) fn check_one_process(&self) -> Result<()> {
        let problem =
            "the trace has the events of several processes; take each of its `processes()`";
        self.members().map_or(Ok(()), |_| Err(Error::new(ErrorKind::InvalidArgument, problem)))
    }

    /// The process of a trace that is not merged.
    #[inline]
    pub(crate) fn own_process(&self) -> &Process {
        static CURRENT: LazyLock<Process> = LazyLock::new(Process::current);
        self.saved().map_or_else(|| &*CURRENT, |saved| &saved.process)
    }

    /// The same, as a step sees it.
    #[inline]
    pub(crate) fn step_process(&self) -> &step_process::Process {
        self.shared.step_process.get_or_init(|| self.own_process().into())
    }

    #[inline]
    pub(crate) fn members(&self) -> Option<&Members> {
        self.shared.members.as_deref()
    }

    #[inline]
    pub(crate) fn member_of(&self, index: usize) -> Option<&Member> {
        let column = self.selection.entry(index).column;
        self.members().map(|members| &members.all[members.of_column[column as usize] as usize])
    }

    /// The index of the member that has the event at `position`, or 0 if the trace is not merged.
    #[inline]
    pub(crate) fn member_at(&self, position: usize) -> usize {
        let column = self.selection.log.order.get(position).column;
        self.members().map_or(0, |members| members.of_column[column as usize] as usize)
    }

    /// The positions that a member's events have in the merged log. Empty if the trace is not merged.
    pub(crate) fn positions_of_member(&self, member: usize) -> &[u32] {
        let Some(members) = self.members() else { return &[] };
        let positions = members.positions.get_or_init(|| {
            let mut positions = vec![Vec::new(); members.all.len()];
            (0..self.selection.log.order.len)
                .for_each(|position| positions[self.member_at(position)].push(position as u32));
            positions
        });
        &positions[member]
    }

    /// How many events of a member come before this position of the merged log.
    fn count_before(&self, member: usize, position: usize) -> usize {
        self.positions_of_member(member).partition_point(|&it| (it as usize) < position)
    }

    /// For each member, the indices that this part's events have in it.
    pub(super) fn indices_in_members(&self) -> Vec<Vec<usize>> {
        let count = self.members().map_or(1, |members| members.all.len());
        let mut picked = vec![Vec::<usize>::new(); count];
        for position in (0..self.len()).map(|index| self.selection.position(index)) {
            let member = self.member_at(position);
            // Most parts have consecutive events of each member, which need no search.
            let is_here =
                |&next: &usize| self.positions_of_member(member)[next] as usize == position;
            let next = picked[member].last().map(|last| last + 1).filter(is_here);
            picked[member].push(next.unwrap_or_else(|| self.count_before(member, position)));
        }
        picked
    }

    /// The positions in a member's own recording of its last event before this part, and its first after.
    fn bounds_in_member(&self, member: usize, own: &Trace) -> (Option<usize>, Option<usize>) {
        if self.evidence.extent == Gap::ANYWHERE {
            return (None, None);
        }
        let (start, end) = self.evidence.extent.clone().into_inner();
        let position = |index| (index < own.len()).then(|| own.selection.position(index));
        let after = self.count_before(member, start).checked_sub(1).and_then(position);
        (after, position(self.count_before(member, end)))
    }

    /// Where a report says that the event at `index` is from: its process if there are several, and its file
    /// and line.
    pub(crate) fn origin(&self, index: usize) -> Option<String> {
        let position = self.selection.position(index);
        let Some(Member { trace, .. }) = self.member_of(index) else {
            return self.saved()?.cite(position);
        };
        let own = self.count_before(self.member_at(position), position);
        let process = trace.own_process();
        Some(match trace.origin(own) {
            Some(line) if process.rank.is_none() => line,
            Some(line) => format!("{}, {line}", process.label()),
            None => process.label(),
        })
    }

    /// This member's gaps and its loss, as a merged trace has them.
    pub(crate) fn gaps_among_others(&self) -> Vec<Arc<Gap>> {
        let mut gaps = Vec::from_iter(self.evidence.shared_gaps().map(Gap::anywhere));
        let loss = Loss { unopened: false, ..self.loss() };
        if loss != Loss::default() {
            let problem =
                format!("has a process, {}, whose own trace {loss}", self.own_process().label());
            gaps.push(Gap::described(Cause::Lost, Types::All, problem));
        }
        gaps.into_iter().map(|gap| Arc::new(Gap { is_of_member: true, ..gap })).collect()
    }

    pub(crate) fn with_skew(mut self, skew: Option<Skew>) -> Self {
        self.evidence.skew = skew;
        self
    }
}
