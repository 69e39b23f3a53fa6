//! Numbers the distinct values of a capture, so that the search compares only integers.

use std::hash::{Hash, Hasher};

use wakeline_core::internal::growth;

use crate::tuning::{VALUES_IN_CACHE, VALUES_PER_BUCKET};

const END: u32 = u32::MAX;

/// A chained hash table. Unlike `HashMap` it needs neither `Eq` nor `Hash` of its values, and it
/// keeps consecutive integers in consecutive buckets, so millions of ids stay in the cache.
///
/// Values enter as drafts, and are looked up many at a time, so that their cache misses overlap.
pub(super) struct Interner<T> {
    /// The distinct values, then the drafts.
    pub values: Vec<T>,
    /// For each distinct value, its hash and the next value in its bucket.
    links: Vec<(u32, u32)>,
    buckets: Vec<Bucket>,
    /// For each draft, its hash and later its id.
    scratch: Vec<u32>,
    /// The id after the last that was found. Ends mostly come in the order of their Begins.
    expected: usize,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    /// The newest value, unless `summary` is 0.
    head: u32,
    /// One bit of each value's hash, so that a new value seldom has to walk the chain.
    summary: u32,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let (values, links, buckets, scratch, expected) = Default::default();
        Self { values, links, buckets, scratch, expected }
    }
}

impl<T: PartialEq> Interner<T> {
    /// Replaces the number of a draft, in each `stride`th of `ids`, by the id of its value. Returns
    /// how many unequal values of the same hash were compared.
    pub fn settle(&mut self, hash: fn(&T) -> u32, ids: &mut [u32], stride: usize) -> u64 {
        let (first, mut comparisons) = (self.links.len(), 0);
        if self.values.len() > VALUES_PER_BUCKET * self.buckets.len() {
            self.buckets = growth::filled(Bucket::default(), self.values.len().next_power_of_two());
            (0..first as u32).for_each(|id| self.link(id));
        }
        self.scratch.clear();
        self.scratch.extend(self.values[first..].iter().map(hash));
        if first > VALUES_IN_CACHE && !self.is_expected(first) {
            self.warm();
        }
        for draft in first..self.values.len() {
            let id = if self.is_expected(draft) {
                self.expected as u32
            } else {
                self.look_up(draft, self.scratch[draft - first], &mut comparisons)
            };
            (self.scratch[draft - first], self.expected) = (id, id as usize + 1);
        }
        self.values.truncate(self.links.len());
        ids.iter_mut().step_by(stride).for_each(|id| *id = self.scratch[*id as usize - first]);
        comparisons
    }

    #[inline]
    fn is_expected(&self, draft: usize) -> bool {
        self.expected < self.links.len()
            && self.values.get(draft) == Some(&self.values[self.expected])
    }

    /// The id of the value that equals a draft, which is added if there is none.
    #[inline]
    fn look_up(&mut self, draft: usize, hash: u32, comparisons: &mut u64) -> u32 {
        let Bucket { head, summary } = *self.bucket(hash);
        let value = &self.values[draft];
        let mut id = if summary & summary_bit(hash) == 0 { END } else { head };
        while id != END {
            let (known_hash, next) = self.links[id as usize];
            if known_hash == hash {
                if self.values[id as usize] == *value {
                    return id;
                }
                *comparisons += 1;
            }
            id = next;
        }
        let id = self.links.len() as u32;
        // A NaN will never be found again, so NaNs are spread out rather than piled in one bucket.
        growth::push(&mut self.links, (if T::eq(value, value) { hash } else { id }, END));
        self.values.swap(id as usize, draft);
        self.link(id);
        id
    }

    /// Reads what the lookups of the drafts will read, in a loop without branches.
    fn warm(&self) {
        let next_of_head = |&hash: &u32| {
            let Bucket { head, summary } = self.buckets[hash as usize & (self.buckets.len() - 1)];
            self.links[(head * u32::from(summary & summary_bit(hash) != 0)) as usize].1
        };
        std::hint::black_box(self.scratch.iter().map(next_of_head).fold(0, u32::wrapping_add));
    }

    #[inline]
    fn link(&mut self, id: u32) {
        let hash = self.links[id as usize].0;
        let bucket = self.bucket(hash);
        let next = if bucket.summary == 0 { END } else { bucket.head };
        *bucket = Bucket { head: id, summary: bucket.summary | summary_bit(hash) };
        self.links[id as usize].1 = next;
    }

    #[inline]
    fn bucket(&mut self, hash: u32) -> &mut Bucket {
        let mask = self.buckets.len() - 1;
        &mut self.buckets[hash as usize & mask]
    }
}

#[inline]
fn summary_bit(hash: u32) -> u32 {
    1 << (hash >> 27)
}

pub(super) fn hash<T: Hash>(value: &T) -> u32 {
    let mut hasher = Folding(0);
    value.hash(&mut hasher);
    // The low byte is kept as it is, and the rest picks where its run of buckets starts.
    ((mix(hasher.0 >> 8) >> 32) as u32).wrapping_add(u32::from(hasher.0 as u8))
}

#[inline]
fn mix(word: u64) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let product = word.wrapping_mul(ODD);
    (product ^ (product >> 32)).wrapping_mul(ODD)
}

/// Folds words so that a single integer hashes to itself.
struct Folding(u64);

impl Hasher for Folding {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            self.write_u64(chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0) ^ word;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
