//! The value that a pattern macro builds, and the functions that the assertion macros call on it.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::failure::Failure;
use super::leaf::{Leaf, Probed};
use super::scanner::Scanner;
use super::subject::{Events, Provenance};
use super::syntax::{Definition, Syntax};
use super::verdict::{self, Matches, Question};
use crate::matchers::{AnyCapture, IntoMatcher};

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
        captures: &[Rc<dyn AnyCapture + 'p>],
    ) -> Self {
        let (guards, counts, captures) = (guards.into(), counts.into(), captures.into());
        let definition = Definition { syntax, guards, counts, captures, budget: None };
        Self { leaves: leaves.into(), definition }
    }

    pub(super) fn on<'a>(&'a self, events: &'a H) -> TypedScanner<'a, 'p, H> {
        TypedScanner { events, pattern: self }
    }
}

// The events come first, so that their type is known when the steps are checked.
#[allow(clippy::missing_errors_doc)]
impl<H: Events + ?Sized> Compiled<'_, H> {
    /// Decides `contains_in_order!` or `for_every!`.
    pub fn in_order(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), Question::InOrder)
    }

    /// Decides `contains_exactly!`.
    #[track_caller]
    pub fn exactly(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), Question::Exactly)
    }

    /// Decides `contains_none!`.
    pub fn none(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), Question::None)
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
        verdict::decide(&pattern.on(events), Question::Times(&times.into_matcher()))
    }
}

/// A pattern and its subject. It is used as a `dyn Scanner`, which hides the type `H`.
pub(super) struct TypedScanner<'a, 'p, H: ?Sized> {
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
        self.pattern.leaves[leaf].probe(Probed::Missing(event), probe)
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

    fn provenance(&self) -> Provenance<'_> {
        self.events.provenance()
    }
}
