//! What a recorder's filter adds to the evidence of its trace.

use super::{Filter, Fit};
use crate::trace::evidence::{Cause, Gap, Lacks, Types};

impl Filter {
    /// The gaps of a finished recording that had this filter, given those that it set aside.
    pub(in crate::listen) fn account_for(&self, aside: Vec<Gap>) -> Vec<Gap> {
        let unopened = self.rule.unopened(false).map(|unopened| Gap::of_unopened(&unopened));
        let problem = "holds only some events, since its recorder had a filter";
        let own =
            unopened.into_iter().chain([Gap::described(Cause::Filtered, Types::None, problem)]);
        own.chain(aside.into_iter().flat_map(|gap| sift(gap, self))).collect()
    }
}

/// Tells apart the events from outside the scope that the filter would have dropped anyway.
fn sift(gap: Gap, filter: &Filter) -> Vec<Gap> {
    let (Cause::Unscoped, Lacks::Events { events, slots }) = (gap.cause, &gap.lacks) else {
        return vec![gap];
    };
    // The filter may hold closures that were not written for another test's events.
    if !gap.counts() {
        return Vec::new();
    }
    let (kept, dropped): (Vec<_>, Vec<_>) =
        (0..events.len()).partition(|&index| filter.fit(events.event(index), None) > Fit::Refused);
    let part = |(cause, indices): (Cause, Vec<usize>)| {
        let slots = indices.iter().map(|&index| slots[index]).collect();
        let lacks = Lacks::Events { events: events.pick(indices.into_iter()), slots };
        Gap { stray: gap.stray.clone(), ..Gap::new(cause, lacks) }
    };
    [(Cause::Unscoped, kept), (Cause::Dropped, dropped)].map(part).into()
}
