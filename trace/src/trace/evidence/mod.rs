//! What a trace can prove.
//!
//! A trace's [`Evidence`] lists its *gaps*: events that happened, or may have, and are not in it.
//! Whoever draws a conclusion from the trace states it as a [`Claim`] and asks [`Evidence::doubt`].
//! The answer is `None`, or a [`Doubt`] that names the missing event and the cure.

mod claim;
mod doubt;
mod gap;
mod loss;
mod readers;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
mod summary;

use std::any::TypeId;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use claim::{Claim, Missed, Part, Steps};
pub use doubt::Doubt;
pub(crate) use gap::{Cause, Gap, Lacks, Types};
pub use loss::Loss;
pub(crate) use readers::{item_name, iterated_last, note_iterator, note_read, read_by};
#[cfg(feature = "files")]
pub(crate) use summary::SavedGap;
use wakeline_core::EventSet;

/// An [`EventSet`] as a value.
#[derive(Clone, Copy)]
pub(crate) struct TypeSet {
    pub id: TypeId,
    pub includes: fn(TypeId) -> bool,
    for_each_path: fn(&mut dyn FnMut(&'static str)),
}

impl TypeSet {
    pub const fn of<S: EventSet + ?Sized>() -> &'static Self {
        const { &Self { id: TypeId::of::<S>(), includes: S::includes, for_each_path: S::for_each_path } }
    }

    pub fn is_all(&self) -> bool {
        self.id == TypeId::of::<dyn wakeline_core::AnyEvent>()
    }

    /// Whether it names a type whose path passes `test`. The set of all types names none.
    pub fn names(&self, test: impl Fn(&str) -> bool) -> bool {
        let mut is_named = false;
        (self.for_each_path)(&mut |path| is_named = is_named || test(path));
        is_named
    }

    fn may_hold(&self, test: impl Fn(&str) -> bool) -> bool {
        self.is_all() || self.names(test)
    }
}

/// All that is known of the events that one trace, or one part of it, lacks.
#[derive(Clone)]
pub struct Evidence {
    /// What is lost at its ends.
    pub(super) loss: Loss,
    /// Where the journal of a streamed file was, if the file was loaded without it.
    pub(super) missing_journal: Option<Arc<PathBuf>>,
    gaps: Option<Arc<[Arc<Gap>]>>,
    /// The [slots](Slot) of the recording that this part covers.
    extent: RangeInclusive<usize>,
    /// The types that this part can hold.
    pub(super) types: &'static TypeSet,
    /// The types that its recorder took.
    recorded: &'static TypeSet,
    /// Whether the user has said that it shows all that happened.
    is_vouched_for: bool,
}

impl Evidence {
    /// That of a whole recording of these types, with no gaps.
    pub(super) fn complete(types: &'static TypeSet) -> Self {
        let (loss, extent) = (Loss::default(), Gap::ANYWHERE);
        Self {
            loss,
            missing_journal: None,
            gaps: None,
            extent,
            types,
            recorded: types,
            is_vouched_for: false,
        }
    }

    pub(super) fn add(&mut self, added: impl IntoIterator<Item = Arc<Gap>>) {
        let mut added = added.into_iter().peekable();
        if added.peek().is_some() {
            self.gaps = Some(self.all_gaps().iter().cloned().chain(added).collect());
            self.loss.unopened = self.all_gaps().iter().any(|gap| gap.cause == Cause::Unopened);
        }
    }

    pub(super) fn narrow(&mut self, slots: RangeInclusive<usize>) {
        let (start, end) = self.extent.clone().into_inner();
        self.extent = start.max(*slots.start())..=end.min(*slots.end());
    }

    pub(super) fn widen_to_recording(&mut self) {
        (self.extent, self.types) = (Gap::ANYWHERE, self.recorded);
    }

    /// Forgets the gaps that a user can vouch for.
    pub(super) fn vouch(&mut self) {
        let kept = self.all_gaps().iter().filter(|gap| gap.cause.outlasts_vouching());
        self.gaps = Some(kept.cloned().collect::<Arc<[_]>>()).filter(|kept| !kept.is_empty());
        (self.loss, self.is_vouched_for) = (Loss::default(), true);
    }

    /// Where the events after the end of a trace that is cut short may be.
    pub(crate) fn missing_journal(&self) -> Option<&Path> {
        self.missing_journal.as_deref().filter(|_| self.loss.cut_short).map(PathBuf::as_path)
    }

    pub(crate) fn is_vouched_for(&self) -> bool {
        self.is_vouched_for
    }

    /// Whether any claim about a pattern could be in doubt. It spares most assertions the question.
    #[inline]
    pub(crate) fn has_gaps(&self) -> bool {
        self.gaps.is_some() || self.loss.before > 0 || self.loss.cut_short
    }

    fn all_gaps(&self) -> &[Arc<Gap>] {
        self.gaps.as_deref().unwrap_or_default()
    }

    /// The gaps that reach into this part.
    fn gaps(&self) -> impl Iterator<Item = &Gap> {
        let overlaps = |gap: &&Gap| {
            gap.within.start() <= self.extent.end() && self.extent.start() <= gap.within.end()
        };
        self.all_gaps().iter().map(|gap| &**gap).filter(overlaps)
    }

    /// How many events were emitted with no scope during the recording, as far as they were kept.
    pub(super) fn unscoped(&self) -> u64 {
        let strays = self.all_gaps().iter().filter(|gap| gap.cause == Cause::Unscoped);
        strays.filter(|gap| gap.counts()).map(|gap| gap.least_events()).sum()
    }
}
