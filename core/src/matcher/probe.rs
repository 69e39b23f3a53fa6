//! One walk over a step's fields serves three jobs: to test, to bind captures, and to explain.

use std::fmt::{self, Debug};

use crate::util::clip::clipped;

/// The captures that one event has met so far.
#[derive(Default)]
pub struct Bindings {
    /// A capture's slot, and the id of its value or of a draft.
    pub ids: Vec<(usize, u32)>,
    /// How many events have matched a step but for a captured key that they lack.
    pub lacking_keys: usize,
    /// Such a key, and a similar one that its event has.
    pub similar_key: Option<Box<(&'static str, String)>>,
}

impl Bindings {
    /// The id of the value that the capture in `slot` is bound to.
    #[inline]
    pub fn get(&self, slot: usize) -> Option<u32> {
        self.ids.iter().find(|(bound, _)| *bound == slot).map(|(_, id)| *id)
    }
}

/// How an event differs from a step.
#[derive(Default)]
pub struct Explanation {
    path: Vec<&'static str>,
    /// The fields of the event that may have any value, and so never differ.
    unknown: &'static [&'static str],
    /// How many fields differ.
    pub count: usize,
    /// Left `None` to count the differences without the cost of printing them.
    pub differences: Option<Vec<Difference>>,
}

impl Explanation {
    /// An explanation for an event of which these fields may have any value.
    pub fn with_unknown(unknown: &'static [&'static str]) -> Self {
        Self { unknown, ..Self::default() }
    }

    /// Whether the event is a made-up one that stands for missing ones.
    pub fn is_of_sample(&self) -> bool {
        !self.unknown.is_empty()
    }

    pub(super) fn is_in_unknown_field(&self) -> bool {
        self.path.first().is_some_and(|field| self.unknown.contains(field))
    }
}

/// One field that differs, as a report prints it.
#[derive(PartialEq)]
pub struct Difference {
    /// The path to the field, with dots between nested names.
    pub field: String,
    /// What the step asks for.
    pub expected: String,
    /// What the event has.
    pub found: String,
}

/// What a step reports to as it goes through an event's fields.
#[derive(Default)]
pub struct Probe<'a> {
    /// Where captures are bound. Without it, a capture is a mistake.
    pub bindings: Option<&'a mut Bindings>,
    /// With one, a field that differs is noted and the walk goes on.
    pub explanation: Option<&'a mut Explanation>,
}

impl Probe<'_> {
    /// Starts on a field that holds a nested pattern.
    #[inline]
    pub fn enter(&mut self, name: &'static str) {
        if let Some(explanation) = &mut self.explanation {
            explanation.path.push(name);
        }
    }

    /// Ends what `enter` started.
    #[inline]
    pub fn leave(&mut self, passed: bool, expected: &'static str, found: &dyn Debug) -> bool {
        if self.explanation.is_none() { passed } else { self.note(passed, &expected, found) }
    }

    /// Counts a field that did not pass, and ends what `enter` started. The walk then goes on.
    pub fn note(&mut self, passed: bool, expected: &dyn fmt::Display, found: &dyn Debug) -> bool {
        let Some(explanation) = &mut self.explanation else { return passed };
        let passed = passed || explanation.is_in_unknown_field();
        explanation.count += usize::from(!passed);
        if let (false, Some(differences)) = (passed, &mut explanation.differences) {
            differences.push(Difference {
                field: explanation.path.join("."),
                expected: clipped(expected),
                found: clipped(&format_args!("{found:?}")),
            });
        }
        explanation.path.pop();
        true
    }
}
