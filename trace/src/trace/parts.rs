//! The parts of a trace: by type, by index, and the last so many events.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use wakeline_core::{EventSet, Within};

use super::base::Trace;
use super::evidence::{Claim, Gap, Loss, TypeSet};
use super::selection::Selection;

impl<S: EventSet + ?Sized> Trace<S> {
    /// The part that holds one type of event, or the types of an `#[event_set]`.
    pub fn only<T: EventSet + Within<S>>(&self) -> Trace<T> {
        T::for_each_path(&mut |path| self.require(Claim::Searchable(path), "list these events"));
        let mut part = self.with_selection(self.selection.only(T::includes));
        part.evidence.types = TypeSet::of::<T>();
        part
    }
}

impl<S: ?Sized> Trace<S> {
    /// The part at these indices.
    ///
    /// The part inherits the trace's [loss](Self::loss) at each end of the range that is unbounded,
    /// as the start is in `..5`. A part with all the events inherits it at both ends.
    ///
    /// In a trace that is merged from several machines, the [skew](Self::with_clock_skew) could move an event
    /// across a bounded end. An assertion on the part is refused if one of its steps matches such an event.
    ///
    /// # Panics
    ///
    /// If the indices are out of range.
    #[track_caller]
    pub fn slice(&self, indices: impl RangeBounds<usize>) -> Self {
        let bounds = (indices.start_bound().cloned(), indices.end_bound().cloned());
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before + 1,
            Bound::Unbounded => 0,
        };
        let len = vec![(); self.len()][bounds].len();
        let keeps_edge = |bound| bound == Bound::Unbounded || len == self.len();
        let loss = Loss {
            before: if keeps_edge(bounds.0) { self.loss().before } else { 0 },
            cut_short: keeps_edge(bounds.1) && self.loss().cut_short,
            ..self.loss()
        };
        let position = |index| (index < self.len()).then(|| self.selection.position(index));
        let mut part = self.clone().with_loss(loss);
        let first = self.selection.range.start + start;
        part.selection.range = first..first + len;
        let cuts = [(bounds.0, start), (bounds.1, start + len)]
            .into_iter()
            .filter(|(bound, _)| *bound != Bound::Unbounded);
        part.evidence.add(cuts.filter_map(|(_, index)| self.gap_of_cut(&self.selection, index)));
        part.between(start.checked_sub(1).and_then(position), position(start + len))
    }

    /// Restricts the evidence to the gaps between the events at these two positions. `None` leaves
    /// that end as it is.
    pub(crate) fn between(mut self, after: Option<usize>, before: Option<usize>) -> Self {
        let (start, end) = self.evidence.extent.into_inner();
        self.evidence.extent =
            start.max(after.map_or(0, |it| it + 1))..=end.min(before.unwrap_or(end));
        self
    }

    /// The whole recording that this trace is a part of.
    pub(crate) fn recording(&self) -> Trace {
        let mut whole = self.with_selection(Selection::whole(Arc::clone(&self.selection.log)));
        (whole.evidence.extent, whole.evidence.types) = (Gap::ANYWHERE, self.evidence.recorded);
        whole
    }

    /// Keeps the last `count` events, and counts the others as lost. `earlier` is the number of
    /// events that the recorder has discarded already.
    pub(crate) fn keep_last(mut self, count: usize, earlier: u64) -> Self {
        let excess = self.len().saturating_sub(count);
        self.selection.range.start += excess;
        self.evidence.loss.before += earlier + excess as u64;
        self
    }
}
