//! x

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::failure::Failure;
use super::leaf::{Leaf, Probed};
use super::scanner::Scanner;
use super::subject::{Events, Provenance};
use super::syntax::{Parts, Syntax};
use super::verdict::{self, Matches, Question};
use crate::matchers::{IntoMatcher, Variable};

/// A translated pattern.
pub struct Compiled<'p, H: ?Sized> {
    leaves: Vec<Box<dyn Leaf<H> + 'p>>,
    pub(super) parts: Parts<'p>,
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

    pub(super) fn on<'a>(&'a self, events: &'a H) -> Scanning<'a, 'p, H> {
        Scanning { events, pattern: self }
    }
}

// The events come first, so that their type is known when the steps are checked.
#[allow(clippy::missing_errors_doc)]
impl<H: Events + ?Sized> Compiled<'_, H> {
    /// `contains_in_order!` and `for_every!`.
    pub fn in_order(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), Question::InOrder)
    }

    /// `contains_exactly!`.
    #[track_caller]
    pub fn exactly(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), Question::Exactly)
    }

    /// `contains_none!`.
    pub fn none(events: &H, pattern: &Self) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), Question::None)
    }

    /// What each step of a pattern of two matches by itself.
    #[track_caller]
    pub(crate) fn both_sides(&self, events: &H, method: &str) -> Result<[Matches; 2], Failure> {
        verdict::both_sides(&self.on(events), method)
    }

    /// `contains_times!`.
    pub fn times<K>(
        events: &H,
        pattern: &Self,
        times: impl IntoMatcher<usize, K>,
    ) -> Result<(), Failure> {
        verdict::decide(&pattern.on(events), Question::Times(&times.into_matcher()))
    }
}

/// Hides the type of the events, so that the search is compiled once.
pub(super) struct Scanning<'a, 'p, H: ?Sized> {
    events: &'a H,
    pattern: &'a Compiled<'p, H>,
}

impl<H: Events + ?Sized> Scanner for Scanning<'_, '_, H> {
    fn parts(&self) -> &Parts<'_> {
        &self.pattern.parts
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

    fn probe_missed(&self, leaf: usize, event: &dyn AnyEvent, probe: &mut Probe<'_>) -> bool {
        self.pattern.leaves[leaf].probe(Probed::Missed(event), probe)
    }

    fn path(&self, leaf: usize) -> Option<&'static str> {
        self.pattern.leaves[leaf].path()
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
}
