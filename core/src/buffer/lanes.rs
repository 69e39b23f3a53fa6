//! Where a running recording keeps its events: a lane for each thread.

use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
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
}

/// The lane of the thread that will finish the recording, which therefore needs no lock.
pub(crate) type HomeLane = Rc<RefCell<Lane>>;

/// How a thread reaches its lane: directly if it started the recording, and otherwise through a lock.
pub(crate) enum LaneHandle {
    Home(HomeLane),
    Guest(Arc<SharedLane<Lane>>),
}

/// The lanes of one running recording.
pub(crate) struct RecordingBuffer {
    lanes: Lanes<Lane>,
    pub bound: Option<usize>,
    pub timed: bool,
    /// The thread or task that started the recording.
    pub recording_thread: u32,
    pub asides: Asides,
    /// The lanes for what the filter has dropped, and for what it could not place.
    filtered_lanes: [OnceLock<LaneRef>; 2],
}

impl RecordingBuffer {
    pub fn new(bound: Option<usize>, timed: bool, recording_thread: u32) -> Self {
        let (asides, filtered_lanes) = Default::default();
        Self { lanes: Lanes::new(), bound, timed, recording_thread, asides, filtered_lanes }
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

    /// Whether storing an event drops no other events, whose destructors could run any code.
    pub fn is_unbounded(&self) -> bool {
        self.bound.is_none()
    }

    pub fn guest_lane(&self, index: usize) -> LaneHandle {
        LaneHandle::Guest(self.lanes.lane(index))
    }

    /// Stores an event in a buffer that [is unbounded](Self::is_unbounded). Gives it back if it came too late.
    /// `emitter` remembers the lane's number for the strand.
    #[inline(always)]
    pub fn push_unbounded<E: Event>(
        &self,
        lane: &LaneHandle,
        event: E,
        strand: &RefCell<Rc<Strand>>,
        emitter: &Cell<Option<u32>>,
    ) -> Option<E> {
        lane.with(
            #[inline(always)]
            |Lane { newer: Segment { runs, events }, .. }| {
                if !self.lanes.turns.admit(runs, events.len()) {
                    return Some(event);
                }
                let emitter = emitter.get().unwrap_or_else(|| {
                    let number = events.emitter(&strand.borrow());
                    emitter.set(Some(number));
                    number
                });
                events.push(event, emitter);
                if self.timed {
                    events.stamp_now();
                }
                None
            },
        )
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
        lane.with(|Lane { newer, older, discarded }| {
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
            LogBuilder::interleave(parts, in_turns)
        } else {
            if has_asides {
                in_turns(&mut |_, _| ());
            }
            parts.pop().unwrap_or_default()
        };
        (events.finish(), discarded)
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
