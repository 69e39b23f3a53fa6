//! One walk over a step's fields serves three jobs: to test, to bind captures, and to explain.

use std::fmt::{self, Debug};

use super::{Capture, IntoMatcher};
use crate::event::clipped;

/// The captures that one event has met so far.
#[derive(Default)]
pub(crate) struct Bindings {
    /// A capture's slot, and the id of its value or of a draft.
    pub ids: Vec<(usize, u32)>,
}

impl Bindings {
    #[inline]
    pub fn get(&self, slot: usize) -> Option<u32> {
        self.ids.iter().find(|(bound, _)| *bound == slot).map(|(_, id)| *id)
    }
}

/// How an event differs from a step.
#[derive(Default)]
pub(crate) struct Explanation {
    path: Vec<&'static str>,
    /// The fields of the event that may have any value, and so never differ.
    unknown: &'static [&'static str],
    pub count: usize,
    /// Left `None` to count the differences without the cost of printing them.
    pub differences: Option<Vec<Difference>>,
}

impl Explanation {
    pub fn with_unknown(unknown: &'static [&'static str]) -> Self {
        Self { unknown, ..Self::default() }
    }

    fn is_in_unknown_field(&self) -> bool {
        self.path.first().is_some_and(|field| self.unknown.contains(field))
    }
}

#[derive(PartialEq)]
pub(crate) struct Difference {
    pub field: String,
    pub expected: String,
    pub found: String,
}

/// What a step reports to as it goes through an event's fields.
#[derive(Default)]
pub struct Probe<'a> {
    pub(crate) bindings: Option<&'a mut Bindings>,
    /// With one, a field that differs is noted and the walk goes on.
    pub(crate) explanation: Option<&'a mut Explanation>,
}

impl Probe<'_> {
    /// Tests a field.
    #[inline]
    pub fn field<T, K, M>(&mut self, name: &'static str, value: &T, matcher: &M) -> bool
    where
        T: Debug + ?Sized,
        M: IntoMatcher<T, K> + ?Sized,
    {
        if self.explanation.is_none() {
            return matcher.probe_accepted(value, self);
        }
        self.explain_field(name, value, matcher)
    }

    /// Tests a value that is not a field: a whole event, or one side of a `|`.
    #[inline]
    pub fn whole<T: ?Sized, K, M>(&mut self, value: &T, matcher: &M) -> bool
    where
        M: IntoMatcher<T, K> + ?Sized,
    {
        matcher.probe_accepted(value, self)
    }

    #[cold]
    fn explain_field<T, K, M>(&mut self, name: &'static str, value: &T, matcher: &M) -> bool
    where
        T: Debug + ?Sized,
        M: IntoMatcher<T, K> + ?Sized,
    {
        self.enter(name);
        let is_unknown = self.explanation.as_ref().is_some_and(|it| it.is_in_unknown_field());
        let passed = is_unknown || matcher.probe_accepted(value, self);
        self.note(passed, &fmt::from_fn(|f| matcher.describe_accepted(f)), &value)
    }

    /// Tests a field against a capture of exactly its type.
    #[inline]
    pub fn capture<T: Debug>(
        &mut self,
        name: &'static str,
        capture: &Capture<T>,
        value: &T,
    ) -> bool {
        self.field::<T, super::convert::AsMatcher, _>(name, value, capture)
    }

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

    pub(super) fn note(
        &mut self,
        passed: bool,
        expected: &dyn fmt::Display,
        found: &dyn Debug,
    ) -> bool {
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
