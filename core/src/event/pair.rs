//! The built-in events that come in pairs, which an `event_id` ties together.

use std::any::TypeId;

use super::built_in::*;
use super::traits::Event;

/// One half of a pair: a Begin or its End, or a [`Record`] or a [`Wait`] for it.
#[doc(hidden)]
pub trait PairEvent: Event + Default {
    /// The types of both halves.
    const TYPES: [TypeId; 2];

    /// The same event with this `event_id`.
    fn with_id(self, event_id: u64) -> Self;
}

/// Calls the macro `$callback` with the list of all pairs.
macro_rules! with_pairs {
    ($callback:ident) => {
        $callback! {
            BeginParallelFor, EndParallelFor;
            BeginParallelReduce, EndParallelReduce;
            BeginParallelScan, EndParallelScan;
            BeginFence, EndFence;
            BeginDeepCopy, EndDeepCopy;
            Record, Wait;
        }
    };
}
pub(crate) use with_pairs;

macro_rules! implement {
    ($($First:ident, $Second:ident;)+) => {$(
        implement!($First in $First, $Second);
        implement!($Second in $First, $Second);
    )+};
    ($Half:ident in $First:ident, $Second:ident) => {
        impl PairEvent for $Half {
            const TYPES: [TypeId; 2] = [TypeId::of::<$First>(), TypeId::of::<$Second>()];

            #[inline]
            fn with_id(mut self, event_id: u64) -> Self {
                self.event_id = event_id;
                self
            }
        }
    };
}

with_pairs!(implement);
