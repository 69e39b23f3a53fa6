//! Decides which gaps cast doubt on which claims.

use std::any::type_name;

use wakeline_core::AnyEvent;
use wakeline_core::events::GraphSubmit;
use wakeline_core::internal::{Slot, are_namesakes, short_name};

use super::doubt::Doubt;
use super::gap::{Cause, Gap, Lacks, Types};
use super::inventory::Evidence;

/// A conclusion that someone is about to draw from a trace.
#[derive(Clone, Copy)]
pub(crate) enum Claim<'a> {
    /// A pattern's verdict stands.
    Pattern { steps: &'a dyn Steps, is_empty: bool },
    /// Its events are all that the recorder was asked for. There may be none.
    Listing { is_empty: bool },
    /// It has every emitted event of the types whose paths pass this test.
    HasAll(&'a dyn Fn(&str) -> bool),
    /// No filter has chosen its events, and it was not saved in part.
    Unfiltered,
    /// It has all that orders its work: the events of the types with these paths.
    Order(&'a [&'static str]),
    /// A search for the type with this path finds the events of it that the trace has.
    Searchable(&'a str),
    /// It was recorded, saved and narrowed with the type that has this path.
    Holds(&'a str),
    /// It shows all that the runtime does by itself, such as its own allocations.
    Runtime,
    /// No thread or task emitted outside its scope.
    NoStrays,
}

/// A stretch of a trace from which events may be missing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Start,
    End,
    Anywhere,
}

/// A pattern, as a trace's evidence sees it.
pub(crate) trait Steps {
    /// Whether more events in `part` could make it fail through a step that `covers` accepts. That
    /// gets the path of the step's type, or `None` for a step that takes any event.
    fn is_at_risk(&self, part: Part, covers: &dyn Fn(Option<&str>) -> bool) -> bool;

    /// The index of one of `missed` that would make it fail.
    fn fails_with(&self, missed: &[Missed<'_>]) -> Option<usize>;
}

/// An event that a trace lacks.
pub(crate) struct Missed<'a> {
    pub event: &'a dyn AnyEvent,
    /// For a sample, the fields that may have any value. A sample may stand for many events.
    pub unknown: Option<&'static [&'static str]>,
    /// Where it was. It may have been anywhere if there are no slots.
    pub slots: &'a [Slot],
    /// Whether a step that takes any event takes it.
    pub is_listed: bool,
    /// The path of the type that it has here, which for an event from a file is not its own.
    pub stored_path: &'static str,
    pub gap: &'a Gap,
}

impl Missed<'_> {
    pub fn path(&self) -> &'static str {
        let (Ok(path) | Err(path)) = self.event.event_path();
        path
    }
}

impl Evidence {
    /// Why the trace cannot prove `claim`, if it cannot.
    pub(crate) fn doubt(&self, claim: Claim<'_>) -> Option<Doubt> {
        use Cause::*;
        let is_lossy = self.loss.before > 0 || self.loss.cut_short;
        let loss = || is_lossy.then(|| Doubt::of_loss(self.loss, self.missing_journal()));
        let any_type = &|_: &str| true;
        match claim {
            Claim::Pattern { steps, is_empty } => self.doubt_pattern(steps, is_empty),
            Claim::Listing { is_empty } => loss().or_else(|| {
                self.first_missing(|cause| self.spoils_listing(cause, is_empty), any_type)
            }),
            Claim::HasAll(is_needed) => loss().or_else(|| {
                let is_relevant = |cause| match cause {
                    Graph => !is_needed(type_name::<GraphSubmit>()),
                    _ => !matches!(cause, Kokkos | NotSaved),
                };
                self.first_missing(is_relevant, is_needed)
            }),
            Claim::Unfiltered => {
                [Unopened, NotSaved, Filtered].into_iter().find_map(|it| self.first_of(it))
            }
            Claim::Order(needed) => {
                let is_needed = |path: &str| needed.iter().any(|it| are_namesakes(it, path));
                let is_left_out = |path: &&str| !self.recorded.may_hold(|it| it == *path);
                let left_out: Vec<_> =
                    needed.iter().copied().filter(is_left_out).map(short_name).collect();
                [Unopened, Filtered, Kokkos]
                    .into_iter()
                    .find_map(|cause| self.first_of(cause))
                    .or_else(|| self.doubt(Claim::HasAll(&is_needed)))
                    .or_else(|| needed.iter().find_map(|path| self.doubt(Claim::Searchable(path))))
                    .or_else(|| (!left_out.is_empty()).then(|| Doubt::of_types_left_out(&left_out)))
            }
            Claim::Searchable(path) => self.first_hiding(path, Cause::outlasts_vouching),
            Claim::Holds(path) if self.types.may_hold(|it| it == path) => {
                self.first_hiding(path, |cause| cause == NotSaved)
            }
            Claim::Holds(path) => Some(Doubt::of_type_outside_set(path)),
            Claim::Runtime => self.first_of(Kokkos),
            Claim::NoStrays => self.first_missing(|cause| cause == Unscoped, any_type),
        }
    }

    /// Whether its set names the types that it can hold.
    fn is_narrowed(&self) -> bool {
        !self.types.is_all()
    }

    /// A list of all the events, and a step that takes any event, speak of what the recorder was asked
    /// for. A filter and a graph leave events out of that on purpose, unless nothing else is left.
    fn spoils_listing(&self, cause: Cause, is_empty: bool) -> bool {
        match cause {
            Cause::Unscoped | Cause::Unplaced | Cause::Unopened | Cause::LayerBypassed => true,
            Cause::Dropped => is_empty,
            Cause::HiddenByTracing => is_empty && self.is_narrowed(),
            Cause::NoLayer => self.is_narrowed(),
            Cause::Graph => {
                self.is_narrowed() && !self.types.names(|path| path == type_name::<GraphSubmit>())
            }
            Cause::Filtered | Cause::Untyped | Cause::NotSaved | Cause::Kokkos => false,
        }
    }

    fn first_of(&self, cause: Cause) -> Option<Doubt> {
        self.gaps().find(|gap| gap.cause == cause).map(|gap| Doubt::of(gap, None))
    }

    /// The first gap with such a cause that hides the whole type with this path.
    fn first_hiding(&self, path: &str, is_relevant: impl Fn(Cause) -> bool) -> Option<Doubt> {
        let hides = |gap: &&Gap| matches!(&gap.lacks, Lacks::Any(types) if types.covers(path));
        self.gaps().filter(|gap| is_relevant(gap.cause)).find(hides).map(|gap| Doubt::of(gap, None))
    }

    /// The first gap with such a cause that has an event of a needed type.
    fn first_missing(
        &self,
        is_relevant: impl Fn(Cause) -> bool,
        is_needed: &dyn Fn(&str) -> bool,
    ) -> Option<Doubt> {
        self.gaps().filter(|gap| is_relevant(gap.cause) && gap.decoy.is_none()).find_map(|gap| {
            let example = match &gap.lacks {
                Lacks::Any(types) => self.may_lack(types, is_needed).then_some(None)?,
                _ => Some(self.missed(gap, true).find(|it| is_needed(it.path()))?.event),
            };
            gap.counts().then(|| Doubt::of(gap, example))
        })
    }

    /// Whether one of `types` is needed, and is a type that this part could hold.
    fn may_lack(&self, types: &Types, is_needed: &dyn Fn(&str) -> bool) -> bool {
        let holds = |path: &str| is_needed(path) && self.types.may_hold(|it| types.covers(it));
        match types {
            Types::None => false,
            Types::One(path) => holds(path),
            Types::NamesakesOf(path) => holds(path),
            Types::AllBut(_) | Types::All => {
                self.types.may_hold(|it| types.covers(it) && is_needed(it))
            }
        }
    }

    /// The known events of a gap that this part would have held.
    pub(crate) fn missed<'a>(
        &'a self,
        gap: &'a Gap,
        is_listed: bool,
    ) -> impl Iterator<Item = Missed<'a>> {
        let inside = |slots: &[Slot]| {
            slots.partition_point(|slot| (slot.before as usize) < *self.extent.start())
                ..slots.partition_point(|slot| slot.before as usize <= *self.extent.end())
        };
        let (events, indices, unknown, slots) = match &gap.lacks {
            Lacks::Events { events, slots } => (Some(events), inside(slots), None, &slots[..]),
            Lacks::Like { samples, unknown, slots } => {
                let own = slots.get(inside(slots)).unwrap_or_default();
                let count = if own.is_empty() && !slots.is_empty() { 0 } else { samples.len() };
                (Some(samples), 0..count, Some(*unknown), own)
            }
            Lacks::Any(_) => (None, 0..0, None, &[][..]),
        };
        indices.filter_map(move |index| {
            let (event, stored_path) = (events?.event(index), events?.stored_path(index));
            let slots = if unknown.is_some() { slots } else { &slots[index..=index] };
            let missing = Missed { event, unknown, slots, is_listed, stored_path, gap };
            (self.types.includes)(event.event_type()).then_some(missing)
        })
    }

    fn doubt_pattern(&self, steps: &dyn Steps, is_empty: bool) -> Option<Doubt> {
        let is_at_risk = |part| steps.is_at_risk(part, &|_| true);
        if self.loss.before > 0 && is_at_risk(Part::Start)
            || self.loss.cut_short && is_at_risk(Part::End)
        {
            return Some(Doubt::of_loss(self.loss, self.missing_journal()));
        }
        let mut missed = Vec::new();
        for gap in self.gaps() {
            let is_listed = gap.decoy.is_none() && self.spoils_listing(gap.cause, is_empty);
            let is_at_risk = |covers: &dyn Fn(&str) -> bool, holds_any: &dyn Fn() -> bool| {
                steps.is_at_risk(Part::Anywhere, &|path| {
                    path.map_or_else(|| is_listed && holds_any(), covers)
                })
            };
            match &gap.lacks {
                Lacks::Any(types) => {
                    let holds_any = || self.may_lack(types, &|_| true);
                    if is_at_risk(&|path| types.covers(path), &holds_any) && gap.counts() {
                        return Some(Doubt::of(gap, None));
                    }
                }
                Lacks::Events { events, .. } | Lacks::Like { samples: events, .. } => {
                    if is_at_risk(&|path| events.stores(path), &|| true) {
                        missed.extend(self.missed(gap, is_listed));
                    }
                }
            }
        }
        let culprit = &missed[(!missed.is_empty()).then(|| steps.fails_with(&missed))??];
        Some(Doubt::of(culprit.gap, Some(culprit.event)))
    }
}
