//! Tries all assignments, but only among the triggers that are in each other's way.
//!
//! Triggers are served greedily. One that fails starts a *group*. If the group cannot be answered even with all
//! events to itself, no assignment exists. Otherwise the owners of the events that it then needs join it.

use super::greedy::{Assignment, Finding};
use crate::pattern::binder::Limits;
use crate::pattern::marks::Mark;
use crate::pattern::search::{Mode, Search};
use crate::pattern::work::OutOfBudget;

impl Assignment<'_, '_> {
    pub(super) fn exhaustively(&mut self) -> Result<Finding, OutOfBudget> {
        let (mut greedy, each) = (
            Search::new(self.plan, Mode::First, Limits::skipping(Mark::Owned)),
            self.plan.required(),
        );
        // The positions of each trigger's events.
        let mut taken = Vec::new();
        self.free_all();
        self.events.marks[Mark::Visited as usize].reset(self.events.len);
        for trigger in 0..self.triggers.len() {
            if greedy.answer(self.triggers[trigger], self.events)? {
                self.own(&greedy, trigger);
                taken.extend(greedy.path.iter().map(|choice| choice.hit.position));
                continue;
            }
            let mut group = vec![trigger];
            let found = loop {
                let Some(found) = self.answer_together(&group)? else {
                    return Ok(Finding::Conflict(group));
                };
                let known = group.len();
                group.extend(
                    found.iter().filter_map(|&position| self.events.owners().owner(position)),
                );
                group.sort_unstable();
                group.dedup();
                if group.len() == known {
                    break found;
                }
            };
            for &earlier in &group[..group.len() - 1] {
                taken[earlier * each..][..each]
                    .iter()
                    .for_each(|&position| self.events.owners().remove(position));
            }
            taken.resize(taken.len() + each, 0);
            for (&member, positions) in group.iter().zip(found.chunks(each)) {
                taken[member * each..][..each].copy_from_slice(positions);
                positions.iter().for_each(|&position| self.events.owners().set(position, member));
            }
        }
        Ok(Finding::AllAnswered)
    }

    /// The events of each member in turn, with no regard to other triggers. When a member has no match, the one
    /// before it moves to its next.
    fn answer_together(&mut self, group: &[usize]) -> Result<Option<Vec<usize>>, OutOfBudget> {
        let positions = |search: &Search<'_>| {
            Vec::from_iter(search.path.iter().map(|choice| choice.hit.position))
        };
        let mut answered: Vec<Search<'_>> = Vec::new();
        while let Some(&member) = group.get(answered.len()) {
            self.events.work.spend(self.plan.nodes.len() as u64)?;
            let mut search = Search::new(self.plan, Mode::All, Limits::skipping(Mark::Visited));
            search.start(Some(self.triggers[member]), self.events);
            while !search.next_match(self.events)? {
                let Some(earlier) = answered.pop() else { return Ok(None) };
                search = earlier;
                search.path.iter().for_each(|choice| {
                    self.events.marks[Mark::Visited as usize].remove(choice.hit.position)
                });
            }
            search.path.iter().for_each(|choice| {
                self.events.marks[Mark::Visited as usize].set(choice.hit.position, 0)
            });
            answered.push(search);
        }
        let found: Vec<_> = answered.iter().flat_map(positions).collect();
        found
            .iter()
            .for_each(|&position| self.events.marks[Mark::Visited as usize].remove(position));
        Ok(Some(found))
    }
}
