//! x

use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use super::subject::Events;
use super::syntax::Parts;

/// A pattern's leaves, applied to some events.
pub(super) trait Scanner: Events {
    fn parts(&self) -> &Parts<'_>;
    fn leaves(&self) -> usize;
    fn find(&self, leaf: usize, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize>;
    fn probe(&self, leaf: usize, index: usize, probe: &mut Probe<'_>) -> bool;
    fn probe_missed(&self, leaf: usize, event: &dyn AnyEvent, probe: &mut Probe<'_>) -> bool;
    fn path(&self, leaf: usize) -> Option<&'static str>;
}
