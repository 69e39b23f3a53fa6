//! Decides which gaps cast doubt on which claims.

use std::any::type_name;

use wakeline_core::AnyEvent;
use wakeline_core::events::GraphSubmit;
use wakeline_core::internal::{Slot, are_namesakes, short_name};

use super::doubt::Doubt;
use super::gap::{Cause, Gap, GapContents, Types};
use super::inventory::Evidence;

/// A conclusion that someone is about to draw from a trace.
#[derive(Clone, Copy)]
pub(crate) enum Claim<'a> {
    /// A pattern's verdict would be the same with the missing events. `is_empty` says whether the
    /// pattern was checked on no events.
    Pattern { steps: &'a dyn PatternClaim, is_empty: bool },
    /// The trace lists all the events that the recorder was asked for.
    Listing { is_empty: bool },
    /// The trace has every emitted event of the types whose paths pass this test.
    HasAll(&'a dyn Fn(&str) -> bool),
    /// No filter chose the events, and a file was saved with all of them.
    Unfiltered,
    /// The trace has all the events that an order depends on: those of the types with these paths.
    Order(&'a [&'static str]),
    /// A search for the type with this path can find its events. It cannot if a file was loaded
    /// without the type, for example.
    Searchable(&'a str),
    /// The type with this path was in the set with which the trace was recorded, saved and
    /// narrowed.
    Holds(&'a str),
    /// The trace shows all that the runtime does by itself, such as its own allocations. A trace of
    /// C++ Kokkos does not.
    Runtime,
    /// No thread or task of this test emitted outside the recording's scope.
    NoUnscoped,
    /// No event that passes this test could be on the other side of an end of a slice.
    ClearOfCuts(&'a dyn Fn(&Missing<'_>) -> bool),
}

/// Where in a trace events may be missing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MissingAt {
    Start,
    End,
    Anywhere,
}

/// What the evidence needs to ask of a pattern.
pub(crate) trait PatternClaim {
    /// A quick test by type: whether more events at `part` could make the pattern fail. Only the
    /// steps that `covers` accepts count. It is given the path of a step's type, or `None` for `_`.
    fn is_at_risk(&self, part: MissingAt, covers: &dyn Fn(Option<&str>) -> bool) -> bool;

    /// The exact test: the index of an event in `missing` that would make the pattern fail.
    fn fails_with(&self, missing: &[Missing<'_>]) -> Option<usize>;
}

/// An event that a trace lacks.
pub(crate) struct Missing<'a> {
    pub event: &'a dyn AnyEvent,
    /// For a sample, the fields that may have any value. A sample may stand for many events.
    pub unknown: Option<&'static [&'static str]>,
    /// Where the event was. With no slots, it may have been anywhere.
    pub slots: &'a [Slot],
    /// Whether the event belongs in a list of all events, so that the step `_` matches it.
    pub is_listed: bool,
    /// The path of the event's Rust type. For an `UntypedEvent`, that differs from
    /// [`path`](Self::path).
    pub type_path: &'static str,
    pub gap: &'a Gap,
}

impl Missing<'_> {
    /// The path of the type that the event was emitted as.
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
        let loss = || is_lossy.then(|| self.of_loss());
        let any_type = &|_: &str| true;
        match claim {
            Claim::Pattern { steps, is_empty } => self.doubt_pattern(steps, is_empty),
            Claim::Listing { is_empty } => loss().or_else(|| {
                self.first_missing(|cause| self.affects_listing(cause, is_empty), any_type)
            }),
            Claim::HasAll(is_needed) => loss().or_else(|| {
                let has_cause = |cause| match cause {
                    Graph => !is_needed(type_name::<GraphSubmit>()),
                    _ => !matches!(cause, Kokkos | NotSaved),
                };
                self.first_missing(has_cause, is_needed)
            }),
            Claim::Unfiltered => {
                [Unopened, NotSaved, Filtered].into_iter().find_map(|it| self.first_of(it))
            }
            Claim::Order(needed) => {
                let is_needed = |path: &str| needed.iter().any(|it| are_namesakes(it, path));
                let is_left_out = |path: &&str| !self.recorded.may_hold(|it| it == *path);
                let left_out: Vec<_> =
                    needed.iter().copied().filter(is_left_out).map(short_name).collect();
                [Merged, Unopened, Filtered, Kokkos]
                    .into_iter()
                    .find_map(|cause| self.first_of(cause))
                    .or_else(|| self.doubt(Claim::HasAll(&is_needed)))
                    .or_else(|| needed.iter().find_map(|path| self.doubt(Claim::Searchable(path))))
                    .or_else(|| (!left_out.is_empty()).then(|| Doubt::of_types_left_out(&left_out)))
            }
            Claim::Searchable(path) => self.first_hiding(path, Cause::survives_assume_complete),
            Claim::Holds(path) if self.types.may_hold(|it| it == path) => {
                self.first_hiding(path, |cause| cause == NotSaved)
            }
            Claim::Holds(path) => Some(Doubt::of_type_outside_set(path)),
            Claim::Runtime => self.first_of(Kokkos),
            Claim::NoUnscoped => self.first_missing(|cause| cause == Unscoped, any_type),
            Claim::ClearOfCuts(matters) => {
                self.gaps().filter(|gap| gap.cause == Cut).find_map(|gap| match &gap.contents {
                    // A file keeps only the types of the events.
                    GapContents::Any(_) => Some(Doubt::of(gap, None)),
                    _ => Some(Doubt::of(gap, Some(self.missing(gap, true).find(matters)?.event))),
                })
            }
        }
    }

    /// In a merged trace, a gap says which process has the loss.
    fn of_loss(&self) -> Doubt {
        self.first_of(Cause::Lost)
            .unwrap_or_else(|| Doubt::of_loss(self.loss, self.missing_journal()))
    }

    /// Whether the trace's set is less than all types.
    fn is_narrowed(&self) -> bool {
        !self.types.is_all()
    }

    /// Whether events that are missing for this cause belong in a list of all events, such as
    /// `contains_exactly!` checks.
    ///
    /// Such a list describes what the recorder was asked for, so the events that a filter or a
    /// graph leaves out on purpose do not belong in it. An empty list is different: it claims that
    /// events are absent, and is judged as such a claim.
    fn affects_listing(&self, cause: Cause, is_empty: bool) -> bool {
        match cause {
            Cause::Unscoped | Cause::Unplaced | Cause::Unopened | Cause::LayerBypassed => true,
            Cause::Lost | Cause::Unawaited | Cause::Cut => true,
            Cause::Dropped => is_empty,
            Cause::HiddenByTracing => is_empty && self.is_narrowed(),
            Cause::NoLayer => self.is_narrowed(),
            Cause::Graph => {
                self.is_narrowed() && !self.types.names(|path| path == type_name::<GraphSubmit>())
            }
            Cause::Filtered | Cause::Untyped | Cause::NotSaved | Cause::Kokkos | Cause::Merged => {
                false
            }
        }
    }

    fn first_of(&self, cause: Cause) -> Option<Doubt> {
        self.gaps().find(|gap| gap.cause == cause).map(|gap| Doubt::of(gap, None))
    }

    /// The doubt from the first gap that passes `has_cause` and hides the whole type with this
    /// path.
    fn first_hiding(&self, path: &str, has_cause: impl Fn(Cause) -> bool) -> Option<Doubt> {
        let hides =
            |gap: &&Gap| matches!(&gap.contents, GapContents::Any(types) if types.covers(path));
        self.gaps().filter(|gap| has_cause(gap.cause)).find(hides).map(|gap| Doubt::of(gap, None))
    }

    /// The doubt from the first gap that passes `has_cause` and has an event of a needed type.
    fn first_missing(
        &self,
        has_cause: impl Fn(Cause) -> bool,
        is_needed: &dyn Fn(&str) -> bool,
    ) -> Option<Doubt> {
        self.gaps().filter(|gap| has_cause(gap.cause) && gap.decoy.is_none()).find_map(|gap| {
            let example = match &gap.contents {
                GapContents::Any(types) => self.may_lack(types, is_needed).then_some(None)?,
                _ => Some(self.missing(gap, true).find(|it| is_needed(it.path()))?.event),
            };
            gap.is_relevant().then(|| Doubt::of(gap, example))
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

    /// The events or samples of a gap that would be in this part, by their slots and their types.
    pub(crate) fn missing<'a>(
        &'a self,
        gap: &'a Gap,
        is_listed: bool,
    ) -> impl Iterator<Item = Missing<'a>> {
        let inside = |slots: &[Slot]| {
            slots.partition_point(|slot| (slot.before as usize) < *self.extent.start())
                ..slots.partition_point(|slot| slot.before as usize <= *self.extent.end())
        };
        let (events, indices, unknown, slots) = match &gap.contents {
            GapContents::Events { events, slots } => {
                (Some(events), inside(slots), None, &slots[..])
            }
            GapContents::Like { samples, unknown, slots } => {
                let own = slots.get(inside(slots)).unwrap_or_default();
                let count = if own.is_empty() && !slots.is_empty() { 0 } else { samples.len() };
                (Some(samples), 0..count, Some(*unknown), own)
            }
            GapContents::Any(_) => (None, 0..0, None, &[][..]),
        };
        indices.filter_map(move |index| {
            let (event, type_path) = (events?.event(index), events?.type_path(index));
            let slots = if unknown.is_some() { slots } else { &slots[index..=index] };
            let missing = Missing { event, unknown, slots, is_listed, type_path, gap };
            (self.types.includes)(event.event_type()).then_some(missing)
        })
    }

    /// Tests each gap by type first, and gives only the events that may matter to the exact test.
    fn doubt_pattern(&self, steps: &dyn PatternClaim, is_empty: bool) -> Option<Doubt> {
        let is_at_risk = |part| steps.is_at_risk(part, &|_| true);
        if self.loss.before > 0 && is_at_risk(MissingAt::Start)
            || self.loss.cut_short && is_at_risk(MissingAt::End)
        {
            return Some(self.of_loss());
        }
        let mut missing = Vec::new();
        for gap in self.gaps() {
            let is_listed = gap.decoy.is_none() && self.affects_listing(gap.cause, is_empty);
            let is_at_risk = |covers: &dyn Fn(&str) -> bool, holds_any: &dyn Fn() -> bool| {
                steps.is_at_risk(MissingAt::Anywhere, &|path| {
                    path.map_or_else(|| is_listed && holds_any(), covers)
                })
            };
            match &gap.contents {
                GapContents::Any(types) => {
                    let holds_any = || self.may_lack(types, &|_| true);
                    if is_at_risk(&|path| types.covers(path), &holds_any) && gap.is_relevant() {
                        return Some(Doubt::of(gap, None));
                    }
                }
                GapContents::Events { events, .. } | GapContents::Like { samples: events, .. } => {
                    if is_at_risk(&|path| events.has_type(path), &|| true) {
                        missing.extend(self.missing(gap, is_listed));
                    }
                }
            }
        }
        let culprit = &missing[(!missing.is_empty()).then(|| steps.fails_with(&missing))??];
        Some(Doubt::of(culprit.gap, Some(culprit.event)))
    }
}
