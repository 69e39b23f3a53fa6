//! The matchers that patterns and derived constructors expand to.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use super::convert::AsMatcher;
use super::{Matcher, Probe};

/// A pattern for one event: its values, and the code that tests them against the fields.
pub struct Shape<E, V, F> {
    source: &'static str,
    values: V,
    test: F,
    event: PhantomData<fn(&E)>,
}

/// What `step!` gives.
pub fn shape<E, V, F>(source: &'static str, values: V, test: F) -> Shape<E, V, F>
where
    F: Fn(&E, &V, &mut Probe<'_>) -> bool,
{
    Shape { source, values, test, event: PhantomData }
}

impl<E, V: Clone, F: Clone> Clone for Shape<E, V, F> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), test: self.test.clone(), ..*self }
    }
}

impl<E, V, F: Fn(&E, &V, &mut Probe<'_>) -> bool> Matcher<E> for Shape<E, V, F> {
    #[inline]
    fn matches(&self, event: &E) -> bool {
        self.probe(event, &mut Probe::default())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.source)
    }

    #[inline]
    fn probe(&self, event: &E, probe: &mut Probe<'_>) -> bool {
        (self.test)(event, &self.values, probe)
    }
}

/// Any event of one type or variant: its name, and a test for it.
pub struct Kind<E>(pub &'static str, pub fn(&E) -> bool);

impl<E> Matcher<E> for Kind<E> {
    fn matches(&self, event: &E) -> bool {
        self.1(event)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// What `rest` accepts, if one more field matches too.
#[allow(missing_docs)]
pub struct WithField<E, R, T, M> {
    pub rest: R,
    pub name: &'static str,
    pub field: fn(&E) -> Option<&T>,
    pub matcher: M,
}

impl<E, R: Matcher<E>, T: Debug, M: Matcher<T>> Matcher<E> for WithField<E, R, T, M> {
    fn matches(&self, event: &E) -> bool {
        self.probe(event, &mut Probe::default())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, with {}: {}", self.rest.description(), self.name, self.matcher.description())
    }

    fn probe(&self, event: &E, probe: &mut Probe<'_>) -> bool {
        self.rest.probe(event, probe)
            && (self.field)(event).is_some_and(|value| {
                probe.field::<T, AsMatcher, M>(self.name, value, &self.matcher)
            })
    }
}
