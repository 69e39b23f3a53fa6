//! One wait: reads a feed until the pattern matches, the source ends or the time is up.

use std::future::poll_fn;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::feed::{Extent, Feed, Read};
use super::sleep::{Progress, Sleeper, block, is_in_async_code};
use super::timeout::{DEFAULT_TIMEOUT, scaled};
use super::tuning::{
    LEAST_READING_TIME, MOST_EVENTS_PER_CLOCK_READ, MOST_USED_ITEMS, TIME_BETWEEN_CLOCK_READS,
    TIME_BETWEEN_YIELDS,
};
use crate::pattern::{
    Compiled, Events, Failure, FailureKind, LeafBuilder, Monitor, Scanner, Signal, Unread,
};

/// What the output of `eventually!` and `eventually_async!` runs.
pub struct Wait<'a, H: ?Sized> {
    feed: &'a mut dyn Feed<H>,
    pattern: &'a Compiled<'a, H>,
    monitor: Monitor,
    start: Instant,
    timeout: Duration,
}

/// Why a wait ends with no match.
#[derive(Clone, Copy)]
enum End {
    TimedOut,
    /// The time is up, and the source still has events ready.
    Outrun,
    Closed,
    /// No event from this position of the newest subject on can help.
    Refuted(usize),
    Full,
}

impl<H: ?Sized> LeafBuilder<H> {
    /// Makes the compiler infer `H` from the source.
    pub fn feed<'f>(&self, feed: &'f mut impl Feed<H>) -> &'f mut dyn Feed<H> {
        feed
    }
}

impl<'a, H: Events + Unread + ?Sized> Wait<'a, H> {
    /// Starts the clock.
    #[track_caller]
    pub fn new(
        feed: &'a mut dyn Feed<H>,
        pattern: &'a Compiled<'a, H>,
        timeout: Option<Duration>,
    ) -> Self {
        let (monitor, timeout) =
            (pattern.monitor(feed.reads_batches()), timeout.unwrap_or(DEFAULT_TIMEOUT));
        Self { feed, pattern, monitor, start: Instant::now(), timeout: scaled(timeout) }
    }

    /// Decides `eventually!`.
    #[allow(clippy::missing_errors_doc)]
    pub fn block(mut self) -> Result<(), Failure> {
        block(|waker| self.step(waker, true)).map_err(|end| {
            let mut failure = self.report(end);
            if matches!(end, End::TimedOut) && is_in_async_code() {
                failure.append(
                    "help: this wait has blocked a thread of an async runtime. If the events come from a \
                     task that needs this thread, write `eventually_async!(..).await`"
                        .into(),
                );
            }
            failure
        })
    }

    /// Decides `eventually_async!`.
    #[allow(clippy::missing_errors_doc)]
    pub async fn yielding(mut self) -> Result<(), Failure> {
        let mut sleeper = Sleeper::default();
        let outcome =
            poll_fn(|context| sleeper.poll(self.step(context.waker(), false), context)).await;
        outcome.map_err(|end| self.report(end))
    }

    fn step(&mut self, waker: &Waker, may_block: bool) -> Progress<Result<(), End>> {
        let (start, timeout, woken) = (self.start, self.timeout, self.start.elapsed());
        let time_left = || timeout.saturating_sub(start.elapsed());
        let (mut elapsed, mut stride, mut unclocked) = (woken, 1, 0);
        loop {
            match self.feed.read(waker, &|| may_block.then(time_left)) {
                Read::Events => {}
                Read::Pending | Read::RetryIn(_) if elapsed >= timeout => {
                    return Progress::Done(Err(End::TimedOut));
                }
                Read::Pending => return Progress::Sleep(time_left()),
                Read::RetryIn(delay) | Read::Resting(delay) => {
                    return Progress::Sleep(delay.min(time_left()));
                }
                Read::Closed => return Progress::Done(Err(End::Closed)),
                Read::Full => return Progress::Done(Err(End::Full)),
            }
            if let Some(outcome) = self.take_newest() {
                return Progress::Done(outcome);
            }
            unclocked += 1;
            if unclocked < stride && !self.feed.reads_batches() {
                continue;
            }
            let before = std::mem::replace(&mut elapsed, self.start.elapsed());
            let is_quick = elapsed - before < TIME_BETWEEN_CLOCK_READS;
            (stride, unclocked) =
                (if is_quick { MOST_EVENTS_PER_CLOCK_READ.min(2 * stride) } else { 1 }, 0);
            if elapsed > timeout.max(LEAST_READING_TIME) && !self.feed.has_backlog() {
                return Progress::Done(Err(End::Outrun));
            } else if !may_block && elapsed - woken > TIME_BETWEEN_YIELDS {
                return Progress::Sleep(Duration::ZERO);
            }
        }
    }

    /// Shows the monitor the events that were just read. `None` means that the wait goes on.
    #[inline]
    fn take_newest(&mut self) -> Option<Result<(), End>> {
        let (events, range) = self.feed.newest();
        let signal = self.monitor.feed(&self.pattern.on(events), range.clone());
        if self.monitor.has_used {
            self.feed.keep_newest();
        }
        let (position, signal) = signal?;
        if self.pattern.on(self.feed.newest().0).lacks_times() {
            return Some(Err(End::Refuted(range.end)));
        }
        let mut end = position + 1;
        match signal {
            Signal::Refuted => return Some(Err(End::Refuted(end))),
            Signal::Matched if self.matches_before(end) => {}
            Signal::Matched | Signal::Unsure => {
                // The search may have refused the match for events that are missing. A later one may be clean.
                self.monitor.give_up();
                if !self.matches_before(range.end) {
                    return None;
                }
                let ends: Vec<_> = (range.start + 1..range.end).collect();
                end = range.start + 1 + ends.partition_point(|&end| !self.matches_before(end));
                // The captures must have the values of this very match.
                if !ends.is_empty() && !self.matches_before(end) {
                    return None;
                }
            }
        }
        self.feed.finish(end);
        Some(Ok(()))
    }

    fn matches_before(&mut self, end: usize) -> bool {
        self.search(Extent::Used { end, has_evidence: self.monitor.forbids() }).is_ok()
    }

    fn search(&mut self, extent: Extent) -> Result<(), Failure> {
        let mut verdict = None;
        self.feed
            .show(extent, &mut |events| verdict = Some(Compiled::in_order(events, self.pattern)));
        verdict.expect("a feed shows its events once")
    }

    fn report(&mut self, end: End) -> Failure {
        let extent =
            Extent::All { end: if let End::Refuted(end) = end { Some(end) } else { None } };
        let mut failure = self.search(extent).err().unwrap_or_else(Failure::of_unsteady_pattern);
        failure.prefix(&match end {
            End::TimedOut => format!("after {:?}, ", self.timeout),
            End::Outrun => format!("after {:?}, with events still coming, ", self.timeout),
            End::Closed => "the source has ended, and ".into(),
            End::Refuted(_) => "no later event can help, since ".into(),
            End::Full => format!(
                "the wait gave up after {MOST_USED_ITEMS} events that its steps accept, and "
            ),
        });
        if matches!(end, End::Full) {
            failure.kind = FailureKind::Undecided;
        }
        self.feed.note().into_iter().for_each(|note| failure.append(format!("note: {note}")));
        failure
    }
}
