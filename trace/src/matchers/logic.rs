//! Matchers made of other matchers.

use std::fmt;

use wakeline_core::internal::Converted;

use super::{IntoMatcher, Matcher, MatcherList};

#[derive(Clone, Copy)]
pub struct Anything;

/// Any value. In a field, `_` says the same.
pub fn anything() -> Anything {
    Anything
}

impl<T: ?Sized> Matcher<T> for Anything {
    fn matches(&self, _: &T) -> bool {
        true
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("anything")
    }
}

pub struct Not<M, K>(Converted<M, K>);

/// What `matcher` rejects.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = not(gt(2));
/// assert!(matcher.matches(&2) && !matcher.matches(&3));
/// ```
pub fn not<M, K>(matcher: M) -> Not<M, K> {
    Not(Converted::new(matcher))
}

impl<T: ?Sized, K, M: IntoMatcher<T, K>> Matcher<T> for Not<M, K> {
    #[inline]
    fn matches(&self, value: &T) -> bool {
        !self.0.matches(value)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "anything but {}", self.0.description())
    }

    fn is_interval(&self) -> bool {
        self.0.is_interval()
    }
}

macro_rules! connectives {
    ($($(#[$doc:meta])* $function:ident $name:ident $method:ident $word:literal;)+) => {$(
        pub struct $name<L, K>(Converted<L, K>);

        $(#[$doc])*
        pub fn $function<L, K>(matchers: L) -> $name<L, K> {
            $name(Converted::new(matchers))
        }

        impl<T: ?Sized, K, L: MatcherList<T, K>> Matcher<T> for $name<L, K> {
            #[inline]
            fn matches(&self, value: &T) -> bool {
                let list = &self.0.0;
                (0..list.count()).$method(|index| list.accepts_at(index, value))
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("(")?;
                self.0.0.describe_all($word, f)?;
                f.write_str(")")
            }
        }
    )+};
}

connectives! {
    /// What at least one of `matchers` accepts: `any_of([1, 2])` or `any_of((0, gt(9)))`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = any_of((0, gt(9)));
    /// assert!(matcher.matches(&10) && !matcher.matches(&5));
    /// ```
    any_of AnyOf any " or ";
    /// What each of `matchers` accepts: `all_of((gt(0), ne(7)))`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = all_of((gt(0), ne(7)));
    /// assert!(matcher.matches(&1) && !matcher.matches(&7));
    /// ```
    all_of AllOf all " and ";
}
