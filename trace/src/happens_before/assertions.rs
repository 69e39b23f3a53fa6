//! The two assertions, as macros and as methods of a pattern.

use super::report::OrderReport;
use super::verdict::{OrderQuestion, decide};
use crate::pattern::{Compiled, Failure, Pattern};
use crate::trace::Trace;

/// Asserts that every match of the first step must finish before any match of the second starts.
///
/// The order comes from each instance's queue, from fences, from
/// [`Record`](wakeline_core::events::Record) and [`Wait`](wakeline_core::events::Wait), from the
/// edges of graphs, and from each thread's program order. The Begin of a launch stands for the
/// launched work. Two nodes of one graph are compared within one submission of the graph.
///
/// The steps are written as in [`contains_in_order!`](crate::contains_in_order), and a format
/// string and its arguments may follow them.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| {
///     emit(BeginParallelFor { name: "fill".into(), dev_id: 1, event_id: 0 });
///     emit(EndParallelFor { event_id: 0 });
///     emit(Record { dev_id: 1, event_id: 1 });
///     emit(Wait { dev_id: HOST, event_id: 1 });
///     marker("read");
/// });
/// happens_before!(trace, BeginParallelFor { name: "fill" }, ProfileEvent { name: "read" });
/// ```
///
/// # Panics
///
/// With a report, if a pair is not in that order, a step matches nothing that ran, or the trace is
/// incomplete or filtered.
#[macro_export]
macro_rules! happens_before {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate happens_before $($input)*) };
}

/// Asserts that nothing orders any match of one step with any match of the other, either way round.
///
/// It takes what [`happens_before!`] takes, and uses the same order.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| {
///     emit(BeginParallelFor { name: "fill".into(), dev_id: 1, event_id: 0 });
///     emit(EndParallelFor { event_id: 0 });
///     marker("meanwhile");
/// });
/// concurrent!(trace, BeginParallelFor { name: "fill" }, ProfileEvent { name: "meanwhile" });
/// ```
///
/// # Panics
///
/// With a report, if a pair is ordered, a step matches nothing that ran, or the trace is
/// incomplete, filtered, or recorded without the events that create order. Also if something that a
/// trace does not show, such as a join or a lock, could order a pair. [`Trace::assume_complete`]
/// rules that out.
#[macro_export]
macro_rules! concurrent {
    ($($input:tt)*) => { $crate::__private::translate_pattern!($crate concurrent $($input)*) };
}

impl<S: ?Sized, C> Pattern<'_, Trace<S>, C> {
    /// Does what [`happens_before!`] does, with the two steps of this pattern.
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// let in_order = pattern![PushRegion, PopRegion];
    /// assert!(in_order.check_happens_before(&record(|| drop(region("solve")))).is_ok());
    /// assert!(in_order.check_happens_before(&record(|| ())).is_err());
    /// ```
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern is anything but two steps, or they share a capture.
    #[track_caller]
    pub fn check_happens_before(&self, trace: &Trace<S>) -> Result<(), Failure> {
        Compiled::happens_before(trace, &self.compiled)
    }

    /// Does what [`concurrent!`] does, with the two steps of this pattern.
    ///
    /// # Errors
    ///
    /// The failure with which the macro would panic.
    ///
    /// # Panics
    ///
    /// If the pattern is anything but two steps, or they share a capture.
    #[track_caller]
    pub fn check_concurrent(&self, trace: &Trace<S>) -> Result<(), Failure> {
        Compiled::concurrent(trace, &self.compiled)
    }
}

#[allow(clippy::missing_errors_doc)]
impl<S: ?Sized> Compiled<'_, Trace<S>> {
    /// Decides `happens_before!`.
    #[track_caller]
    pub fn happens_before(trace: &Trace<S>, pattern: &Self) -> Result<(), Failure> {
        pattern.ask(OrderQuestion::Before, trace)
    }

    /// Decides `concurrent!`.
    #[track_caller]
    pub fn concurrent(trace: &Trace<S>, pattern: &Self) -> Result<(), Failure> {
        pattern.ask(OrderQuestion::Concurrent, trace)
    }

    /// Finds the matches in `part`, but their order in the whole recording, since the events that
    /// order them may lie outside the part.
    #[track_caller]
    fn ask(&self, question: OrderQuestion, part: &Trace<S>) -> Result<(), Failure> {
        let method = match question {
            OrderQuestion::Before => "check_happens_before",
            OrderQuestion::Concurrent => "check_concurrent",
        };
        let mut sides = self.both_sides(part, method)?;
        for index in sides.iter_mut().flat_map(|side| &mut side.indices) {
            *index = part.selection.position(*index);
        }
        let recording = &part.recording();
        let is_part = part.len() < recording.len();
        decide(question, OrderReport { recording, sides: &sides, is_part })
    }
}
