//! Shares out the events of one step by bipartite matching, with augmenting paths.
//!
//! A trigger is joined to each event that this step takes in some match for that trigger. The other steps may
//! use any events meanwhile. So if there is no matching, there is no assignment. If there is one, the other
//! steps usually have events of their own anyway, which is then checked.

use super::greedy::{Assignment, Finding};
use crate::pattern::binder::Limits;
use crate::pattern::marks::Mark;
use crate::pattern::search::{Mode, Search};
use crate::pattern::work::OutOfBudget;
use crate::tuning::NODES_MATCHED;

fn event_of(node: usize, search: &Search<'_>) -> usize {
    search
        .path
        .iter()
        .find(|choice| choice.node == node)
        .expect("a match has each node")
        .hit
        .position
}

impl Assignment<'_, '_> {
    /// The nodes whose first events for this trigger are owned by others.
    pub(super) fn contended_nodes(&mut self, trigger: usize) -> Result<Vec<usize>, OutOfBudget> {
        let mut search = Search::new(self.plan, Mode::First, Limits::default());
        search.answer(self.triggers[trigger], self.events)?;
        let owned = search
            .path
            .iter()
            .filter(|choice| self.events.owners().owner(choice.hit.position).is_some());
        Ok(owned.map(|choice| choice.node).take(NODES_MATCHED).collect())
    }

    pub(super) fn by_matching(&mut self, node: usize) -> Result<Finding, OutOfBudget> {
        let search = |mark| {
            Search::new(
                self.plan,
                Mode::First,
                Limits { only_at: Some(node), ..Limits::skipping(mark) },
            )
        };
        let (mut among_free, mut among_unvisited) = (search(Mark::Owned), search(Mark::Visited));
        let mut taken = vec![0; self.triggers.len()];
        self.free_all();
        self.events.marks[Mark::Visited as usize].reset(self.events.len);
        // The triggers that could give their event up, each with the place in this list of the one that wants it.
        let mut reached = Vec::new();
        // The later triggers have fewer events to choose from, so serving them first needs fewer changes.
        for root in (0..self.triggers.len()).rev() {
            reached.clear();
            reached.push((root, 0));
            let mut expanded = 0;
            while !among_free.answer(self.triggers[reached[reached.len() - 1].0], self.events)? {
                while !among_unvisited.answer(self.triggers[reached[expanded].0], self.events)? {
                    expanded += 1;
                    if expanded == reached.len() {
                        return Ok(Finding::LeftOver(root));
                    }
                }
                let wanted = event_of(node, &among_unvisited);
                self.events.marks[Mark::Visited as usize].set(wanted, 0);
                reached.push((
                    self.events
                        .owners()
                        .owner(wanted)
                        .expect("a free event would have ended the path"),
                    expanded,
                ));
            }
            reached[1..].iter().for_each(|&(trigger, _)| {
                self.events.marks[Mark::Visited as usize].remove(taken[trigger])
            });
            let (mut place, mut event) = (reached.len() - 1, event_of(node, &among_free));
            loop {
                let (trigger, wanted_by) = reached[place];
                self.events.owners().set(event, trigger);
                event = std::mem::replace(&mut taken[trigger], event);
                if std::mem::replace(&mut place, wanted_by) == 0 {
                    break;
                }
            }
        }
        if self.plan.required() > 1 {
            let mut search = Search::new(self.plan, Mode::First, Limits::skipping(Mark::Owned));
            for (trigger, event) in taken.into_iter().enumerate() {
                search.binder.limits.pinned = Some((node, event));
                if !search.answer(self.triggers[trigger], self.events)? {
                    return Ok(Finding::Nothing);
                }
                self.own(&search, trigger);
            }
        }
        Ok(Finding::AllAnswered)
    }
}
