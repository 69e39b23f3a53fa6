//! Tracks the regions and spans of one name: for `in_region` as events happen, and for
//! `Trace::regions` afterwards.

use wakeline_core::events::{PopRegion, PushRegion};
use wakeline_core::internal::Strand;
use wakeline_core::{AnyEvent, Label};

use super::names::Names;
use crate::map::{Map, Set};
use crate::matchers::Matcher;

/// What an event does to the regions of its thread.
#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    Push { name: &'a Label, is_wanted: bool },
    Pop,
    Neither,
}

impl<'a> Change<'a> {
    pub fn of(event: &'a dyn AnyEvent, wanted: &dyn Matcher<Label>) -> Self {
        match event.downcast_ref() {
            Some(PushRegion { name }) => Self::Push { name, is_wanted: wanted.matches(name) },
            None if event.is::<PopRegion>() => Self::Pop,
            None => Self::Neither,
        }
    }
}

/// Where an event is among the wanted regions and spans, which are numbered from 0 as they open.
#[derive(Clone, Copy, Default)]
pub(crate) struct Location {
    /// The wanted region that the event belongs to. For spans, see [`RegionTracker::spans_around`].
    pub region: Option<usize>,
    /// Whether the event is inside a wanted region or span.
    pub is_inside: bool,
    /// Whether the event is the push or the pop of a wanted region or span.
    pub is_boundary: bool,
    /// Whether a wanted region or span is open for which the event's thread may be working.
    pub may_be_inside: bool,
    /// The wanted region or span that the event pops.
    pub closes: Option<usize>,
}

impl Location {
    fn within(region: Option<usize>) -> Self {
        Self { region, is_inside: region.is_some(), ..Self::default() }
    }
}

#[derive(Default)]
pub(crate) struct RegionTracker {
    /// The outermost wanted region of each thread that is in one.
    open: Map<u32, OpenRegion>,
    /// Maps the thread number of each open wanted span to its index among the wanted regions.
    spans: Map<u32, usize>,
    /// The open root spans that are, or have contained, a wanted span. An event under such a root
    /// has kept its spans, so those tell for sure whether it is in a wanted one.
    related_roots: Set<u32>,
    /// How many wanted regions and spans have opened.
    pub opened: usize,
    /// The names of the regions that came before the first wanted one.
    pub other_names: Names,
}

struct OpenRegion {
    number: usize,
    /// The thread's epoch at the push. A scope that was taken at this epoch or later is inside.
    epoch: u64,
    /// How many regions of any name are open on the thread, from this one inwards.
    depth: u64,
    /// Whether the thread's scope was taken inside another wanted region.
    is_nested: bool,
}

impl RegionTracker {
    /// Takes in the next event, and says where it is. A region contains the events of its thread,
    /// and those of the scopes that were taken inside it. A span contains those of its descendants.
    pub fn locate(&mut self, change: Change<'_>, strand: &Strand) -> Location {
        if let Change::Push { name, is_wanted: false } = change
            && self.opened == 0
        {
            self.other_names.add(name);
        }
        let is_in_span = self.spans_around(strand).next().is_some();
        // A task that was spawned without the span has no span, or a root of its own. It may still
        // work for the wanted span.
        let is_related = self.has_open_spans()
            && strand.root_span().is_some_and(|root| self.related_roots.contains(&root));
        let may_be_inside =
            !self.open.is_empty() || self.has_open_spans() && strand.host.is_none() && !is_related;
        let at = match strand.host {
            Some(host) => self.at_span_boundary(change, strand, host),
            None => self.on_thread(change, strand),
        };
        Location { is_inside: at.is_inside || is_in_span, may_be_inside, ..at }
    }

    fn on_thread(&mut self, change: Change<'_>, strand: &Strand) -> Location {
        if let Some(own) = self.open.get_mut(&strand.thread) {
            match change {
                Change::Push { .. } => own.depth += 1,
                Change::Pop => own.depth -= 1,
                Change::Neither => {}
            }
            if own.depth > 0 {
                return Location::within(Some(own.number));
            }
            let (is_inside, closes) = (own.is_nested, Some(own.number));
            self.open.remove(&strand.thread);
            return Location { is_inside, is_boundary: true, closes, ..Location::default() };
        }
        let inherited = self.inherited(strand);
        let Change::Push { is_wanted: true, .. } = change else {
            return Location::within(inherited);
        };
        let (number, is_nested) = (self.next_number(), inherited.is_some());
        let region = OpenRegion { number, epoch: strand.epoch, depth: 1, is_nested };
        self.open.insert(strand.thread, region);
        Location { is_inside: is_nested, is_boundary: true, ..Location::default() }
    }

    fn at_span_boundary(&mut self, change: Change<'_>, strand: &Strand, host: u32) -> Location {
        let region = self.open.get(&host).map(|own| own.number).or_else(|| self.inherited(strand));
        let (is_boundary, closes) = match change {
            Change::Push { is_wanted: true, .. } => {
                let number = self.next_number();
                self.spans.insert(strand.thread, number);
                self.related_roots.extend(strand.root_span());
                (true, None)
            }
            Change::Pop => {
                self.related_roots.remove(&strand.thread);
                self.spans.remove(&strand.thread).map_or((false, None), |it| (true, Some(it)))
            }
            _ => (false, None),
        };
        Location { is_boundary, closes, ..Location::within(region) }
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
