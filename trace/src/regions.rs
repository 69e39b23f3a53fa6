//! Splits a trace into one part for each region of a name.
//!
//! Where scopes tell which region an event belongs to, this agrees with the filter `in_region`,
//! since both use `nesting::regions`. They differ on other threads' events, which may come from a
//! pool that is older than the region and works for it. A part includes those. The filter has
//! promised to leave them out, so its recorder keeps them as a gap.

use std::any::type_name;

use std::sync::Arc;

use wakeline_core::events::{PopRegion, PushRegion};
use wakeline_core::internal::{Slot, Strand};
use wakeline_core::{Holds, Label};

use crate::map::Set;
use crate::matchers::{IntoMatcher, Matcher};
use crate::nesting::names::Names;
use crate::nesting::regions::{Change, RegionTracker};
use crate::trace::evidence::{Cause, Claim, Gap, GapContents, Missing, MissingAt, PatternClaim};
use crate::trace::{Loss, Trace};

impl<S: Holds<PushRegion> + Holds<PopRegion> + ?Sized> Trace<S> {
    /// One part for each region of this name: the events between its push and its pop. The name
    /// is text or a matcher.
    ///
    /// A part has the events of the region's thread, of its kernels, and of the scopes that were
    /// taken inside it. It also has what other threads emit meanwhile, since they may be a pool
    /// that works for the region, unless those events belong to another region of this name. A
    /// region that is nested in one of the same name on the same thread belongs to the outer part.
    /// A region that is never popped gives a part that is [cut short](Loss::cut_short), unless the trace
    /// is [assumed complete](Self::assume_complete).
    ///
    /// In a merged trace, each process has regions of its own. They also have what the processes
    /// that it has started emit meanwhile.
    ///
    /// A `tracing` span gives one part too, with its events and those of its descendants. A task
    /// that was spawned without the span may still work for it. Its events are not in the part, but
    /// an assertion on the part fails if they would make it fail.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let trace = record(|| {
    ///     for _ in 0..2 {
    ///         let _round = region("round");
    ///         marker("checked");
    ///     }
    /// });
    /// for round in trace.regions("round") {
    ///     contains_exactly!(round, [ProfileEvent { name: "checked" }]);
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no such region or the trace is incomplete, since a loop over the parts would
    /// then pass by accident. Also if several such regions are open and an event may belong to any
    /// of them. After [`assume_complete`](Self::assume_complete), each of those regions gets such
    /// an event.
    #[track_caller]
    pub fn regions<K>(&self, name: impl IntoMatcher<Label, K>) -> Vec<Self> {
        let wanted = name.into_matcher();
        let (mut parts, mut others) = (Vec::new(), None);
        if let Some(doubt) = self.members().and_then(|_| {
            self.evidence().doubt(Claim::Pattern { steps: &AllPushes(&wanted), is_empty: false })
        }) {
            panic!("cannot list every region {}: {doubt}", wanted.description());
        }
        for (member, process) in self.processes().iter().enumerate() {
            let (own, names) = process.regions_of_one_process(&wanted);
            others.get_or_insert(names);
            parts.extend(self.with_descendants(member, own));
        }
        let (name, others) = (wanted.description(), others.unwrap_or_default());
        assert!(!parts.is_empty(), "no region is named {name}; the trace has {others}");
        parts
    }

    /// Adds to the regions of one member of a merged trace what the processes that it has started emit meanwhile.
    #[track_caller]
    fn with_descendants(&self, member: usize, regions: Vec<Self>) -> Vec<Self> {
        let Some(members) = self.members() else { return regions };
        if regions.is_empty() {
            return regions;
        }
        let (descendants, possible) =
            (members.descendants(member), members.possible_descendants(member));
        if descendants.is_empty() && possible.is_empty() {
            return regions;
        }
        let (own, positions) =
            (&members.all[member].trace.selection, self.positions_of_member(member));
        let merged = |position: usize| positions.get(own.index_at(position)).map(|&it| it as usize);
        let (mut parts, mut taken_until) = (Vec::new(), 0);
        for region in regions {
            let (first, last) = region.evidence().extent.clone().into_inner();
            let (push, pop) = (merged(first.saturating_sub(1)), merged(last));
            let meanwhile = self.selection.index_at(push.unwrap_or(0))
                ..self.selection.index_at(pop.unwrap_or(usize::MAX));
            let events_of = |processes: &Set<usize>| {
                let member_of = |index| self.member_at(self.selection.position(index));
                Vec::from_iter(meanwhile.clone().filter(|&it| processes.contains(&member_of(it))))
            };
            let problem = "lacks the events of a program that the region's process may have started, and \
                           whose ancestors are not all known";
            let of_orphans = self.unplaced(events_of(&possible));
            let of_orphans = of_orphans.map(|gap| Gap { problem: Some(problem.into()), ..gap });
            if descendants.is_empty() && of_orphans.is_none() {
                parts.push(region);
                continue;
            }
            let mut indices = events_of(&descendants);
            assert!(
                indices.first().is_none_or(|&first| first >= taken_until)
                    || self.evidence().is_assumed_complete,
                "cannot tell which region the events of a child process belong to, since several are open; \
                 take each of `processes()`, or call `assume_complete()` first to give them to each",
            );
            taken_until = indices.last().map_or(taken_until, |last| last + 1);
            let own =
                (0..region.len()).filter_map(|index| merged(region.selection.position(index)));
            indices.extend(own.map(|position| self.selection.index_at(position)));
            indices.sort();
            let part = self.with_selection(self.selection.pick(&indices)).between(push, pop);
            // A span's own gap is in no member, so `processes()` must pass it on.
            let of_span =
                region.evidence().shared_gaps().filter(|gap| gap.cause == Cause::Unplaced);
            let unplaced = of_span.map(Gap::anywhere).chain(of_orphans).map(Arc::new);
            let gaps = region.gaps_among_others().into_iter().chain(unplaced);
            parts.push(part.with_loss(region.loss()).with_gaps(gaps));
        }
        parts
    }

    /// The parts, and the names of some other regions.
    #[track_caller]
    fn regions_of_one_process(&self, wanted: &dyn Matcher<Label>) -> (Vec<Self>, Names) {
        let name = wanted.description();
        let claim = Claim::Pattern { steps: &AllPushes(wanted), is_empty: false };
        self.require(claim, format_args!("list every region {name}"));
        let (mut nesting, mut parts) = (RegionTracker::default(), Vec::<RegionPart>::new());
        let (mut unknown, mut outsiders) = (Strand::default(), Vec::new());
        // The root spans that contain a wanted span, or that the recording's own thread made. Their
        // events are not those of a task that lost its span, so they are dropped from `outsiders`.
        let mut known_roots = Set::default();
        for (index, event) in self.raw_events().enumerate() {
            unknown.thread = self.thread(index);
            let strand = self.strand(index).unwrap_or(&unknown);
            let at = nesting.locate(Change::of(event, wanted), strand);
            for part in at.region.into_iter().chain(nesting.spans_around(strand)) {
                parts[part].indices.push(index);
            }
            let is_own = Some(self.host_thread(index)) == self.recording_thread();
            if strand.host.is_some() && (at.is_boundary || is_own && event.is::<PushRegion>()) {
                known_roots.extend(strand.root_span());
            } else if nesting.has_open_spans() && !at.is_inside && !is_own {
                outsiders.push((index, strand.root_span()));
            }
            if let Some(part) = at.closes {
                parts[part].pop = Some(self.selection.position(index));
                // If the region's task has changed threads, some of its events may have been
                // counted for an overlapping region.
                let overlapped = parts[part].overlapped || parts.len() > part + 1;
                assert!(
                    !(strand.is_moved && overlapped) || self.evidence().is_assumed_complete,
                    "cannot tell the regions {name} apart: they overlap, and the one that event {index} \
                     pops has moved to another thread; wrap each task with `current_scope().wrap(..)`, or \
                     use a `tracing` span",
                );
            } else if at.is_boundary {
                let (push, is_span) = (self.selection.position(index), strand.host.is_some());
                let overlapped = nesting.open_regions().len() > 1;
                let (indices, pop) = (Vec::new(), None);
                parts.push(RegionPart { indices, push, pop, is_span, overlapped });
            } else if at.may_be_inside && !at.is_inside {
                let open = nesting.open_regions();
                assert!(
                    open.len() < 2 || self.evidence().is_assumed_complete,
                    "cannot tell which region {name} event {index} belongs to: {} are open, all on other \
                     threads than that of {event}; tie the steps together with a capture instead, or call \
                     `assume_complete()` first to give such events to each open region",
                    open.len(),
                );
                open.for_each(|part| parts[part].indices.push(index));
            }
        }
        outsiders.retain(|(_, root)| root.is_none_or(|root| !known_roots.contains(&root)));
        let for_spans = self
            .clone()
            .with_gaps(self.unplaced(outsiders.iter().map(|it| it.0).collect()).map(Arc::new));
        let part = |RegionPart { indices, push, pop, is_span, .. }| {
            let whole = if is_span { &for_spans } else { self };
            let cut_short = pop.is_none() && !self.evidence().is_assumed_complete;
            let loss = Loss { cut_short, ..Loss::default() };
            let part = whole.with_selection(self.selection.pick(&indices));
            part.between(Some(push), pop).with_loss(loss)
        };
        (parts.into_iter().map(part).collect(), nesting.other_names)
    }

    /// The gap that the events at `indices` form in a part that leaves them out.
    fn unplaced(&self, indices: Vec<usize>) -> Option<Gap> {
        if indices.is_empty() || self.evidence().is_assumed_complete {
            return None;
        }
        let slot =
            |&index: &usize| Slot { before: self.selection.position(index) as u32, rank: u32::MAX };
        let slots = indices.iter().map(slot).collect();
        let events = self.selection.pick(&indices);
        Some(Gap::new(Cause::Unplaced, GapContents::Events { events, slots }))
    }
}

/// The events of one region, and the positions of its ends in the recording.
struct RegionPart {
    indices: Vec<usize>,
    push: usize,
    pop: Option<usize>,
    is_span: bool,
    /// Whether another wanted region was open when this one began.
    overlapped: bool,
}

/// The claim that a trace has the push of every region with a matching name.
struct AllPushes<'a>(&'a dyn Matcher<Label>);

impl PatternClaim for AllPushes<'_> {
    fn is_at_risk(&self, _: MissingAt, covers: &dyn Fn(Option<&str>) -> bool) -> bool {
        covers(Some(type_name::<PushRegion>()))
    }

    fn fails_with(&self, missing: &[Missing<'_>]) -> Option<usize> {
        let is_wanted = |push: &PushRegion| self.0.matches(&push.name);
        let is_push = |it: &Missing<'_>| it.event.downcast_ref().is_some_and(is_wanted);
        missing.iter().position(|it| is_push(it) && it.gap.is_relevant())
    }
}
