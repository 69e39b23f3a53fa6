//! Tells an assertion that it has read enough of an iterator, which may be endless.

use super::monitor::{Monitor, Signal};
use super::question::Question;
use super::scanner::Scanner;
use super::syntax::Definition;
use super::verdict;
use crate::ambiguity;
use crate::tuning::{EVENTS_SEARCHED_ONE_BY_ONE, MAX_LIVE_PLAN};

pub(super) struct EarlyVerdict<'q> {
    question: Question<'q>,
    monitor: Monitor,
    /// How many events a match takes.
    required: usize,
    ambiguities: u64,
    /// The matches so far, for `contains_times!`.
    count: usize,
    /// Once the monitor has given up, the number of events at which to search next.
    next_search: usize,
}

impl<'q> EarlyVerdict<'q> {
    /// `None` if only the last event can settle this question.
    pub fn new(definition: &Definition<'_>, question: Question<'q>) -> Option<Self> {
        let monitor = Monitor::new(definition, matches!(question, Question::Exactly), true);
        let can_be_early = match question {
            Question::Times(times) => times.is_interval(),
            Question::PrecededBy | Question::AtMostOpen(_) | Question::InSameOrder => true,
            // A trigger that can start again at any time is never past hope.
            _ => {
                definition.syntax.trigger.is_none()
                    || !monitor.plan().stages[0].forbidden.is_empty()
            }
        };
        let required =
            Some(monitor.plan().required()).filter(|&it| it <= MAX_LIVE_PLAN).unwrap_or(usize::MAX);
        let ambiguities = ambiguity::count();
        can_be_early.then_some(Self {
            question,
            monitor,
            required,
            ambiguities,
            count: 0,
            next_search: 0,
        })
    }

    /// What to ask of the events that were read. Other triggers may lack their events only because the rest
    /// were not.
    pub fn question(&self) -> Question<'q> {
        self.monitor.refuted_trigger().map_or(self.question, Question::Refuted)
    }

    /// Takes the newest event. Returns whether the verdict is the same whatever events follow.
    pub fn is_known(&mut self, scanner: &dyn Scanner) -> bool {
        let (len, plan) = (scanner.count(), self.monitor.plan());
        let is_plain = scanner.definition().syntax.trigger.is_none() && !plan.ends_with_forbidden();
        match self.question {
            Question::Exactly if len > self.required => return true,
            Question::PrecededBy | Question::AtMostOpen(_) | Question::InSameOrder => {
                let is_due = len <= EVENTS_SEARCHED_ONE_BY_ONE || len.is_power_of_two();
                return is_due && verdict::is_broken(scanner, self.question);
            }
            _ => {}
        }
        let signal = self.monitor.feed(scanner, len - 1..len).map(|(_, signal)| signal);
        match (signal, self.question) {
            (None, _) => false,
            (Some(Signal::Matched), Question::Times(times)) => {
                self.count += 1;
                self.monitor.restart();
                let answer = times.matches(&self.count);
                answer != times.matches(&(self.count - 1)) && answer == times.matches(&usize::MAX)
            }
            (Some(Signal::Matched), _) => true,
            // An ambiguous comparison may have hidden an attempt that is still open.
            (Some(Signal::Refuted), Question::None) => ambiguity::count() == self.ambiguities,
            (Some(Signal::Refuted), _) => true,
            (Some(Signal::Unsure), _) if !is_plain || len < self.next_search => false,
            (Some(Signal::Unsure), question) => {
                self.next_search = 2 * len;
                !matches!(question, Question::Exactly)
                    && verdict::decide(scanner, Question::InOrder).is_ok()
            }
        }
    }
}
