//! Lets plain values and closures stand where a matcher is wanted.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use super::probe::Probe;
use super::traits::Matcher;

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

    #[doc(hidden)]
    fn accepts_interval(&self) -> bool {
        false
    }
}

/// The marker of an [`IntoMatcher`] that is a matcher already.
pub struct AsMatcher;
/// The marker of an [`IntoMatcher`] that is a value to compare with.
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

    fn accepts_interval(&self) -> bool {
        self.is_interval()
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

    fn accepts_interval(&self) -> bool {
        true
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

    fn accepts_interval(&self) -> bool {
        true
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
pub struct Converted<M, K>(pub M, PhantomData<fn() -> K>);

impl<M, K> Converted<M, K> {
    /// Wraps a matcher, a value or a closure.
    pub fn new(inner: M) -> Self {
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

    fn is_interval(&self) -> bool {
        self.0.accepts_interval()
    }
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
}
