//! The ends of a slice of a trace from several machines.
//!
//! An end of a slice is a *cut*. With other clocks, an event near it could have been on its other side. Such
//! events form a gap, whichever side they are on, and no claim about them is proven.

use std::sync::Arc;

use super::base::Trace;
use super::evidence::{Cause, Gap, GapContents};
use super::selection::Selection;

impl<S: ?Sized> Trace<S> {
    /// The gap of a cut just before the event of `events` at `index`. `None` if there is only one clock.
    ///
    /// The user may have chosen the cut by the event before it, by the event after it, or by a count. So the
    /// events in doubt are those near either neighbour, unless they are all from one machine.
    pub(super) fn gap_of_cut(&self, events: &Selection, index: usize) -> Option<Arc<Gap>> {
        let (margin, members) = (self.evidence.skew?.margin(), self.members()?);
        let time = |index: usize| events.nanos(index).unwrap_or(0);
        let is_near = |early: usize, late: usize| time(late).saturating_sub(time(early)) <= margin;
        let before = (0..index).rev().take_while(|&it| is_near(it, index - 1)).count();
        let after = (index..events.len()).take_while(|&it| is_near(index, it)).count();
        let (start, end) = (index - before, index + after);
        let is_one_group = before > 0 && after > 0 && is_near(index - 1, index);
        let middle = if is_one_group { end } else { index };

        let machine = |index: usize| members.all[self.member_at(events.position(index))].machine;
        let unsure = [start..middle, middle..end]
            .into_iter()
            .filter(|group| group.clone().any(|it| machine(it) != machine(group.start)));
        let gap = gap_of(events.pick(&Vec::from_iter(unsure.flatten())));
        Some(Arc::new(Gap { cut: Some((events.clone(), index)), ..gap }))
    }

    /// Works out the gaps of the cuts again, after the bound on the skew has changed.
    pub(super) fn with_cuts_renewed(mut self) -> Self {
        let renewed = |gap: &Arc<Gap>| {
            let new = gap.cut.as_ref().and_then(|(events, index)| self.gap_of_cut(events, *index));
            new.unwrap_or_else(|| Arc::clone(gap))
        };
        let gaps = Vec::from_iter(self.evidence.all_gaps().iter().map(renewed));
        self.evidence.replace_gaps(gaps);
        self
    }

    /// Gives each of `processes`, which are this trace's, its share of the events in doubt.
    pub(super) fn share_cuts(&self, mut processes: Vec<Self>) -> Vec<Self> {
        let Some(members) = self.members() else { return processes };
        for gap in self.evidence.gaps().filter(|gap| gap.cut.is_some()) {
            let GapContents::Like { samples, .. } = &gap.contents else { continue };
            let indices = self.with_selection::<S>(samples.clone()).indices_in_members();
            for ((process, member), indices) in processes.iter_mut().zip(&members.all).zip(indices)
            {
                let own = member.trace.selection.pick(&indices);
                if let Some(last) = own.len().checked_sub(1) {
                    // A region that lies elsewhere is not concerned.
                    let within = own.position(0)..=own.position(last) + 1;
                    process.evidence.add([Arc::new(Gap { within, ..gap_of(own) })]);
                }
            }
        }
        processes
    }
}

fn gap_of(samples: Selection) -> Gap {
    Gap::new(Cause::Cut, GapContents::Like { samples, unknown: &[], slots: Vec::new() })
}
