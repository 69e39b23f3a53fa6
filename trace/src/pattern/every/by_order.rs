//! The best assignment for `Sent(?s) => [Ack(?t) if t >= s]` and its kin.
//!
//! The last trigger is served first, with the least event after it that satisfies the comparison. Every other
//! trigger can reach all the events that this one can, so leaving them the greater ones is never worse.

use std::collections::BTreeSet;

use super::greedy::{Assignment, Finding};
use crate::pattern::binder::{Binder, Limits, Spot};
use crate::pattern::candidates::Query;
use crate::pattern::syntax::Step;
use crate::pattern::work::OutOfBudget;

impl Assignment<'_, '_> {
    pub(super) fn by_order(&mut self) -> Result<Finding, OutOfBudget> {
        let (plan, definition) = (self.plan, self.events.definition);
        let ([trigger, answer], Some((node, leaf))) = (&plan.nodes[..], plan.only_leaf(0)) else {
            return Ok(Finding::Nothing);
        };
        let column = |step: &Step, read: usize| {
            step.captures.iter().position(|it| *it == answer.step.reads[read])
        };
        let mut comparisons = definition
            .comparisons
            .iter()
            .enumerate()
            .filter(|(_, it)| Some(it.guard) == answer.step.guard);
        let found = comparisons.find_map(|(index, comparison)| {
            let side =
                comparison.reads.iter().position(|&read| column(trigger.step, read).is_none())?;
            Some((
                index,
                side,
                column(answer.step, comparison.reads[side])?,
                column(trigger.step, comparison.reads[1 - side])?,
            ))
        });
        let Some((comparison, side, own_column, trigger_column)) =
            found.filter(|_| answer.window.is_none())
        else {
            return Ok(Finding::Nothing);
        };
        self.events.make_keys()?;
        if !self.events.has_keys(comparison) {
            return Ok(Finding::Nothing);
        }

        self.free_all();
        let (mut later, columns) =
            (self.events.hits(answer.step, |_, _| true)?, self.shared_columns(answer.step));
        // The free events after the present trigger: the group of their shared values, their key, and their row.
        let (mut free, mut wanted) = (BTreeSet::<(u32, u64, u32)>::new(), Vec::new());
        let mut binder = Binder::new(plan, Limits::default());
        for (index, &hit) in self.triggers.iter().enumerate().rev() {
            self.fill_wanted(&mut wanted, &columns, index);
            let query = Query::plain(answer.step, leaf, &wanted);
            while let Some(event) = later.pop_if(|event| event.position > hit.position) {
                let key = self.events.key(comparison, side, self.events.ids(event)[own_column]);
                let (rows, table) = self.events.indexed(&query)?;
                free.extend(
                    rows.group(table, table.row(event.row as usize))
                        .map(|group| (group as u32, key, event.row)),
                );
            }
            let least =
                self.events.least_key(comparison, side, self.events.ids(hit)[trigger_column]);
            let (rows, table) = self.events.indexed(&query)?;
            let best = rows.group(table, &wanted).zip(least).and_then(|(group, least)| {
                free.range((group as u32, least, 0)..)
                    .next()
                    .copied()
                    .filter(|best| best.0 == group as u32)
            });
            let Some(best) = best else { return Ok(Finding::LeftOver(index)) };
            free.remove(&best);
            // The guard may ask for more than the comparison.
            let event = self.events.hit(leaf, best.2);
            binder.bind_trigger(hit, self.events);
            if !binder.bind(node, Spot::only(0), event, self.events)? {
                return Ok(Finding::Nothing);
            }
            binder.unbind(0);
            self.events.owners().set(event.position, index);
        }
        Ok(Finding::AllAnswered)
    }
}
