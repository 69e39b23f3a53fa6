//! The `Matcher` trait.

use std::fmt;

use super::probe::Probe;

/// A test on a `T` that can say what it wants. A matcher for an event type is a step.
///
/// ```
/// use std::fmt;
/// use wakeline::{contains_in_order, matchers::Matcher};
///
/// struct Even;
///
/// impl Matcher<u32> for Even {
///     fn matches(&self, value: &u32) -> bool {
///         value % 2 == 0
///     }
///
///     fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
///         f.write_str("an even number")
///     }
/// }
///
/// contains_in_order!([Some(3_u32), Some(4)], [Some({ Even })]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a step or a matcher",
    label = "not a matcher",
    note = "a step is a pattern such as `Type {{ field: value }}`, or an expression that gives a matcher, such as `step!(..)` or `value.partial()`"
)]
pub trait Matcher<T: ?Sized> {
    /// Whether `value` passes. The answer must depend on nothing but `value`.
    fn matches(&self, value: &T) -> bool;

    /// Completes the sentence "expected ...".
    ///
    /// # Errors
    ///
    /// Those of the formatter.
    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// What [`describe`](Self::describe) writes.
    fn description(&self) -> String {
        fmt::from_fn(|f| self.describe(f)).to_string()
    }

    /// Like `matches`, but binds captures and notes the fields that differ.
    #[doc(hidden)]
    #[inline]
    fn probe(&self, value: &T, _probe: &mut Probe<'_>) -> bool {
        self.matches(value)
    }

    /// Whether the numbers that it accepts are one interval, or all but one. A count that has crossed such
    /// a matcher's last edge cannot change its answer by growing.
    #[doc(hidden)]
    fn is_interval(&self) -> bool {
        false
    }
}

macro_rules! forward_matcher {
    ($($pointer:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: ?Sized, M: Matcher<T> + ?Sized> Matcher<T> for $pointer {
            #[inline]
            fn matches(&self, value: &T) -> bool {
                (**self).matches(value)
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).describe(f)
            }

            #[inline]
            fn probe(&self, value: &T, probe: &mut Probe<'_>) -> bool {
                (**self).probe(value, probe)
            }
        }
    )+};
}

forward_matcher!(&M, Box<M>);
