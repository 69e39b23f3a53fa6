//! A cache that emits in every way that `wakeline-core` offers. The name `wakeline` means nothing here.

use wakeline_core::events::ProfileEvent;
use wakeline_core::{Event, emit, emit_with, event_set, marker, next_event_id, region};

/// What a look-up found.
#[derive(Event, Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Lookup {
    Hit { key: u32 },
    Miss { key: u32 },
}

/// A value was computed.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct Computed {
    /// What was asked for.
    pub key: String,
    /// Differs between runs.
    #[event(id)]
    pub id: u64,
}

/// All that the cache emits, apart from regions.
#[event_set]
pub enum CacheEvents {
    Lookup,
    Computed,
    ProfileEvent,
}

/// Gives the square of `key`, from `known` if it is there.
pub fn square(known: &mut Vec<u32>, key: u32) -> u32 {
    let _get = region("square");
    if known.contains(&key) {
        emit(Lookup::Hit { key });
    } else {
        emit(Lookup::Miss { key });
        marker("computing");
        emit_with(|| Computed { key: key.to_string(), id: next_event_id() });
        known.push(key);
    }
    key * key
}
