//! Answers triggers one after another, each with the earliest events that it may take.

use crate::pattern::binder::Limits;
use crate::pattern::candidates::{Candidates, Hit};
use crate::pattern::plan::Plan;
use crate::pattern::search::{Mode, Search, Stuck};
use crate::pattern::sweep::Sweep;
use crate::pattern::syntax::Step;
use crate::pattern::table::UNBOUND;
use crate::pattern::work::OutOfBudget;

/// A trigger that is left without its events.
pub struct Unanswered {
    /// Its index among the triggers.
    pub trigger: usize,
    pub stuck: Stuck,
    /// Whether every other assignment is known to fail too. If not, the work budget ran out.
    pub proven: bool,
}

pub struct Assignment<'a, 'e> {
    pub plan: &'a Plan,
    pub triggers: &'a [Hit],
    pub sweep: Option<&'a Sweep>,
    pub events: &'a mut Candidates<'e>,
}

impl<'a> Assignment<'a, '_> {
    /// Answers the triggers with these indices, up to the first that finds no events. With a mark to skip,
    /// each then owns its events.
    pub fn first_failing(
        &mut self,
        among: &mut dyn Iterator<Item = usize>,
        limits: Limits,
    ) -> Result<Option<Unanswered>, OutOfBudget> {
        let mut search = Search::new(self.plan, Mode::First, limits);
        for trigger in among {
            if self.answer_by_sweep(trigger, limits.skipped.is_some()).is_some() {
                continue;
            } else if !search.answer(self.triggers[trigger], self.events)? {
                let stuck = search.stuck.expect("a failed search is stuck somewhere");
                return Ok(Some(Unanswered { trigger, stuck, proven: true }));
            } else if limits.skipped.is_some() {
                self.own(&search, trigger);
            }
        }
        Ok(None)
    }

    /// The events of the match that the sweep has found for a trigger. With `is_owning` they must be free, and the
    /// trigger then owns them.
    #[inline]
    pub fn answer_by_sweep(
        &mut self,
        trigger: usize,
        is_owning: bool,
    ) -> Option<impl Iterator<Item = usize> + use<'a>> {
        let (hit, owners) = (self.triggers[trigger], self.events.owners());
        let positions = self.sweep?.rest_of_match(hit.row)?;
        if is_owning {
            positions.clone().all(|position| owners.owner(position).is_none()).then_some(())?;
            positions.clone().for_each(|position| owners.set(position, trigger));
        }
        Some(positions)
    }

    /// Whether a trigger fails even if it may use every event.
    pub fn fails_alone(&mut self, trigger: usize) -> Result<Option<Unanswered>, OutOfBudget> {
        self.first_failing(&mut (trigger..=trigger), Limits::default())
    }

    /// Gives a trigger the events that `search` has found.
    #[inline]
    pub fn own(&mut self, search: &Search<'_>, trigger: usize) {
        let owners = self.events.owners();
        search.path.iter().for_each(|choice| owners.set(choice.hit.position, trigger));
    }

    pub fn free_all(&mut self) {
        let len = self.events.len;
        self.events.owners().reset(len);
    }

    /// For each capture of `step`, its column among those of the trigger.
    pub(super) fn shared_columns(&self, step: &Step) -> Vec<Option<usize>> {
        let trigger = self.plan.nodes[0].step;
        step.captures.iter().map(|it| trigger.captures.iter().position(|own| own == it)).collect()
    }

    /// Sets the ids that a step's captures must have for this trigger, given its `shared_columns`.
    #[inline]
    pub(super) fn fill_wanted(
        &self,
        wanted: &mut Vec<u32>,
        columns: &[Option<usize>],
        trigger: usize,
    ) {
        let ids = self.events.ids(self.triggers[trigger]);
        wanted.clear();
        columns.iter().for_each(|column| wanted.push(column.map_or(UNBOUND, |column| ids[column])));
    }
}

/// What one way of deciding has found.
pub(super) enum Finding {
    AllAnswered,
    /// The triggers with these indices, which ascend, cannot all be answered.
    Conflict(Vec<usize>),
    /// This trigger finds no events among those that are free now, and no other assignment does better.
    LeftOver(usize),
    Nothing,
}
