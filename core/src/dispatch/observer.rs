//! Keeps the ids that observers see apart from those that the program's own sinks see.
//!
//! An *observer* is a listener that the environment starts: a trace file or a Kokkos tool. It must not
//! change what the program records, so it takes no part in the count of any other sink. Two recordings
//! can then both have an id 0, while the observer needs an id for each pair that no other pair has.
//!
//! A pair that Wakeline emits simply has two ids, a [`PairId`]. A pair that the program emits by hand has
//! only the number that the program puts in it. The program's sinks get that number, and observers get this:
//!
//! | The number | Observers see |
//! |---|---|
//! | is 2^31 or more, as `next_event_id` gives while only observers listen | the number |
//! | is lower, and sinks of the program hear the event | the number + 2^32 * (1 + the oldest sink's serial) |
//! | is lower, no such sink hears the event, and some sink has given out ids | the number + 2^32 |
//! | is any other | the number |
//!
//! So observers pair two such events only if one recording would pair them too. If the program carries an id
//! out of its recording, the second half stays unpaired, unless it is emitted in a recording that has that id too.
//! Assertions on the order in a trace file detect both cases, and refuse.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::sink::Sink;
use crate::buffer::erased::ErasedEvent;
use crate::event::built_in::*;
use crate::event::pair::{PairEvent, with_pairs};
use crate::event::traits::AnyEvent;

/// Where the ids start that the program gets while only observers listen. No recording counts that far.
const FIRST_UNRECORDED_ID: u64 = 1 << 31;
/// The distance between the translated ids of one sink and those of the next.
pub const IDS_PER_SINK: u64 = 1 << 32;

static NEXT_OBSERVED_ID: AtomicU64 = AtomicU64::new(0);
static NEXT_UNRECORDED_ID: AtomicU64 = AtomicU64::new(FIRST_UNRECORDED_ID);
/// Whether the program has had an id from the count of one of its own sinks.
static HAS_SINK_IDS: AtomicBool = AtomicBool::new(false);

/// The `event_id` of a pair that Wakeline emits.
#[derive(Clone, Copy)]
pub(crate) struct PairId {
    /// As the program's sinks see it.
    pub own: u64,
    /// As observers see it.
    pub observed: u64,
}

impl PairId {
    /// An id that all see alike.
    pub const fn same(id: u64) -> Self {
        Self { own: id, observed: id }
    }
}

/// A fresh [`PairId::observed`].
pub(super) fn draw_observed_id() -> u64 {
    NEXT_OBSERVED_ID.fetch_add(1, Relaxed)
}

/// What `next_event_id` gives under an observer. `from_sinks` is the id that the program's sinks drew, if any.
pub(super) fn id_for_program(from_sinks: Option<u64>) -> u64 {
    if from_sinks.is_some() {
        HAS_SINK_IDS.store(true, Relaxed);
    }
    from_sinks.unwrap_or_else(|| NEXT_UNRECORDED_ID.fetch_add(1, Relaxed))
}

/// What observers see as the id of a hand-made half of a pair of these `types`, by the table above.
fn translate(id: u64, types: [TypeId; 2], sinks: &[Arc<Sink>]) -> u64 {
    if id >= FIRST_UNRECORDED_ID {
        return id;
    }
    // A sink that hears the pair has counted this id. If none does, `next_event_id` drew it from all.
    let mut own = sinks.iter().filter(|sink| !sink.is_observer());
    let hearer = own.clone().find(|sink| types.iter().any(|&it| sink.hears(it)));
    let multiple = match hearer.or_else(|| own.next()) {
        Some(sink) => sink.serial + 1,
        None => HAS_SINK_IDS.load(Relaxed).into(),
    };
    multiple.wrapping_mul(IDS_PER_SINK) + id
}

/// Calls `send` with a hand-made event as observers get it.
#[inline]
pub(crate) fn with_observed_id(
    event: &dyn ErasedEvent,
    sinks: &[Arc<Sink>],
    send: &dyn Fn(&dyn ErasedEvent),
) {
    let any = event as &dyn AnyEvent;
    let event_type = any.event_type();
    macro_rules! send_if_half {
        ($($($Half:ident),+;)+) => {$($(
            if event_type == TypeId::of::<$Half>()
                && let Some(half) = any.downcast_ref::<$Half>()
            {
                return send(&half.clone().with_id(translate(half.event_id, $Half::TYPES, sinks)));
            }
        )+)+};
    }
    with_pairs!(send_if_half);
    send(event);
}
