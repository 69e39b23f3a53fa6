//! One method for each way in which an assertion can fail. Each writes a headline and its sections.

use wakeline_core::internal::clipped;

use super::builder::{Report, Status};
use crate::matchers::Matcher;
use crate::pattern::candidates::Hit;
use crate::pattern::every::Unanswered;
use crate::pattern::failure::{Failure, FailureKind, Tone, plural};
use crate::pattern::risk::{self, Risk};
use crate::pattern::search::{Choice, Obstacle, Stuck};
use crate::pattern::table::UNBOUND;
use crate::trace::evidence::{Claim, Doubt};
use crate::tuning::COUNTED_MATCHES_SHOWN;

impl Report<'_> {
    /// No choice of events satisfies the pattern. `exact` is true for `contains_exactly!`.
    pub fn stuck(mut self, stuck: &Stuck, exact: bool) -> Failure {
        let headline = self.obstacle(stuck, exact);
        self.line(Tone::Heading, headline);
        self.explain(stuck, exact);
        self.mismatch()
    }

    pub fn unanswered(mut self, triggers: &[Hit], unanswered: &Unanswered) -> Failure {
        let Unanswered { trigger, stuck, proven } = unanswered;
        self.matched(0, triggers[*trigger]);
        let which = format!("trigger {} of {}", trigger + 1, triggers.len());
        let obstacle = self.obstacle(stuck, false);
        if !proven {
            self.line(Tone::Heading, self.out_of_budget());
            self.line(Tone::Plain, "With each trigger taking the earliest free events:".into());
        }
        self.line(Tone::Heading, format!("for {which}, {obstacle}"));
        self.explain(stuck, false);
        if *proven { self.mismatch() } else { self.gave_up("check") }
    }

    pub fn no_trigger(mut self) -> Failure {
        self.line(Tone::Heading, "no event matches the trigger".into());
        self.explain(&Stuck::at_start(0), false);
        self.mismatch()
    }

    /// `contains_none!` found a match.
    pub fn found(mut self, path: &[Choice]) -> Failure {
        path.iter().for_each(|choice| self.matched(choice.node, choice.hit));
        self.marks.iter_mut().for_each(|mark| mark.tone = Tone::Bad);
        let headline = match path {
            [] => "the pattern matches".into(),
            [only] => format!("event {} matches", only.hit.position),
            [first, .., last] => {
                format!("events {} to {} match", first.hit.position, last.hit.position)
            }
        };
        self.line(Tone::Heading, headline);
        self.list_steps();
        self.excerpt(path.last().map_or(0, |choice| choice.hit.position));
        self.finish(FailureKind::Mismatch)
    }

    pub fn miscounted(mut self, positions: &[usize], times: &dyn Matcher<usize>) -> Failure {
        let (found, expected) = (positions.len(), clipped(&times.description()));
        let verb = if found == 1 { "event matches" } else { "events match" };
        self.line(Tone::Heading, format!("{found} {verb}, expected {expected}"));
        self.list_steps();
        // If there are too many matches, the report shows the first one that exceeds the count.
        let allowed = (0..found).rev().find(|count| times.matches(count));
        if allowed.is_none() {
            self.list_misses(&[0], 0..self.events.len, false);
        }
        let shown = allowed.map_or(found, |allowed| allowed + 1);
        for (index, &position) in
            positions.iter().enumerate().take(shown).rev().take(COUNTED_MATCHES_SHOWN)
        {
            let tone = if Some(index) == allowed { Tone::Bad } else { Tone::Good };
            self.mark(position, tone, format!("match {}", index + 1));
        }
        self.excerpt(positions[..shown].last().copied().unwrap_or(0));
        self.mismatch()
    }

    /// The work budget ran out. `method` is the method of `Pattern` that asks the same question.
    pub fn undecided(mut self, method: &str) -> Failure {
        self.line(Tone::Heading, self.out_of_budget());
        self.list_steps();
        self.gave_up(method)
    }

    fn gave_up(mut self, method: &str) -> Failure {
        self.note(&format!(
            "Several captures in use at once, guards, and captures of a type without `Hash` \
             multiply the choices. Narrow the steps or the trace, or raise the budget: \
             `pattern![..].with_budget(moves).{method}(..).unwrap()`."
        ));
        self.finish(FailureKind::Undecided)
    }

    pub fn incomplete(mut self, doubt: &Doubt) -> Failure {
        self.line(Tone::Heading, "the verdict depends on events that are missing".into());
        self.list_steps();
        self.with_doubt(doubt)
    }

    fn out_of_budget(&self) -> String {
        format!("undecided: the search gave up after {} moves", self.events.budget)
    }

    fn obstacle(&self, stuck: &Stuck, exact: bool) -> String {
        let Stuck { from, obstacle, .. } = stuck;
        let name = |node: usize| match self.plan.nodes[node].round {
            0 => format!("step {} of {}", self.number(node), self.events.definition.syntax.steps),
            round => format!("step {} in round {round}", self.number(node)),
        };
        match obstacle {
            Obstacle::Leftover => {
                format!("the pattern ends after {from} of {}", plural(self.events.len, "event"))
            }
            Obstacle::Forbidden { node, position } => {
                format!("{} forbids event {position}", name(*node))
            }
            Obstacle::Unmatched(nodes) => match (&nodes[..], exact) {
                ([node, ..], true) if *from == self.events.len => {
                    format!("the events end before {}", name(*node))
                }
                ([node], true) => format!("{} does not match event {from}", name(*node)),
                (_, true) => format!("no step left in `any_order` matches event {from}"),
                ([node, ..], false) if *from == 0 => format!("{} matches no event", name(*node)),
                ([node, ..], false) => {
                    format!("{} matches no event after event {}", name(*node), from - 1)
                }
                ([], false) => unreachable!("a search that is stuck has a step left"),
            },
        }
    }

    fn explain(&mut self, stuck: &Stuck, exact: bool) {
        stuck.path.iter().for_each(|choice| self.matched(choice.node, choice.hit));
        let mut focus = stuck.from;
        match &stuck.obstacle {
            Obstacle::Unmatched(nodes) => {
                nodes.iter().for_each(|&node| self.statuses[node] = Status::Stuck);
                if exact && focus < self.events.len {
                    self.mark(focus, Tone::Bad, "unexpected".into());
                }
                self.list_steps();
                let end = if exact { self.events.len.min(focus + 1) } else { self.events.len };
                self.list_misses(nodes, focus..end, true);
            }
            &Obstacle::Forbidden { node, position } => {
                self.statuses[node] = Status::Violated(position);
                self.mark(position, Tone::Bad, "forbidden".into());
                self.list_steps();
                focus = position;
            }
            Obstacle::Leftover => {
                self.mark(focus, Tone::Bad, "unexpected".into());
                self.list_steps();
            }
        }
        self.excerpt(focus);
    }

    /// Notes that a node matched an event, with the captures that it bound.
    fn matched(&mut self, node: usize, hit: Hit) {
        let ids = self.events.ids(self.plan.nodes[node].step, hit);
        let mut bound = Vec::new();
        for (column, (&variable, &id)) in self.plan.captures(node).iter().zip(ids).enumerate() {
            if std::mem::replace(&mut self.values[variable], id) == UNBOUND {
                bound.push((self.plan.nodes[node].step.captures[column], id));
            }
        }
        self.statuses[node] = Status::Matched { position: hit.position, bound };
        self.mark(hit.position, Tone::Good, format!("step {}", self.number(node)));
    }

    /// Finishes the report as a mismatch, or as incomplete if missing events might have prevented
    /// it.
    fn mismatch(mut self) -> Failure {
        let scanner = self.events.scanner;
        if let Some(doubt) = risk::doubt(scanner, Risk::AnyMatch) {
            return self.with_doubt(&doubt);
        }
        let provenance = scanner.provenance();
        let filter = provenance.evidence().iter().find_map(|it| it.doubt(Claim::Unfiltered));
        if let Some(filter) = filter {
            self.note(&format!("The trace {}.", filter.problem));
        }
        self.finish(FailureKind::Mismatch)
    }

    fn with_doubt(mut self, Doubt { problem, advice }: &Doubt) -> Failure {
        self.note(&format!("The trace {problem}."));
        self.line(Tone::Plain, format!("help: {advice}"));
        self.finish(FailureKind::Incomplete)
    }
}
