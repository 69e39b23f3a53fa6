//! Keeps events that a recording is not meant to hold, but that could make an assertion on it fail.
//!
//! They take turns with the recorded events, so each has its place among those. Past the limits
//! below only their types are kept, and an assertion on such a type is refused.

use std::any::type_name;
use std::mem;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::lock;
use super::order::{Runs, SharedLane, Turns};
use crate::event::Event;
use crate::events::GraphSubmit;
use crate::trace::evidence::{Cause, Gap, Lacks, Slot, Stray, ThreadInfo, Types};
use crate::trace::{Map, Trace, TraceBuilder};

const MOST_OF_ONE_TYPE_IN_A_LANE: usize = 1 << 14;
const MOST_EVENTS: usize = 1 << 18;
const MOST_LANES: usize = 1 << 14;
/// A lane takes room for as many events as it has, but for no more than this at a time.
const ROOM_AT_ONCE: usize = 64;

/// What the events of one lane have in common.
pub(super) struct Source {
    pub cause: Cause,
    /// The thread that emitted them, if it had no scope.
    pub emitter: Option<Arc<ThreadInfo>>,
    /// For a graph's submissions: its id, and a Begin for each of its nodes.
    pub graph: Option<(u64, Trace)>,
}

#[derive(Default)]
pub(super) struct AsideLane {
    runs: Runs,
    events: TraceBuilder,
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

pub(super) type LaneRef = Arc<SharedLane<AsideLane>>;

/// A cause, the address of a thread's description, and a graph.
type Key = (Cause, usize, Option<u64>);

#[derive(Default)]
struct Lanes {
    /// In the order of their first events.
    lanes: Vec<(Source, LaneRef)>,
    known: Map<Key, usize>,
}

#[derive(Default)]
pub(super) struct Asides {
    lanes: Mutex<Lanes>,
    room_given: AtomicUsize,
}

impl Asides {
    /// The lane for these events. Once there are too many, new sources share one for each cause.
    pub fn lane(&self, mut source: Source) -> LaneRef {
        let key = |Source { cause, emitter, graph }: &Source| {
            let emitter = emitter.as_ref().map_or(0, |thread| Arc::as_ptr(thread).addr());
            (*cause, emitter, graph.as_ref().map(|(id, _)| *id))
        };
        let Lanes { lanes, known } = &mut *lock(&self.lanes);
        let mut nodes = None;
        if lanes.len() >= MOST_LANES && !known.contains_key(&key(&source)) {
            (source.emitter, nodes) = (None, source.graph.take());
        }
        let at = *known.entry(key(&source)).or_insert_with(|| {
            lanes.push((source, LaneRef::default()));
            lanes.len() - 1
        });
        if let Some((_, nodes)) = nodes {
            let paths = (0..nodes.len()).map(|index| nodes.stored_path(index));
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
                if lane.room == 0 && self.room_given.load(Relaxed) < MOST_EVENTS {
                    lane.room = lane.events.len().clamp(1, ROOM_AT_ONCE);
                    self.room_given.fetch_add(lane.room, Relaxed);
                }
                let is_full = lane.events.len() >= MOST_OF_ONE_TYPE_IN_A_LANE
                    && lane.events.count_of::<E>() == MOST_OF_ONE_TYPE_IN_A_LANE;
                if lane.room == 0 || is_full {
                    lane.note_overflow(type_name::<E>());
                    return Some(event);
                } else if !turns.admit(&mut lane.runs, lane.events.len()) {
                    return Some(event);
                }
                lane.room -= 1;
                lane.events.push(event, 0);
                None
            },
        )
    }

    /// Takes the lanes. The recording's turns are closed already.
    pub fn close(&self) -> Vec<ClosedLane> {
        let Lanes { lanes, .. } = mem::take(&mut *lock(&self.lanes));
        let close = |(source, lane): (_, LaneRef)| ClosedLane {
            source,
            lane: lane.with(mem::take),
            slots: Vec::new(),
        };
        lanes.into_iter().map(close).collect()
    }
}

pub(super) struct ClosedLane {
    source: Source,
    lane: AsideLane,
    /// One for each event, once the lanes have been merged.
    pub slots: Vec<Slot>,
}

impl ClosedLane {
    pub fn take_runs(&mut self) -> (Runs, usize) {
        (mem::take(&mut self.lane.runs), self.lane.events.len())
    }

    /// `recorder` is the thread that started the recording.
    pub fn into_gaps(self, recorder: Option<&Arc<ThreadInfo>>) -> impl Iterator<Item = Gap> {
        let Self { source: Source { cause, emitter, graph }, mut lane, mut slots } = self;
        let stray =
            emitter.zip(recorder.cloned()).map(|(emitter, recorder)| Stray { emitter, recorder });
        let has_lost_submits = lane.overflow.contains(&type_name::<GraphSubmit>());
        if cause == Cause::Graph {
            lane.overflow.retain(|path| *path != type_name::<GraphSubmit>());
        }
        let known = match graph {
            Some((_, samples)) if has_lost_submits || !slots.is_empty() => {
                slots.retain(|_| !has_lost_submits);
                Some(Lacks::Like { samples, unknown: &["event_id"], slots })
            }
            _ if cause == Cause::Graph || slots.is_empty() => None,
            _ => Some(Lacks::Events { events: lane.events.finish(None), slots }),
        };
        let lost = lane.overflow.into_iter().map(|path| Lacks::Any(Types::One(path)));
        known
            .into_iter()
            .chain(lost)
            .map(move |it| Gap { stray: stray.clone(), ..Gap::new(cause, it) })
    }
}
