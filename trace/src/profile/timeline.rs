//! Turns a stream of timed events into spans.

use std::iter;
use std::time::{Duration, Instant};

use wakeline_core::events::Allocation;
use wakeline_core::internal::{DeviceRun, Handle};

use super::timing::Timing;
use crate::nesting::brackets::{Begin, Brackets, Edge, Key};

/// An event as the timeline needs it.
pub(super) struct Moment {
    pub edge: Edge,
    pub handle: Handle,
    /// The spans, and the points in other threads, that its thread works for, latest first, where they are known.
    pub forks: Vec<Handle>,
    pub time: Instant,
    /// On the End of an operation that a device ran later.
    pub device: Option<DeviceRun>,
    /// On a Begin, the indices of the triggers that accept it.
    pub triggers: Vec<usize>,
}

/// Adds up spans.
pub(super) trait Ledger: Send + 'static {
    fn begin(&mut self, begin: Begin, triggers: &[usize], parent: Option<usize>) -> Option<usize>;

    fn end(&mut self, row: usize, run: Timing);

    fn allocate(&mut self, _block: Allocation) {}

    fn free(&mut self, _block: &Allocation) {}
}

/// The device work that was launched inside a span.
#[derive(Clone, Copy)]
struct Queued {
    last_stop: Instant,
    /// The least that any of it waited to start. So much is owed to work from before the span.
    least_wait: Duration,
}

impl Queued {
    fn add_to(self, all: &mut Option<Self>) {
        *all = Some(all.map_or(self, |all| Self {
            last_stop: all.last_stop.max(self.last_stop),
            least_wait: all.least_wait.min(self.least_wait),
        }));
    }
}

/// How long a span would have taken with a fence on either side.
fn as_if_fenced(begin: Instant, end: Instant, queued: Option<Queued>) -> Duration {
    let on_device =
        queued.map(|it| it.last_stop.duration_since(begin).saturating_sub(it.least_wait));
    end.duration_since(begin).max(on_device.unwrap_or_default())
}

struct Open {
    row: Option<usize>,
    time: Instant,
    parent: Option<Handle>,
    queued: Option<Queued>,
}

pub(super) struct Timeline<L> {
    pub ledger: L,
    open: Brackets<Open>,
    queued: Option<Queued>,
}

impl<L: Ledger> Timeline<L> {
    pub fn new(ledger: L) -> Self {
        Self { ledger, open: Brackets::default(), queued: None }
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    /// The length of the whole, which the host spent from `begin` to `end`.
    pub fn length(&self, begin: Instant, end: Instant) -> Duration {
        as_if_fenced(begin, end, self.queued)
    }

    pub fn advance(&mut self, moment: Moment) {
        let Moment { edge, handle, forks, time, device, triggers } = moment;
        match edge {
            Edge::Begin(begin) => {
                let key = begin.key;
                // A thread's own region and the span that it is in may nest either way round.
                let around =
                    iter::once(handle).chain(forks).filter_map(|at| self.open.innermost(at));
                let parent = around
                    .take(2)
                    .reduce(|one, other| if other.1.time > one.1.time { other } else { one });
                let row = self.ledger.begin(begin, &triggers, parent.and_then(|(_, it)| it.row));
                let parent = parent.map(|(handle, _)| handle);
                self.open.open(key, handle, Open { row, time, parent, queued: None });
            }
            Edge::End(key) => self.end(key, handle.0, time, device),
            Edge::Allocate(block) => self.ledger.allocate(block),
            Edge::Free(block) => self.ledger.free(&block),
        }
    }

    fn end(&mut self, key: Key, thread: u32, time: Instant, device: Option<DeviceRun>) {
        let Some(mut span) = self.open.close(key, thread) else { return };
        let run = match device {
            Some(DeviceRun { start, stop, launch }) => {
                let least_wait = start.duration_since(span.time);
                Queued { last_stop: stop, least_wait }.add_to(&mut span.queued);
                Timing::of(stop.duration_since(start), launch)
            }
            None => {
                let on_host = time.duration_since(span.time);
                Timing::of(as_if_fenced(span.time, time, span.queued), on_host)
            }
        };
        if let Some(queued) = span.queued {
            queued.add_to(&mut self.queued);
            if let Some(parent) = span.parent.and_then(|parent| self.open.get_mut(parent)) {
                queued.add_to(&mut parent.queued);
            }
        }
        if let Some(row) = span.row {
            self.ledger.end(row, run);
        }
    }
}
