//! Tries the ways of deciding in turn, and picks the trigger to report.

use super::greedy::{Assignment, Finding, Unanswered};
use crate::pattern::binder::Limits;
use crate::pattern::marks::Mark;
use crate::pattern::work::OutOfBudget;

impl Assignment<'_, '_> {
    /// A trigger to report, or `None` if some assignment answers all the triggers.
    pub fn first_unanswered(&mut self) -> Result<Option<Unanswered>, OutOfBudget> {
        let (all, owning) = (0..self.triggers.len(), Limits::skipping(Mark::Owned));
        if self.events.definition.syntax.is_shared || self.plan.is_mirrored {
            return self.first_failing(&mut all.clone(), Limits::default());
        }
        let mut finding = self.by_order()?;
        if let Finding::Nothing = finding {
            self.free_all();
            let Some(greedy) = self.first_failing(&mut all.clone(), owning)? else {
                return Ok(None);
            };
            if let Some(alone) = self.fails_alone(greedy.trigger)? {
                self.free_all();
                return Ok(Some(alone));
            }
            let Ok(settled) = self.settle(greedy.trigger) else {
                // The report shows the first assignment, which was found within the budget.
                self.events.work.spent = 0;
                self.free_all();
                return Ok(self
                    .first_failing(&mut all.clone(), owning)?
                    .map(|it| Unanswered { proven: false, ..it }));
            };
            finding = settled;
        }
        // The verdict is known, so explaining it must not run out of moves.
        self.events.work.budget = u64::MAX;
        let left_over = match finding {
            Finding::AllAnswered => return Ok(None),
            Finding::Nothing => unreachable!("the exhaustive search always decides"),
            // One missing event makes each later trigger take that of the next. Served from the last one
            // backwards, the triggers keep their own, and the one that is left over is where the trouble starts.
            Finding::Conflict(triggers) => {
                self.free_all();
                self.first_failing(&mut triggers.into_iter().rev(), owning)?
            }
            Finding::LeftOver(trigger) => self.first_failing(&mut (trigger..=trigger), owning)?,
        };
        let left_over = left_over.expect("no assignment answers these triggers");
        let alone = self.fails_alone(left_over.trigger)?.inspect(|_| self.free_all());
        Ok(alone.or(Some(left_over)))
    }

    /// Decides whether any assignment works, given that the greedy one fails at this trigger.
    fn settle(&mut self, failing: usize) -> Result<Finding, OutOfBudget> {
        if let Some(triggers) = self.too_few_events(failing)? {
            return Ok(Finding::Conflict(triggers));
        }
        for node in self.contended_nodes(failing)? {
            match self.by_matching(node)? {
                Finding::Nothing => {}
                finding => return Ok(finding),
            }
        }
        match self.first_failing(&mut (failing + 1..self.triggers.len()), Limits::default())? {
            Some(alone) => Ok(Finding::Conflict(vec![alone.trigger])),
            None => self.exhaustively(),
        }
    }
}
