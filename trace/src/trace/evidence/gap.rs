//! Events that happened, or may have, and are not in a trace.

use std::ops::RangeInclusive;
use std::sync::Arc;

use wakeline_core::AnyEvent;
use wakeline_core::internal::{Slot, Stray, are_namesakes};

use crate::trace::selection::Selection;

/// Why a trace lacks events.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "files", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "files", serde(rename_all = "snake_case"))]
#[cfg_attr(not(all(feature = "files", feature = "tracing")), allow(dead_code))]
pub(crate) enum Cause {
    /// A thread or a task with no scope emitted them.
    Unscoped,
    /// Another thread emitted them while a region was open, and may have been working for it.
    Unplaced,
    /// The recorder's filter refused them for their values, and not for being outside a region.
    Dropped,
    /// The recorder had a filter, or only a part of the recording was saved.
    Filtered,
    /// The region, section or pair that the filter waited for never opened.
    Unopened,
    /// The nodes of a graph emit no Begin and End.
    Graph,
    /// No `tracing` subscriber had the layer.
    NoLayer,
    /// The layer was in use, but some threads or the `log` crate did not reach it.
    LayerBypassed,
    /// A filter of the `tracing` subscriber hid them.
    HiddenByTracing,
    /// A file was loaded without naming their type.
    Untyped,
    /// A file was saved from a set that lacks their type.
    NotSaved,
    /// C++ Kokkos does not report them.
    Kokkos,
    /// A process of a merged trace lost its first or its last events, or its trace could not be read.
    Lost,
    /// The trace is merged, so it does not show what one process waits for in another.
    Merged,
    /// A program that the test has started emitted them, and a wait reads only the test's own.
    Unawaited,
    /// They are so near an end of a slice that the clocks of two machines decide which side they are on.
    /// Unlike other gaps, this one may also list events that the trace has.
    Cut,
}

impl Cause {
    /// Whether `assume_complete()` leaves such a gap in place. These causes hide a whole type, so
    /// an assertion about that type would check nothing. A cut stays since it is a doubt about the
    /// clocks.
    pub fn survives_assume_complete(self) -> bool {
        matches!(self, Self::Untyped | Self::NotSaved | Self::Kokkos | Self::Merged | Self::Cut)
    }
}

/// Some types of event, by their paths.
#[derive(Clone)]
#[cfg_attr(not(feature = "files"), allow(dead_code))]
pub(crate) enum Types {
    None,
    One(&'static str),
    /// The type that a file gives this path, and any type of that name in this program.
    NamesakesOf(Box<str>),
    /// All types except those that a file lists. `UntypedEvent` is never covered, as it only stands
    /// for other types.
    AllBut(Vec<String>),
    All,
}

impl Types {
    pub(super) fn covers(&self, path: &str) -> bool {
        match self {
            Self::None => false,
            Self::One(own) => *own == path,
            Self::NamesakesOf(own) => are_namesakes(own, path),
            Self::AllBut(listed) => {
                !path.ends_with("::UntypedEvent")
                    && !listed.iter().any(|it| are_namesakes(it, path))
            }
            Self::All => true,
        }
    }
}

/// What is known of the events in a gap.
pub(crate) enum GapContents {
    /// The events themselves, each with its slot.
    Events { events: Selection, slots: Vec<Slot> },
    /// Events that each equal one of the samples, except in the `unknown` fields. Any of them may
    /// be at each of the slots, or anywhere if there are no slots.
    Like { samples: Selection, unknown: &'static [&'static str], slots: Vec<Slot> },
    /// Only their types.
    Any(Types),
}

/// Events that are missing for one cause.
pub(crate) struct Gap {
    pub cause: Cause,
    pub contents: GapContents,
    /// The slots in which the events can be, as values of [`Slot::before`].
    pub within: RangeInclusive<usize>,
    /// Completes the sentence "the trace ...". With `None`, the sentence is made from the cause and
    /// one of the events.
    pub problem: Option<String>,
    /// The thread that emitted the events, if it was outside the recording's scope.
    pub stray: Option<Stray>,
    /// An event that resembles the samples but is not missing. A step that matches it too is not
    /// about the samples in particular, and the gap casts no doubt on such a step.
    pub decoy: Option<Arc<dyn AnyEvent>>,
    /// A slow test that returns true if nothing is missing after all.
    pub is_excused: Option<Box<dyn Fn() -> bool + Send + Sync>>,
    /// For an end of a slice: the events that were sliced, and the index of the first one after the cut.
    pub cut: Option<(Selection, usize)>,
    /// In a merged trace, whether this stands for a gap or a loss that one of its processes has too.
    pub is_of_member: bool,
}

impl Gap {
    pub const ANYWHERE: RangeInclusive<usize> = 0..=usize::MAX;
    /// How the description of an [`Unopened`](Cause::Unopened) gap starts.
    pub const UNOPENED: &str = "has a filter in which ";

    pub fn new(cause: Cause, contents: GapContents) -> Self {
        let (problem, stray, decoy, is_excused, cut, is_of_member) = Default::default();
        let within = Self::ANYWHERE;
        Self { cause, contents, within, problem, stray, decoy, is_excused, cut, is_of_member }
    }

    /// A gap of which only the types are known. `problem` completes the sentence "the trace ...".
    pub fn described(cause: Cause, types: Types, problem: impl Into<String>) -> Self {
        Self { problem: Some(problem.into()), ..Self::new(cause, GapContents::Any(types)) }
    }

    /// The gap of a filter whose region, section or pair never opened, which `unopened` describes.
    /// A misspelt name has this effect, and must not let assertions pass on an empty trace.
    pub fn of_unopened(unopened: &str) -> Self {
        Self::described(Cause::Unopened, Types::All, format!("{}{unopened}", Self::UNOPENED))
    }

    /// The same gap for a merged trace, where its events may be anywhere among those of other processes.
    pub fn anywhere(self: &Arc<Self>) -> Self {
        let like = |samples: &Selection, unknown| GapContents::Like {
            samples: samples.clone(),
            unknown,
            slots: Vec::new(),
        };
        let contents = match &self.contents {
            GapContents::Events { events, .. } => like(events, &[]),
            GapContents::Like { samples, unknown, .. } => like(samples, unknown),
            GapContents::Any(types) => GapContents::Any(types.clone()),
        };
        let (problem, stray, decoy) =
            (self.problem.clone(), self.stray.clone(), self.decoy.clone());
        let original = Arc::clone(self);
        let is_excused = Some(Box::new(move || !original.is_relevant()) as _);
        Self { problem, stray, decoy, is_excused, ..Self::new(self.cause, contents) }
    }

    /// False if the events belong to another test, or if the gap is excused. Finding out can be
    /// slow, so callers test this last.
    pub fn is_relevant(&self) -> bool {
        self.stray.as_ref().is_none_or(|stray| !stray.is_another_test())
            && self.is_excused.as_ref().is_none_or(|is_excused| !is_excused())
    }

    pub(super) fn min_event_count(&self) -> u64 {
        match &self.contents {
            GapContents::Events { events, .. } => events.len() as u64,
            _ => 1,
        }
    }
}

/// A gap as a trace file stores it, under `doubts` in the first line.
#[cfg(feature = "files")]
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct SavedGap {
    pub cause: Cause,
    /// Completes the sentence "the trace ...".
    pub problem: String,
    /// The path of the missing events' type, unless they may be of any.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For the node of a graph, its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The events are missing somewhere from just before the index `from` to just before `to`.
    pub from: usize,
    pub to: usize,
}
