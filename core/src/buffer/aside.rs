//! Keeps events that a recording is not meant to hold, but that could make an assertion on it fail.
//!
//! These events are *set aside*. They are ordered together with the recorded events, so each has its place
//! among those. Past the limits in `tuning` only their types are kept, and an assertion on such a type
//! is refused.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::mem;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::log::{EventLog, LogBuilder};
use super::order::{Runs, SharedLane, Turns};
use crate::context::thread_info::ThreadInfo;
use crate::event::traits::Event;
use crate::tuning::{ASIDE_ROOM_AT_ONCE, MAX_ASIDE_EVENTS, MAX_ASIDE_LANES, MAX_ASIDE_OF_ONE_TYPE};
use crate::util::lock;

/// Why events were set aside.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AsideReason {
    /// A thread or task outside the recording's scope emitted them.
    Unscoped,
    /// The filter could not tell whether they were emitted on behalf of its region.
    Unplaced,
    /// The filter refused them.
    Dropped,
    /// They submit a graph, whose nodes emit no events of their own.
    Graph,
}

/// A place between two events of a recording.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    /// The position of the event after it.
    pub before: u32,
    /// Orders the missing events of one place.
    pub rank: u32,
}

/// What the events of one lane have in common.
#[derive(Clone)]
pub struct Source {
    /// Why they were set aside.
    pub reason: AsideReason,
    /// The thread that emitted them, if it had no scope.
    pub emitter: Option<Arc<ThreadInfo>>,
    /// For a graph's submissions: its id, and a Begin for each of its nodes.
    pub graph: Option<(u64, Arc<EventLog>)>,
}

/// The events that one source set aside in a finished recording.
#[derive(Clone)]
pub struct SetAside {
    /// Where they came from, and why they are here.
    pub source: Source,
    /// The events, in the order of their emission.
    pub events: Arc<EventLog>,
    /// One for each event.
    pub slots: Vec<Slot>,
    /// The paths of the types of which some events were not kept.
    pub overflow: Vec<&'static str>,
}

#[derive(Default)]
pub(crate) struct AsideLane {
    runs: Runs,
    events: LogBuilder,
    room: usize,
    /// The paths of the types of which some events were not kept.
    overflow: Vec<&'static str>,
}

impl AsideLane {
    fn note_overflow(&mut self, path: &'static str) {
        if !self.overflow.contains(&path) {
            self.overflow.push(path);
        }
    }
}

pub(crate) type LaneRef = Arc<SharedLane<AsideLane>>;

/// A reason, the address of a thread's description, and a graph.
type Key = (AsideReason, usize, Option<u64>);

#[derive(Default)]
struct LanesBySource {
    /// In the order of their first events.
    lanes: Vec<(Source, LaneRef)>,
    known: HashMap<Key, usize>,
}

#[derive(Default)]
pub(crate) struct Asides {
    lanes: Mutex<LanesBySource>,
    room_given: AtomicUsize,
}

impl Asides {
    /// The lane for these events. Once there are too many, new sources share one for each reason.
    pub fn lane(&self, mut source: Source) -> LaneRef {
        let key = |Source { reason, emitter, graph }: &Source| {
            let emitter = emitter.as_ref().map_or(0, |thread| Arc::as_ptr(thread).addr());
            (*reason, emitter, graph.as_ref().map(|(id, _)| *id))
        };
        let LanesBySource { lanes, known } = &mut *lock(&self.lanes);
        let mut nodes = None;
        if lanes.len() >= MAX_ASIDE_LANES && !known.contains_key(&key(&source)) {
            (source.emitter, nodes) = (None, source.graph.take());
        }
        let at = *known.entry(key(&source)).or_insert_with(|| {
            lanes.push((source, LaneRef::default()));
            lanes.len() - 1
        });
        if let Some((_, nodes)) = nodes {
            let paths = nodes.columns.iter().map(|column| column.path);
            lanes[at].1.with(|lane| paths.for_each(|path| lane.note_overflow(path)));
        }
        Arc::clone(&lanes[at].1)
    }

    /// Gives the event back if no more of its type will be kept in this lane.
    #[inline]
    pub fn push<E: Event>(&self, lane: &LaneRef, turns: &Turns, event: E) -> Option<E> {
        lane.with(
            #[inline(always)]
            |lane| {
                if !self.admit(lane, turns, TypeId::of::<E>(), type_name::<E>()) {
                    return Some(event);
                }
                lane.events.push(event, 0);
                None
            },
        )
    }

    /// Gives the next event of `lane` its turn, if there is room for it and the recording still runs.
    #[inline]
    fn admit(
        &self,
        lane: &mut AsideLane,
        turns: &Turns,
        event_type: TypeId,
        path: &'static str,
    ) -> bool {
        if lane.room == 0 && self.room_given.load(Relaxed) < MAX_ASIDE_EVENTS {
            lane.room = lane.events.len().clamp(1, ASIDE_ROOM_AT_ONCE);
            self.room_given.fetch_add(lane.room, Relaxed);
        }
        let is_full = lane.events.len() >= MAX_ASIDE_OF_ONE_TYPE
            && lane.events.count_of(event_type) == MAX_ASIDE_OF_ONE_TYPE;
        if lane.room == 0 || is_full {
            lane.note_overflow(path);
            return false;
        }
        lane.room -= 1;
        turns.admit(&mut lane.runs, lane.events.len())
    }

    /// Takes the events so far. A lane keeps the list of its overflowed types, so the latest cut has them all.
    pub fn cut(&self) -> Vec<ClosedLane> {
        let cut = |(source, lane): &(Source, LaneRef)| {
            lane.with(|AsideLane { runs, events, overflow, .. }| {
                (!events.is_empty() || !overflow.is_empty()).then(|| {
                    let (runs, events) = (mem::take(runs), mem::take(events));
                    let lane = AsideLane { runs, events, room: 0, overflow: overflow.clone() };
                    ClosedLane { source: source.clone(), lane, slots: Vec::new() }
                })
            })
        };
        lock(&self.lanes).lanes.iter().filter_map(cut).collect()
    }

    /// Takes the lanes. The recording's turns are closed already.
    pub fn close(&self) -> Vec<ClosedLane> {
        let LanesBySource { lanes, .. } = mem::take(&mut *lock(&self.lanes));
        let close = |(source, lane): (_, LaneRef)| ClosedLane {
            source,
            lane: lane.with(mem::take),
            slots: Vec::new(),
        };
        lanes.into_iter().map(close).collect()
    }
}

pub(crate) struct ClosedLane {
    source: Source,
    lane: AsideLane,
    /// One for each event, once the lanes have been merged.
    pub slots: Vec<Slot>,
}

impl ClosedLane {
    pub fn take_runs(&mut self) -> (Runs, usize) {
        (mem::take(&mut self.lane.runs), self.lane.events.len())
    }

    pub fn finish(self) -> SetAside {
        let Self { source, lane: AsideLane { events, overflow, .. }, slots } = self;
        SetAside { source, events: Arc::new(events.finish()), slots, overflow }
    }
}
