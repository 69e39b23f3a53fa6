//! The list of all that one trace lacks.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use wakeline_core::AnyEvent;

use super::gap::{Cause, Gap};
use super::loss::Loss;
use super::skew::Skew;
use super::type_set::TypeSet;

/// All that is known of the events that one trace, or one part of it, lacks.
#[derive(Clone)]
pub struct Evidence {
    pub(crate) loss: Loss,
    /// Where the journal of a streamed file was, if the file was loaded without it.
    pub(crate) missing_journal: Option<Arc<Path>>,
    gaps: Option<Arc<[Arc<Gap>]>>,
    /// The slots of the recording that this part covers. Gaps elsewhere do not concern it.
    pub(crate) extent: RangeInclusive<usize>,
    /// The types that this part can hold.
    pub(crate) types: &'static TypeSet,
    /// The types that its recorder took.
    pub(crate) recorded: &'static TypeSet,
    /// Set if the events come from several machines.
    pub(crate) skew: Option<Skew>,
    /// Whether the user has called `assume_complete()`.
    pub(crate) is_assumed_complete: bool,
}

impl Evidence {
    /// The evidence of a whole recording of all types, with nothing missing.
    pub(crate) fn complete() -> Self {
        let (types, extent) = (TypeSet::of::<dyn AnyEvent>(), Gap::ANYWHERE);
        let (loss, missing_journal, gaps, skew, is_assumed_complete) = Default::default();
        Self {
            loss,
            missing_journal,
            gaps,
            extent,
            types,
            recorded: types,
            skew,
            is_assumed_complete,
        }
    }

    pub(crate) fn add(&mut self, added: impl IntoIterator<Item = Arc<Gap>>) {
        let mut added = added.into_iter().peekable();
        if added.peek().is_some() {
            self.gaps = Some(self.all_gaps().iter().cloned().chain(added).collect());
            self.loss.unopened = self.all_gaps().iter().any(|gap| gap.cause == Cause::Unopened);
        }
    }

    pub(crate) fn replace_gaps(&mut self, gaps: Vec<Arc<Gap>>) {
        self.gaps = (!gaps.is_empty()).then(|| gaps.into());
    }

    /// Forgets the loss, and all gaps but those that no user can mean to ignore.
    pub(crate) fn assume_complete(&mut self) {
        let kept = self.all_gaps().iter().filter(|gap| gap.cause.survives_assume_complete());
        self.replace_gaps(kept.cloned().collect());
        (self.loss, self.is_assumed_complete) = (Loss::default(), true);
    }

    /// For a file that is cut short, the path of the journal that may hold its last events.
    pub(crate) fn missing_journal(&self) -> Option<&Path> {
        self.missing_journal.as_deref().filter(|_| self.loss.cut_short)
    }

    /// Whether there is any gap or loss. Most traces have none, and assertions then skip all
    /// claims.
    #[inline]
    pub(crate) fn has_gaps(&self) -> bool {
        self.gaps.is_some() || self.loss.before > 0 || self.loss.cut_short
    }

    /// Whether both are copies of the evidence of one part.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self.all_gaps(), other.all_gaps())
            && (self.loss, &self.extent, self.types.id)
                == (other.loss, &other.extent, other.types.id)
    }

    pub(crate) fn all_gaps(&self) -> &[Arc<Gap>] {
        self.gaps.as_deref().unwrap_or_default()
    }

    /// The gaps that overlap this part.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.shared_gaps().map(|gap| &**gap)
    }

    pub(crate) fn shared_gaps(&self) -> impl Iterator<Item = &Arc<Gap>> {
        let overlaps = |gap: &&Arc<Gap>| {
            gap.within.start() <= self.extent.end() && self.extent.start() <= gap.within.end()
        };
        self.all_gaps().iter().filter(overlaps)
    }

    /// A lower bound on the events that this test emitted outside the recording's scope.
    pub(crate) fn unscoped(&self) -> u64 {
        let strays = self.all_gaps().iter().filter(|gap| gap.cause == Cause::Unscoped);
        strays.filter(|gap| gap.is_relevant()).map(|gap| gap.min_event_count()).sum()
    }
}
