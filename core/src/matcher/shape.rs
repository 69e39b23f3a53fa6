//! The matchers that patterns and derived constructors expand to.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use super::convert::{Converted, IntoMatcher};
use super::probe::Probe;
use super::traits::Matcher;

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

/// Any event of the type with this name.
pub struct AnyOfType(pub &'static str);

impl<E> Matcher<E> for AnyOfType {
    #[inline(always)]
    fn matches(&self, _: &E) -> bool {
        true
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    #[inline(always)]
    fn probe(&self, _: &E, _: &mut Probe<'_>) -> bool {
        true
    }
}

/// What `rest` accepts, if one more field matches too.
pub struct WithField<R, F, M> {
    rest: R,
    name: &'static str,
    field: F,
    matcher: M,
}

/// `field` gives `None` for another variant.
#[inline]
pub fn with_field<E, T, R, F, M>(
    rest: R,
    name: &'static str,
    field: F,
    matcher: M,
) -> WithField<R, F, M>
where
    F: Fn(&E) -> Option<&T>,
{
    WithField { rest, name, field, matcher }
}

impl<E, T: Debug, R: Matcher<E>, F, M, K> Matcher<E> for WithField<R, F, Converted<M, K>>
where
    F: Fn(&E) -> Option<&T>,
    M: IntoMatcher<T, K>,
{
    #[inline]
    fn matches(&self, event: &E) -> bool {
        self.probe(event, &mut Probe::default())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, with {}: {}", self.rest.description(), self.name, self.matcher.description())
    }

    #[inline(always)]
    fn probe(&self, event: &E, probe: &mut Probe<'_>) -> bool {
        match (self.field)(event) {
            Some(value) => {
                self.rest.probe(event, probe) && probe.field(self.name, value, &self.matcher.0)
            }
            None => false,
        }
    }
}
