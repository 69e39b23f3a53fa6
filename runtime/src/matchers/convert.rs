//! Lets plain values and closures stand where a matcher is wanted.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use super::{Matcher, Probe};

/// What a field of type `T` can be tested with: a [`Matcher`], a value that it can equal, a
/// reference to a `T`, or a closure.
///
/// `Marker` only keeps those cases apart. Leave it generic, and it is inferred.
///
/// ```
/// use wakeline::{events::PushRegion, Label, step};
/// use wakeline::matchers::{IntoMatcher, Matcher, starts_with};
///
/// fn push<K>(name: impl IntoMatcher<Label, K>) -> impl Matcher<PushRegion> {
///     step!(PushRegion { name })
/// }
///
/// let event = PushRegion { name: "solve".into() };
/// assert!(push("solve").matches(&event));
/// assert!(!push(starts_with("x")).matches(&event));
/// ```
#[diagnostic::on_unimplemented(
    message = "a value of type `{T}` cannot be matched with `{Self}`",
    label = "this does not fit a `{T}`",
    note = "write a value that a `{T}` can equal, a matcher for `{T}`, a closure, `_` or a `?capture`"
)]
pub trait IntoMatcher<T: ?Sized, Marker> {
    /// This as a matcher.
    fn into_matcher(self) -> Converted<Self, Marker>
    where
        Self: Sized,
    {
        Converted::new(self)
    }

    #[doc(hidden)]
    fn accepts(&self, value: &T) -> bool;

    #[doc(hidden)]
    fn describe_accepted(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    #[doc(hidden)]
    #[inline]
    fn probe_accepted(&self, value: &T, _probe: &mut Probe<'_>) -> bool {
        self.accepts(value)
    }
}

pub struct AsMatcher;
pub struct AsValue;
pub struct AsReference;
pub struct AsPredicate;

#[diagnostic::do_not_recommend]
impl<T: ?Sized, M: Matcher<T> + ?Sized> IntoMatcher<T, AsMatcher> for M {
    #[inline]
    fn accepts(&self, value: &T) -> bool {
        self.matches(value)
    }

    fn describe_accepted(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f)
    }

    #[inline]
    fn probe_accepted(&self, value: &T, probe: &mut Probe<'_>) -> bool {
        self.probe(value, probe)
    }
}

#[diagnostic::do_not_recommend]
impl<T: PartialEq<V> + ?Sized, V: Debug + ?Sized> IntoMatcher<T, AsValue> for V {
    #[inline]
    fn accepts(&self, value: &T) -> bool {
        value == self
    }

    fn describe_accepted(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt(f)
    }
}

#[diagnostic::do_not_recommend]
impl<T: PartialEq + Debug + ?Sized> IntoMatcher<T, AsReference> for &T {
    #[inline]
    fn accepts(&self, value: &T) -> bool {
        value == *self
    }

    fn describe_accepted(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt(f)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized, F: Fn(&T) -> bool> IntoMatcher<T, AsPredicate> for F {
    #[inline]
    fn accepts(&self, value: &T) -> bool {
        self(value)
    }

    fn describe_accepted(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that the closure accepts")
    }
}

/// What [`IntoMatcher::into_matcher`] returns.
pub struct Converted<M, K>(pub(super) M, PhantomData<fn() -> K>);

impl<M, K> Converted<M, K> {
    pub(super) fn new(inner: M) -> Self {
        Self(inner, PhantomData)
    }
}

impl<M: Clone, K> Clone for Converted<M, K> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl<T: ?Sized, K, M: IntoMatcher<T, K>> Matcher<T> for Converted<M, K> {
    #[inline]
    fn matches(&self, value: &T) -> bool {
        self.0.accepts(value)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe_accepted(f)
    }

    #[inline]
    fn probe(&self, value: &T, probe: &mut Probe<'_>) -> bool {
        self.0.probe_accepted(value, probe)
    }
}

/// Several tests on a `T`: an array or a `Vec` of one kind, or a tuple of up to eight of any kinds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of values or matchers for `{T}`",
    note = "write an array, as in `any_of([1, 2])`, or a tuple, as in `any_of((1, gt(5)))`"
)]
pub trait MatcherList<T: ?Sized, Markers> {
    #[doc(hidden)]
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn accepts_at(&self, index: usize, value: &T) -> bool;

    #[doc(hidden)]
    fn describe_at(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    #[doc(hidden)]
    fn describe_all(&self, separator: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.count()).try_for_each(|index| {
            f.write_str(if index == 0 { "" } else { separator })?;
            self.describe_at(index, f)
        })
    }
}

macro_rules! uniform_lists {
    ($([$($generics:tt)*] $list:ty;)+) => {$(
        impl<T: ?Sized, K, M: IntoMatcher<T, K>, $($generics)*> MatcherList<T, K> for $list {
            fn count(&self) -> usize {
                self.len()
            }

            fn accepts_at(&self, index: usize, value: &T) -> bool {
                self[index].accepts(value)
            }

            fn describe_at(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self[index].describe_accepted(f)
            }
        }
    )+};
}

uniform_lists! {
    [const N: usize] [M; N];
    [] Vec<M>;
}

macro_rules! tuple_lists {
    ([$($index:tt $matcher:ident $marker:ident)*]) => {};
    ([$($i:tt $m:ident $k:ident)*] $index:tt $matcher:ident $marker:ident $($rest:tt)*) => {
        tuple_lists!(@impl $($i $m $k)* $index $matcher $marker);
        tuple_lists!([$($i $m $k)* $index $matcher $marker] $($rest)*);
    };
    (@impl $($index:tt $matcher:ident $marker:ident)+) => {
        impl<T: ?Sized, $($marker, $matcher: IntoMatcher<T, $marker>),+>
            MatcherList<T, ($($marker,)+)> for ($($matcher,)+)
        {
            fn count(&self) -> usize {
                [$($index),+].len()
            }

            fn accepts_at(&self, index: usize, value: &T) -> bool {
                match index {
                    $($index => self.$index.accepts(value),)+
                    _ => false,
                }
            }

            fn describe_at(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match index {
                    $($index => self.$index.describe_accepted(f),)+
                    _ => Ok(()),
                }
            }
        }
    };
}

tuple_lists!([] 0 M0 K0 1 M1 K1 2 M2 K2 3 M3 K3 4 M4 K4 5 M5 K5 6 M6 K6 7 M7 K7);
