//! Keeps the ids of observers apart from the ids that the program's own sinks see.
//!
//! An observer is a listener that the environment starts: a trace file or a Kokkos tool. It must not
//! change what the program records, so it takes no part in the count of any other sink. Two recordings
//! can then both have an id 0, and an observer gets a copy of each event with an id that is unique:
//!
//! | The id was drawn | The program's sinks see | Observers see |
//! |---|---|---|
//! | for observers alone, as number `n` | `u64::MAX`, as if nobody had listened | `n` |
//! | for the program's sinks, as number `n` | `n` | `n`, plus 2^32 times the oldest one's serial |

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::sink::{NO_ID, Sink};
use crate::buffer::erased::ErasedEvent;
use crate::event::built_in::*;
use crate::event::traits::AnyEvent;
use crate::tuning::MAX_OPENINGS;
use crate::util::lock;

/// Added to an id of the observers while Wakeline carries it from one event of a pair to the other.
const MARK: u64 = 0x5a << 56;
/// How many ids each sink has before they run into those of the next.
const IDS_PER_SINK: u64 = 1 << 32;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);
/// The latest Records and unended Begins. The second event of a pair may come from another scope than
/// the first, where its id alone does not tell whose count it is from.
static OPENINGS: Mutex<VecDeque<Opening>> = Mutex::new(VecDeque::new());

#[derive(Clone, Copy, PartialEq)]
struct Opening {
    event_type: TypeId,
    id: u64,
    /// The serial of the oldest of the program's sinks that heard it, or 0.
    serial: u64,
}

/// An id for the program's own events, while only observers listen. It has no mark, because the
/// program may put it in events of its own types, which observers get unchanged.
pub(super) fn draw_plain_id() -> u64 {
    NEXT_ID.fetch_add(1, Relaxed)
}

/// An id for a pair that Wakeline emits, and that only observers hear.
pub(super) fn draw_marked_id() -> u64 {
    MARK + draw_plain_id()
}

/// The id of an event that is one half of a pair.
struct PairId {
    id: u64,
    /// The types of the first and of the second event.
    types: [TypeId; 2],
    is_first: bool,
}

impl PairId {
    fn unmarked(&self) -> Option<u64> {
        self.id.checked_sub(MARK).filter(|&id| id < NEXT_ID.load(Relaxed))
    }

    fn for_program(&self) -> u64 {
        self.unmarked().map_or(self.id, |_| NO_ID)
    }

    fn for_observers(&self, sinks: &[Arc<Sink>]) -> u64 {
        if self.id >= IDS_PER_SINK {
            return self.unmarked().unwrap_or(self.id);
        }
        // A sink that hears the pair has counted this id. If none does, `next_event_id` drew it from all.
        let mut own = sinks.iter().filter(|sink| !sink.is_observer());
        let hearer = own.clone().find(|sink| self.types.iter().any(|&it| sink.hears(it)));
        let serial = hearer.or_else(|| own.next()).map_or(0, |sink| sink.serial);
        let here = Opening { event_type: self.types[0], id: self.id, serial };
        let opening = if self.is_first { here.remember() } else { here.recall() };
        opening.serial.wrapping_mul(IDS_PER_SINK) + self.id
    }
}

impl Opening {
    fn remember(self) -> Self {
        let mut openings = lock(&OPENINGS);
        if openings.len() == MAX_OPENINGS {
            openings.pop_front();
        }
        openings.push_back(self);
        self
    }

    /// Finds the first event of a pair, where `self` describes one in the scope of the second.
    fn recall(self) -> Self {
        let mut openings = lock(&OPENINGS);
        // A pair may enter or leave a recording. It is never taken to lead from one to another.
        let crosses = |it: &Self| {
            (it.event_type, it.id) == (self.event_type, self.id) && it.serial.min(self.serial) == 0
        };
        let same_scope = openings.iter().rposition(|it| *it == self);
        match same_scope.or_else(|| openings.iter().rposition(crosses)) {
            // A Record may have several Waits.
            Some(at) if self.event_type == TypeId::of::<Record>() => openings[at],
            Some(at) => openings.remove(at).unwrap_or(self),
            None => self,
        }
    }
}

/// Calls `send` with the event as the program's sinks get it, and as observers get it.
#[inline]
pub(crate) fn with_both_ids(
    event: &dyn ErasedEvent,
    sinks: &[Arc<Sink>],
    send: &dyn Fn(&dyn ErasedEvent, &dyn ErasedEvent),
) {
    let any = event as &dyn AnyEvent;
    let event_type = any.event_type();
    macro_rules! pairs {
        ($($First:ident, $Second:ident;)+) => {$(
            let types = [TypeId::of::<$First>(), TypeId::of::<$Second>()];
            pairs!($First, types, true);
            pairs!($Second, types, false);
        )+};
        ($Half:ident, $types:ident, $is_first:literal) => {
            if event_type == TypeId::of::<$Half>()
                && let Some(half) = any.downcast_ref::<$Half>()
            {
                let id = PairId { id: half.event_id, types: $types, is_first: $is_first };
                let (mut own, mut observed) = (half.clone(), half.clone());
                (own.event_id, observed.event_id) = (id.for_program(), id.for_observers(sinks));
                return send(&own, &observed);
            }
        };
    }
    pairs! {
        BeginParallelFor, EndParallelFor;
        BeginParallelReduce, EndParallelReduce;
        BeginParallelScan, EndParallelScan;
        BeginFence, EndFence;
        BeginDeepCopy, EndDeepCopy;
        Record, Wait;
    }
    send(event, event);
}
