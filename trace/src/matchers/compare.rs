//! Comparisons and float tolerances.

use std::fmt::{self, Debug};

use super::Matcher;

macro_rules! comparisons {
    ($($(#[$doc:meta])* $function:ident $name:ident $bound:ident $operator:tt $words:literal;)+) => {$(
        #[derive(Clone, Copy)]
        pub struct $name<V>(V);

        $(#[$doc])*
        pub fn $function<V: Debug>(value: V) -> $name<V> {
            $name(value)
        }

        impl<T: $bound<V> + ?Sized, V: Debug> Matcher<T> for $name<V> {
            #[inline]
            fn matches(&self, value: &T) -> bool {
                *value $operator self.0
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($words, "{:?}"), self.0)
            }

            fn is_interval(&self) -> bool {
                true
            }
        }
    )+};
}

comparisons! {
    /// Equal to `value`. In a field, the plain value says the same.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = eq(2);
    /// assert!(matcher.matches(&2) && !matcher.matches(&3));
    /// ```
    eq Equal PartialEq == "";
    /// Not equal to `value`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = ne(2);
    /// assert!(matcher.matches(&3) && !matcher.matches(&2));
    /// ```
    ne NotEqual PartialEq != "anything but ";
    /// Less than `value`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = lt(2);
    /// assert!(matcher.matches(&1) && !matcher.matches(&2));
    /// ```
    lt Less PartialOrd < "less than ";
    /// At most `value`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = le(2);
    /// assert!(matcher.matches(&2) && !matcher.matches(&3));
    /// ```
    le AtMost PartialOrd <= "at most ";
    /// Greater than `value`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = gt(2);
    /// assert!(matcher.matches(&3) && !matcher.matches(&2));
    /// ```
    gt Greater PartialOrd > "more than ";
    /// At least `value`.
    ///
    /// ```
    /// # use wakeline::matchers::*;
    /// let matcher = ge(2);
    /// assert!(matcher.matches(&2) && !matcher.matches(&1));
    /// ```
    ge AtLeast PartialOrd >= "at least ";
}

#[derive(Clone, Copy)]
pub struct Near<F> {
    target: F,
    tolerance: F,
}

/// A float within `tolerance` of `target`. NaN is near nothing, and an infinity only itself.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = near(1.0, 0.1);
/// assert!(matcher.matches(&1.05) && !matcher.matches(&1.2));
/// ```
///
/// # Panics
///
/// If `tolerance` is negative or NaN.
#[track_caller]
pub fn near<F: Copy + Into<f64>>(target: F, tolerance: F) -> Near<F> {
    let distance: f64 = tolerance.into();
    assert!(distance >= 0.0, "a tolerance must be zero or more, not {distance}");
    Near { target, tolerance }
}

impl<F: Copy + Into<f64> + Debug> Matcher<F> for Near<F> {
    #[inline]
    fn matches(&self, value: &F) -> bool {
        within((*value).into(), self.target.into(), self.tolerance.into())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} to within {:?}", self.target, self.tolerance)
    }
}

#[derive(Clone, Copy)]
pub struct NearRelative<F>(Near<F>);

/// A float within `tolerance * |target|` of `target`.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = near_relative(1000.0, 0.01);
/// assert!(matcher.matches(&1005.0) && !matcher.matches(&1020.0));
/// ```
///
/// # Panics
///
/// If `tolerance` is negative or NaN.
#[track_caller]
pub fn near_relative<F: Copy + Into<f64>>(target: F, tolerance: F) -> NearRelative<F> {
    NearRelative(near(target, tolerance))
}

impl<F: Copy + Into<f64> + Debug> Matcher<F> for NearRelative<F> {
    #[inline]
    fn matches(&self, value: &F) -> bool {
        let (target, tolerance): (f64, f64) = (self.0.target.into(), self.0.tolerance.into());
        within((*value).into(), target, tolerance * target.abs())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} to within a relative {:?}", self.0.target, self.0.tolerance)
    }
}

#[inline]
fn within(value: f64, target: f64, distance: f64) -> bool {
    value == target
        || (value.is_finite() && target.is_finite() && (value - target).abs() <= distance)
}

#[derive(Clone, Copy)]
pub struct IsNan;

/// A float that is NaN.
///
/// ```
/// # use wakeline::matchers::*;
/// let matcher = is_nan();
/// assert!(matcher.matches(&f64::NAN) && !matcher.matches(&1.0));
/// ```
pub fn is_nan() -> IsNan {
    IsNan
}

impl<F: Copy + Into<f64>> Matcher<F> for IsNan {
    fn matches(&self, value: &F) -> bool {
        f64::is_nan((*value).into())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("NaN")
    }
}
