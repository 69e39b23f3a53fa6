//! Closures and ranges as matchers.

use std::fmt::{self, Debug};
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use super::traits::Matcher;

#[derive(Clone, Copy)]
pub struct Satisfies<F> {
    description: &'static str,
    test: F,
}

/// What `test` accepts. `description` completes the sentence "expected ...".
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = satisfies("an even number", |n: &u32| n % 2 == 0);
/// assert!(matcher.matches(&4) && !matcher.matches(&5));
/// ```
pub fn satisfies<T: ?Sized, F: Fn(&T) -> bool>(description: &'static str, test: F) -> Satisfies<F> {
    Satisfies { description, test }
}

/// Like [`satisfies`], but `_field` gives the closure its parameter's type.
#[inline]
pub fn predicate<T: ?Sized, F>(_field: &T, description: &'static str, test: F) -> Satisfies<F>
where
    F: Fn(&T) -> bool,
{
    Satisfies { description, test }
}

impl<T: ?Sized, F: Fn(&T) -> bool> Matcher<T> for Satisfies<F> {
    #[inline]
    fn matches(&self, value: &T) -> bool {
        (self.test)(value)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.description)
    }
}

macro_rules! ranges {
    ($($range:ident),+) => {$(
        impl<T: PartialOrd + Debug> Matcher<T> for $range<T> {
            #[inline]
            fn matches(&self, value: &T) -> bool {
                self.contains(value)
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a value in {self:?}")
            }

            fn is_interval(&self) -> bool {
                true
            }
        }
    )+};
}

ranges!(Range, RangeInclusive, RangeFrom, RangeTo, RangeToInclusive);
