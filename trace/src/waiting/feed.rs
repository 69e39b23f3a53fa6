//! What a wait needs of its source.

use std::ops::Range;
use std::task::Waker;
use std::time::Duration;

/// A source for the length of one wait. `H` is the type of the subject that its events make up.
pub trait Feed<H: ?Sized> {
    /// Whether it reads many events at once, and can leave those after a match for the next wait.
    fn reads_batches(&self) -> bool;

    /// Reads on. If `time_left` gives a time, this may block the thread for that long.
    fn read(&mut self, waker: &Waker, time_left: TimeLeft<'_>) -> Read;

    /// Whether it has taken events from its source that `read` has yet to give out. A wait reads those
    /// even past its time-out.
    fn has_backlog(&self) -> bool {
        false
    }

    /// A subject, and the positions in it of the events that were just read.
    fn newest(&self) -> (&H, Range<usize>);

    /// Notes that some of those events may take part in a match.
    fn keep_newest(&mut self);

    /// Shows `visit` events that this wait has read.
    fn show(&mut self, extent: Extent, visit: &mut dyn FnMut(&H));

    /// Ends the wait before the position `end` of the newest subject.
    fn finish(&mut self, end: usize);

    /// What a report should say about the events that it shows.
    fn note(&self) -> Option<String>;
}

/// Reads the clock. It gives `None` in an async wait.
pub type TimeLeft<'a> = &'a dyn Fn() -> Option<Duration>;

/// The outcome of [`Feed::read`].
pub enum Read {
    /// There are new events.
    Events,
    /// There are none now. The next one wakes the waker.
    Pending,
    /// There are none now, and nothing will wake the waker.
    RetryIn(Duration),
    /// The feed has not looked, and will after this long.
    Resting(Duration),
    /// The source has ended.
    Closed,
    /// The feed has no room for more.
    Full,
}

/// Which events to show. An `end` is the position in the newest subject of the first event to leave out.
#[derive(Clone, Copy)]
pub enum Extent {
    /// At least those that were kept, which is enough for a verdict. Only a pattern with a `!step` needs the
    /// evidence of what is missing among them.
    Used { end: usize, has_evidence: bool },
    /// All that the feed still has, for a report.
    All { end: Option<usize> },
}
