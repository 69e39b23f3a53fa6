//! Compares an event with an example.

use std::fmt::{self, Debug};

use super::convert::AsValue;
use super::probe::Probe;
use super::traits::Matcher;

/// Compares an event with an example, leaving out the fields that differ between runs.
///
/// `#[derive(Event)]` implements it where the compared fields are `PartialEq`.
///
/// ```
/// use wakeline::{matchers::Matcher, prelude::*};
///
/// let block = Allocation { space: "Host".into(), label: "x".into(), address: 64, size: 8 };
/// assert!(block.partial().matches(&Allocation { address: 128, ..block.clone() }));
/// assert!(!block.partial().matches(&Allocation { size: 16, ..block.clone() }));
/// ```
pub trait PartialMatcher: Debug {
    /// Matches events equal to this one, but for fields marked `#[event(ignore)]` or
    /// `#[event(id)]`. Fields marked `#[event(nested)]` are compared in the same way.
    fn partial(&self) -> Partial<Self>
    where
        Self: Clone,
    {
        Partial(self.clone())
    }

    #[doc(hidden)]
    fn compare_fields(&self, found: &Self, probe: &mut Probe<'_>) -> bool;
}

#[derive(Clone)]
pub struct Partial<E>(E);

impl<E: PartialMatcher> Matcher<E> for Partial<E> {
    fn matches(&self, event: &E) -> bool {
        self.probe(event, &mut Probe::default())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an event like {:?}", self.0)
    }

    fn probe(&self, event: &E, probe: &mut Probe<'_>) -> bool {
        self.0.compare_fields(event, probe)
    }
}

impl Probe<'_> {
    /// Compares a plain field of an example.
    pub fn equal<T: PartialEq + Debug>(
        &mut self,
        name: &'static str,
        found: &T,
        example: &T,
    ) -> bool {
        self.field::<T, AsValue, T>(name, found, example)
    }

    /// Compares a nested field of an example.
    pub fn alike<T: PartialMatcher>(&mut self, name: &'static str, found: &T, example: &T) -> bool {
        self.enter(name);
        let same_variant = example.compare_fields(found, self);
        self.note(same_variant, &format_args!("{example:?}"), found)
    }
}
