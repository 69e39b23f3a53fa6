//! Recognises a chain, and joins its nodes in turn.

use super::join::{Join, UNSURE};
use super::rows::{NONE, Rows};
use crate::pattern::candidates::Candidates;
use crate::pattern::plan::Plan;
use crate::pattern::work::OutOfBudget;
use crate::tuning::NODES_SWEPT;

pub struct Sweep {
    /// For each required node but the last, the outcome of each row. The last may have them too.
    outcomes: Vec<Vec<u32>>,
    /// For each required node, the position of each row.
    positions: Vec<Vec<u32>>,
}

impl Sweep {
    /// `None` unless the plan is a chain. Nothing has been looked up in `events` yet.
    pub fn of(plan: &Plan, events: &mut Candidates<'_>) -> Result<Option<Self>, OutOfBudget> {
        // The stage of the first node is never joined. A trigger has none.
        let first_stage = usize::from(events.definition.syntax.trigger.is_none());
        if !is_chain(plan, first_stage) {
            return Ok(None);
        }
        events.complete_all()?;
        events.make_keys()?;
        let (events, mut sweep) = (&*events, Self { outcomes: Vec::new(), positions: Vec::new() });
        let mut later: Option<Rows<'_>> = None;
        for stage in (first_stage..plan.stages.len()).rev() {
            let earlier = Rows::of(plan, plan.stages[stage].forbidden.start - 1, events);
            let join = Join { plan, events, stage, earlier: &earlier };
            sweep.outcomes.push(match (&later, sweep.outcomes.last()) {
                (Some(later), Some(outcomes)) => join.with(later, outcomes),
                _ => join.with_the_end(),
            });
            sweep.positions.push(earlier.positions.to_vec());
            later = Some(earlier);
        }
        sweep.outcomes.reverse();
        sweep.positions.reverse();
        Ok(Some(sweep))
    }

    /// The position of the first event at which a match may start.
    pub fn first_start(&self) -> Option<usize> {
        let row =
            (0..self.positions[0].len()).find(|&row| self.outcomes[0].get(row) != Some(&NONE))?;
        Some(self.positions[0][row] as usize)
    }

    /// The positions of the earliest match after a row of the first node, if it is sure that there is one.
    #[inline]
    pub fn rest_of_match(&self, mut row: u32) -> Option<impl Iterator<Item = usize> + Clone> {
        let is_sure = self.outcomes[0].get(row as usize).is_none_or(|&outcome| outcome < UNSURE);
        is_sure.then(|| {
            self.outcomes.iter().zip(&self.positions[1..]).map(move |(outcomes, positions)| {
                row = outcomes[row as usize];
                positions[row as usize] as usize
            })
        })
    }
}

fn is_chain(plan: &Plan, first_stage: usize) -> bool {
    let Plan { nodes, stages, .. } = plan;
    let guarded = || nodes.iter().filter(|node| node.step.guard.is_some());
    let is_simple = (2..=NODES_SWEPT).contains(&nodes.len())
        && !nodes[0].negated
        && plan.windows.is_empty()
        && stages.iter().all(|stage| stage.size <= 1)
        && nodes.iter().all(|node| node.step.optional.is_empty())
        && nodes.iter().all(|node| !node.negated || !node.is_deferred && node.step.guard.is_none())
        // A guard may rely on an earlier one, as when it divides by what that has found not to be 0.
        && (guarded().count() <= 1 || guarded().all(|node| node.step.is_guard_total));
    is_simple
        && stages.iter().enumerate().skip(first_stage).all(|(index, stage)| {
            let (previous, node) = (stage.forbidden.start - 1, stage.forbidden.end);
            let is_in = |node: usize, variable: &usize| plan.captures(node).contains(variable);
            let is_new = |variable: &usize| !(0..previous).any(|earlier| is_in(earlier, variable));
            stage.forbidden.clone().flat_map(|it| plan.captures(it)).all(|it| is_in(previous, it))
                && (stage.size == 0
                    || plan.captures(node).iter().all(|it| is_in(previous, it) || is_new(it))
                        // A join tests one guard.
                        && plan.guards(node, Some(index)).count() <= 1
                        && plan
                            .guards(node, Some(index))
                            .flat_map(|it| plan.reads(it))
                            .all(|it| is_in(previous, it) || is_in(node, it)))
        })
}
