//! `for_every!`: assigns each trigger events of its own. A trigger *owns* the events that it is
//! assigned, and it is *answered* once each step after the `=>` has one.
//!
//! First each trigger in turn takes the earliest free events. If all are answered, the assertion
//! passes. If one is not, another assignment may still work, since an earlier trigger may have
//! taken the only event that a later one can use. Two quick proofs decide the usual failures:
//!
//! - A trigger is not answered even if it may use every event.
//! - A step has fewer events than the triggers that need it.
//!
//! A search through all assignments, within the work budget, decides the rest.

use std::ops::Range;

use wakeline_core::internal::growth;

use super::candidates::{Candidates, Hit, OutOfBudget, Owned};
use super::plan::{Node, Plan};
use super::search::{Mode, Search, Stuck};
use super::syntax::Step;
use super::table::UNBOUND;

/// A trigger that is left without its events.
pub(super) struct Unanswered {
    /// Its index among the triggers.
    pub trigger: usize,
    pub stuck: Stuck,
    /// Whether every other assignment is known to fail too. If not, the work budget ran out.
    pub proven: bool,
}

pub(super) struct Assignment<'a, 'e> {
    pub plan: &'a Plan,
    pub triggers: &'a [Hit],
    pub events: &'a mut Candidates<'e>,
}

impl Assignment<'_, '_> {
    /// A trigger to report, or `None` if some assignment answers all the triggers.
    pub fn first_unanswered(&mut self) -> Result<Option<Unanswered>, OutOfBudget> {
        self.events.owners = growth::filled(0, self.events.len);
        let count = self.triggers.len();
        let Some(mut greedy) = self.first_failing(0..count, Owned::SkipAndRemember)? else {
            return Ok(None);
        };
        let failing = greedy.trigger;
        if let Some(alone) = self.first_failing(failing..failing + 1, Owned::Ignore)? {
            return Ok(Some(alone));
        } else if self.too_few_events(self.triggers[failing])? {
            return Ok(Some(greedy));
        } else if let Some(alone) = self.first_failing(failing + 1..count, Owned::Ignore)? {
            return Ok(Some(alone));
        }
        let greedy_owners = std::mem::replace(&mut self.events.owners, vec![0; self.events.len]);
        match self.some_assignment_works() {
            Ok(true) => return Ok(None),
            Ok(false) => {}
            Err(OutOfBudget) => greedy.proven = false,
        }
        self.events.owners = greedy_owners;
        Ok(Some(greedy))
    }

    /// Answers the triggers with the indices `among` greedily, up to the first that finds no
    /// events.
    pub fn first_failing(
        &mut self,
        among: Range<usize>,
        owned: Owned,
    ) -> Result<Option<Unanswered>, OutOfBudget> {
        let mut search = Search::new(self.plan, Mode::First, owned);
        let answered = self.answer_without_search(&self.triggers[among.clone()], owned)?;
        for trigger in among.skip(answered) {
            let hit = self.triggers[trigger];
            search.start(Some(hit), self.events);
            if !search.next_match(self.events)? {
                let stuck = search.stuck.expect("a failed search is stuck somewhere");
                return Ok(Some(Unanswered { trigger, stuck, proven: true }));
            }
            if owned != Owned::Ignore {
                self.set_owner(&search, hit.position as u32 + 1);
            }
        }
        Ok(None)
    }

    /// A shortcut for one step with no guard and no alternatives after the trigger. Returns how
    /// many triggers it answered before the first that it could not.
    fn answer_without_search(
        &mut self,
        triggers: &[Hit],
        owned: Owned,
    ) -> Result<usize, OutOfBudget> {
        let [ref trigger, Node { step, negated: false, .. }] = self.plan.nodes[..] else {
            return Ok(0);
        };
        let (&[leaf], None) = (step.leaves, step.guard) else { return Ok(0) };
        let mut wanted = vec![UNBOUND; step.captures.len()];
        let columns = shared_columns(trigger.step, step);
        for (answered, &hit) in triggers.iter().enumerate() {
            fill_wanted(&mut wanted, &columns, self.events.ids(trigger.step, hit));
            let Some(answer) =
                self.events.next(step, leaf, hit.position + 1..self.events.len, &wanted, owned)?
            else {
                return Ok(answered);
            };
            if owned != Owned::Ignore {
                self.events.owners[answer.position] = hit.position as u32 + 1;
            }
        }
        Ok(triggers.len())
    }

    /// Whether some step, taken alone, has too few events for all the triggers that need the same
    /// captured values from it as `failing` does.
    fn too_few_events(&mut self, failing: Hit) -> Result<bool, OutOfBudget> {
        let trigger = self.plan.nodes[0].step;
        // Each written step, and how many events it needs over all its rounds.
        let mut needs = vec![(trigger, 0); self.events.definition.syntax.steps];
        for node in self.plan.nodes[1..].iter().filter(|node| !node.negated) {
            let need = &mut needs[node.step.number - 1];
            *need = (node.step, need.1 + 1);
        }
        for (step, rounds) in needs {
            let (columns, mut wanted) =
                (shared_columns(trigger, step), vec![UNBOUND; step.captures.len()]);
            fill_wanted(&mut wanted, &columns, self.events.ids(trigger, failing));
            let (mut from, mut own) = (0, wanted.clone());
            for &hit in self.triggers {
                fill_wanted(&mut own, &columns, self.events.ids(trigger, hit));
                if !own.iter().eq(&wanted) {
                    continue;
                }
                from = from.max(hit.position + 1);
                for _ in 0..rounds {
                    let mut until = self.events.len;
                    for &leaf in step.leaves {
                        let next =
                            self.events.next(step, leaf, from..until, &wanted, Owned::Ignore)?;
                        until = next.map_or(until, |hit| hit.position);
                    }
                    if until == self.events.len {
                        return Ok(true);
                    }
                    from = until + 1;
                }
            }
        }
        Ok(false)
    }

    /// Tries all assignments. When a trigger has no match, the one before it moves to its next
    /// match.
    fn some_assignment_works(&mut self) -> Result<bool, OutOfBudget> {
        let mut answered: Vec<Search<'_>> = Vec::new();
        while let Some(&trigger) = self.triggers.get(answered.len()) {
            self.events.spend(self.plan.nodes.len() as u64)?;
            let mut search = Search::new(self.plan, Mode::All, Owned::Skip);
            search.start(Some(trigger), self.events);
            while !search.next_match(self.events)? {
                let Some(earlier) = answered.pop() else { return Ok(false) };
                search = earlier;
                self.set_owner(&search, 0);
            }
            self.set_owner(&search, self.triggers[answered.len()].position as u32 + 1);
            answered.push(search);
        }
        Ok(true)
    }

    fn set_owner(&mut self, search: &Search<'_>, owner: u32) {
        search.path.iter().for_each(|choice| self.events.owners[choice.hit.position] = owner);
    }
}

/// For each capture of `step`, its place among those of the trigger.
fn shared_columns(trigger: &Step, step: &Step) -> Vec<Option<usize>> {
    step.captures.iter().map(|it| trigger.captures.iter().position(|own| own == it)).collect()
}

/// Sets the ids that a step's captures must have, given those of a trigger.
#[inline]
fn fill_wanted(wanted: &mut [u32], columns: &[Option<usize>], trigger_ids: &[u32]) {
    for (wanted, column) in wanted.iter_mut().zip(columns) {
        *wanted = column.map_or(UNBOUND, |column| trigger_ids[column]);
    }
}
