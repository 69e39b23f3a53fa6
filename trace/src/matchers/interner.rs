//! Numbers the distinct values of a capture, so that the search compares only integers.

use std::hash::{Hash, Hasher};

use wakeline_core::internal::growth;

use crate::tuning::{SPARE_BUCKETS, VALUES_IN_CACHE, VALUES_PER_BUCKET};

const END: u32 = u32::MAX;

/// A chained hash table that gives each distinct value an id. Unlike `HashMap`, it needs neither
/// `Eq` nor `Hash` of its values. It also keeps consecutive integers in consecutive buckets, so
/// that ids which count up are found without cache misses.
///
/// A value is first pushed as *pending*, and pending values are then looked up in a batch. With
/// scattered values each look-up misses the cache, and only misses that are issued together
/// overlap.
pub(super) struct Interner<T> {
    /// The distinct values, by id, and then the pending ones.
    pub values: Vec<T>,
    /// For each distinct value, its hash and the next value in its bucket.
    links: Vec<(u32, u32)>,
    buckets: Vec<Bucket>,
    /// For each pending value, first its hash and then its id.
    scratch: Vec<u32>,
    /// The id after the last one that was found, which is tried before any hashing. Ends mostly
    /// come in the order of their Begins.
    predicted: usize,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    /// The id of the newest value in the chain. It means nothing if `hash_bits` is 0.
    head: u32,
    /// A Bloom filter with one bit for each value, so that a new value seldom has to walk the
    /// chain.
    hash_bits: u32,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let (values, links, buckets, scratch, predicted) = Default::default();
        Self { values, links, buckets, scratch, predicted }
    }
}

impl<T> Interner<T> {
    pub fn distinct(&self) -> &[T] {
        &self.values[..self.links.len()]
    }
}

impl<T: PartialEq> Interner<T> {
    /// Looks up all pending values. Every `stride`th element of `ids` holds the index of one in
    /// `values`, and is replaced by its id. Returns how many unequal values of the same hash were
    /// compared, for the work budget.
    pub fn assign_ids(&mut self, hash: fn(&T) -> u32, ids: &mut [u32], stride: usize) -> u64 {
        let (first, mut comparisons) = (self.links.len(), 0);
        // While the table fits the cache, a mispredicted step along a chain costs more than a spare bucket.
        let wanted = self.values.len().max((SPARE_BUCKETS * first).min(VALUES_IN_CACHE));
        if wanted > VALUES_PER_BUCKET * self.buckets.len() {
            self.buckets = growth::filled(Bucket::default(), wanted.next_power_of_two());
            (0..first as u32).for_each(|id| self.link(id));
        }
        self.scratch.clear();
        self.scratch.extend(self.values[first..].iter().map(hash));
        if first > VALUES_IN_CACHE && !self.is_predicted(first) {
            self.prefetch();
        }
        for pending in first..self.values.len() {
            let id = if self.is_predicted(pending) {
                self.predicted as u32
            } else {
                self.look_up(pending, self.scratch[pending - first], &mut comparisons)
            };
            (self.scratch[pending - first], self.predicted) = (id, id as usize + 1);
        }
        self.values.truncate(self.links.len());
        ids.iter_mut().step_by(stride).for_each(|id| *id = self.scratch[*id as usize - first]);
        comparisons
    }

    #[inline]
    fn is_predicted(&self, pending: usize) -> bool {
        self.predicted < self.links.len()
            && self.values.get(pending) == Some(&self.values[self.predicted])
    }

    /// The id of the value at the index `pending`. A value that is new gets the next id.
    #[inline]
    fn look_up(&mut self, pending: usize, hash: u32, comparisons: &mut u64) -> u32 {
        let Bucket { head, hash_bits } = *self.bucket(hash);
        let value = &self.values[pending];
        let mut id = if hash_bits & hash_bit(hash) == 0 { END } else { head };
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
        self.values.swap(id as usize, pending);
        self.link(id);
        id
    }

    /// Loads the memory that the look-ups of the pending values will read. The loop has no
    /// branches, so that its cache misses overlap.
    fn prefetch(&self) {
        let next_of_head = |&hash: &u32| {
            let Bucket { head, hash_bits } = self.buckets[hash as usize & (self.buckets.len() - 1)];
            self.links[(head * u32::from(hash_bits & hash_bit(hash) != 0)) as usize].1
        };
        std::hint::black_box(self.scratch.iter().map(next_of_head).fold(0, u32::wrapping_add));
    }

    #[inline]
    fn link(&mut self, id: u32) {
        let hash = self.links[id as usize].0;
        let bucket = self.bucket(hash);
        let next = if bucket.hash_bits == 0 { END } else { bucket.head };
        *bucket = Bucket { head: id, hash_bits: bucket.hash_bits | hash_bit(hash) };
        self.links[id as usize].1 = next;
    }

    #[inline]
    fn bucket(&mut self, hash: u32) -> &mut Bucket {
        let mask = self.buckets.len() - 1;
        &mut self.buckets[hash as usize & mask]
    }
}

#[inline]
fn hash_bit(hash: u32) -> u32 {
    1 << (hash >> 27)
}

pub(super) fn hash<T: Hash>(value: &T) -> u32 {
    let mut hasher = FoldingHasher(0);
    value.hash(&mut hasher);
    // Integers that differ only in their low byte get neighbouring buckets. The other bytes pick
    // where those buckets start.
    ((mix(hasher.0 >> 8) >> 32) as u32).wrapping_add(u32::from(hasher.0 as u8))
}

#[inline]
fn mix(word: u64) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let product = word.wrapping_mul(ODD);
    (product ^ (product >> 32)).wrapping_mul(ODD)
}

/// Folds words so that a single integer hashes to itself.
struct FoldingHasher(u64);

impl Hasher for FoldingHasher {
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
