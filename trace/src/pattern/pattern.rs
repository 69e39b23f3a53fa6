use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::candidates::{Parts, Scanner};
use super::failure::Failure;
use super::leaf::{Leaf, Probed};
use super::subject::{AsEvents, Events, Provenance};
use super::syntax::Syntax;
use super::verdict::{self, Matches, Question};
use crate::matchers::{IntoMatcher, Matcher, Variable};

/// A pattern as a value, made by [`pattern!`](crate::pattern).
///
/// `H` is what it is checked on, `Trace<S>` or `[T]`. `C` has one field for each capture.
///
/// ```
/// use wakeline::{FailureKind, pattern};
///
/// let recovers = pattern![Err(?code), Ok(_)];
/// assert_eq!(recovers.check(&[Err(7), Ok(())])?.code, 7);
/// assert_eq!(recovers.check(&[Ok(()), Err(7)]).unwrap_err().kind(), FailureKind::Mismatch);
/// # Ok::<(), wakeline::Failure>(())
/// ```
#[must_use = "a pattern asserts nothing until it is checked"]
pub struct Pattern<'p, H: ?Sized, C = ()> {
    pub(crate) compiled: Compiled<'p, H>,
    captures: Box<dyn Fn() -> C + 'p>,
}

impl<H: Events + ?Sized, C> Pattern<'_, H, C> {
    /// Does what [`contains_in_order!`](crate::contains_in_order) does, or
    /// [`for_every!`](crate::for_every) if the pattern has a `=>`.
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    pub fn check(&self, events: &(impl AsEvents<Events = H> + ?Sized)) -> Result<C, Failure> {
        Compiled::in_order(events.as_events(), &self.compiled).map(|()| (self.captures)())
    }

    /// Does what [`contains_exactly!`](crate::contains_exactly) does.
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern has a `!step` or a `=>`, which that macro does not take.
    #[track_caller]
    pub fn check_exactly(
        &self,
        events: &(impl AsEvents<Events = H> + ?Sized),
    ) -> Result<C, Failure> {
        Compiled::exactly(events.as_events(), &self.compiled).map(|()| (self.captures)())
    }

    /// Does what [`contains_none!`](crate::contains_none) does.
    ///
    /// An error from [`check`](Self::check) is no proof of absence: it may also mean that the trace
    /// is incomplete, or that the search gave up.
    ///
    /// ```
    /// let twice = wakeline::pattern![Some(?n), Some(?n)];
    /// assert!(twice.check_none(&[Some(1), Some(2)]).is_ok());
    /// assert!(twice.check_none(&[Some(1), Some(1)]).is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern has a `=>`, which that macro does not take.
    #[track_caller]
    pub fn check_none(&self, events: &(impl AsEvents<Events = H> + ?Sized)) -> Result<(), Failure> {
        assert!(self.compiled.parts.syntax.trigger.is_none(), "`check_none` takes no `=>`");
        Compiled::none(events.as_events(), &self.compiled)
    }

    /// Does what [`contains_times!`](crate::contains_times) does. `times` is a number, a range or a
    /// matcher.
    ///
    /// ```
    /// let failures = wakeline::pattern![Err(_)];
    /// assert!(failures.check_times(&[Ok(1), Err("busy")], ..=1).is_ok());
    /// assert!(failures.check_times(&[Ok(1), Err("busy")], 0).is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern is anything but one step.
    #[track_caller]
    pub fn check_times<K>(
        &self,
        events: &(impl AsEvents<Events = H> + ?Sized),
        times: impl IntoMatcher<usize, K>,
    ) -> Result<(), Failure> {
        verdict::only_step(self.compiled.parts.syntax, "check_times");
        Compiled::times(events.as_events(), &self.compiled, times)
    }

    /// The index of each event that this pattern of one step matches.
    ///
    /// # Errors
    ///
    /// If the trace is incomplete, or the work budget runs out.
    ///
    /// # Panics
    ///
    /// If the pattern is anything but one step.
    #[track_caller]
    pub fn positions(
        &self,
        events: &(impl AsEvents<Events = H> + ?Sized),
    ) -> Result<Vec<usize>, Failure> {
        verdict::positions(&self.compiled.on(events.as_events()), &self.compiled.parts)
    }

    /// Sets how many moves a search may make before it fails as undecided.
    pub fn with_budget(mut self, moves: u64) -> Self {
        self.compiled.parts.budget = Some(moves);
        self
    }
}

/// A translated pattern.
pub struct Compiled<'p, H: ?Sized> {
    leaves: Vec<Box<dyn Leaf<H> + 'p>>,
    parts: Parts<'p>,
}

impl<'p, H: ?Sized> Compiled<'p, H> {
    /// The numbers in `syntax` are indices into these lists.
    pub fn new(
        syntax: &'static Syntax,
        leaves: impl Into<Vec<Box<dyn Leaf<H> + 'p>>>,
        guards: impl Into<Vec<Box<dyn Fn() -> bool + 'p>>>,
        counts: &[usize],
        variables: &[Rc<dyn Variable + 'p>],
    ) -> Self {
        let (guards, counts, variables) = (guards.into(), counts.into(), variables.into());
        let parts = Parts { syntax, guards, counts, variables, budget: None };
        Self { leaves: leaves.into(), parts }
    }

    /// `pattern!`.
    pub fn returning<C>(self, captures: impl Fn() -> C + 'p) -> Pattern<'p, H, C> {
        Pattern { compiled: self, captures: Box::new(captures) }
    }

    fn on<'a>(&'a self, events: &'a H) -> Scanning<'a, 'p, H> {
        Scanning { events, leaves: &self.leaves }
    }
}

// The events come first, so that their type is known when the steps are checked.
#[allow(clippy::missing_errors_doc)]
impl<H: Events + ?Sized> Compiled<'_, H> {
    /// `contains_in_order!` and `for_every!`.
    pub fn in_order(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), &pattern.parts, Question::InOrder)
    }

    /// `contains_exactly!`.
    #[track_caller]
    pub fn exactly(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), &pattern.parts, Question::Exactly)
    }

    /// `contains_none!`.
    pub fn none(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), &pattern.parts, Question::None)
    }

    /// What each step of a pattern of two matches by itself.
    #[track_caller]
    pub(crate) fn both_sides(&self, events: &H, method: &str) -> Result<[Matches; 2], Failure> {
        verdict::both_sides(&self.on(events), &self.parts, method)
    }

    /// `contains_times!`.
    pub fn times<K>(
        events: &H,
        pattern: &Self,
        times: impl IntoMatcher<usize, K>,
    ) -> Result<(), Failure> {
        let times: &dyn Matcher<usize> = &times.into_matcher();
        verdict::decide(&pattern.on(events), &pattern.parts, Question::Times(times))
    }
}

/// Hides the type of the events, so that the search is compiled once.
struct Scanning<'a, 'p, H: ?Sized> {
    events: &'a H,
    leaves: &'a [Box<dyn Leaf<H> + 'p>],
}

impl<H: Events + ?Sized> Scanner for Scanning<'_, '_, H> {
    fn leaves(&self) -> usize {
        self.leaves.len()
    }

    fn find(&self, leaf: usize, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        self.leaves[leaf].find(self.events, range, probe)
    }

    fn probe(&self, leaf: usize, index: usize, probe: &mut Probe<'_>) -> bool {
        self.leaves[leaf].probe(Probed::At(self.events, index), probe)
    }

    fn probe_missed(&self, leaf: usize, event: &dyn AnyEvent, probe: &mut Probe<'_>) -> bool {
        self.leaves[leaf].probe(Probed::Missed(event), probe)
    }

    fn path(&self, leaf: usize) -> Option<&'static str> {
        self.leaves[leaf].path()
    }
}

impl<H: Events + ?Sized> Events for Scanning<'_, '_, H> {
    fn count(&self) -> usize {
        self.events.count()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.events.write(index, f)
    }

    fn thread_of(&self, index: usize) -> u32 {
        self.events.thread_of(index)
    }

    fn provenance(&self) -> Provenance<'_> {
        self.events.provenance()
    }

    fn index_at(&self, position: usize) -> usize {
        self.events.index_at(position)
    }
}
