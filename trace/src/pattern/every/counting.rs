//! Proves that there are too few events for the triggers that need the same ones.
//!
//! Both proofs ignore guards, gaps, windows and the captures that the trigger lacks. That only makes the problem
//! easier, so if even that has no solution, the real one has none. In the easier problem the triggers differ
//! only in where they start, so it is best to serve them in order, each with the earliest events.

use super::greedy::Assignment;
use crate::pattern::candidates::Query;
use crate::pattern::syntax::Step;
use crate::pattern::work::OutOfBudget;

impl Assignment<'_, '_> {
    /// Triggers with the same values as `failing` that cannot all be answered, if this finds any.
    pub(super) fn too_few_events(
        &mut self,
        failing: usize,
    ) -> Result<Option<Vec<usize>>, OutOfBudget> {
        let plan = self.plan;
        let required = || plan.nodes.iter().enumerate().skip(1).filter(|(_, node)| !node.negated);
        // The whole sequence, where one event may serve several steps but no step twice.
        let rivals = self.rivals(failing, &mut required().map(|(_, node)| node.step));
        let mut needs =
            Vec::from_iter(plan.nodes.iter().map(|node| (self.wanted(node.step, failing), 0)));
        for (count, &trigger) in rivals.iter().enumerate() {
            let mut start = self.triggers[trigger].position + 1;
            for stage in &plan.stages {
                let mut end = start;
                for lane in &plan.lanes[stage.lanes.clone()] {
                    let mut from = start;
                    for node in lane.clone() {
                        let (wanted, cursor) = &mut needs[node];
                        let Some(after) =
                            self.after_next(plan.nodes[node].step, wanted, from.max(*cursor))?
                        else {
                            return Ok(Some(rivals[..=count].to_vec()));
                        };
                        (from, *cursor) = (after, after);
                    }
                    end = end.max(from);
                }
                start = end;
            }
        }
        // Each written step alone, with all its rounds.
        for (step, _) in self.events.definition.syntax.written_steps() {
            let rounds = required().filter(|(_, node)| node.step.number == step.number).count();
            let rivals = if rounds == 0 {
                Vec::new()
            } else {
                self.rivals(failing, &mut [step].into_iter())
            };
            let (wanted, mut from) = (self.wanted(step, failing), 0);
            for (count, &trigger) in rivals.iter().enumerate() {
                from = from.max(self.triggers[trigger].position + 1);
                for _ in 0..rounds {
                    let Some(after) = self.after_next(step, &wanted, from)? else {
                        return Ok(Some(rivals[..=count].to_vec()));
                    };
                    from = after;
                }
            }
        }
        Ok(None)
    }

    /// The triggers that give all these steps the same values as `trigger` does.
    fn rivals(&self, trigger: usize, steps: &mut dyn Iterator<Item = &'static Step>) -> Vec<usize> {
        let mut is_used = vec![false; self.plan.captures(0).len()];
        steps
            .flat_map(|step| self.shared_columns(step))
            .flatten()
            .for_each(|column| is_used[column] = true);
        let ids = |index: usize| {
            self.events
                .ids(self.triggers[index])
                .iter()
                .zip(&is_used)
                .filter(|(_, is_used)| **is_used)
        };
        (0..self.triggers.len()).filter(|&other| ids(other).eq(ids(trigger))).collect()
    }

    fn wanted(&self, step: &Step, trigger: usize) -> Vec<u32> {
        let mut wanted = Vec::new();
        self.fill_wanted(&mut wanted, &self.shared_columns(step), trigger);
        wanted
    }

    /// The position after the first event from `from` on that the step accepts with these ids.
    fn after_next(
        &mut self,
        step: &Step,
        wanted: &[u32],
        from: usize,
    ) -> Result<Option<usize>, OutOfBudget> {
        let mut until = self.events.len;
        self.events.work.spend(1)?;
        for &leaf in step.leaves {
            until = self
                .events
                .next(&Query::plain(step, leaf, wanted), from..until)?
                .map_or(until, |hit| hit.position);
        }
        Ok((until < self.events.len).then_some(until + 1))
    }
}
