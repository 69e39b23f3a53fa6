//! Gives each of some stages the first event that fits, with no stack and no second try.
//!
//! That is how the search itself starts, and for most patterns it is all that the search can do. Doing it
//! directly is several times as fast.

use std::ops::Range;

use super::binder::{Binder, Spot};
use super::candidates::{Candidates, Hit};
use super::work::OutOfBudget;
use crate::tuning::REJECTIONS_IN_A_GREEDY_STEP;

pub(super) enum Greedy {
    /// The stages have their events, of which the last is before this position.
    Matched(usize),
    /// No choice of events can do better than the one that matched this many stages.
    Failed(usize),
    /// Only the search can tell.
    Unsure,
}

impl Binder<'_> {
    /// Starts at the position `start`, and shows `taken` each node and its event. The variables stay bound.
    #[inline]
    pub fn greedily(
        &mut self,
        stages: Range<usize>,
        mut start: usize,
        events: &mut Candidates<'_>,
        mut taken: impl FnMut(usize, Hit),
    ) -> Result<Greedy, OutOfBudget> {
        let (plan, mut has_choices) = (self.plan, false);
        for stage in stages.clone() {
            events.work.spend(1)?;
            let failed =
                if has_choices { Greedy::Unsure } else { Greedy::Failed(stage - stages.start) };
            let (own, mark) = (&plan.stages[stage], self.trail.len());
            if own.extras.is_some() && self.deferred(stage, events)?.is_some() {
                return Ok(failed);
            } else if own.size == 0 {
                let is_clear = self.forbidden(stage, start..events.len, events)?.is_none();
                return Ok(if is_clear { Greedy::Matched(start) } else { failed });
            }
            let Some((node, leaf)) = plan.only_leaf(stage) else { return Ok(Greedy::Unsure) };
            let (spot, mut cursor, mut rejections) = (Spot::only(stage), start, 0);
            let hit = loop {
                let Some(hit) = self.next((node, leaf), spot, cursor..events.len, events)? else {
                    return Ok(failed);
                };
                if !own.forbidden.is_empty()
                    && self.forbidden(stage, start..hit.position, events)?.is_some()
                {
                    return Ok(failed);
                } else if self.bind(node, spot, hit, events)? {
                    break hit;
                } else if rejections == REJECTIONS_IN_A_GREEDY_STEP {
                    return Ok(Greedy::Unsure);
                }
                (cursor, rejections) =
                    (self.after_rejection(node, stage, hit, events)?, rejections + 1);
            };
            has_choices |= plan.may_gain_by_delay(stage)
                || self.trail[mark..].iter().any(|&it| plan.is_needed(it, stage + 1, node));
            taken(node, hit);
            start = hit.position + 1;
        }
        Ok(Greedy::Matched(start))
    }
}
