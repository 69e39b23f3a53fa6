//! [`Pattern`], whose methods return the failures with which the macros panic.

use super::compiled::Compiled;
use super::failure::Failure;
use super::found::Found;
use super::subject::{AsEvents, Events, Unread};
use super::verdict;
use crate::matchers::IntoMatcher;

/// A pattern as a value, made by [`pattern!`](crate::pattern!).
///
/// `H` is the type of the events that the pattern is checked on: `Trace<S>` or `[T]`. `C` is the
/// result of a match, with one field for each capture.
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

impl<H: Events + Unread + ?Sized, C> Pattern<'_, H, C> {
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
        assert!(self.compiled.definition.syntax.trigger.is_none(), "`check_none` takes no `=>`");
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
        verdict::assert_one_step(self.compiled.definition.syntax, "check_times");
        Compiled::times(events.as_events(), &self.compiled, times)
    }

    /// Does what [`preceded_by!`](crate::preceded_by) does, for a pattern `trigger => [steps]`.
    ///
    /// ```
    /// let opened = wakeline::pattern![Err(?file) => [Ok(?file)]];
    /// assert!(opened.check_preceded_by(&[Ok(1), Err(1), Err(1)]).is_ok());
    /// assert!(opened.check_preceded_by(&[Err(1), Ok(1)]).is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern has no `=>`.
    #[track_caller]
    pub fn check_preceded_by(
        &self,
        events: &(impl AsEvents<Events = H> + ?Sized),
    ) -> Result<(), Failure> {
        Compiled::preceded_by(events.as_events(), &self.compiled)
    }

    /// Does what [`at_most_open!`](crate::at_most_open) does, for a pattern `opening => [closing]`.
    ///
    /// ```
    /// let lock = wakeline::pattern![Ok(?key) => [Err(?key)]];
    /// assert!(lock.check_at_most_open(&[Ok(1), Err(1), Ok(2)], 1).is_ok());
    /// assert!(lock.check_at_most_open(&[Ok(1), Ok(2), Err(1)], 1).is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern has another form.
    #[track_caller]
    pub fn check_at_most_open(
        &self,
        events: &(impl AsEvents<Events = H> + ?Sized),
        limit: usize,
    ) -> Result<(), Failure> {
        Compiled::at_most_open(events.as_events(), &self.compiled, limit)
    }

    /// Does what [`in_same_order!`](crate::in_same_order) does, for a pattern of two steps.
    ///
    /// ```
    /// let queue = wakeline::pattern![Ok(?id), Err(?id)];
    /// assert!(queue.check_in_same_order(&[Ok(1), Ok(2), Err(1), Err(2)]).is_ok());
    /// assert!(queue.check_in_same_order(&[Ok(1), Ok(2), Err(2), Err(1)]).is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern has another form, or its steps share no capture.
    #[track_caller]
    pub fn check_in_same_order(
        &self,
        events: &(impl AsEvents<Events = H> + ?Sized),
    ) -> Result<(), Failure> {
        Compiled::in_same_order(events.as_events(), &self.compiled)
    }

    /// Does what [`find_all!`](crate::find_all) does.
    ///
    /// ```
    /// let recovers = wakeline::pattern![Err(?code), Ok(_)];
    /// assert_eq!(recovers.find_all(&[Err(7), Err(8), Ok(())])?.len(), 1);
    /// # Ok::<(), wakeline::Failure>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern has a `=>`.
    #[track_caller]
    pub fn find_all(
        &self,
        events: &(impl AsEvents<Events = H> + ?Sized),
    ) -> Result<Vec<Found<C>>, Failure> {
        Compiled::find_all(events.as_events(), &self.compiled, &self.captures)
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
        verdict::positions(&self.compiled.on(events.as_events()))
    }

    /// Sets the work budget: how many moves a search may make before it fails as
    /// [`Undecided`](crate::FailureKind::Undecided). A move is about one event tried for one step.
    pub fn with_budget(self, moves: u64) -> Self {
        Self { compiled: self.compiled.with_budget(Some(moves)), ..self }
    }
}

impl<'p, H: ?Sized> Compiled<'p, H> {
    /// Finishes `pattern!`. `captures` reads the captured values after a match.
    pub fn returning<C>(self, captures: impl Fn() -> C + 'p) -> Pattern<'p, H, C> {
        Pattern { compiled: self, captures: Box::new(captures) }
    }
}
