//! Turns a stream of timed events into intervals, each with its parent and its duration.

use std::cmp::Reverse;
use std::iter;
use std::time::{Duration, Instant};

use wakeline_core::events::Allocation;
use wakeline_core::internal::{DeviceRun, Handle};

use super::timing::Timing;
use crate::map::Map;
use crate::nesting::{Begin, Edge, Key, OpenPairs};

/// An event that opens or closes something, with where and when it was emitted.
pub(super) struct TimedEvent {
    pub edge: Edge,
    pub handle: Handle,
    /// Where else to look for the enclosing interval, innermost first: the `tracing` spans that the
    /// event is in, and the points in other threads at which its scope was taken.
    pub forks: Vec<Handle>,
    pub time: Instant,
    /// On the End of an operation that a device ran later.
    pub device: Option<DeviceRun>,
    /// On a Begin, the indices of the triggers that accept it.
    pub triggers: Vec<usize>,
}

/// Adds up intervals in numbered rows.
pub(super) trait Accumulator: Send + 'static {
    /// Returns the row that the new interval counts for, or `None` to ignore it. `parent` is the
    /// row of the enclosing interval.
    fn begin(&mut self, begin: Begin, triggers: &[usize], parent: Option<usize>) -> Option<usize>;

    fn end(&mut self, row: usize, run: Timing);

    fn allocate(&mut self, _block: Allocation) {}

    fn free(&mut self, _block: &Allocation) {}
}

/// The device work that was launched inside an interval.
#[derive(Clone, Copy)]
struct DeviceWork {
    last_stop: Instant,
    /// The shortest time that any of this work waited to start. The device spent that long on work
    /// from before the interval.
    least_wait: Duration,
}

impl DeviceWork {
    fn add_to(self, all: &mut Option<Self>) {
        *all = Some(all.map_or(self, |all| Self {
            last_stop: all.last_stop.max(self.last_stop),
            least_wait: all.least_wait.min(self.least_wait),
        }));
    }
}

/// How long an interval would have taken with a fence on either side.
///
/// This times a region on a GPU without adding a fence. The region ends at its pop or when its last
/// device work stops, whichever is later. The time that the device spent on earlier work is taken
/// off the latter.
fn as_if_fenced(begin: Instant, end: Instant, device_work: Option<DeviceWork>) -> Duration {
    let on_device =
        device_work.map(|it| it.last_stop.duration_since(begin).saturating_sub(it.least_wait));
    end.duration_since(begin).max(on_device.unwrap_or_default())
}

struct OpenInterval {
    row: Option<usize>,
    time: Instant,
    parent: Option<Handle>,
    device_work: Option<DeviceWork>,
}

pub(super) struct IntervalTracker<A> {
    pub accumulator: A,
    open: OpenPairs<OpenInterval>,
    device_work: Option<DeviceWork>,
}

impl<A: Accumulator> IntervalTracker<A> {
    pub fn new(accumulator: A) -> Self {
        Self { accumulator, open: OpenPairs::default(), device_work: None }
    }

    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    /// The duration of a whole profile, for which the host ran from `begin` to `end`.
    pub fn length(&self, begin: Instant, end: Instant) -> Duration {
        as_if_fenced(begin, end, self.device_work)
    }

    /// The row of each interval that is still open, and its time up to `end`. If there is no `end`,
    /// the time is zero.
    pub fn unfinished(&self, end: Option<Instant>) -> Vec<(usize, Timing)> {
        let mut nested_work = Map::<Handle, Option<DeviceWork>>::default();
        let mut runs = Vec::new();
        for (handle, interval) in self.open.innermost_first() {
            let mut device_work = nested_work.remove(&handle).flatten();
            interval.device_work.inspect(|it| it.add_to(&mut device_work));
            if let Some((work, parent)) = device_work.zip(interval.parent) {
                work.add_to(nested_work.entry(parent).or_default());
            }
            let until = |end| {
                let on_host = Instant::duration_since(&end, interval.time);
                Timing::of(as_if_fenced(interval.time, end, device_work), on_host)
            };
            let run = end.map_or(Timing::of(Duration::ZERO, Duration::ZERO), until);
            runs.extend(interval.row.zip(Some(run)));
        }
        runs
    }

    pub fn advance(&mut self, timed: TimedEvent) {
        let TimedEvent { edge, handle, forks, time, device, triggers } = timed;
        match edge {
            Edge::Begin(begin) => {
                let key = begin.key;
                // A thread's own region and the `tracing` span that it is in may nest either way
                // round, so the parent is the one of them that began later.
                let around =
                    iter::once(handle).chain(forks).filter_map(|at| self.open.innermost(at));
                let parent = around.take(2).min_by_key(|(_, it)| Reverse(it.time));
                let (parent, parent_row) = parent.map(|(at, it)| (at, it.row)).unzip();
                let row = self.accumulator.begin(begin, &triggers, parent_row.flatten());
                self.open.open(key, handle, OpenInterval { row, time, parent, device_work: None });
            }
            Edge::End(key) => self.end(key, handle.0, time, device),
            Edge::Allocate(block) => self.accumulator.allocate(block),
            Edge::Free(block) => self.accumulator.free(&block),
        }
    }

    fn end(&mut self, key: Key, thread: u32, time: Instant, device: Option<DeviceRun>) {
        let Some(mut interval) = self.open.close(key, thread) else { return };
        let run = match device {
            Some(DeviceRun { start, stop, launch }) => {
                let least_wait = start.duration_since(interval.time);
                DeviceWork { last_stop: stop, least_wait }.add_to(&mut interval.device_work);
                Timing::of(stop.duration_since(start), launch)
            }
            None => {
                let on_host = time.duration_since(interval.time);
                Timing::of(as_if_fenced(interval.time, time, interval.device_work), on_host)
            }
        };
        if let Some(device_work) = interval.device_work {
            device_work.add_to(&mut self.device_work);
            if let Some(parent) = interval.parent.and_then(|parent| self.open.get_mut(parent)) {
                device_work.add_to(&mut parent.device_work);
            }
        }
        if let Some(row) = interval.row {
            self.accumulator.end(row, run);
        }
    }
}
