//! x

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use wakeline_core::AnyEvent;

use super::gap::{Cause, Gap};
use super::loss::Loss;
use super::type_set::TypeSet;

/// All that is known of the events that one trace, or one part of it, lacks.
#[derive(Clone)]
pub struct Evidence {
    /// What is lost at its ends.
    pub(crate) loss: Loss,
    /// Where the journal of a streamed file was, if the file was loaded without it.
    pub(crate) missing_journal: Option<Arc<Path>>,
    gaps: Option<Arc<[Arc<Gap>]>>,
    /// The [slots](Slot) of the recording that this part covers.
    pub(crate) extent: RangeInclusive<usize>,
    /// The types that this part can hold.
    pub(crate) types: &'static TypeSet,
    /// The types that its recorder took.
    pub(crate) recorded: &'static TypeSet,
    /// Whether the user has said that it shows all that happened.
    pub(crate) is_vouched_for: bool,
}

impl Evidence {
    /// That of a whole recording of these types, with no gaps.
    pub(crate) fn complete() -> Self {
        let (types, extent) = (TypeSet::of::<dyn AnyEvent>(), Gap::ANYWHERE);
        let (loss, missing_journal, gaps, is_vouched_for) = Default::default();
        Self { loss, missing_journal, gaps, extent, types, recorded: types, is_vouched_for }
    }

    pub(crate) fn add(&mut self, added: impl IntoIterator<Item = Arc<Gap>>) {
        let mut added = added.into_iter().peekable();
        if added.peek().is_some() {
            self.gaps = Some(self.all_gaps().iter().cloned().chain(added).collect());
            self.loss.unopened = self.all_gaps().iter().any(|gap| gap.cause == Cause::Unopened);
        }
    }

    /// Forgets the gaps that a user can vouch for.
    pub(crate) fn vouch(&mut self) {
        let kept = self.all_gaps().iter().filter(|gap| gap.cause.outlasts_vouching());
        self.gaps = Some(kept.cloned().collect::<Arc<[_]>>()).filter(|kept| !kept.is_empty());
        (self.loss, self.is_vouched_for) = (Loss::default(), true);
    }

    /// Where the events after the end of a trace that is cut short may be.
    pub(crate) fn missing_journal(&self) -> Option<&Path> {
        self.missing_journal.as_deref().filter(|_| self.loss.cut_short)
    }

    /// Whether any claim about a pattern could be in doubt. It spares most assertions the question.
    #[inline]
    pub(crate) fn has_gaps(&self) -> bool {
        self.gaps.is_some() || self.loss.before > 0 || self.loss.cut_short
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self.all_gaps(), other.all_gaps())
            && (self.loss, &self.extent, self.types.id)
                == (other.loss, &other.extent, other.types.id)
    }

    fn all_gaps(&self) -> &[Arc<Gap>] {
        self.gaps.as_deref().unwrap_or_default()
    }

    /// The gaps that reach into this part.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = &Gap> {
        let overlaps = |gap: &&Gap| {
            gap.within.start() <= self.extent.end() && self.extent.start() <= gap.within.end()
        };
        self.all_gaps().iter().map(|gap| &**gap).filter(overlaps)
    }

    /// How many events were emitted with no scope during the recording, as far as they were kept.
    pub(crate) fn unscoped(&self) -> u64 {
        let strays = self.all_gaps().iter().filter(|gap| gap.cause == Cause::Unscoped);
        strays.filter(|gap| gap.counts()).map(|gap| gap.least_events()).sum()
    }
}
