//! Answers an assertion's question on the events that the subject has, with no regard to missing ones.

use super::binder::Limits;
use super::candidates::{Candidates, Hit};
use super::direction::{better_mirrored, has_open_product};
use super::every::{Assignment, Unanswered};
use super::invariants::{Disorder, Open, first_disorder, too_many_open};
use super::plan::Plan;
use super::rate::first_burst;
use super::search::{Choice, Mode, Search, Stuck};
use super::sweep::Sweep;
use super::table::UNBOUND;
use super::work::OutOfBudget;
use crate::matchers::Matcher;
use crate::tuning::MOVES_BEFORE_TURNING_ROUND;

/// Which assertion is made.
#[derive(Clone, Copy)]
pub(super) enum Question<'a> {
    /// With a trigger, this is `for_every!`.
    InOrder,
    /// The same, where a monitor has found that the trigger with this index cannot be answered.
    Refuted(usize),
    Exactly,
    None,
    Times(&'a dyn Matcher<usize>),
    PrecededBy,
    AtMostOpen(usize),
    InSameOrder,
}

impl Question<'_> {
    /// The method of `Pattern` that asks this question, for the advice in a report.
    pub fn method(self) -> &'static str {
        match self {
            Self::InOrder | Self::Refuted(_) => "check",
            Self::Exactly => "check_exactly",
            Self::None => "check_none",
            Self::Times(_) => "check_times",
            Self::PrecededBy => "check_preceded_by",
            Self::AtMostOpen(_) => "check_at_most_open",
            Self::InSameOrder => "check_in_same_order",
        }
    }
}

/// Why the events do not satisfy an assertion. Positions count from the start, also for a mirrored plan.
pub(super) enum Flaw {
    Stuck(Stuck),
    Found(Vec<Choice>),
    Miscounted(Vec<usize>),
    NoTrigger,
    Unanswered { trigger: Hit, count: usize, unanswered: Unanswered },
    TooManyOpen(Open),
    Disorder(Disorder),
}

/// A plan and its events.
pub(super) struct Inquiry<'a> {
    pub plan: Plan,
    pub events: Candidates<'a>,
}

impl<'a> Inquiry<'a> {
    pub fn new(events: Candidates<'a>, question: Question<'_>) -> Self {
        Self {
            plan: Plan::of(events.definition, events.len, matches!(question, Question::PrecededBy)),
            events,
        }
    }

    /// `None` means that the assertion passes. The captures then hold the values of the match.
    pub fn find_flaw(&mut self, question: Question<'_>) -> Result<Option<Flaw>, OutOfBudget> {
        let Self { plan, events } = self;
        match question {
            Question::Times(times) => {
                let found = events.positions(plan.nodes[0].step)?;
                Ok((!times.matches(&found.len())).then_some(Flaw::Miscounted(found)))
            }
            Question::InSameOrder => Ok(first_disorder(plan, events)?.map(Flaw::Disorder)),
            Question::Exactly => Ok(self.search(Mode::Exact, 0)?.err().map(Flaw::Stuck)),
            _ if events.definition.syntax.trigger.is_some() => self.of_triggers(question),
            Question::None => {
                // With nothing to choose among, the search stops at the first step that has no event.
                let has_choices =
                    !plan.last_uses.is_empty() || plan.nodes.iter().any(|node| node.negated);
                let sweep = if has_choices { Sweep::of(plan, events)? } else { None };
                let from = match sweep {
                    Some(sweep) => sweep.first_start(),
                    None => first_burst(plan, events)?,
                };
                let Some(from) = from else { return Ok(None) };
                Ok(self.search_either_way(from)?.ok().map(Flaw::Found))
            }
            _ => Ok(self.search_either_way(0)?.err().map(Flaw::Stuck)),
        }
    }

    fn of_triggers(&mut self, question: Question<'_>) -> Result<Option<Flaw>, OutOfBudget> {
        let Self { plan, events } = self;
        if plan.is_mirrored {
            events.mirror()?;
        }
        let mut triggers = events.triggers(plan.nodes[0].step)?;
        if plan.is_mirrored {
            // The report is on the earliest trigger that fails.
            triggers.reverse();
        }
        // Triggers with no captures all want the same events, so a sweep helps only if they may share those.
        let is_worth_a_sweep = !matches!(question, Question::Refuted(_))
            && plan.nodes[0].step.leaves.len() == 1
            && (plan.is_mirrored
                || events.definition.syntax.is_shared
                || !plan.captures(0).is_empty());
        let sweep = if is_worth_a_sweep { Sweep::of(plan, events)? } else { None };
        let mut assignment =
            Assignment { plan, triggers: &triggers, sweep: sweep.as_ref(), events };
        let unanswered = match question {
            _ if triggers.is_empty() => None,
            Question::AtMostOpen(limit) => {
                return Ok(too_many_open(assignment, limit)?.map(Flaw::TooManyOpen));
            }
            Question::Refuted(index) => assignment
                .fails_alone(index)?
                .map_or_else(|| assignment.first_unanswered(), |it| Ok(Some(it)))?,
            _ => assignment.first_unanswered()?,
        };
        if plan.is_mirrored && (triggers.is_empty() || unanswered.is_some()) {
            events.mirror()?;
        }
        let Some(mut unanswered) = unanswered else {
            return Ok(triggers.is_empty().then_some(Flaw::NoTrigger));
        };
        events.owners().renumber(|index| triggers[index].position);
        let mut trigger = triggers[unanswered.trigger];
        if plan.is_mirrored {
            trigger = events.mirrored(trigger);
            unanswered.stuck.mirror(events);
        }
        Ok(Some(Flaw::Unanswered { trigger, count: triggers.len(), unanswered }))
    }

    /// The events of the first match, or how far the search came. No match starts before the position `from`.
    fn search(
        &mut self,
        mode: Mode,
        from: usize,
    ) -> Result<Result<Vec<Choice>, Stuck>, OutOfBudget> {
        let Self { plan, events } = self;
        let mut search = Search::new(plan, mode, Limits::default());
        search.start(None, events);
        search.skip_to(from);
        if !search.next_match(events)? {
            return Ok(Err(search.stuck.expect("a failed search is stuck somewhere")));
        }
        // Outside any repeat, a capture's variable has the capture's own number.
        let values = events.definition.captures.iter().zip(&search.binder.values);
        values.filter(|(_, id)| **id != UNBOUND).for_each(|(capture, id)| capture.select(*id));
        Ok(Ok(search.path))
    }

    /// Like `search`, but turns round if that is better and the search does not end soon.
    fn search_either_way(
        &mut self,
        from: usize,
    ) -> Result<Result<Vec<Choice>, Stuck>, OutOfBudget> {
        let Some(mirrored) = better_mirrored(&self.plan, self.events.definition, self.events.len)
        else {
            return self.search(Mode::First, from);
        };
        let budget = self.events.work.budget;
        if has_open_product(&self.plan) {
            self.events.work.budget = budget.min(MOVES_BEFORE_TURNING_ROUND);
        }
        if let Ok(outcome) = self.search(Mode::First, from) {
            return Ok(outcome);
        }
        self.events = self.events.afresh();
        self.events.mirror()?;
        self.plan = mirrored;
        let mut outcome = self.search(Mode::First, 0)?;
        self.events.mirror()?;
        match &mut outcome {
            Ok(path) => {
                path.iter_mut().for_each(|choice| choice.hit = self.events.mirrored(choice.hit))
            }
            Err(stuck) => stuck.mirror(&self.events),
        }
        Ok(outcome)
    }
}
