//! Follows the regions of one name, for `in_region` as events happen and for `regions` afterwards.

use wakeline_core::events::{PopRegion, PushRegion};
use wakeline_core::internal::Strand;
use wakeline_core::{AnyEvent, Label};

use super::names::Names;
use crate::map::{Map, Set};
use crate::matchers::Matcher;

/// What an event does to the regions of its thread.
#[derive(Clone, Copy)]
pub(crate) enum Move<'a> {
    Push { name: &'a Label, is_wanted: bool },
    Pop,
    Stay,
}

impl<'a> Move<'a> {
    pub fn of(event: &'a dyn AnyEvent, wanted: &dyn Matcher<Label>) -> Self {
        match event.downcast_ref() {
            Some(PushRegion { name }) => Self::Push { name, is_wanted: wanted.matches(name) },
            None if event.is::<PopRegion>() => Self::Pop,
            None => Self::Stay,
        }
    }
}

/// Where an event is among the wanted regions and spans, which are numbered from 0 as they open.
#[derive(Clone, Copy, Default)]
pub(crate) struct Location {
    /// The region that it belongs to. See also [`Nesting::spans_around`].
    pub region: Option<usize>,
    /// Whether it is within a region or a span.
    pub is_inside: bool,
    /// Whether it is the push or the pop of one.
    pub is_edge: bool,
    /// Whether one is open that it might be a part of, if it is in none.
    pub is_in_doubt: bool,
    /// The one that it pops.
    pub closes: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Nesting {
    /// The outermost wanted region of each thread that is in one.
    open: Map<u32, Open>,
    /// The wanted spans that are open, by their own numbers.
    spans: Map<u32, usize>,
    /// The open root spans that are, or have held, a wanted one. What they do is their own business.
    related_roots: Set<u32>,
    pub opened: usize,
    /// The names that came before the first wanted one.
    pub others: Names,
}

struct Open {
    number: usize,
    epoch: u64,
    depth: u64,
    is_nested: bool,
}

impl Nesting {
    /// A region holds the events of its thread, and those of the scopes that were taken inside it. A
    /// span holds those of its descendants.
    pub fn locate(&mut self, step: Move<'_>, strand: &Strand) -> Location {
        if let Move::Push { name, is_wanted: false } = step
            && self.opened == 0
        {
            self.others.add(name);
        }
        let is_in_span = self.spans_around(strand).next().is_some();
        // A task that was spawned without the span has none, or starts a tree of its own.
        let is_related = self.has_open_spans()
            && strand.root_span().is_some_and(|root| self.related_roots.contains(&root));
        let is_in_doubt =
            !self.open.is_empty() || self.has_open_spans() && strand.host.is_none() && !is_related;
        let at = match strand.host {
            Some(host) => self.at_span_edge(step, strand, host),
            None => self.on_thread(step, strand),
        };
        Location { is_inside: at.is_inside || is_in_span, is_in_doubt, ..at }
    }

    fn on_thread(&mut self, step: Move<'_>, strand: &Strand) -> Location {
        if let Some(own) = self.open.get_mut(&strand.thread) {
            match step {
                Move::Push { .. } => own.depth += 1,
                Move::Pop => own.depth -= 1,
                Move::Stay => {}
            }
            if own.depth > 0 {
                return Location::within(Some(own.number));
            }
            let (is_inside, closes) = (own.is_nested, Some(own.number));
            self.open.remove(&strand.thread);
            return Location { is_inside, is_edge: true, closes, ..Location::default() };
        }
        let inherited = self.inherited(strand);
        let Move::Push { is_wanted: true, .. } = step else { return Location::within(inherited) };
        let (number, is_nested) = (self.next_number(), inherited.is_some());
        self.open.insert(strand.thread, Open { number, epoch: strand.epoch, depth: 1, is_nested });
        Location { is_inside: is_nested, is_edge: true, ..Location::default() }
    }

    fn at_span_edge(&mut self, step: Move<'_>, strand: &Strand, host: u32) -> Location {
        let region = self.open.get(&host).map(|own| own.number).or_else(|| self.inherited(strand));
        let (is_edge, closes) = match step {
            Move::Push { is_wanted: true, .. } => {
                let number = self.next_number();
                self.spans.insert(strand.thread, number);
                self.related_roots.extend(strand.root_span());
                (true, None)
            }
            Move::Pop => {
                self.related_roots.remove(&strand.thread);
                self.spans.remove(&strand.thread).map_or((false, None), |it| (true, Some(it)))
            }
            _ => (false, None),
        };
        Location { is_edge, closes, ..Location::within(region) }
    }

    /// The open region in which the scope of `strand` was taken.
    fn inherited(&self, strand: &Strand) -> Option<usize> {
        strand.forks.iter().rev().find_map(|fork| {
            self.open.get(&fork.thread).filter(|it| it.epoch <= fork.epoch).map(|it| it.number)
        })
    }

    fn next_number(&mut self) -> usize {
        self.opened += 1;
        self.opened - 1
    }

    /// The numbers of the wanted spans that the events of `strand` belong to.
    pub fn spans_around(&self, strand: &Strand) -> impl Iterator<Item = usize> {
        let spans = strand.spans().take_while(|_| !self.spans.is_empty());
        spans.filter_map(|span| self.spans.get(&span).copied())
    }

    pub fn has_open_spans(&self) -> bool {
        !self.spans.is_empty()
    }

    /// The numbers of the regions that are open, without the spans.
    pub fn open_regions(&self) -> impl ExactSizeIterator<Item = usize> {
        self.open.values().map(|region| region.number)
    }
}

impl Location {
    fn within(region: Option<usize>) -> Self {
        Self { region, is_inside: region.is_some(), ..Self::default() }
    }
}
