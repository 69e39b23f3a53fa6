//! Where a running recording keeps its events: a lane for each thread.

use std::cell::{OnceCell, RefCell};
use std::mem;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::order::{Lanes, Runs, SharedLane, merge};
use crate::event::{Event, EventSet};
use crate::trace::strand::Strand;
use crate::trace::{Trace, TraceBuilder};

#[derive(Default)]
struct Segment {
    runs: Runs,
    events: TraceBuilder,
}

/// One thread's events.
#[derive(Default)]
pub(super) struct Lane {
    newer: Segment,
    /// A bounded recording fills `newer` to the bound, then lets this one go to make room.
    older: Segment,
    let_go: u64,
}

/// The lane of the thread that will finish the recording, which therefore needs no lock.
pub(super) type HomeLane = Rc<RefCell<Lane>>;

/// A thread's way to its lane.
pub(super) enum LaneHandle {
    Home(HomeLane),
    Guest(Arc<SharedLane<Lane>>),
}

pub(super) struct Store {
    lanes: Lanes<Lane>,
    bound: Option<usize>,
    pub timed: bool,
}

impl Store {
    pub fn new(bound: Option<usize>, timed: bool) -> Self {
        Self { lanes: Lanes::new(), bound, timed }
    }

    /// Whether storing an event neither reads the clock nor drops other events.
    pub fn is_plain(&self) -> bool {
        self.bound.is_none() && !self.timed
    }

    pub fn guest_lane(&self, index: usize) -> LaneHandle {
        LaneHandle::Guest(self.lanes.lane(index))
    }

    /// Stores an event in a store that [is plain](Self::is_plain). Gives it back if it came too late.
    /// `emitter` remembers the lane's number for `strand`.
    #[inline(always)]
    pub fn push_plain<E: Event>(
        &self,
        lane: &LaneHandle,
        event: E,
        strand: &Strand,
        emitter: &OnceCell<u32>,
    ) -> Option<E> {
        lane.with(
            #[inline(always)]
            |Lane { newer: Segment { runs, events }, .. }| {
                if !self.lanes.turns.admit(runs, events.len()) {
                    return Some(event);
                }
                let emitter = *emitter.get_or_init(|| events.emitter(strand));
                events.push(event, emitter);
                None
            },
        )
    }

    /// Stores the one event that `push` adds.
    pub fn push(
        &self,
        lane: &LaneHandle,
        time: Option<Instant>,
        push: impl FnOnce(&mut TraceBuilder),
    ) {
        // Dropped after the lane is released, since an event's destructor may emit.
        let mut oldest = None;
        lane.with(|Lane { newer, older, let_go }| {
            if self.bound.is_some_and(|bound| newer.events.len() >= bound) {
                *let_go += older.events.len() as u64;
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

    /// Refuses further events, and takes those of the guests.
    pub fn close(&self) -> Vec<Lane> {
        self.lanes.close()
    }

    pub fn trace<S: EventSet + ?Sized>(&self, lanes: Vec<Lane>, unscoped: u64) -> Trace<S> {
        let let_go = lanes.iter().map(|lane| lane.let_go).sum();
        let (runs, mut parts): (Vec<_>, Vec<_>) = lanes
            .into_iter()
            .flat_map(|lane| [lane.older, lane.newer])
            .filter(|segment| segment.events.len() > 0)
            .map(|Segment { runs, events }| ((runs, events.len()), events))
            .unzip();
        let events = match parts.len() {
            0 | 1 => parts.pop().unwrap_or_default(),
            _ => TraceBuilder::interleave(parts, |take| merge(runs, take)),
        };
        events.finish(unscoped).keep_last(self.bound.unwrap_or(usize::MAX), let_go)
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
