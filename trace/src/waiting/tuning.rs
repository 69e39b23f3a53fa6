//! The numbers of waits that were chosen by judgement or by measurement. `cargo bench --bench waiting`
//! measures their effect.

use std::time::Duration;

/// How many events of a recording a wait reads first. Each later window is twice as long.
pub const FIRST_WINDOW: usize = 256;

/// If a cut finds this many new events, they come faster than the waiter wakes. It then sleeps for
/// [`NAP_WHILE_BUSY`], and does not have the next event wake it.
pub const BUSY_STRETCH: usize = 16;

/// It bounds how late a match is noticed among a flood of events, and how often their buffers start anew.
pub const NAP_WHILE_BUSY: Duration = Duration::from_micros(500);

/// A channel of std cannot wake a task, so an async wait on one looks this often.
pub const CHANNEL_POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A source that has events ready is read for this long even if the time-out is shorter, so that a
/// time-out of zero means "among the events that are there".
pub const LEAST_READING_TIME: Duration = Duration::from_millis(100);

/// Reading the clock costs more than testing an event, so a wait does so at most once in this many, as
/// long as they take less than [`TIME_BETWEEN_CLOCK_READS`].
pub const MOST_EVENTS_PER_CLOCK_READ: u32 = 256;

/// See [`MOST_EVENTS_PER_CLOCK_READ`].
pub const TIME_BETWEEN_CLOCK_READS: Duration = Duration::from_micros(100);

/// An async wait lets other tasks run after it has read for this long.
pub const TIME_BETWEEN_YIELDS: Duration = Duration::from_millis(1);

/// Once a wait holds this many items that no step has accepted, it drops them, so that an endless source
/// takes bounded memory. A report of a shorter wait has all its items.
pub const MOST_IDLE_ITEMS: usize = 1 << 14;

/// The latest of those items, which stay for the report.
pub const IDLE_ITEMS_KEPT: usize = 256;

/// The most items that a wait keeps because some step has accepted them. `docs/waiting.md` quotes it.
pub const MOST_USED_ITEMS: usize = 1 << 22;
