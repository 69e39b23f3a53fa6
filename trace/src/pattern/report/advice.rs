//! What to change, for the failures whose cause is more likely in the assertion than in the events.

use wakeline_core::internal::{Bindings, Explanation, Probe, clipped};

use super::builder::Report;
use crate::tuning::REJECTIONS_BEFORE_INDEXING;

impl Report<'_> {
    pub(super) fn advise_on_sharing(&mut self) {
        if self.has_rival {
            self.help(
                "each trigger needs events of its own. If one event may answer several, write `=> shared [..]`",
            );
            self.advise_on_spans();
        }
    }

    /// For a failure that a surplus of the first step's events would explain.
    pub(super) fn advise_on_spans(&mut self) {
        let is_span =
            |&leaf| self.events.scanner.path(leaf).is_some_and(|it| it.ends_with("::TracingSpan"));
        if self.plan.nodes[0].step.leaves.iter().any(is_span) {
            self.help(
                "a span gives another `TracingSpan` with the same `id` each time that `record` adds a field. For one \
                 event a span, match `PushRegion { name }` at its start, or `TracingSpanEnd` at its end",
            );
        }
    }

    /// For `contains_exactly!`, if no step is about the type or the variant of the event at `position`.
    pub(super) fn advise_on_other_types(&mut self, position: usize) {
        let scanner = self.events.scanner;
        let is_about = |leaf| {
            let (bindings, explanation) =
                (Some(&mut Bindings::default()), Some(&mut Explanation::default()));
            scanner.probe(leaf, position, &mut Probe { bindings, explanation })
        };
        if position < self.events.len
            && scanner.leaves() > 0
            && !(0..scanner.leaves()).any(is_about)
        {
            self.help(&format!(
                "no step is about events like event {position}. To allow other events in between, use \
                 `contains_in_order!`. To list only some types, narrow a trace with `only::<Type>()`, or an \
                 iterator with `filter`"
            ));
        }
    }

    /// Why `for_every!` has found no assignment within its budget, and the cure.
    pub(super) fn advice_on_rivals() -> [String; 2] {
        [
            "The triggers compete for the events of several steps, and sharing those out is hard in general.".into(),
            "give each step a capture of the trigger, write one assertion for each step, or write \
             `=> shared [..]` if one event may answer several triggers"
                .into(),
        ]
    }

    /// What the search has spent its budget on, and the cure.
    pub(super) fn advice_on_cost(&self) -> [String; 2] {
        let (work, definition, plan) = (&self.events.work, self.events.definition, self.plan);
        if work.on_values.0 > work.spent / 2 {
            let name = definition.captures[work.on_values.1].name();
            return [
                format!(
                    "The type of `?{name}` has no `Hash`, so its values are compared pair by pair."
                ),
                "derive `Hash` for it, or capture a field that has it".into(),
            ];
        }
        // A step is tried once for each choice of an earlier one, so the first of the busy steps is to blame.
        let most = work.tries.iter().max().copied().unwrap_or(0);
        let is_busy = |&node: &usize| {
            !plan.nodes[node].negated && work.tries[plan.nodes[node].step.number] >= most / 2
        };
        let Some(node) = (0..plan.nodes.len()).find(is_busy) else {
            return [
                "The budget is too small to read the events.".into(),
                "narrow the trace".into(),
            ];
        };
        let (step, stage) = (plan.nodes[node].step, plan.stage_of_only(node));
        let name = format!("step {}, `{}`,", step.number, clipped(&step.source));
        let has_no_order = definition.comparisons.iter().enumerate().any(|(index, comparison)| {
            Some(comparison.guard) == step.guard && !self.events.has_keys(index)
        });
        if has_no_order && work.rejections > REJECTIONS_BEFORE_INDEXING {
            [
                format!("The values that the guard of {name} compares have no single order."),
                "compare captures of one type, and leave out events with other values, such as text among numbers".into(),
            ]
        } else if stage.is_some()
            && plan.guards(node, stage).next().is_some()
            && work.rejections > REJECTIONS_BEFORE_INDEXING
            && work.rejections > most / 2
        {
            [
                format!("The guard of {name} is tried on each pair of events."),
                "make it, or one of its `&&` parts, a plain comparison of two captures of one type, such as \
                 `b < a`, which is looked up at once. For `a == b`, use one capture in both steps"
                    .into(),
            ]
        } else if stage.is_none() && (node > 0 || definition.syntax.trigger.is_none()) {
            [
                format!(
                    "The members of the `any_order` around {name} compete for the same events."
                ),
                "narrow the members so that they match different events, or split the group".into(),
            ]
        } else {
            [
                format!("Every event for {name} is tried with every choice for the steps before it."),
                "tie it to an earlier step with a capture that they share, or end the gap before it with a `!step`".into(),
            ]
        }
    }
}
