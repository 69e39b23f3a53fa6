//! What the threads of one recording agree on without a common lock: the order of their events, the
//! moments at which the recording is cut or ends, and ids.
//!
//! The loom model compiles this file too, so it imports only std and `super::sync`.

use std::mem;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::Waker;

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
        write_number(&mut self.bytes, (position - self.start) as u64);
        write_number(&mut self.bytes, turn - self.turn);
        (self.turn, self.start) = (turn, position);
    }
}

/// Walks the runs of one lane.
struct Reader {
    bytes: Vec<u8>,
    at: usize,
    last_len: u64,
    /// The turn of the next run, or `CLOSED` after the last.
    turn: u64,
}

impl Reader {
    fn new((runs, len): (Runs, usize)) -> Self {
        let last_len = (len - runs.start) as u64;
        let mut reader = Self { bytes: runs.bytes, at: 0, last_len, turn: 0 };
        reader.step();
        reader
    }

    /// Returns the length of the next run, and moves past it.
    #[inline]
    fn step(&mut self) -> u64 {
        let bytes = self.bytes.as_slice();
        if self.at == bytes.len() {
            self.turn = CLOSED;
            return self.last_len;
        }
        let len = read_number(bytes, &mut self.at);
        self.turn += read_number(bytes, &mut self.at);
        len
    }
}

#[inline(always)]
fn write_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline(always)]
fn read_number(bytes: &[u8], at: &mut usize) -> u64 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = bytes[*at];
        *at += 1;
        number |= ((byte & 0x7f) as u64) << shift;
        shift += 7;
        if byte < 0x80 {
            return number;
        }
    }
}

/// Calls `visit` with the lane and the length of each run, in order. Takes each lane's runs and
/// length.
///
/// Turns are consecutive numbers, so runs need no comparing: each is put in its place in a window.
pub fn merge(lanes: Vec<(Runs, usize)>, mut visit: impl FnMut(usize, usize)) {
    const WINDOW: usize = 1024;
    let mut readers: Vec<_> = lanes.into_iter().map(Reader::new).collect();
    while let Some(first) = readers.iter().map(|it| it.turn).min().filter(|&turn| turn < CLOSED) {
        let mut window = [(0_u32, 0_u32); WINDOW];
        for (lane, reader) in readers.iter_mut().enumerate() {
            while reader.turn - first < WINDOW as u64 {
                let place = (reader.turn - first) as usize;
                window[place] = (lane as u32, reader.step() as u32);
            }
        }
        for &(lane, len) in &window {
            if len > 0 {
                visit(lane as usize, len as usize);
            }
        }
    }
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
    /// Whether `with` would wait. That is final only once all other threads are gone.
    #[cfg(windows)]
    #[allow(dead_code, reason = "only trace files ask")]
    pub fn is_locked(&self) -> bool {
        self.locked.load(Acquire)
    }

    /// Lends the value to `write`, once no other thread has it.
    #[inline(always)]
    pub fn with<R>(&self, write: impl FnOnce(&mut T) -> R) -> R {
        self.lock().with(write)
    }

    #[inline(always)]
    fn lock(&self) -> Locked<'_, T> {
        while self.locked.compare_exchange(false, true, Acquire, Relaxed).is_err() {
            yield_now();
        }
        Locked(self)
    }
}

struct Locked<'a, T>(&'a SharedLane<T>);

impl<T> Locked<'_, T> {
    #[inline(always)]
    fn with<R>(&mut self, write: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: only `lock` makes this guard, after it has taken the lock, and the guard is borrowed
        // mutably until `write` is over.
        write(unsafe { &mut *self.0.value.with_mut(|value| value) })
    }
}

impl<T> Drop for Locked<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.locked.store(false, Release);
    }
}

/// The lanes of one recording. A writer calls [`Turns::admit`] while it holds its lane, and
/// [`wake_waiter`](Self::wake_waiter) once it has let the lane go.
pub struct Lanes<T> {
    pub turns: Turns,
    lanes: Mutex<Vec<Option<Arc<SharedLane<T>>>>>,
    has_waiter: AtomicBool,
    waiter: Mutex<Option<Waker>>,
}

impl<T: Default> Lanes<T> {
    pub fn new() -> Self {
        let (lanes, has_waiter, waiter) = Default::default();
        Self { turns: Turns(AtomicU64::new(1)), lanes, has_waiter, waiter }
    }

    pub fn lane(&self, index: usize) -> Arc<SharedLane<T>> {
        let mut lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        if lanes.len() <= index {
            lanes.resize(index + 1, None);
        }
        Arc::clone(lanes[index].get_or_insert_with(|| Arc::new(SharedLane::default())))
    }

    /// Shows `take` every lane at one moment, so that it gets no event without those before it. `also`
    /// runs at that same moment. The next event that `take` has not seen wakes `waiter`.
    pub fn cut<R>(
        &self,
        waiter: Option<&Waker>,
        mut take: impl FnMut(&mut T),
        also: impl FnOnce() -> R,
    ) -> R {
        // Cloning and dropping a waker runs an executor's code, so no lane is held meanwhile.
        let waiter = waiter.cloned();
        let has_waiter = waiter.is_some();
        let _earlier = self.replace_waiter(waiter);
        if has_waiter {
            self.has_waiter.store(true, Release);
        }
        let lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut held: Vec<_> = lanes.iter().flatten().map(|lane| lane.lock()).collect();
        held.iter_mut().for_each(|lane| lane.with(&mut take));
        also()
    }

    /// Wakes whoever has asked for the next event.
    #[inline(always)]
    pub fn wake_waiter(&self) {
        if self.has_waiter.load(Relaxed) {
            self.wake();
        }
    }

    #[cold]
    fn wake(&self) {
        if self.has_waiter.swap(false, Acquire)
            && let Some(waiter) = self.replace_waiter(None)
        {
            waiter.wake();
        }
    }

    fn replace_waiter(&self, new: Option<Waker>) -> Option<Waker> {
        mem::replace(&mut self.waiter.lock().unwrap_or_else(PoisonError::into_inner), new)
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
