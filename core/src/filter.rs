//! Chooses which events a recorder, a listener or a timer takes.
//!
//! This is the `Filter` type and its combinators. The named filters, such as `in_region`, are in
//! `wakeline-trace`.

use std::any::TypeId;
use std::{fmt, ops};

use crate::context::origin::Origin;
use crate::event::path::short_name;
use crate::event::set::EventSet;
use crate::event::traits::{AnyEvent, Event};
use crate::matcher::traits::Matcher;

/// A test of events as they happen.
///
/// Filters are joined with [`and`](Self::and), [`or`](Self::or) and [`not`](Self::not), or with
/// `&`, `|` and `!`. Every part sees every event, so one that follows regions, sections or pairs
/// works whatever it is joined with, and whatever types the recorder lists.
///
/// ```
/// use wakeline::{matchers::starts_with, prelude::*};
///
/// let filter = in_region("solve").and(discard(named(starts_with("debug"))));
/// let trace = Recorder::<ProfileEvent>::new().filter(filter).record(|| {
///     marker("before");
///     let _solve = region("solve");
///     marker("debug: residual");
///     marker("converged");
/// });
/// contains_exactly!(trace, [ProfileEvent { name: "converged" }]);
/// ```
#[must_use]
pub struct Filter {
    rule: Box<dyn Rule>,
    words: String,
}

/// Tells which types a recorder or a listener takes.
pub type Includes = fn(TypeId) -> bool;

/// What a filter says of an event. `and` takes the lesser of two, `or` the greater, and `not` the
/// mirror image.
///
/// There are two ways to leave an event out. An event that is `Outside` the chosen region or section is
/// of no interest to any assertion on the trace. An event that is `Refused` for its value may be the very
/// one that `contains_none!` asks about, so a recorder sets it aside.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// It is outside the chosen region or section.
    Outside,
    /// Its value fails the test.
    Refused,
    /// It is not known to be in the region, but may have been emitted on its behalf.
    PerhapsInside,
    /// The negation of `PerhapsInside`. The event is kept.
    PerhapsOutside,
    /// Its value passes the test.
    Accepted,
    /// It is inside the chosen region or section.
    Inside,
}

impl Decision {
    /// Whether a recorder or a listener takes the event.
    pub fn is_kept(self) -> bool {
        self > Self::PerhapsInside
    }

    fn of_test(passes: bool) -> Self {
        if passes { Self::Accepted } else { Self::Refused }
    }

    fn mirrored(self) -> Self {
        use Decision::*;
        [Inside, Accepted, PerhapsOutside, PerhapsInside, Refused, Outside][self as usize]
    }
}

/// The logic of a filter.
pub trait Rule: Send + Sync {
    /// Whether it must see events of this type in order to judge the types that its recorder or listener takes.
    fn needs(&self, _event_type: TypeId, _includes: Includes) -> bool {
        false
    }

    /// With no `origin`, the event is from outside the scope, and must not change what the rule knows.
    fn decide(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Decision;

    /// Describes a region, section or pair that the filter selects and that never opened. Under an odd
    /// number of `not`s there is none, since its events would have been left out anyway.
    fn unopened(&self, _is_negated: bool) -> Option<String> {
        None
    }
}

/// What can serve as a [`Filter`]: a filter, a step such as `BeginFence::matcher().name("x")` or
/// `step!(BeginFence { name: "x" })`, or a closure such as `|fence: &BeginFence| fence.dev_id > 0`.
/// A step or a closure refuses events of other types.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "use a filter such as `named(..)`, a step such as `step!(BeginFence)`, or a closure from `&Event` to `bool`",
    note = "a filter must be `Send + Sync + 'static`"
)]
pub trait IntoFilter<Marker> {
    /// The filter.
    fn into_filter(self) -> Filter;
}

impl IntoFilter<Filter> for Filter {
    fn into_filter(self) -> Filter {
        self
    }
}

impl<E: Event, M: Matcher<E> + Send + Sync + 'static> IntoFilter<(E,)> for M {
    fn into_filter(self) -> Filter {
        Filter::stateless(self.description(), move |event| {
            event.downcast_ref().is_some_and(|event| self.matches(event))
        })
    }
}

impl<S, F> IntoFilter<fn(&S)> for F
where
    S: EventSet + ?Sized,
    F: Fn(&S) -> bool + Send + Sync + 'static,
{
    fn into_filter(self) -> Filter {
        let words = format!("a closure of {}", short_name(std::any::type_name::<S>()));
        Filter::stateless(words, move |event| S::with(event, &self).unwrap_or(false))
    }
}

/// Accepts what `filter` refuses.
///
/// ```
/// # use wakeline::prelude::*;
/// let quiet = Recorder::all().filter(discard(named("noise")));
/// let trace = quiet.record(|| ["noise", "signal"].into_iter().for_each(marker));
/// contains_exactly!(trace, [ProfileEvent { name: "signal" }]);
/// ```
pub fn discard<M>(filter: impl IntoFilter<M>) -> Filter {
    !filter.into_filter()
}

impl Filter {
    /// Makes a filter of a step or a closure, so that it can be joined with others.
    pub fn new<M>(filter: impl IntoFilter<M>) -> Self {
        filter.into_filter()
    }

    /// Accepts what both accept.
    pub fn and<M>(self, other: impl IntoFilter<M>) -> Self {
        self.join("and", other.into_filter(), Decision::min)
    }

    /// Accepts what either accepts.
    pub fn or<M>(self, other: impl IntoFilter<M>) -> Self {
        self.join("or", other.into_filter(), Decision::max)
    }

    /// Accepts what this refuses.
    #[expect(clippy::should_implement_trait, reason = "it does, and this needs no import")]
    pub fn not(self) -> Self {
        Self { words: format!("not {}", self.words), rule: Box::new(Not(self.rule)) }
    }

    fn join(self, word: &str, other: Self, verdict: fn(Decision, Decision) -> Decision) -> Self {
        let words = format!("({} {word} {})", self.words, other.words);
        Self { words, rule: Box::new(Joined { left: self.rule, right: other.rule, verdict }) }
    }

    /// A filter with a rule of its own. `words` is how messages name it.
    #[doc(hidden)]
    pub fn from_rule(words: String, rule: impl Rule + 'static) -> Self {
        Self { words, rule: Box::new(rule) }
    }

    #[doc(hidden)]
    pub fn stateless(
        words: String,
        test: impl Fn(&dyn AnyEvent) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::from_rule(words, Stateless(test))
    }

    /// `filter`, joined with the one that was given `earlier`.
    #[doc(hidden)]
    pub fn after<M>(earlier: Option<Self>, filter: impl IntoFilter<M>) -> Self {
        match earlier {
            Some(earlier) => earlier.and(filter),
            None => filter.into_filter(),
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn rule(&self) -> &dyn Rule {
        &*self.rule
    }
}

impl ops::BitAnd for Filter {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.and(other)
    }
}

impl ops::BitOr for Filter {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

impl ops::Not for Filter {
    type Output = Self;

    fn not(self) -> Self {
        Filter::not(self)
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

struct Stateless<F>(F);

impl<F: Fn(&dyn AnyEvent) -> bool + Send + Sync> Rule for Stateless<F> {
    fn decide(&self, event: &dyn AnyEvent, _: Option<&Origin>) -> Decision {
        Decision::of_test((self.0)(event))
    }
}

struct Not(Box<dyn Rule>);

impl Rule for Not {
    fn needs(&self, event_type: TypeId, includes: Includes) -> bool {
        self.0.needs(event_type, includes)
    }

    fn decide(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Decision {
        self.0.decide(event, origin).mirrored()
    }

    fn unopened(&self, is_negated: bool) -> Option<String> {
        self.0.unopened(!is_negated)
    }
}

struct Joined {
    left: Box<dyn Rule>,
    right: Box<dyn Rule>,
    verdict: fn(Decision, Decision) -> Decision,
}

impl Rule for Joined {
    fn needs(&self, event_type: TypeId, includes: Includes) -> bool {
        self.left.needs(event_type, includes) || self.right.needs(event_type, includes)
    }

    fn decide(&self, event: &dyn AnyEvent, origin: Option<&Origin>) -> Decision {
        // Both are always asked: either may be keeping track.
        (self.verdict)(self.left.decide(event, origin), self.right.decide(event, origin))
    }

    fn unopened(&self, is_negated: bool) -> Option<String> {
        self.left.unopened(is_negated).or_else(|| self.right.unopened(is_negated))
    }
}
