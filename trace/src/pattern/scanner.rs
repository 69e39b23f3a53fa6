//! The boundary between the generic code of an assertion and the search, which is compiled once.

use std::fmt;
use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::internal::{Probe, clipped};

use super::subject::Events;
use super::syntax::Definition;

/// A pattern and its subject, with the type of the events hidden. Leaves go by their numbers.
pub(crate) trait Scanner: Events {
    fn definition(&self) -> &Definition<'_>;
    /// The number of leaves.
    fn leaves(&self) -> usize;
    /// The first event in `range` that the leaf accepts.
    fn find(&self, leaf: usize, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize>;
    /// Runs the leaf on the event at `index`.
    fn probe(&self, leaf: usize, index: usize, probe: &mut Probe<'_>) -> bool;
    /// Runs the leaf on an event that the trace lacks.
    fn probe_missing(&self, leaf: usize, event: &dyn AnyEvent, probe: &mut Probe<'_>) -> bool;
    /// The path of the type that the leaf tests, or `None` for `_`.
    fn path(&self, leaf: usize) -> Option<&'static str>;

    /// An event as a report shows it.
    fn show(&self, index: usize) -> String {
        let origin = self.origin(index).map_or_else(String::new, |it| format!("[{it}] "));
        origin + &clipped(&fmt::from_fn(|f| self.write(index, f)))
    }

    /// Whether the pattern has a `within`, and the events have no times.
    fn lacks_times(&self) -> bool {
        !self.definition().durations.is_empty() && self.count() > 0 && self.nanos(0).is_none()
    }
}
