//! Where a running recording keeps its events: a lane for each thread.

use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::time::Instant;

use super::aside::{AsideReason, Asides, ClosedLane, LaneRef, Slot, Source};
use super::log::{EventLog, LogBuilder};
use super::order::{Lanes, Runs, SharedLane, merge};
use crate::context::strand::Strand;
use crate::event::traits::Event;

#[derive(Default)]
struct Segment {
    runs: Runs,
    events: LogBuilder,
}

/// One thread's events.
#[derive(Default)]
pub(crate) struct Lane {
    newer: Segment,
    /// In a bounded recording, a full `newer` replaces this, and its events are dropped.
    older: Segment,
    /// How many events have been dropped in that way.
    discarded: u64,
    /// How often the lane has been cut. Each cut makes it number its strands anew.
    cuts: u64,
}

impl Lane {
    /// Takes the events, unless there are none, and leaves the lane ready for more.
    pub fn cut(&mut self) -> Option<Self> {
        let next = || Self { cuts: self.cuts + 1, ..Self::default() };
        (!self.newer.events.is_empty()).then(next).map(|next| mem::replace(self, next))
    }
}

/// A lane's number for a strand, which holds until the lane is cut.
pub(crate) struct CachedEmitter {
    number: Cell<u32>,
    cuts: Cell<u64>,
}

impl CachedEmitter {
    const NEVER: u64 = u64::MAX;

    pub fn unknown() -> Self {
        Self { number: Cell::new(0), cuts: Cell::new(Self::NEVER) }
    }

    pub fn forget(&self) {
        self.cuts.set(Self::NEVER);
    }
}

/// The lane of the thread that will finish the recording, which therefore needs no lock.
pub(crate) type HomeLane = Rc<RefCell<Lane>>;

/// How a thread reaches its lane: directly if it started the recording, and otherwise through a lock.
pub(crate) enum LaneHandle {
    Home(HomeLane),
    Guest(Arc<SharedLane<Lane>>),
}

/// Where a recording takes the times of its events from.
pub enum Clock {
    /// It takes none.
    None,
    /// `Instant::now`.
    Host,
    /// The clock of an async runtime, or the host's where it gives `None`. It emits no events and does not panic.
    Runtime(Box<dyn Fn() -> Option<Instant> + Send + Sync>),
    /// A function of the user's.
    Custom(Box<dyn Fn() -> Instant + Send + Sync>),
}

/// The lanes of one running recording.
pub(crate) struct RecordingBuffer {
    lanes: Lanes<Lane>,
    pub bound: Option<usize>,
    pub clock: Clock,
    /// The thread or task that started the recording.
    pub recording_thread: u32,
    pub asides: Asides,
    /// The lanes for what the filter has dropped, and for what it could not place.
    filtered_lanes: [OnceLock<LaneRef>; 2],
}

impl RecordingBuffer {
    pub fn new(bound: Option<usize>, clock: Clock, recording_thread: u32) -> Self {
        let (asides, filtered_lanes) = Default::default();
        Self { lanes: Lanes::new(), bound, clock, recording_thread, asides, filtered_lanes }
    }

    pub fn filtered_lane(&self, reason: AsideReason) -> &LaneRef {
        let lane = || self.asides.lane(Source { reason, emitter: None, graph: None });
        self.filtered_lanes[usize::from(reason == AsideReason::Unplaced)].get_or_init(lane)
    }

    /// Gives the event back if the lane keeps no more of its type.
    #[inline]
    pub fn set_aside<E: Event>(&self, lane: &LaneRef, event: E) -> Option<E> {
        self.asides.push(lane, &self.lanes.turns, event)
    }

    /// Whether storing an event runs none of the user's code: no clock, and no destructor of an older event.
    pub fn is_plain(&self) -> bool {
        self.bound.is_none() && !matches!(self.clock, Clock::Custom(_))
    }

    pub fn guest_lane(&self, index: usize) -> LaneHandle {
        LaneHandle::Guest(self.lanes.lane(index))
    }

    /// Stores an event in a buffer that [is plain](Self::is_plain). Gives it back if it came too late.
    #[inline(always)]
    pub fn push_plain<E: Event>(
        &self,
        lane: &LaneHandle,
        event: E,
        strand: &RefCell<Rc<Strand>>,
        emitter: &CachedEmitter,
    ) -> Option<E> {
        let refused = lane.with(
            #[inline(always)]
            |Lane { newer: Segment { runs, events }, cuts, .. }| {
                if !self.lanes.turns.admit(runs, events.len()) {
                    return Some(event);
                }
                if emitter.cuts.get() != *cuts {
                    emitter.number.set(events.emitter(&strand.borrow()));
                    emitter.cuts.set(*cuts);
                }
                events.push(event, emitter.number.get());
                if !matches!(self.clock, Clock::None) {
                    self.stamp(events);
                }
                None
            },
        );
        self.lanes.wake_waiter();
        refused
    }

    /// Gives the event just pushed to a plain buffer the present time.
    #[inline(never)]
    fn stamp(&self, events: &mut LogBuilder) {
        let of_runtime = if let Clock::Runtime(now) = &self.clock { now() } else { None };
        events.stamp(of_runtime.unwrap_or_else(Instant::now));
    }

    /// Stores the one event that `push` adds.
    pub fn push(
        &self,
        lane: &LaneHandle,
        time: Option<Instant>,
        push: impl FnOnce(&mut LogBuilder),
    ) {
        // Dropped after the lane is released, since an event's destructor may emit.
        let mut oldest = None;
        lane.with(|Lane { newer, older, discarded, .. }| {
            if self.bound.is_some_and(|bound| newer.events.len() >= bound) {
                *discarded += older.events.len() as u64;
                oldest = Some(mem::replace(older, mem::take(newer)));
            }
            if self.lanes.turns.admit(&mut newer.runs, newer.events.len()) {
                push(&mut newer.events);
                if let Some(time) = time {
                    newer.events.stamp(time);
                }
            }
        });
        self.lanes.wake_waiter();
    }

    /// Takes what [`close`](Self::close) would, but the recording goes on. Its next event wakes `waiter`.
    pub fn cut(&self, waiter: Option<&Waker>) -> (Vec<Lane>, Vec<ClosedLane>) {
        let mut lanes = Vec::new();
        let asides = self.lanes.cut(waiter, |lane| lanes.extend(lane.cut()), || self.asides.cut());
        (lanes, asides)
    }

    /// Refuses further events, and takes the lanes of all threads but the one that started the recording,
    /// and the events that were set aside.
    pub fn close(&self) -> (Vec<Lane>, Vec<ClosedLane>) {
        (self.lanes.close(), self.asides.close())
    }

    /// Puts the events in order, and gives those that were set aside their slots. Also returns how many
    /// events a bounded recording has let go.
    pub fn merge(lanes: Vec<Lane>, asides: &mut [ClosedLane]) -> (EventLog, u64) {
        let discarded = lanes.iter().map(|lane| lane.discarded).sum();
        let (mut runs, mut parts): (Vec<_>, Vec<_>) = lanes
            .into_iter()
            .flat_map(|lane| [lane.older, lane.newer])
            .filter(|segment| !segment.events.is_empty())
            .map(|Segment { runs, events }| ((runs, events.len()), events))
            .unzip();
        let (recorded, has_asides) = (parts.len(), !asides.is_empty());
        runs.extend(asides.iter_mut().map(ClosedLane::take_runs));
        let in_turns = |take: &mut dyn FnMut(usize, usize)| {
            let mut next = Slot { before: 0, rank: 0 };
            merge(runs, |lane, len| match lane.checked_sub(recorded) {
                None => {
                    take(lane, len);
                    next.before += len as u32;
                }
                Some(aside) => {
                    let ranks = next.rank..next.rank + len as u32;
                    next.rank = ranks.end;
                    asides[aside].slots.extend(ranks.map(|rank| Slot { rank, ..next }));
                }
            });
        };
        let events = if recorded > 1 {
            EventLog::interleave(parts.into_iter().map(LogBuilder::untrimmed).collect(), in_turns)
        } else {
            if has_asides {
                in_turns(&mut |_, _| ());
            }
            parts.pop().unwrap_or_default().finish()
        };
        (events, discarded)
    }
}

impl LaneHandle {
    #[inline(always)]
    fn with<R>(&self, write: impl FnOnce(&mut Lane) -> R) -> R {
        match self {
            Self::Home(lane) => write(&mut lane.borrow_mut()),
            Self::Guest(lane) => lane.with(write),
        }
    }
}
