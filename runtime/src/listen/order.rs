//! What the threads of one recording agree on without a common lock: the order of their events, the
//! moment at which the recording ends, and ids.
//!
//! The loom model compiles this file too, so it imports only std and `super::sync`.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{iter, mem};

use super::sync::{Arc, AtomicBool, AtomicU64, Mutex, UnsafeCell, yield_now};

const CLOSED: u64 = 1 << 63;

/// Numbers the runs of events that one lane stores with no other lane in between.
///
/// If an event happens before one in another lane, coherence makes the later one read the earlier
/// one's turn or a higher number. Turns are never shared, so it gets a higher turn. A lane that
/// still holds the latest turn pays only a load.
#[repr(align(128))]
pub struct Turns(AtomicU64);

impl Turns {
    /// Gives a place to the event that will be number `position` of the lane that keeps `runs`.
    /// Returns false if the recording has ended.
    #[inline]
    pub fn admit(&self, runs: &mut Runs, position: usize) -> bool {
        self.0.load(Relaxed) == runs.turn || self.begin_run(runs, position)
    }

    fn begin_run(&self, runs: &mut Runs, position: usize) -> bool {
        let turn = self.0.fetch_add(1, Relaxed) + 1;
        if turn < CLOSED {
            runs.begin(turn, position);
        }
        turn < CLOSED
    }
}

/// The turns of one lane. Under contention every event is a run, so they are stored as
/// variable-length differences.
#[derive(Default)]
pub struct Runs {
    turn: u64,
    start: usize,
    /// For each run: the length of the run before it, then the distance from that run's turn.
    bytes: Vec<u8>,
}

impl Runs {
    fn begin(&mut self, turn: u64, position: usize) {
        for mut number in [(position - self.start) as u64, turn - self.turn] {
            while number >= 0x80 {
                self.bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            self.bytes.push(number as u8);
        }
        (self.turn, self.start) = (turn, position);
    }

    /// The turn and length of each run in a lane of `len` events.
    fn decode(self, len: usize) -> impl Iterator<Item = (u64, usize)> {
        let mut bytes = self.bytes.into_iter();
        let mut number = move || {
            let mut number = 0;
            for (place, byte) in bytes.by_ref().enumerate() {
                number |= u64::from(byte & 0x7f) << (7 * place);
                if byte < 0x80 {
                    return Some(number);
                }
            }
            None
        };
        number();
        let mut turn = 0;
        iter::from_fn(move || {
            turn += number()?;
            Some((turn, number().map_or(len - self.start, |length| length as usize)))
        })
    }
}

/// For each event in order, the index of its lane. Takes each lane's runs and length.
pub fn merge(lanes: impl IntoIterator<Item = (Runs, usize)>) -> impl Iterator<Item = usize> {
    let mut lanes: Vec<_> = lanes.into_iter().map(|(runs, len)| runs.decode(len)).collect();
    let count = lanes.len();
    let mut next_run =
        move |lane: usize| lanes[lane].next().map(|(turn, len)| Reverse((turn, lane, len)));
    let mut heads: BinaryHeap<_> = (0..count).filter_map(&mut next_run).collect();
    let runs = iter::from_fn(move || {
        let mut head = heads.peek_mut()?;
        let Reverse((_, lane, len)) = *head;
        match next_run(lane) {
            Some(next) => *head = next,
            None => _ = PeekMut::pop(head),
        }
        Some(iter::repeat_n(lane, len))
    });
    runs.flatten()
}

/// A lane that `close` can take from under its thread. No two share a cache line.
///
/// That is nearly the only time that its lock is contended, so it spins, and unlocks with a plain
/// store where a mutex would need a second locked instruction.
#[derive(Default)]
#[repr(align(128))]
pub struct SharedLane<T> {
    locked: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `with` gives the value to one thread at a time.
unsafe impl<T: Send> Sync for SharedLane<T> {}

impl<T> SharedLane<T> {
    #[inline(always)]
    pub fn with<R>(&self, write: impl FnOnce(&mut T) -> R) -> R {
        struct Unlock<'a>(&'a AtomicBool);

        impl Drop for Unlock<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.store(false, Release);
            }
        }

        while self.locked.compare_exchange(false, true, Acquire, Relaxed).is_err() {
            yield_now();
        }
        let _unlock = Unlock(&self.locked);
        // SAFETY: this thread has just taken the lock, and keeps it until `write` is over.
        write(unsafe { &mut *self.value.with_mut(|value| value) })
    }
}

/// The lanes of one recording. A writer calls [`Turns::admit`] while it holds its lane.
pub struct Lanes<T> {
    pub turns: Turns,
    lanes: Mutex<Vec<Option<Arc<SharedLane<T>>>>>,
}

impl<T: Default> Lanes<T> {
    pub fn new() -> Self {
        Self { turns: Turns(AtomicU64::new(1)), lanes: Mutex::new(Vec::new()) }
    }

    pub fn lane(&self, index: usize) -> Arc<SharedLane<T>> {
        let mut lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        if lanes.len() <= index {
            lanes.resize(index + 1, None);
        }
        Arc::clone(lanes[index].get_or_insert_with(|| Arc::new(SharedLane::default())))
    }

    /// Ends the recording for all lanes at once: whatever happens after a refused event is refused
    /// too, and every admitted event is in the result.
    pub fn close(&self) -> Vec<T> {
        self.turns.0.fetch_or(CLOSED, Relaxed);
        let lanes = mem::take(&mut *self.lanes.lock().unwrap_or_else(PoisonError::into_inner));
        lanes.iter().flatten().map(|lane| lane.with(mem::take)).collect()
    }
}

/// The lowest id that none of the counters has given out, unless there are no counters.
///
/// Each listener has its own, so a recording counts from 0 unless it shares events with an older
/// listener, and no listener sees an id twice.
pub fn draw_id<'a>(counters: impl Iterator<Item = &'a AtomicU64> + Clone) -> Option<u64> {
    loop {
        let id = counters.clone().map(|counter| counter.load(Relaxed)).max()?;
        if counters.clone().all(|counter| counter.fetch_max(id + 1, Relaxed) <= id) {
            return Some(id);
        }
    }
}
