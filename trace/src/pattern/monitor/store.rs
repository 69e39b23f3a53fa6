//! The states of a monitor, in flat lists, with a chained hash table that finds them by key.
//!
//! A wait may have a million states. With a `HashMap` of boxed ones, allocations and cache misses made it ten
//! times as slow as the search. Here the keys of consecutive ids fall into consecutive buckets.

use wakeline_core::internal::growth;

const END: u32 = u32::MAX;

/// Names a state until the next call of [`Store::tidy`].
pub type StateId = u32;

struct Record {
    start: u32,
    len: u32,
    is_alive: bool,
}

/// An entry of the table.
#[derive(Clone, Copy)]
struct Filing {
    key: u32,
    next: u32,
    state: StateId,
    tag: u32,
}

/// A state is a list of words, whose meaning is the caller's.
#[derive(Default)]
pub struct Store {
    records: Vec<Record>,
    words: Vec<u32>,
    filings: Vec<Filing>,
    buckets: Vec<u32>,
    pub alive: usize,
}

impl Store {
    #[inline]
    pub fn words(&self, state: StateId) -> &[u32] {
        let Record { start, len, .. } = self.records[state as usize];
        &self.words[start as usize..][..len as usize]
    }

    #[inline]
    pub fn add(&mut self, words: &[u32]) -> StateId {
        growth::push(
            &mut self.records,
            Record { start: self.words.len() as u32, len: words.len() as u32, is_alive: true },
        );
        words.iter().for_each(|&word| growth::push(&mut self.words, word));
        self.alive += 1;
        self.records.len() as StateId - 1
    }

    /// Returns whether it was alive.
    #[inline]
    pub fn remove(&mut self, state: StateId) -> bool {
        let was_alive = std::mem::take(&mut self.records[state as usize].is_alive);
        self.alive -= usize::from(was_alive);
        was_alive
    }

    #[inline]
    pub fn file(&mut self, key: u32, state: StateId, tag: u32) {
        growth::push(&mut self.filings, Filing { key, next: END, state, tag });
        if self.filings.len() > self.buckets.len() {
            self.buckets = growth::filled(END, 4 * self.filings.len().next_power_of_two());
            (0..self.filings.len()).for_each(|index| self.link(index));
        } else {
            self.link(self.filings.len() - 1);
        }
    }

    #[inline]
    fn link(&mut self, index: usize) {
        let bucket = self.filings[index].key as usize & (self.buckets.len() - 1);
        self.filings[index].next = std::mem::replace(&mut self.buckets[bucket], index as u32);
    }

    /// Adds to `found` each living state that is filed under `key`, with its tag.
    #[inline]
    pub fn find(&mut self, key: u32, found: &mut Vec<(StateId, u32)>) {
        let bucket = key as usize & self.buckets.len().wrapping_sub(1);
        let (mut index, mut previous) = (self.buckets.get(bucket).copied().unwrap_or(END), END);
        while let Some(&Filing { key: own, next, state, tag }) = self.filings.get(index as usize) {
            if own != key {
                previous = index;
            } else if self.records[state as usize].is_alive {
                found.push((state, tag));
                previous = index;
            } else if previous == END {
                self.buckets[bucket] = next;
            } else {
                self.filings[previous as usize].next = next;
            }
            index = next;
        }
    }

    /// Frees the room of the removed states, once they are most of all.
    #[inline]
    pub fn tidy(&mut self) {
        const FEW: usize = 1024;
        if self.records.len() > FEW + 4 * self.alive {
            self.compact();
        }
    }

    #[cold]
    fn compact(&mut self) {
        let old = std::mem::take(self);
        let renumber = |(state, record): (usize, &Record)| {
            record.is_alive.then(|| self.add(old.words(state as StateId)))
        };
        let numbers: Vec<_> = old.records.iter().enumerate().map(renumber).collect();
        for Filing { key, state, tag, .. } in old.filings {
            numbers[state as usize].into_iter().for_each(|state| self.file(key, state, tag));
        }
    }
}
