//! The processes of a trace.
//!
//! A *merged* trace has the events of several processes in one order. It also keeps the trace of each, which
//! is called a *member*. Threads, ids and addresses mean something only within one process, so whatever needs
//! those works on the members.

use std::iter::successors;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use wakeline_core::{Error, ErrorKind, Result};

use super::base::{Member, Members, Trace};
use super::evidence::{Cause, Gap, Loss, Skew, Types};
use super::saved::Process;
use super::step_process;

impl Members {
    /// Whether `ancestor` started `member`, directly or through other members.
    pub fn descends(&self, member: usize, ancestor: usize) -> bool {
        // Process ids are reused, so the parents may form a circle.
        let ancestors = successors(self.all[member].parent, |&it| self.all[it].parent);
        member != ancestor && ancestors.take(self.all.len()).any(|it| it == ancestor)
    }
}

impl<S: ?Sized> Trace<S> {
    /// One part for each process of a merged trace, in the order in which they were given. Any other trace is
    /// its own only part.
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
            part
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

    /// For each member, the indices that this part's events have in it.
    pub(super) fn indices_in_members(&self) -> Vec<Vec<usize>> {
        let count = self.members().map_or(1, |members| members.all.len());
        let (mut picked, mut seen, mut next) = (vec![Vec::new(); count], vec![0; count], 0);
        for position in (0..self.len()).map(|index| self.selection.position(index)) {
            (next..position).for_each(|skipped| seen[self.member_at(skipped)] += 1);
            let member = self.member_at(position);
            picked[member].push(seen[member]);
            (seen[member], next) = (seen[member] + 1, position + 1);
        }
        picked
    }

    /// Where a report says that the event at `index` is from: its process if there are several, and its file
    /// and line.
    pub(crate) fn origin(&self, index: usize) -> Option<String> {
        let position = self.selection.position(index);
        let Some(Member { trace, .. }) = self.member_of(index) else {
            return self.saved()?.cite(position);
        };
        let member = self.member_at(position);
        let own = (0..position).filter(|&earlier| self.member_at(earlier) == member).count();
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
        gaps.into_iter().map(Arc::new).collect()
    }

    pub(crate) fn with_skew(mut self, skew: Option<Skew>) -> Self {
        self.evidence.skew = skew;
        self
    }
}
