//! The value that a pattern macro builds, and the functions that the assertion macros call on it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::early_verdict::EarlyVerdict;
use super::failure::Failure;
use super::found::Found;
use super::leaf::{Leaf, Probed};
use super::monitor::Monitor;
use super::question::Question;
use super::scanner::Scanner;
use super::subject::{Events, Provenance, Unread};
use super::syntax::{Comparison, Definition, Item, Syntax};
use super::verdict::{self, Matches};
use crate::matchers::{AnyCapture, IntoMatcher};
use crate::trace::evidence::Skew;

/// A pattern for events of the type `H`, as a macro has translated it.
pub struct Compiled<'p, H: ?Sized> {
    leaves: Vec<Box<dyn Leaf<H> + 'p>>,
    pub(super) definition: Definition<'p>,
}

impl<'p, H: ?Sized> Compiled<'p, H> {
    /// The numbers in `syntax` are indices into these lists.
    pub fn new(
        syntax: &'static Syntax,
        leaves: impl Into<Vec<Box<dyn Leaf<H> + 'p>>>,
        guards: impl Into<Vec<Box<dyn Fn() -> bool + 'p>>>,
        counts: &[usize],
        captures: &[Arc<dyn AnyCapture + 'p>],
    ) -> Self {
        let (guards, counts, captures) = (guards.into(), counts.into(), captures.into());
        let definition = Definition {
            syntax,
            guards,
            counts,
            captures,
            durations: Vec::new(),
            comparisons: Vec::new(),
            budget: None,
        };
        Self { leaves: leaves.into(), definition }
    }

    /// Adds what only some patterns have.
    #[must_use]
    pub fn with(
        mut self,
        durations: &[Duration],
        comparisons: impl Into<Vec<Comparison<'p>>>,
    ) -> Self {
        (self.definition.durations, self.definition.comparisons) =
            (durations.into(), comparisons.into());
        self
    }

    /// Sets the work budget, unless `moves` is `None`.
    #[must_use]
    pub fn with_budget(mut self, moves: Option<u64>) -> Self {
        self.definition.budget = moves;
        self
    }

    /// A monitor for a wait. See [`Monitor::new`] for `has_budget`.
    #[track_caller]
    pub(crate) fn monitor(&self, has_budget: bool) -> Monitor {
        let monitor = Monitor::new(&self.definition, false, has_budget);
        assert!(
            !monitor.plan().ends_with_forbidden() && monitor.plan().required() > 0,
            "with its `repeat`s of 0 left out, this pattern does not end with a step to wait for"
        );
        monitor
    }

    pub(crate) fn on<'a>(&'a self, events: &'a H) -> TypedScanner<'a, 'p, H> {
        TypedScanner { events, pattern: self }
    }
}

// The events come first, so that their type is known when the steps are checked.
#[allow(clippy::missing_errors_doc)]
impl<H: Events + Unread + ?Sized> Compiled<'_, H> {
    #[track_caller]
    fn decide(&self, events: &H, question: Question<'_>) -> Result<(), Failure> {
        let (mut early, mut is_cut_short) = (None, false);
        let Some(read) = events.read(&mut |so_far| {
            let early = early.get_or_insert_with(|| EarlyVerdict::new(&self.definition, question));
            is_cut_short = early.as_mut().is_some_and(|early| early.is_known(&self.on(so_far)));
            is_cut_short
        }) else {
            return verdict::decide(&self.on(events), question);
        };
        let mut verdict =
            verdict::decide(&self.on(&read), early.flatten().map_or(question, |it| it.question()));
        if let (Err(failure), true) = (&mut verdict, is_cut_short) {
            failure.append(
                "note: The iterator was read only this far, since no later event could help."
                    .into(),
            );
        }
        verdict
    }

    /// Decides `contains_in_order!` or `for_every!`.
    pub fn in_order(events: &H, pattern: &Self) -> Result<(), Failure> {
        pattern.decide(events, Question::InOrder)
    }

    /// Decides `contains_exactly!`.
    #[track_caller]
    pub fn exactly(events: &H, pattern: &Self) -> Result<(), Failure> {
        pattern.decide(events, Question::Exactly)
    }

    /// Decides `contains_none!`.
    pub fn none(events: &H, pattern: &Self) -> Result<(), Failure> {
        pattern.decide(events, Question::None)
    }

    /// Decides `preceded_by!`.
    #[track_caller]
    pub fn preceded_by(events: &H, pattern: &Self) -> Result<(), Failure> {
        assert!(
            pattern.definition.syntax.trigger.is_some(),
            "`check_preceded_by` takes `trigger => [steps]`"
        );
        pattern.decide(events, Question::PrecededBy)
    }

    /// Decides `at_most_open!`.
    #[track_caller]
    pub fn at_most_open(events: &H, pattern: &Self, limit: usize) -> Result<(), Failure> {
        let is_pair = matches!(
            pattern.definition.syntax,
            Syntax { trigger: Some(_), is_shared: false, items: [Item::Step(_)], .. }
        );
        assert!(is_pair, "`check_at_most_open` takes `opening => [closing]`");
        pattern.decide(events, Question::AtMostOpen(limit))
    }

    /// Decides `in_same_order!`.
    #[track_caller]
    pub fn in_same_order(events: &H, pattern: &Self) -> Result<(), Failure> {
        let Syntax { trigger: None, items: [Item::Step(first), Item::Step(second)], .. } =
            pattern.definition.syntax
        else {
            panic!("`check_in_same_order` takes a pattern of two steps");
        };
        let is_tied =
            second.captures.iter().chain(second.reads).any(|it| first.captures.contains(it));
        assert!(is_tied, "the two steps must share a capture, which tells one pair from another");
        pattern.decide(events, Question::InSameOrder)
    }

    /// Does `find_all!`. `captures` reads the captured values of a match.
    #[track_caller]
    pub fn find_all<C>(
        events: &H,
        pattern: &Self,
        captures: impl Fn() -> C,
    ) -> Result<Vec<Found<C>>, Failure> {
        let (read, mut all) = (events.read(&mut |_| false), Vec::new());
        let scanner = pattern.on(read.as_deref().unwrap_or(events));
        verdict::find_all(&scanner, &mut |positions| all.push(Found::new(positions, captures())))?;
        Ok(all)
    }

    /// For a pattern of two steps, the events that each step matches by itself. `method` is the
    /// method of `Pattern` that a report should suggest.
    #[track_caller]
    pub(crate) fn both_sides(&self, events: &H, method: &str) -> Result<[Matches; 2], Failure> {
        verdict::both_sides(&self.on(events), method)
    }

    /// Decides `contains_times!`.
    pub fn times<K>(
        events: &H,
        pattern: &Self,
        times: impl IntoMatcher<usize, K>,
    ) -> Result<(), Failure> {
        pattern.decide(events, Question::Times(&times.into_matcher()))
    }
}

/// A pattern and its subject. It is used as a `dyn Scanner`, which hides the type `H`.
pub(crate) struct TypedScanner<'a, 'p, H: ?Sized> {
    events: &'a H,
    pattern: &'a Compiled<'p, H>,
}

impl<H: Events + ?Sized> Scanner for TypedScanner<'_, '_, H> {
    fn definition(&self) -> &Definition<'_> {
        &self.pattern.definition
    }

    fn leaves(&self) -> usize {
        self.pattern.leaves.len()
    }

    fn find(&self, leaf: usize, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        self.pattern.leaves[leaf].find(self.events, range, probe)
    }

    fn probe(&self, leaf: usize, index: usize, probe: &mut Probe<'_>) -> bool {
        self.pattern.leaves[leaf].probe(Probed::At(self.events, index), probe)
    }

    fn probe_missing(&self, leaf: usize, event: &dyn AnyEvent, probe: &mut Probe<'_>) -> bool {
        self.pattern.leaves[leaf].probe(Probed::Missing(self.events, event), probe)
    }

    fn path(&self, leaf: usize) -> Option<&'static str> {
        self.pattern.leaves[leaf].path()
    }
}

impl<H: Events + ?Sized> Events for TypedScanner<'_, '_, H> {
    fn count(&self) -> usize {
        self.events.count()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.events.write(index, f)
    }

    fn thread_of(&self, index: usize) -> u32 {
        self.events.thread_of(index)
    }

    fn nanos(&self, index: usize) -> Option<i64> {
        self.events.nanos(index)
    }

    fn origin(&self, index: usize) -> Option<String> {
        self.events.origin(index)
    }

    fn skew(&self) -> Option<Skew> {
        self.events.skew()
    }

    fn machine(&self, index: usize) -> u32 {
        self.events.machine(index)
    }

    fn provenance(&self) -> Provenance<'_> {
        self.events.provenance()
    }
}
