//! One method for each way in which an assertion can fail. Each writes a headline and its sections.

use wakeline_core::internal::clipped;

use super::builder::{Report, Status};
use crate::matchers::Matcher;
use crate::pattern::binder::Violation;
use crate::pattern::candidates::Hit;
use crate::pattern::every::Unanswered;
use crate::pattern::failure::{Failure, FailureKind, Tone, plural};
use crate::pattern::invariants::Disorder;
use crate::pattern::marks::Mark;
use crate::pattern::question::{Flaw, Question};
use crate::pattern::risk::{self, Risk};
use crate::pattern::search::{Choice, Obstacle, Stuck};
use crate::pattern::table::{ANY, UNBOUND};
use crate::trace::evidence::{Claim, Doubt};
use crate::tuning::{COUNTED_MATCHES_SHOWN, OPEN_EVENTS_SHOWN};

impl Report<'_> {
    pub fn of_flaw(self, flaw: &Flaw, question: Question<'_>) -> Failure {
        match (flaw, question) {
            (Flaw::Stuck(stuck), _) => self.stuck(stuck, matches!(question, Question::Exactly)),
            (Flaw::Found(path), _) => self.found(path),
            (Flaw::NoTrigger, _) => self.no_trigger(),
            (Flaw::Unanswered { trigger, count, unanswered }, _) => {
                self.unanswered(*trigger, *count, unanswered)
            }
            (&Flaw::Disorder(Disorder::Unmatched(node)), _) => {
                self.stuck(&Stuck::at_start(node), false)
            }
            (&Flaw::Disorder(Disorder::At { index, first, second }), _) => {
                self.out_of_order(index, first, second)
            }
            (Flaw::Miscounted(positions), Question::Times(times)) => {
                self.miscounted(positions, times)
            }
            (Flaw::TooManyOpen(open), Question::AtMostOpen(limit)) => {
                self.too_many_open(open, limit)
            }
            (Flaw::Miscounted(_) | Flaw::TooManyOpen(_), _) => {
                unreachable!("only its own question finds this flaw")
            }
        }
    }

    /// No choice of events satisfies the pattern. `exact` is true for `contains_exactly!`.
    fn stuck(mut self, stuck: &Stuck, exact: bool) -> Failure {
        let headline = self.obstacle(stuck, exact);
        self.line(Tone::Heading, headline);
        self.explain(stuck, exact);
        if exact {
            self.advise_on_other_types(stuck.from);
        }
        self.mismatch()
    }

    fn unanswered(mut self, hit: Hit, count: usize, unanswered: &Unanswered) -> Failure {
        let Unanswered { trigger, stuck, proven } = unanswered;
        self.matched(0, hit);
        self.has_rival = self.events.marks[Mark::Owned as usize].is_used();
        let obstacle = self.obstacle(stuck, false);
        if !proven {
            self.line(Tone::Heading, self.out_of_budget());
            self.line(Tone::Plain, "With each trigger taking the earliest free events:".into());
        }
        self.line(Tone::Heading, format!("for trigger {} of {count}, {obstacle}", trigger + 1));
        self.explain(stuck, false);
        if !proven {
            return self.gave_up("check", Self::advice_on_rivals());
        }
        self.advise_on_sharing();
        self.mismatch()
    }

    fn no_trigger(mut self) -> Failure {
        self.line(Tone::Heading, "no event matches the trigger, so nothing was checked".into());
        self.statuses[0] = Status::Stuck;
        self.list_steps();
        self.list_misses(&[0], 0..self.events.len, true);
        self.excerpt(0);
        self.mismatch()
    }

    /// `open` ends with the event that is one too many.
    fn too_many_open(mut self, open: &[(Hit, Option<usize>)], limit: usize) -> Failure {
        let (last, verb) = (open[open.len() - 1].0, if open.len() == 1 { "is" } else { "are" });
        self.matched(0, last);
        self.marks.clear();
        self.mark(last.position, Tone::Bad, "too many".into());
        self.line(
            Tone::Heading,
            format!(
                "{} {verb} open at event {}, and at most {limit} may be",
                open.len(),
                last.position
            ),
        );
        self.list_steps();
        self.section("open:".into());
        let first_shown = open.len().saturating_sub(OPEN_EVENTS_SHOWN);
        if first_shown > 0 {
            self.line(Tone::Faint, format!("  ... {first_shown} earlier"));
        }
        for &(Hit { position, .. }, closing) in &open[first_shown..] {
            let closing = closing
                .map_or("never closed".into(), |closing| format!("closed by event {closing}"));
            self.line(
                Tone::Plain,
                format!("  event {position}: {}, {closing}", self.event(position)),
            );
            self.mark(position, Tone::Plain, "open".into());
        }
        self.excerpt(last.position);
        if !self.events.marks[Mark::Owned as usize].is_used() {
            self.help("nothing has been closed. The step that opens goes before the `=>`, and the captures of the two must agree");
        }
        self.advise_on_spans();
        self.mismatch()
    }

    /// The match of the second step with this index does not fit that of the first.
    fn out_of_order(mut self, index: usize, first: Option<Hit>, second: Hit) -> Failure {
        let own = format!("event {} is match {} of step 2", second.position, index + 1);
        self.line(
            Tone::Heading,
            match first {
                Some(first) => format!(
                    "{own}, but does not fit that of step 1, which is event {}",
                    first.position
                ),
                None => format!(
                    "{own}, but step 1 has matched only {} before it",
                    plural(index, "event")
                ),
            },
        );
        first.into_iter().for_each(|first| self.matched(0, first));
        self.statuses[1] = Status::Violated(second.position);
        self.mark(second.position, Tone::Bad, "out of order".into());
        self.list_steps();
        self.list_misses(&[1], second.position..second.position + 1, false);
        self.excerpt(second.position);
        self.mismatch()
    }

    /// `contains_none!` found a match.
    fn found(mut self, path: &[Choice]) -> Failure {
        path.iter().for_each(|choice| self.matched(choice.node, choice.hit));
        self.marks.iter_mut().for_each(|mark| mark.tone = Tone::Bad);
        let headline = match path {
            [] => "the pattern matches".into(),
            [only] => format!("event {} matches", only.hit.position),
            [first, .., last] => {
                let [one, other] = [first, last].map(|choice| choice.hit.position);
                format!("events {} to {} match", one.min(other), one.max(other))
            }
        };
        self.line(Tone::Heading, headline);
        self.list_steps();
        self.excerpt(path.iter().map(|choice| choice.hit.position).max().unwrap_or(0));
        self.finish(FailureKind::Mismatch)
    }

    fn miscounted(mut self, positions: &[usize], times: &dyn Matcher<usize>) -> Failure {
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
        if allowed.is_some() {
            self.advise_on_spans();
        }
        self.mismatch()
    }

    /// The work budget ran out. `method` is the method of `Pattern` that asks the same question.
    pub fn undecided(mut self, method: &str) -> Failure {
        self.line(Tone::Heading, self.out_of_budget());
        self.list_steps();
        let advice = self.advice_on_cost();
        self.gave_up(method, advice)
    }

    fn gave_up(mut self, method: &str, [cause, cure]: [String; 2]) -> Failure {
        self.note(&cause);
        self.line(Tone::Plain, format!("help: {cure}"));
        self.line(
            Tone::Plain,
            format!(
                "help: or raise the budget: `pattern![..].with_budget(moves).{method}(..).unwrap()`"
            ),
        );
        self.finish(FailureKind::Undecided)
    }

    /// The assertion would pass, but only because no event has a captured key.
    pub fn misspelt(mut self, key: &str, similar: &str) -> Failure {
        let similar = clipped(&similar);
        self.line(
            Tone::Heading,
            format!("no event for a step has the key `{key}`, so nothing was checked"),
        );
        self.list_steps();
        self.help(&format!(
            "events that match the rest of the step have `{similar}`. To say that none has `{key}`, write `{key}: _`"
        ));
        self.finish(FailureKind::Mismatch)
    }

    /// The trace cannot prove the assertion.
    pub fn refused(mut self, headline: &str, doubt: &Doubt) -> Failure {
        self.line(Tone::Heading, headline.into());
        self.list_steps();
        self.with_doubt(doubt)
    }

    fn out_of_budget(&self) -> String {
        format!("undecided: the search gave up after {} moves", self.events.work.budget)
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
            Obstacle::Forbidden(Violation { node, position }) => {
                format!("{} forbids event {position}", name(*node))
            }
            Obstacle::Unmatched(nodes) => match (&nodes[..], exact) {
                ([node, ..], true) if *from == self.events.len => {
                    format!("the events end before {}", name(*node))
                }
                ([node], true) => format!("{} does not match event {from}", name(*node)),
                (_, true) => format!("no step left in `any_order` matches event {from}"),
                ([node, ..], false) if self.plan.is_mirrored && *from < self.events.len => {
                    format!(
                        "{} matches no event{} before event {from}",
                        name(*node),
                        self.in_time(*node)
                    )
                }
                ([node, ..], false) if self.plan.is_mirrored || *from == 0 => {
                    format!("{} matches no event", name(*node))
                }
                ([node, ..], false) => {
                    format!(
                        "{} matches no event{} after event {}",
                        name(*node),
                        self.in_time(*node),
                        from - 1
                    )
                }
                ([], false) => unreachable!("a search that is stuck has a step left"),
            },
        }
    }

    fn in_time(&self, node: usize) -> &'static str {
        if self.plan.nodes[node].window.is_some() { " in time" } else { "" }
    }

    /// Gives the anchors of windows the positions that they had in this attempt.
    fn set_anchors(&mut self, path: &[Choice]) {
        let mut previous = match self.statuses.first() {
            Some(Status::Matched { position, .. })
                if self.events.definition.syntax.trigger.is_some() =>
            {
                *position
            }
            _ => 0,
        };
        let mut rest = path;
        for stage in &self.plan.stages {
            stage
                .extras
                .iter()
                .flat_map(|it| it.previous_event)
                .for_each(|anchor| self.values[anchor] = previous as u32);
            let Some(own) = rest.split_off(..stage.size) else { break };
            previous = own.last().map_or(previous, |choice| choice.hit.position);
        }
    }

    fn explain(&mut self, stuck: &Stuck, exact: bool) {
        stuck.path.iter().for_each(|choice| self.matched(choice.node, choice.hit));
        self.set_anchors(&stuck.path);
        let mut focus = stuck.from;
        match &stuck.obstacle {
            Obstacle::Unmatched(nodes) => {
                nodes.iter().for_each(|&node| self.statuses[node] = Status::Stuck);
                if exact && focus < self.events.len {
                    self.mark(focus, Tone::Bad, "unexpected".into());
                }
                self.list_steps();
                let end = if exact { self.events.len.min(focus + 1) } else { self.events.len };
                self.list_misses(
                    nodes,
                    if self.plan.is_mirrored { 0..focus } else { focus..end },
                    true,
                );
            }
            &Obstacle::Forbidden(Violation { node, position }) => {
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
        let ids = self.events.ids(hit);
        let mut bound = Vec::new();
        for (column, (&variable, &id)) in self.plan.captures(node).iter().zip(ids).enumerate() {
            if id != ANY && std::mem::replace(&mut self.values[variable], id) == UNBOUND {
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
